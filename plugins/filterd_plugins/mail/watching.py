"""Reads what the user has done in all folders: stars, keywords and moves, reading and archiving."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import replace
from datetime import timedelta
from functools import partial

from filterd.api import Context, Feedback, Gesture, GestureKind, Item, Survey
from filterd.kit import mail
from filterd_plugins.mail.authorship import restores, shared_folder, sharing_trouble
from filterd_plugins.mail.compose import STORY_HEADER
from filterd_plugins.mail.folders import PLACES, REJECTED_LEAF
from filterd_plugins.mail.gestures import gestures
from filterd_plugins.mail.later import LATER
from filterd_plugins.mail.letters import read_items
from filterd_plugins.mail.mailbox import OWN, Folder, Mailbox, Refused
from filterd_plugins.mail.origins import perhaps_moved
from filterd_plugins.mail.pace import Pace
from filterd_plugins.mail.scanning import CAUGHT_UP, Scan, Scanner, load_tracked
from filterd_plugins.mail.trail import JUNK, REJECTED, Change, Trail, where

MOVING = "moving"
"""The state key that is set once a sink takes mail out of the inbox."""
_MOST_CHANGES = 2000
"""The host takes only so much feedback at once. The folders that are left wait for the next poll."""
_MOST_EARLY_READS = 1000
_LONGEST_REST = 16
_LONGEST_REST_OF_A_PLACE = 4
_POLL_SECONDS = 60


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
        self._restores = restores(context)
        self._scans: dict[Folder, Scan] = {}
        self._troubles: list[str] = []
        self._whole = True
        self._refused: list[Folder | None] = []
        """None stands for all folders."""
        self._returned: list[str] = []

    def feedback(self) -> Iterator[Feedback | Gesture]:
        """Reading comes before judging, since one poll cannot tell the order within it."""
        changed = self._look()
        watched, now = self._watched(), self._context.now().timestamp()
        holding = {
            (place, scan.quiet): {
                each.key for each in load_tracked(self._state, where(folder.name, place)).values()
            }
            for folder, scan in self._scans.items()
            if changed and scan.complete and (place := self._place(folder))
        }
        junk = {key for (place, _), keys in holding.items() if place == JUNK for key in keys}
        votes, filed, done, dragged = [], set(), {}, []
        for key, changes in changed.items():
            absent_from = {
                place: quiet
                for (place, quiet), keys in holding.items()
                if key not in (junk if place == JUNK else keys)
            }
            with Trail.editing(self._state, key) as trail:
                if trail.filed or trail.moved:
                    filed.add(key)
                done[key] = gestures(changes, trail, self._read_folders)
                drag = trail.dragged(changes, self._later)
                if trail.comes_back(changes):
                    self._returned.append(key)
                if trail.is_rescued(changes):
                    done[key].append("keep")
                elif drag:
                    trail.later, trail.route = True, drag.route
                    dragged.append(drag)
                if key.startswith(OWN) and not trail.written:
                    self._note_story(changes)
                votes += trail.follow(
                    changes, absent_from, self._keywords, now, watched, partial(self._judge, key)
                )
                # Only filterd's append brings one of its own messages into being, wherever it turns up.
                trail.filed |= key.startswith(OWN)
        yield from self._gestures(done, changed)
        for drag in dragged:
            # Another home takes bulk mail to Later too, and that cannot be told from the user's doing.
            if not (drag.letter and mail.is_bulk(drag.letter.message) and shared_folder(self._mailbox)):
                yield Gesture(item=self._item(drag, fetch=True), kind="later")
        copies = {key: next((each for each in its if each.letter), its[0]) for key, its in changed.items()}
        for vote in _one_per_thread(votes, copies, filed):
            fetch = not vote.picks_only and vote.relevant is not None
            yield replace(vote, item=self._item(copies[str(vote.item)], fetch=fetch))

    def _judge(self, key: str, relevant: bool | None, interest: int | None, origin: str) -> Feedback | None:
        if interest is None:
            return Feedback(item=key, relevant=relevant, origin=origin, picks_only=origin != "keyword")
        name = self._interests.get(interest)
        return Feedback(item=key, relevant=relevant, origin=origin, interest=name) if name else None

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
            folder: any(each.arrived for each in scan.changes)
            for folder, scan in self._scans.items()
            if scan.reached and folder.role in (None, "archive") and not self._is_ours(folder)
        }

    def _is_ours(self, folder: Folder) -> bool:
        return folder.name in self._places or folder.name == self._later

    @property
    def _inbox(self) -> Scan:
        return next((scan for folder, scan in self._scans.items() if folder.role == "inbox"), Scan())

    def _look(self) -> dict[str, list[Change]]:
        """What was seen of each message."""
        resting, unsigned = [], None
        try:
            folders = self._folders()
            unsigned = sharing_trouble(self._mailbox, self._state) if self._places else None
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
        if any(self._is_half_a_move(each) for scan in self._scans.values() for each in scan.changes) or (
            self._state.get(MOVING) and any(each.arrived for each in self._inbox.changes)
        ):
            for folder in resting:
                self._scan(folder)
        if self._whole and (self._state.get(CAUGHT_UP) or 0) != self._restores:
            self._state.set(CAUGHT_UP, self._restores)
        rest = f" The same goes for {len(self._troubles) - 3} more." if len(self._troubles) > 3 else ""
        trouble = f"{' '.join(self._troubles[:3])}{rest} What you do there counts once the server lets filterd see it."
        self._context.warn("watch", trouble if self._troubles else None)
        changed = defaultdict(list)
        for change in (each for scan in self._scans.values() for each in scan.changes):
            doubtful = unsigned and change.arrived and change.in_interest
            changed[change.key].append(replace(change, quiet=True) if doubtful else change)
        return changed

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
        if sum(len(each.changes) for each in self._scans.values()) < _MOST_CHANGES:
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
        changed = bool(scan.changes) or not scan.complete
        self._pace.looked(folder.name, self._longest_rest(folder), changed=changed)

    def _is_half_a_move(self, change: Change) -> bool:
        return change.left or (
            change.arrived
            and (change.place not in (None, JUNK) or bool(Trail.load(self._state, change.key).places))
        )

    def _watched(self) -> float:
        """Seconds in which every folder could be seen. A gap or a leap of the clock counts as one poll."""
        now = self._context.now().timestamp()
        total, last = self._state.get("watched") or (now, now)
        step = min(abs(now - last), _POLL_SECONDS) if self._whole else 0
        self._state.set("watched", [total + step, now])
        return float(total)

    def _note_story(self, changes: list[Change]) -> None:
        """A feed item that this database has no note of writing must not be written a second time."""
        for letter in (each.letter for each in changes if each.letter):
            if story := mail.raw_header(letter.message, STORY_HEADER)[:64]:
                self._state.set(f"story:{story}", True)

    def _gestures(
        self, done: Mapping[str, list[GestureKind]], changed: Mapping[str, list[Change]]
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
            elif kinds == ["read"] and any(each.folder in self._read_folders for each in changed[key]):
                early.append(key)
        if early != before:
            self._state.set("read early", early[-_MOST_EARLY_READS:] or None)

    def _item(self, change: Change, *, fetch: bool) -> str | Item:
        if change.key.startswith(OWN):
            return change.key.removeprefix(OWN)
        stored = self._context.recall(change.key)
        if not fetch or change.letter is None or (stored and stored.published):
            return change.key
        status = self._mailbox.open(change.folder)
        return next(read_items(self._mailbox, self._context, change.folder, status, [change.letter]))[1]


def _one_per_thread(votes: list[Feedback], copies: Mapping[str, Change], filed: Set[str]) -> list[Feedback]:
    """Gmail moves a whole thread at one tap. The message that filterd filed, or else the first, votes for it."""

    def rank(vote: Feedback) -> tuple[bool, float]:
        letter = copies[str(vote.item)].letter
        return vote.item not in filed, letter.arrived if letter else 0

    chosen: dict[Feedback, Feedback] = {}
    for vote in sorted(votes, key=rank):
        letter = copies[str(vote.item)].letter
        chosen.setdefault(replace(vote, item=(letter and letter.thread) or vote.item), vote)
    kept = set(chosen.values())
    return [vote for vote in votes if vote in kept]
