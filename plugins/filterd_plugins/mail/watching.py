"""Reads what the user has done in all folders: stars, keywords and moves, reading and archiving."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from filterd.api import Context, Feedback, Gesture, GestureKind, Item, Survey
from filterd.kit import mail
from filterd_plugins.mail.authorship import Sharing, Stamp
from filterd_plugins.mail.compose import STORY_HEADER
from filterd_plugins.mail.folders import PLACES, REJECTED_LEAF
from filterd_plugins.mail.gestures import gestures
from filterd_plugins.mail.later import LATER
from filterd_plugins.mail.letters import read_items
from filterd_plugins.mail.mailbox import OWN, Folder, Mailbox, Refused
from filterd_plugins.mail.origins import perhaps_moved
from filterd_plugins.mail.pace import Pace
from filterd_plugins.mail.scanning import CAUGHT_UP, Scan, Scanner, Sighting, load_tracked
from filterd_plugins.mail.trail import JUNK, REJECTED, Lesson, Trail, where

MOVING = "moving"
"""The state key that is set once a sink takes mail out of the inbox."""
_MOST_SIGHTINGS = 2000
"""The host takes only so much feedback at once. The folders that are left wait for the next poll."""
_MOST_EARLY_READS = 1000
_LONGEST_REST = 16
_LONGEST_REST_OF_A_PLACE = 4
_POLL_SECONDS = 60


@dataclass(frozen=True)
class _Vote:
    lesson: Lesson
    sightings: list[Sighting]
    was_filed: bool

    @property
    def seen(self) -> Sighting:
        return next((each for each in self.sightings if each.letter), self.sightings[0])


class Watcher:
    """One poll's look at the mailbox."""

    def __init__(
        self,
        mailbox: Mailbox,
        context: Context,
        keywords: Mapping[str, tuple[bool, int | None]],
        read_folders: Collection[str],
        pace: Pace,
    ) -> None:
        self._mailbox = mailbox
        self._context = context
        self._state = context.state
        self._keywords = keywords
        self._later = self._state.get(LATER)
        # Later is followed like the inbox, to see what is read there.
        self._read_folders = {*read_folders, *filter(None, [self._later])}
        self._pace = pace
        self._interests = context.interests()
        self._places = {
            folder: place
            for place, folder in (self._state.get(PLACES) or {}).items()
            if place == REJECTED or int(place) in self._interests
        }
        self._restores = Stamp(context).restores()
        self._scans: dict[Folder, Scan] = {}
        self._troubles: list[str] = []
        self._whole = True
        self._refused: list[Folder | None] = []
        """None stands for all folders."""
        self._returned: list[str] = []

    def feedback(self) -> Iterator[Feedback | Gesture]:
        """Reading comes before judging, since one poll cannot tell the order within it."""
        sightings = self._look()
        watched, now = self._watched(), self._context.now().timestamp()
        holding = {
            (place, scan.quiet): {
                each.key for each in load_tracked(self._state, where(folder.name, place)).values()
            }
            for folder, scan in self._scans.items()
            if sightings and scan.complete and (place := self._place(folder))
        }
        junk = {key for (place, _), keys in holding.items() if place == JUNK for key in keys}
        votes, done, dragged = [], {}, []
        for key, its_sightings in sightings.items():
            changes = [sighting.change for sighting in its_sightings]
            absent_from = {
                place: quiet
                for (place, quiet), keys in holding.items()
                if key not in (junk if place == JUNK else keys)
            }
            with Trail.editing(self._state, key) as trail:
                was_filed = trail.filed or trail.moved
                done[key] = gestures(changes, trail, self._read_folders)
                drag = trail.dragged(changes, self._later)
                if trail.comes_back(changes):
                    self._returned.append(key)
                if trail.is_rescued(changes):
                    done[key].append("keep")
                elif drag:
                    trail.later, trail.route = True, drag.route
                    dragged += [each for each in its_sightings if each.change is drag]
                if key.startswith(OWN) and not trail.written:
                    self._note_story(its_sightings)
                lessons = trail.follow(changes, absent_from, self._keywords, now, watched)
                # Only filterd's append brings one of its own messages into being, wherever it turns up.
                trail.filed |= key.startswith(OWN)
            votes += [_Vote(lesson, its_sightings, was_filed) for lesson in lessons]
        yield from self._gestures(done, sightings)
        for sighting in dragged:
            # Another home takes bulk mail to Later too, and that cannot be told from the user's doing.
            is_bulk = sighting.letter and mail.is_bulk(sighting.letter.message)
            if not (is_bulk and Sharing(self._mailbox, self._state).folder):
                yield Gesture(item=self._item(sighting, fetch=True), kind="later")
        for vote in _one_per_thread(votes):
            lesson = vote.lesson
            if lesson.interest is None or lesson.interest in self._interests:
                picks_only = lesson.interest is None and lesson.origin != "keyword"
                yield Feedback(
                    item=self._item(vote.seen, fetch=not picks_only and lesson.relevant is not None),
                    relevant=lesson.relevant,
                    origin=lesson.origin,
                    interest=self._interests.get(lesson.interest or 0),
                    picks_only=picks_only,
                )

    def survey(self, *, sent_is_read: bool) -> Survey:
        """After `feedback`."""
        unseen = [*self._refused, *(each for each, scan in self._scans.items() if not scan.knows_stars)]
        blind = any(each is None or each.role in ("inbox", "junk") for each in unseen)
        others = [
            scan
            for folder, scan in self._scans.items()
            if folder.role in (None, "archive", "junk", "trash") and not self._is_ours(folder)
        ]
        moved = perhaps_moved(self._state, self._inbox, others, self._context.now().timestamp(), blind=blind)
        return Survey(
            stars={place: ids for scan in self._scans.values() for place, ids in scan.stars.items()},
            returned=[*self._returned, *moved],
            unseen="much" if blind or not sent_is_read else "some" if unseen else None,
        )

    @property
    def scans(self) -> dict[str, Scan]:
        return {folder.name: scan for folder, scan in self._scans.items()}

    @property
    def users_folders(self) -> dict[Folder, bool]:
        """Those that were scanned and may hold sent mail, each with whether mail has come to it."""
        return {
            folder: any(each.change.arrived for each in scan.sightings)
            for folder, scan in self._scans.items()
            if scan.reached and folder.role in (None, "archive") and not self._is_ours(folder)
        }

    def _is_ours(self, folder: Folder) -> bool:
        return folder.name in self._places or folder.name == self._later

    @property
    def _inbox(self) -> Scan:
        return next((scan for folder, scan in self._scans.items() if folder.role == "inbox"), Scan())

    def _look(self) -> dict[str, list[Sighting]]:
        """What was seen of each message."""
        resting, unsigned = [], None
        try:
            folders = self._folders()
            unsigned = Sharing(self._mailbox, self._state).trouble if self._places else None
        except Refused as refusal:
            folders, self._whole = [], False
            self._refused.append(None)
            self._troubles.append(str(refusal))
        else:
            self._context.warn("shared", unsigned)
        # The inbox is first, so that all that the user did before a message came is known when it is read.
        for folder in sorted(folders, key=lambda each: each.role != "inbox"):
            if self._pace.is_due(folder.name, self._longest_rest(folder)):
                self._scan(folder)
            else:
                resting.append(folder)
        # A move is understood only when both of its ends are seen, and a guard may rest on any folder.
        if any(self._is_half_a_move(each) for scan in self._scans.values() for each in scan.sightings) or (
            self._state.get(MOVING) and any(each.change.arrived for each in self._inbox.sightings)
        ):
            for folder in resting:
                self._scan(folder)
        if self._whole and (self._state.get(CAUGHT_UP) or 0) != self._restores:
            self._state.set(CAUGHT_UP, self._restores)
        rest = f" The same goes for {len(self._troubles) - 3} more." if len(self._troubles) > 3 else ""
        trouble = f"{' '.join(self._troubles[:3])}{rest} What you do there counts once the server lets filterd see it."
        self._context.warn("watch", trouble if self._troubles else None)
        sightings = defaultdict(list)
        for sighting in (each for scan in self._scans.values() for each in scan.sightings):
            doubtful = unsigned and sighting.change.arrived and sighting.change.in_interest
            sightings[sighting.key].append(
                replace(sighting, change=replace(sighting.change, quiet=True)) if doubtful else sighting
            )
        return sightings

    def _folders(self) -> list[Folder]:
        folders = [each for each in self._mailbox.folders() if each.role not in ("drafts", "view")]
        parents = tuple(
            parent
            for each in folders
            if (parent := each.name.removesuffix(REJECTED_LEAF)) not in ("", each.name)
        )
        return [
            replace(each, role="filed")
            if each.role is None and each.name.startswith(parents) and each.name not in self._places
            else each
            for each in folders
        ]

    def _place(self, folder: Folder) -> str | None:
        return self._places.get(folder.name) or (JUNK if folder.role == "junk" else None)

    def _longest_rest(self, folder: Folder) -> int:
        if folder.name == self._later:
            return _LONGEST_REST_OF_A_PLACE
        if folder.name in self._read_folders:
            return 1
        return _LONGEST_REST_OF_A_PLACE if self._place(folder) else _LONGEST_REST

    def _scan(self, folder: Folder) -> None:
        place, scan = self._place(folder), Scan(more=True)
        if sum(len(each.sightings) for each in self._scans.values()) < _MOST_SIGHTINGS:
            is_read = folder.name in self._read_folders
            try:
                scan = Scanner(
                    self._mailbox,
                    self._state,
                    folder,
                    place,
                    self._keywords,
                    is_read=is_read,
                    restores=self._restores,
                ).run()
            except Refused as refusal:
                # Servers list folders that they will never open, such as other people's.
                if refusal.kind == "gone" and not self._state.get(where(folder.name, place)):
                    self._pace.looked(folder.name, _LONGEST_REST, changed=False)
                    return
                self._troubles.append(str(refusal))
                self._refused.append(folder)
                self._whole = False
                return
        self._scans[folder] = scan
        self._whole &= scan.complete
        if scan.withheld:
            self._troubles.append(
                f"The server would not hand over {scan.withheld} of the messages in {folder.name}."
            )
        elif scan.more:
            self._context.poll_again(timedelta(0))
        changed = bool(scan.sightings) or not scan.complete
        self._pace.looked(folder.name, self._longest_rest(folder), changed=changed)

    def _is_half_a_move(self, sighting: Sighting) -> bool:
        change = sighting.change
        return change.left or (
            change.arrived
            and (change.place not in (None, JUNK) or bool(Trail.load(self._state, sighting.key).places))
        )

    def _watched(self) -> float:
        """Seconds in which every folder could be seen. A gap or a leap of the clock counts as one poll."""
        now = self._context.now().timestamp()
        total, last = self._state.get("watched") or (now, now)
        step = min(abs(now - last), _POLL_SECONDS) if self._whole else 0
        self._state.set("watched", [total + step, now])
        return float(total)

    def _note_story(self, sightings: list[Sighting]) -> None:
        """A feed item that this database has no note of writing must not be written a second time."""
        for letter in (each.letter for each in sightings if each.letter):
            if story := mail.raw_header(letter.message, STORY_HEADER)[:64]:
                self._state.set(f"story:{story}", True)

    def _gestures(
        self, done: Mapping[str, list[GestureKind]], sightings: Mapping[str, list[Sighting]]
    ) -> Iterator[Gesture]:
        """New mail is fetched after this look, so that it was read already is reported by the next."""
        before = self._state.get("read early") or []
        early = []
        for key in before:
            if self._context.recall(key):
                yield Gesture(item=key, kind="read")
            elif not done.get(key):
                early.append(key)
        for key, kinds in done.items():
            if kinds and (key.startswith(OWN) or self._context.recall(key)):
                yield from (Gesture(item=key.removeprefix(OWN), kind=kind) for kind in kinds)
            elif kinds == ["read"] and any(
                each.change.folder in self._read_folders for each in sightings[key]
            ):
                early.append(key)
        if early != before:
            self._state.set("read early", early[-_MOST_EARLY_READS:] or None)

    def _item(self, sighting: Sighting, *, fetch: bool) -> str | Item:
        if sighting.key.startswith(OWN):
            return sighting.key.removeprefix(OWN)
        stored = self._context.recall(sighting.key)
        if not fetch or sighting.letter is None or (stored and stored.published):
            return sighting.key
        folder = sighting.change.folder
        status = self._mailbox.open(folder)
        return next(read_items(self._mailbox, self._context, folder, status, [sighting.letter]))[1]


def _one_per_thread(votes: list[_Vote]) -> list[_Vote]:
    """Gmail moves a whole thread at one tap. The message that filterd filed, or else the first, votes for it."""
    chosen: dict[object, _Vote] = {}
    for vote in sorted(
        votes, key=lambda vote: (not vote.was_filed, vote.seen.letter.arrived if vote.seen.letter else 0)
    ):
        thread = vote.seen.letter and vote.seen.letter.thread
        chosen.setdefault((thread or vote.seen.key, vote.lesson), vote)
    kept = {id(vote) for vote in chosen.values()}
    return [vote for vote in votes if id(vote) in kept]
