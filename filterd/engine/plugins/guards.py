"""Whether a message may leave the inbox: for Later, for `mail = "move"` and for `file` alike.

`Guards.holding` alone decides. A message may leave only once every guard has been able to say that it does not apply.
"""

from collections.abc import Container, Iterator, Mapping
from typing import Literal, NamedTuple

from filterd.engine.plugins.choices import choice_for
from filterd.engine.plugins.configuration import account_of, kept_rules
from filterd.engine.scoring.rules import first_match
from filterd.model import DAY, Rule, Stored
from filterd.store.choices import Choice
from filterd.store.senders import Earlier, Header, address_of
from filterd.store.store import Store
from filterd.system.config import SinkSection
from filterd.text import kinds, transactional
from filterd.text.usual import compare, continues_series

_FIRST_MESSAGES = 3
_RECENT_DAYS = 30
"""Bills and security notices come from senders that seldom write, though perhaps for years."""
_COMPARED = 10
_REPEATED = 0.6
OLD_THREAD = "its thread began in the mail that was there before filterd"

Kind = Literal["chosen", "conversation", "personal", "transactional", "unsure"]


class Guard(NamedTuple):
    kind: Kind
    reason: str
    """A clause: "you have written to its sender"."""


_UNLIKE = Guard("transactional", "it is unlike its sender's usual mail")


