"""The reasons for which a message stays in the inbox, whatever a sink would do with it."""

from collections.abc import Mapping

from filterd.engine.hosting.configuration import account_of, kept_rules
from filterd.engine.scoring.rules import first_match
from filterd.host.config import SinkSection
from filterd.model import DAY, Stored
from filterd.store.store import Store

_FIRST_MESSAGES = 3
_RECENT_DAYS = 30
"""Bills and security notices come from senders that seldom write, though perhaps for years."""
OLD_THREAD = "its thread began in the mail that was there before filterd"


class Guards:
    def __init__(self, store: Store, sinks: Mapping[str, SinkSection]) -> None:
        self._store = store
        self._sinks = sinks

    def holding(self, stored: Stored) -> str | None:
        """The first guard that holds the message, as a clause: "you have written to its sender"."""
        if not (found := self._store.senders.envelope(stored.id)):
            return None
        sender, envelope = found
        rules = [
            rule
            for section in self._sinks.values()
            if account_of(section) == stored.source_name
            for rule in kept_rules(section)
        ]
        if rule := first_match(rules, stored.item, stored.source_names):
            return f"it matches “{rule.field}:{rule.value}” in keep_in_inbox"
        standing = self._store.threads.standing(stored.thread) if stored.thread else None
        if standing and standing.joined:
            return "you took part in its thread"
        if standing and standing.starred:
            return "you starred its thread"
        ties = self._store.senders.ties(sender)
        if "written to" in ties:
            return "you have written to its sender"
        if "kept" in ties:
            return "you took a message of its sender back to the inbox"
        if envelope.names_user:
            return "it names you in To or Cc as well as the list"
        if not envelope.mailing_list and self._writes_seldom(sender, stored):
            return f"it is one of the first {_FIRST_MESSAGES} messages of its sender in {_RECENT_DAYS} days"
        return self._thread_is_staying(stored) if stored.thread else None

    def not_bulk(self, stored: Stored) -> str | None:
        """The sinks see to this one themselves, since an interest can let personal mail be moved."""
        moving = any(
            section.plugin_options.get("rest") or section.plugin_options.get("mail") == "move"
            for section in self._sinks.values()
            if account_of(section) == stored.source_name
        )
        found = self._store.senders.envelope(stored.id)
        # Format 1 did not note whether mail is bulk.
        if moving and found and not found[1].bulk and stored.id > self._store.meta("unchecked items"):
            return "it is not marked as list or bulk mail"
        return None

    def _writes_seldom(self, sender: str, stored: Stored) -> bool:
        earlier = self._store.senders.earlier_from(sender, stored, _RECENT_DAYS * DAY, _FIRST_MESSAGES)
        return earlier < _FIRST_MESSAGES

    def _thread_is_staying(self, stored: Stored) -> str | None:
        members = self._store.threads.members(stored.thread or 0)
        others = [number for number in members if number != stored.id]
        moves = {number: self._store.deliveries.of_item(number) for number in others}
        if any(each.state in ("reverting", "reverted") for its in moves.values() for each in its):
            return "you put its thread back"
        # Old mail is moved only on request, and a thread stays whole.
        unfiled = [
            number for number in others if members[number] and not any(each.journal for each in moves[number])
        ]
        judged = self._store.judgments.of_thread(stored.thread or 0) if unfiled else []
        filed_by_hand = {each.item for each in judged if each.origin == "move"}
        if not stored.item.backlog and set(unfiled) - filed_by_hand:
            return OLD_THREAD
        return None
