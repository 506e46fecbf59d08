"""Takes back what `Filer` did, whatever the user has done to the message since.

    moved    It goes back, unless the user has moved it on or has put a copy back.
    copied   The copy is removed if the original is still somewhere. Otherwise it is the last one, and is moved.
    tagged   The tag comes off, in whichever folder.
    written  filterd's own message is removed.

`Undoer.undo` can be called again after a crash, and raises unless it has done its work: `Obsolete` if the user has
put the message elsewhere since, and otherwise `LeftAlone`.
"""

from filterd.api import FilterdError, Obsolete
from filterd_plugins.mail.authorship import acting
from filterd_plugins.mail.finding import Found, Spot
from filterd_plugins.mail.folders import Folders
from filterd_plugins.mail.trail import REJECTED, Trail, where
from filterd_plugins.mail.transfer import Transfer

_NO_REMOVAL = "The server cannot remove a single message safely (no UIDPLUS). Do it by hand."


class LeftAlone(FilterdError):
    """The delivery cannot be taken back without harm."""


class Undoer(Transfer):
    _step = "returned"

    def undo(self, folders: Folders, *, rejected: bool) -> None:
        action, origin, place, target = map(self._journal.get, ("action", "origin", "place", "to"))
        folder = folders.existing(place) or target
        if action is None:
            place = str(Trail.load(self._state, self._key).home)
            self._remove_written(place, folders.existing(place) or "")
        elif action == "tag":
            self._untag(origin, target)
        elif action == "move":
            self._move_back(place, folder, origin)
        else:
            self._remove_copy(place, folder, origin, folders.ensure(REJECTED) if rejected else None)

    def _untag(self, origin: Spot, keyword: str) -> None:
        untagged = bool(self._journal.get("untagging"))
        for found in self._finder.anywhere(origin["folder"]):
            if keyword.lower() in found.letter.flags:
                self._journal.set("untagging", untagged := True)
                self._set_keyword(found.spot, keyword, False)
                if found.spot.items() <= origin.items():
                    return
        if not untagged:
            raise Obsolete(f"It no longer has the tag {keyword}.")

    def _move_back(self, place: str | None, folder: str, origin: Spot) -> None:
        if self._resumed(folder, origin["folder"]):
            return
        filed = self._filed(folder) or self._put_back_by_the_user(folder)
        if filed is None:
            raise Obsolete(f"It is no longer in {folder}.")
        for other in self._finder.within(origin["folder"], self._journal.get("sent from") or origin):
            if other.letter.is_copy_of(filed.letter):
                raise Obsolete(f"{other.folder} has this message already, so the one in {folder} stays.")
        self._move(filed, place, origin["folder"])

    def _remove_copy(self, place: str, folder: str, origin: Spot, rejected: str | None) -> None:
        """`rejected` is the folder for a last copy that the user has rejected, and does not want back."""
        target = rejected or origin["folder"]
        if self._resumed(folder, target):
            return
        if (filed := self._filed(folder)) is None:
            raise Obsolete(f"filterd's copy is no longer in {folder}.")
        keeper = self._original(filed, self._journal.get("sent from") or origin)
        if keeper is None:
            self._spare(filed.spot)
            self._move(filed, place, target, REJECTED if rejected else None)
        elif not rejected and any(
            each.is_emptied for each in self._mailbox.folders() if each.name == keeper.folder
        ):
            self._spare(filed.spot)
            raise Obsolete(f"The original is in {keeper.folder}, so the copy in {folder} stays.")
        else:
            self._discard(filed, place, keeper)

    def _remove_written(self, place: str, folder: str) -> None:
        removing = self._journal.get("returned removing")
        removing = removing and {**removing, "folder": folder}
        found = self._finder.at(removing, deleted=True) if removing else None
        if removing and found is None and not self._finder.is_renumbered(removing):
            return
        found = found or next(iter(self._finder.within(folder)), None)
        if found is None or not Trail.load(self._state, self._key).appended:
            raise Obsolete(f"filterd's message is no longer in {folder}.")
        self._discard(found, place, None)

    def _resumed(self, folder: str, target: str) -> bool:
        """Ends what an earlier call began. False if that has come to nothing."""
        source = self._source(folder)
        remaining = source and self._finder.at(source, deleted=self._is_removing)
        for arrival in self._arrivals(target):
            # A twin may have been delivered since.
            if not remaining or arrival.letter.is_copy_of(remaining.letter):
                if source:
                    self._finish(source, arrival)
                return True
        if not self._is_removing:
            return False
        if remaining and self._journal.get("returned"):
            self._spare(remaining.spot)
        # Once the folder is renumbered, the old UID no longer says whether the message has gone.
        return not (remaining or (source and self._finder.is_renumbered(source) and self._filed(folder)))

    def _source(self, folder: str) -> Spot | None:
        """Where filterd put the message. The folder may have been renamed since."""
        removing = self._journal.get("returned removing")
        spot = self._sent_from or (removing if isinstance(removing, dict) else self._journal.get("filed"))
        if spot is None and (sent := self._journal.get("sent")):
            spot = {"epoch": sent[0], "uid": sent[1]}
        return spot and {**spot, "folder": folder}

    def _filed(self, folder: str) -> Found | None:
        """The message that filterd put in the folder, as opposed to one that the user did."""
        spot = self._source(folder)
        if spot is None or not self._mailbox.has(folder):
            return None
        if found := self._finder.at(spot, deleted=self._is_removing):
            return found
        if self._mailbox.open(folder).epoch == spot["epoch"] and self._journal.get("filed"):
            return None
        # The folder was renumbered, or the journal has only the lowest UID that the message can have.
        return next(iter(self._finder.since(folder, spot["epoch"], spot["uid"])), None)

    def _put_back_by_the_user(self, folder: str) -> Found | None:
        return None if self._journal.get("returned") else next(iter(self._finder.within(folder)), None)

    def _original(self, copy: Found, origin: Spot) -> Found | None:
        if original := self._finder.at(origin):
            return original
        others = (each for each in self._finder.anywhere(origin["folder"]) if each.spot != copy.spot)
        return next((each for each in others if each.letter.is_same(copy.letter)), None)

    def _move(self, filed: Found, place: str | None, target: str, target_place: str | None = None) -> None:
        if not self._mailbox.can_take_out:
            raise LeftAlone(_NO_REMOVAL)
        if not self._mailbox.has(target):
            raise LeftAlone(f"There is no folder {target} any more, so it stays in {filed.folder}.")
        self._expect(where(filed.folder, place), target_place)
        if (arrival := self._send(filed, target, move=True)) is None:
            raise Obsolete(f"It is no longer in {filed.folder}.")
        self._finish(filed.spot, arrival)

    def _discard(self, filed: Found, place: str, keeper: Found | None) -> None:
        if not self._mailbox.can_remove:
            raise LeftAlone(_NO_REMOVAL)
        self._expect(where(filed.folder, place), None)
        self._remove(filed, keeper=keeper)

    def _expect(self, away_from: str, target_place: str | None) -> None:
        with acting(self._account, self._key) as trail:
            trail.expect(to=target_place, away_from=away_from)
            trail.moved = trail.later = False
