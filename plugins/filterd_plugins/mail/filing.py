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

from collections.abc import Iterator
from contextlib import suppress

from filterd.api import Obsolete
from filterd_plugins.mail.authorship import acting, can_sign, restores, shared_folder, signature
from filterd_plugins.mail.compose import STORY_HEADER, pick_message, story_of
from filterd_plugins.mail.finding import Found, Spot
from filterd_plugins.mail.mailbox import STAR, Refused
from filterd_plugins.mail.scanning import CAUGHT_UP
from filterd_plugins.mail.trail import Trail, where
from filterd_plugins.mail.transfer import Transfer

_GONE = "you have moved or deleted it"
_FILED = "it has been filed already"


class Filer(Transfer):
    """Each method can be called again after a crash. It raises `Obsolete` if there is nothing left to do."""

    _step = "sent"

    def unfiled(self) -> Found:
        """The message, if it is still to be filed."""
        if Trail.load(self._state, self._key).places:
            raise Obsolete(_FILED)
        if (found := self._finder.near(self._whereabouts)) is None:
            raise Obsolete(_GONE)
        return found

    def obey_guards(self, found: Found) -> None:
        """The host decides what may leave the inbox, from what the last poll saw. A star may have been set since."""
        if self._pick.guard or STAR in found.letter.flags:
            raise Obsolete(self._pick.guard or "you starred it")

    def write(self, place: str, folder: str, *, images: bool) -> None:
        """Append a message of filterd's own."""
        story = story_of(self._pick)
        if not Trail.load(self._state, self._key).filed and not self._arrivals(folder):
            if self._state.get(f"story:{story}") or self._holds_story(folder, story):
                raise Obsolete(_FILED)
            if not (self._may_have_passed(folder) and any(self._finder.anywhere(folder))):
                message = pick_message(self._pick, images=images)
                self._begin(folder)
                with acting(self._account, self._key) as trail:
                    trail.expect(to=place)
                    trail.appended, trail.written = True, self._account.now().timestamp()
                self._mailbox.append(folder, message)
        with Trail.editing(self._state, self._key) as trail:
            if place in trail.coming:
                trail.settle(place)

    def tag(self) -> None:
        if (original := self._finder.near(self._journal.get("origin"))) is None:
            raise Obsolete(_GONE)
        self._set_keyword(original.spot, self._journal.get("to"), True)

    def file(self, place: str | None, folder: str, *, move: bool) -> None:
        try:
            copy = next(iter(self._arrivals(folder)), None) or self._file(place, folder, move)
        except Obsolete:
            with Trail.editing(self._state, self._key) as trail:
                trail.coming = []
            raise
        source = self._whereabouts
        self._journal.set("filed", copy.spot)
        with Trail.editing(self._state, self._key) as trail:
            if place:
                trail.settle(place)
            trail.moved, trail.later = move and bool(place), not place
            trail.route = copy.letter.route if move else ""
        if move:
            self._finish(source, copy)
        elif signature(folder) in copy.letter.flags:
            self._set_keyword(source, signature(folder), False)

    @property
    def _whereabouts(self) -> Spot:
        """Where the message was before this delivery: where it was read, unless it has been moved to Later."""
        in_later = (self._journal.get("earlier") or {}).get("filed")
        return self._sent_from or in_later or self._journal.get("origin") or self._pick.item.location

    def _file(self, place: str | None, folder: str, move: bool) -> Found:
        origin = self._whereabouts
        trail, passed = Trail.load(self._state, self._key), self._may_have_passed(folder)
        if self._is_removing:
            self._end_cut_move(origin)
        # With a step begun, the place may be there only as this delivery's own expectation.
        if trail.filed or set(trail.places) - ({place} if self._journal.get("sent") else set()):
            raise Obsolete(_GONE)
        # A twin must not be taken for a message that was moved before a crash.
        by_uid = passed and move and not self._finder.is_renumbered(origin)
        original = self._finder.at(origin) if by_uid else self._finder.near(origin)
        if original is None or (passed and self._copy_elsewhere(original)):
            raise Obsolete(_GONE)
        by_another_home = shared_folder(self._mailbox) and self._finder.within(folder)
        if by_another_home or self._filed_since_backup(original):
            raise Obsolete(_FILED)
        # A move that had to wait may have been overtaken by a star or a reply.
        if move:
            self.obey_guards(original)
        with acting(self._account, self._key) as trail:
            trail.expect(to=place, away_from=where(original.folder, None) if move else None)
            trail.bound_for_later |= not place
        if place and shared_folder(self._mailbox) and can_sign(self._mailbox, self._state):
            self._set_keyword(original.spot, signature(folder), True)
        if (copy := self._send(original, folder, move=move)) is None:
            raise Obsolete(_GONE)
        return copy

    def _end_cut_move(self, origin: Spot) -> None:
        """The user has taken the copy away before the original could be removed."""
        original = self._finder.at(origin, deleted=True)
        if original and (keeper := self._copy_elsewhere(original)):
            self._remove(original, keeper=keeper)
        else:
            self._spare(origin)
        raise Obsolete(_GONE)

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
        return bool((self._state.get(CAUGHT_UP) or 0) != restores(self._account))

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
        for name in [folder, *others] if others or shared_folder(self._mailbox) else ():
            with suppress(Refused):
                self._mailbox.open(name)
                if self._mailbox.with_header(STORY_HEADER, story):
                    return True
        return False