class Guards:
    def __init__(self, store: Store, sinks: Mapping[str, SinkSection]) -> None:
        self._store = store
        self._sinks = sinks

    def holding(self, stored: Stored, waived: Container[Kind] = ()) -> Guard | None:
        """The first guard that keeps the message in the inbox, but for the kinds that the user has `waived`."""
        if not stored.item.private or stored.roundup:
            return None
        return next((guard for guard in self._all(stored) if guard.kind not in waived), None)

    def are_needed(self, stored: Stored) -> bool:
        """Whether any sink takes mail out of its account's inbox."""
        options = [section.plugin_options for section in self._sinks_of(stored)]
        return any(each.get("rest") or each.get("mail") == "move" for each in options)

    def rule_keeping(self, stored: Stored) -> Rule | None:
        """The first in `keep_in_inbox` that it matches."""
        rules = [rule for section in self._sinks_of(stored) for rule in kept_rules(section)]
        return first_match(rules, stored.item, stored.source_names)

    def _sinks_of(self, stored: Stored) -> list[SinkSection]:
        return [section for section in self._sinks.values() if account_of(section) == stored.source_name]

    def _all(self, stored: Stored) -> Iterator[Guard]:
        store = self._store
        if rule := self.rule_keeping(stored):
            yield Guard("chosen", f"it matches “{rule.field}:{rule.value}” in keep_in_inbox")
        if stored.thread is None or not (header := store.senders.header(stored.id)):
            yield Guard("unsure", "filterd has kept too little of its header to tell what it is")
            return
        sender, _, envelope = header
        standing, marks = store.threads.standing(stored.thread), store.marks.of_thread(stored.thread)
        choice = choice_for(store, stored)
        sent = choice if choice and choice.place == "later" else None
        if standing.joined or "wrote" in marks:
            yield Guard("conversation", "you took part in its thread")
        if standing.starred or "starred" in marks:
            yield Guard("chosen", "you starred its thread")
        if standing.wish == "follow":
            yield Guard("chosen", "you follow its thread")
        if store.senders.was_written_to(address_of(stored.item)):
            yield Guard("conversation", "you have written to its sender")
        if (choice and not sent) or "kept" in store.marks.of(sender):
            moved = not choice or choice.origin == "move"
            yield Guard(
                "chosen",
                "you took a message of its sender back to the inbox"
                if moved
                else "you keep its sender there",
            )
        if header.list and "kept" in store.marks.of(header.list):
            yield Guard("chosen", "you keep its list there")
        if "returned" in store.marks.of(stored.item.id):
            yield Guard("chosen", "it seems that you moved it into the inbox")
        if envelope.names_user and (envelope.bulk or sent):
            yield Guard("conversation", "it names you in To or Cc, and is no newsletter")
        if not (envelope.bulk or sent):
            if any(each.place == "later" for each in store.choices.of(stored.source, sender)):
                yield Guard("personal", "it is of another kind than what you moved to Later")
            yield Guard("personal", "it is not marked as list or bulk mail")
        if envelope.is_reply and not envelope.bulk:
            yield Guard("conversation", "it is a personal reply")
        yield from self._by_content(stored, header, sent)
        unseen = store.marks.unseen(stored.source)
        if unseen == "much" or (unseen and (envelope.is_reply or stored.item.backlog)):
            yield Guard("unsure", "filterd has yet to see all your sent and starred mail")
        yield from self._by_thread(stored, stored.thread)

    def _by_content(self, stored: Stored, header: Header, sent: Choice | None) -> Iterator[Guard]:
        """`sent` is the choice by which the user sent it to Later. Its example shows that they know the kind."""
        sender, envelope = address_of(stored.item), header.envelope
        item, post = stored.item, envelope.mailing_list and not envelope.to_user
        if envelope.transactional:
            yield Guard(
                "transactional", "it is marked as automatic or urgent, or holds an invitation or a document"
            )
        if post and envelope.is_reply:
            return
        earlier = self._store.senders.earlier_from(header.sender, stored, _RECENT_DAYS * DAY, _COMPARED)
        is_dragged = bool(sent and sent.example)
        usual = self._sent_away(header, earlier) if is_dragged else _usual(header, earlier)
        others = [each.item for each in self._store.items.many(set(usual) - {stored.id}).values()]
        comparison = compare(item, others) if others and (envelope.bulk or sent) else None
        differs = comparison is not None and comparison.likeness != "like"
        if not (post or is_dragged):
            if len(earlier) < _FIRST_MESSAGES and not sent:
                yield Guard(
                    "unsure",
                    f"it is one of the first {_FIRST_MESSAGES} messages of its sender in {_RECENT_DAYS} days",
                )
            elif len(earlier) >= _FIRST_MESSAGES and (envelope.bulk or sent):
                if differs or len(usual) < _FIRST_MESSAGES:
                    yield _UNLIKE
                if not sent and self._repeats(stored, header):
                    yield Guard(
                        "transactional", "it is brief, and repeats a message of its sender as alerts do"
                    )
        elif differs and comparison and comparison.has_footer and (is_dragged or len(usual) > 1):
            # The signs below still see a code or a receipt, unless it hides in sentences that all of them have.
            is_next = is_dragged and comparison.own_text and continues_series(item, others)
            if not is_next:
                yield _UNLIKE
        # A footer makes a brief message long, and hides the signs that count only in a brief one.
        for text in dict.fromkeys([item.text, item.topic_text, comparison and comparison.own_text]):
            if text is not None and (sign := transactional.sign_of(item.title, text, sender, post=post)):
                yield Guard("transactional", sign)

    def _sent_away(self, header: Header, earlier: list[Earlier]) -> list[int]:
        """The sender's messages that the user or filterd took out of the inbox."""
        store = self._store
        newest = store.senders.newest_from(header.sender, 2 * _COMPARED)
        dragged = [each for each in newest if "dragged" in store.marks.of(store.items.key_of(each) or "")]
        return [*dragged[:_COMPARED], *(each.item for each in earlier if each.has_left)]

    def _repeats(self, stored: Stored, header: Header) -> bool:
        if not transactional.is_brief(stored.item.text):
            return False
        repeats = self._store.senders.same_subject(header.sender, stored, 2 * _COMPARED)
        shapes = self._store.senders.shapes([stored.id, *repeats])
        return any(kinds.overlap(shapes[stored.id], shapes[number]) > _REPEATED for number in repeats)

    def _by_thread(self, stored: Stored, thread: int) -> Iterator[Guard]:
        members = self._store.threads.members(thread)
        others = [number for number in members if number != stored.id]
        moves = {number: self._store.deliveries.of_item(number) for number in others}
        if any(each.state in ("reverting", "reverted") for its in moves.values() for each in its):
            yield Guard("chosen", "you put its thread back")
        # Old mail is moved only on request, and a thread stays whole.
        unfiled = [
            number for number in others if members[number] and not any(each.journal for each in moves[number])
        ]
        judged = self._store.judgments.of_thread(thread) if unfiled else []
        filed_by_hand = {each.item for each in judged if each.origin == "move"}
        if not stored.item.backlog and set(unfiled) - filed_by_hand:
            yield Guard("unsure", OLD_THREAD)


def _usual(header: Header, earlier: list[Earlier]) -> list[int]:
    """What has left the inbox, and until then the sender's first. So what is held does not become usual by coming often."""
    enough = max(sum(each.has_left for each in earlier), _FIRST_MESSAGES)
    candidates = earlier[: max(enough, 2 * _FIRST_MESSAGES - 1)]
    return [each.item for each in candidates if each.form == header.envelope.form][:enough]
