"""Brings one message to one of filterd's folders, or tags it.

Besides the steps of `Transfer`, a delivery's journal holds:

    action      copy, move or tag; none for a message that filterd wrote
    origin      the item's location when it was filed
    place       where it went; none for Later
    earlier     from the host: the journal of its move to Later, when it now follows its thread out of there
    refile      from the host: it is retracted, and will then be delivered for another interest that picked it
    from, to    the two folders, or the tag, as `filterd moves` shows them
    filed       the spot of the message that filterd put there
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from filterd.api import Context, Obsolete, State
from filterd_plugins.mail.authorship import Sharing, Stamp, signature
from filterd_plugins.mail.compose import STORY_HEADER
from filterd_plugins.mail.finding import Finder, Found, Spot
from filterd_plugins.mail.mailbox import STAR, Mailbox, Refused
from filterd_plugins.mail.scanning import CAUGHT_UP
from filterd_plugins.mail.trail import Trail, where
from filterd_plugins.mail.transfer import Transfer

GONE = "you have moved or deleted it"
FILED = "it has been filed already"


def held_by(guard: str | None, found: Found) -> str | None:
    """The host decides what may leave the inbox, from what the last poll saw. A star may have been set since."""
    return guard or ("you starred it" if STAR in found.letter.flags else None)


class Filer:
    """Each method can be called again after a crash. It raises `Obsolete` if there is nothing left to do."""

    def __init__(
        self, mailbox: Mailbox, account: Context, journal: State, key: str, hint: Sequence[str] | None
    ) -> None:
        self._mailbox = mailbox
        self._account = account
        self._state = account.state
        self._journal = journal
        self._key = key
        self._finder = Finder(mailbox, key, hint)
        self._transfer = Transfer(mailbox, account.state, journal, self._finder, "sent")
        self._stamp = Stamp(account)
        self._sharing = Sharing(mailbox, account.state)

    def write(self, place: str, folder: str, story: str, compose: Callable[[], bytes]) -> None:
        """Append a message of filterd's own. `story` is the same in every home that has the item."""
        if not Trail.load(self._state, self._key).filed and not self._transfer.arrivals(folder):
            if self._state.get(f"story:{story}") or self._holds_story(folder, story):
                raise Obsolete(FILED)
            if not (self._transfer.may_have_passed(folder) and any(self._finder.anywhere(folder))):
                message = compose()
                self._transfer.begin(folder)
                with Trail.editing(self._state, self._key) as trail:
                    trail.expect(to=place)
                    trail.appended, trail.written = True, self._account.now().timestamp()
                self._stamp.renew()
                self._mailbox.append(folder, message)
        with Trail.editing(self._state, self._key) as trail:
            if place in trail.coming:
                trail.settle(place)

    def tag(self, origin: Spot, keyword: str) -> None:
        if (original := self._finder.near(origin)) is None:
            raise Obsolete(GONE)
        self._set_keyword(original.spot, keyword, True)

    def file(self, origin: Spot, place: str | None, folder: str, *, move: bool, guard: str | None) -> None:
        try:
            copy = next(iter(self._transfer.arrivals(folder)), None) or self._send(
                origin, place, folder, move, guard
            )
        except Obsolete:
            with Trail.editing(self._state, self._key) as trail:
                trail.coming = []
            raise
        source = self._transfer.source or origin
        self._journal.set("filed", copy.spot)
        with Trail.editing(self._state, self._key) as trail:
            if place:
                trail.settle(place)
            trail.moved, trail.later = move and bool(place), not place
            trail.route = copy.letter.route if move else ""
        if move:
            self._transfer.finish(source, copy)
        elif signature(folder) in copy.letter.flags:
            self._set_keyword(source, signature(folder), False)

    def _send(self, origin: Spot, place: str | None, folder: str, move: bool, guard: str | None) -> Found:
        origin = self._transfer.source or origin
        trail, passed = Trail.load(self._state, self._key), self._transfer.may_have_passed(folder)
        if self._transfer.is_removing:
            self._end_cut_move(origin)
        # With a step begun, the place may be there only as this delivery's own expectation.
        if trail.filed or set(trail.places) - ({place} if self._journal.get("sent") else set()):
            raise Obsolete(GONE)
        # A twin must not be taken for a message that was moved before a crash.
        by_uid = passed and move and not self._finder.is_renumbered(origin)
        original = self._finder.at(origin) if by_uid else self._finder.near(origin)
        if original is None or (passed and self._copy_elsewhere(original)):
            raise Obsolete(GONE)
        if (self._sharing.folder and self._finder.within(folder)) or self._filed_since_backup(original):
            raise Obsolete(FILED)
        # A move that had to wait may have been overtaken by a star or a reply.
        if move and (reason := held_by(guard, original)):
            raise Obsolete(reason)
        trail.expect(to=place, away_from=where(original.folder, None) if move else None)
        trail.bound_for_later |= not place
        trail.save(self._state, self._key)
        self._stamp.renew()
        if place and self._sharing.folder and self._sharing.can_sign:
            self._set_keyword(original.spot, signature(folder), True)
        if (copy := self._transfer.send(original, folder, move=move)) is None:
            raise Obsolete(GONE)
        return copy

    def _end_cut_move(self, origin: Spot) -> None:
        """The user has taken the copy away before the original could be removed."""
        original = self._finder.at(origin, deleted=True)
        if original and (keeper := self._copy_elsewhere(original)):
            self._transfer.remove(original, keeper=keeper)
        else:
            self._transfer.spare(origin)
        raise Obsolete(GONE)

    def _copy_elsewhere(self, original: Found) -> Found | None:
        return next((each for each in self._copies(original) if each.folder != original.folder), None)

    def _copies(self, original: Found) -> Iterator[Found]:
        everything = [each.name for each in self._mailbox.folders() if each.role == "all"]
        for each in self._finder.anywhere(original.folder):
            if (
                each.spot != original.spot
                and each.folder not in everything
                and each.letter.is_copy_of(original.letter)
            ):
                yield each

    @property
    def _is_behind(self) -> bool:
        """The database has been put back, and some folder has not been seen since."""
        return bool((self._state.get(CAUGHT_UP) or 0) != self._stamp.restores())

    def _filed_since_backup(self, original: Found) -> bool:
        """The user may have moved such a copy anywhere. A folder that refuses must not stop all filing."""
        head = self._state.get(where(original.folder, None)) or {}
        if self._is_behind or original.letter.uid < head.get("quiet_below", 0):
            with suppress(Refused):
                return any(self._copies(original))
        return False

    def _holds_story(self, folder: str, story: str) -> bool:
        """Whether another home has written it, or this one since a backup."""
        others = [each.name for each in self._mailbox.folders() if self._is_behind and each.name != folder]
        for name in [folder, *others] if others or self._sharing.folder else ():
            with suppress(Refused):
                self._mailbox.open(name)
                if self._mailbox.with_header(STORY_HEADER, story):
                    return True
        return False

    def _set_keyword(self, spot: Spot, keyword: str, present: bool) -> None:
        if found := self._finder.at(spot, writable=True):
            self._mailbox.set_flag(found.letter.uid, keyword, present)
