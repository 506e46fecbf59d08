"""Who fills the inbox, where their mail goes, and why."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from filterd.api import UsageError
from filterd.engine.delivery.sorting import LINES, has_later, is_refused, is_wanted
from filterd.engine.plugins.choices import choice_for, choose
from filterd.engine.plugins.configuration import account_of
from filterd.engine.plugins.guards import Guard, Guards
from filterd.model import Clock, Stored
from filterd.store.choices import Choice, Origin, Place
from filterd.store.senders import Volume
from filterd.store.store import Store
from filterd.system.config import SinkSection

_FEWEST_UNOPENED = 5
_FEWEST_STAYED = 3
_LEAST_SHARE_STAYED = 0.2
"""With less left in the inbox, a choice would change little."""
_HOW = {"move": "by moving a message", "command": "by command", "web": "on the page", "link": "by a link"}


@dataclass(frozen=True, kw_only=True)
class Sender(Volume):
    account: str
    goes_to: Place
    why: str
    """A sentence."""
    choices: Sequence[Choice]
    """The latest for each place, oldest first. There are two where the user has told its kinds of mail apart."""
    suggested: bool
    """Its mail is never opened or answered, and some of it stays in the inbox."""


@dataclass(frozen=True)
class Whereabouts:
    line: int | None = None
    """Which of the `LINES` applied. None where no sink takes mail out of the inbox."""
    said: str = ""
    """Where the message is and why, in sentences."""
    guard: str | None = None
    moved_to: str | None = None


@dataclass
class Senders:
    _store: Store
    _clock: Clock
    _guards: Guards
    _sinks: Mapping[str, SinkSection]

    def all(self, since: timedelta | None = None) -> list[Sender]:
        """The busiest first. People are left out, unless the user has made a choice for them."""
        store = self._store
        choices: dict[tuple[int, str], list[Choice]] = defaultdict(list)
        for choice in store.choices.all():
            choices[choice.source, choice.sender].append(choice)
        start = self._clock() - since.total_seconds() if since is not None else -1e18
        volumes = {(each.source, each.sender): each for each in store.senders.volumes(start)}
        volumes |= {key: Volume(source=key[0], sender=key[1]) for key in choices if key not in volumes}
        accounts = {each.id: each.name for each in store.endpoints.every("source")}
        return [
            self._sender(each, accounts[each.source], choices[key])
            for key, each in volumes.items()
            if choices[key] or each.bulk or (each.messages >= _FEWEST_UNOPENED and not each.answered)
        ]

    def choose(
        self, names: Sequence[str], place: Place | None, origin: Origin = "command", source: int | None = None
    ) -> list[str]:
        """For all of them or, if one is unknown, for none. No place ends a choice. Only new mail follows it."""
        store = self._store
        names = [_bare(name) for name in names]
        with store.transaction():
            for name in names:
                sources = [each for each in store.senders.sources_of(name) if source in (None, each)]
                # After `forget`, only a hash is left of a sender who is kept.
                if not (name and ((store.marks.remove("kept", name) and not place) or sources)):
                    raise UsageError(f"No stored mail is from “{name}”. `filterd senders` lists the senders.")
                for each in sources:
                    choose(store, each, name, place, origin, self._clock())
        return names

    def accept(
        self, names: Sequence[str] | None, since: timedelta | None = None, origin: Origin = "command"
    ) -> list[str]:
        """Send those suggested senders to Later, or all that are suggested."""
        suggested = [each for each in self.all(since) if each.suggested]
        wanted = {each.sender for each in suggested} if names is None else set(map(_bare, names))
        if missing := wanted - {each.sender for each in suggested}:
            raise UsageError(f"“{min(missing)}” is not suggested. To send it to Later anyway, use --later.")
        with self._store.transaction():
            for each in (each for each in suggested if each.sender in wanted):
                choose(self._store, each.source, each.sender, "later", origin, self._clock())
        return sorted(wanted)

    def choices(self, names: Sequence[str]) -> list[Choice]:
        wanted = set(map(_bare, names))
        return [each for each in self._store.choices.all() if each.sender in wanted]

    def put_back(self, names: Sequence[str], choices: Sequence[Choice]) -> None:
        """Give those senders the choices that they had."""
        with self._store.transaction():
            self._store.choices.remove(self.choices(names))
            for each in choices:
                self._store.choices.add(each)

    def keep_sender_of(self, stored: Stored) -> None:
        """The sender as `all` names it."""
        if header := self._store.senders.header(stored.id):
            shared = self._store.senders.is_shared(header.list) and header.list
            self.choose([shared or header.sender], "inbox", "link", stored.source)

    def has_later(self, account: str | None = None) -> bool:
        return any(has_later(each) and account in (None, account_of(each)) for each in self._sinks.values())

    def place_of(self, stored: Stored) -> Whereabouts:
        if not stored.item.private or stored.roundup:
            return Whereabouts()
        marks, moves = self._store.marks.of(stored.item.id), self._store.deliveries.of_item(stored.id)
        if "dragged" in marks:
            return Whereabouts(3, "You moved it to Later.")
        for each in moves if "returned" not in marks else ():
            if each.state == "done" and each.journal.get("action") == "move":
                line, reason = (2, "") if each.interests else self._why_later(stored)
                folder = each.journal.get("to")
                return Whereabouts(
                    line, f"filterd moved it to {folder}. {reason}{_cited(line)}", None, folder
                )
        if not self._guards.are_needed(stored):
            return Whereabouts()
        if guard := self._guard(stored):
            return Whereabouts(1, f"A guard keeps it in the inbox: {guard.reason}. {_cited(1)}", guard.reason)
        if any(each.state in ("reverting", "reverted") for each in moves):
            return Whereabouts(1, f"You put it back with `filterd moves undo`. {_cited(1)}")
        return self._unguarded(stored, waiting=any(each.state in ("pending", "parked") for each in moves))

    def _guard(self, stored: Stored) -> Guard | None:
        picks = [each for each in self._store.decisions.of_items([stored.id]) if each.picked]
        interests = filter(None, (self._store.interests.get(each.interest) for each in picks))
        lifted = any(each.options.personal_mail for each in interests)
        return self._guards.holding(stored, ["personal"] if lifted else [])

    def _unguarded(self, stored: Stored, *, waiting: bool) -> Whereabouts:
        store, account = self._store, stored.source_name
        if waiting:
            return Whereabouts(None, "It waits to be sorted.")
        if stored.item.backlog:
            return Whereabouts(None, "It was there before filterd, so only `filterd file` moves it.")
        if not (stored.thread and is_wanted(store, stored.id, stored.thread)):
            if not self.has_later(account):
                return Whereabouts(None, "It stays in the inbox, since no sink has a folder for the rest.")
            line, reason = self._why_later(stored)
            return Whereabouts(
                line, f"filterd has not moved it, but would move one like it now. {reason}{_cited(line)}"
            )
        picks = [each for each in store.decisions.of_items([stored.id]) if each.picked and not each.withdrawn]
        options = [each.plugin_options for each in self._sinks.values() if account_of(each) == account]
        least = min(
            (each.get("move_above", 0.5) for each in options if each.get("mail") == "move"), default=None
        )
        if not picks:
            reason = "a pick of its thread does"
        elif least is None:
            reason = "it is a pick, and no sink moves picks"
        elif (best := max(each.probability for each in picks)) < least:
            reason = f"it was picked at {best:.0%}, which is under move_above ({least:.0%})"
        else:
            reason = "its pick has not been handed to the sink, as happens under a daily limit"
        return Whereabouts(4, f"It stays in the inbox, since {reason}. {_cited(4)}")

    def _why_later(self, stored: Stored) -> tuple[int, str]:
        if (choice := choice_for(self._store, stored)) and choice.place == "later":
            return 3, f"You sent {choice.sender} there {_when(choice)}. "
        return (
            (3, "You rejected or muted its thread. ") if is_refused(self._store, stored.thread) else (5, "")
        )

    def _sender(self, volume: Volume, account: str, choices: list[Choice]) -> Sender:
        latest = list({each.place: replace(each, example=None) for each in choices}.values())
        latest.sort(key=lambda each: (each.at or 0, each.id))
        place, why = self._course(volume, account, latest)
        ignored = volume.messages >= _FEWEST_UNOPENED and not (volume.opened or volume.answered)
        enough = max(_FEWEST_STAYED, _LEAST_SHARE_STAYED * volume.messages)
        suggested = ignored and volume.messages - volume.later >= enough and not choices
        return Sender(
            **vars(volume),
            account=account,
            goes_to=place,
            why=why,
            choices=latest,
            suggested=suggested and bool(volume.sender),
        )

    def _course(self, volume: Volume, account: str, choices: list[Choice]) -> tuple[Place, str]:
        """Where its ordinary mail goes, and why."""
        said = " ".join(
            f"You {'sent it to Later' if each.place == 'later' else 'kept it in the inbox'} {_when(each)}."
            for each in choices
        ) + " Each holds for its own kind of mail." * (len(choices) > 1)
        if choices and all(each.place == "inbox" for each in choices):
            return "inbox", said
        if not self.has_later(account):
            return "inbox", f"{said} No sink has a folder for the rest.".strip()
        stored = self._store.items.get(volume.item)
        rule = stored and self._guards.rule_keeping(stored)
        if rule or self._store.senders.was_written_to(volume.sender):
            held = "It matches keep_in_inbox." if rule else "You have written to it."
            return "inbox", f"{said} {held}".strip()
        if choices:
            return "later", said
        if not volume.bulk:
            return "inbox", "Its mail is not marked as list or bulk mail."
        if not volume.later:
            return "later", "It is bulk mail, though none has left yet: picks and guarded mail stay."
        return "later", "It is bulk mail. Picks and guarded mail stay out of Later."


def _bare(name: str) -> str:
    """People paste an address with its name."""
    return name.encode(errors="replace").decode().rpartition("<")[2].strip(" >").lower()


def _cited(line: int) -> str:
    return f"Line {line}: {LINES[line]}"


def _when(choice: Choice) -> str:
    date = f"on {datetime.fromtimestamp(choice.at).astimezone():%Y-%m-%d}, " if choice.at else ""
    return date + _HOW[choice.origin]
