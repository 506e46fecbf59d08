"""Reads the user's stars, keywords and moves across all folders, as feedback."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from filterd.api import RESTORED, Context, Feedback, FilterdError, Item, Unavailable
from filterd_plugins.mail.mailbox import OWN, Folder, Mailbox
from filterd_plugins.mail.reading import read_items
from filterd_plugins.mail.scanning import Scan, Scanner, Sighting, load_tracked, state_name
from filterd_plugins.mail.trail import JUNK, REJECTED, Trail, Verdict

PLACES = "places"
"""The state key under which the sink lists its folders, by place."""


@dataclass(frozen=True)
class _Vote:
    verdict: Verdict
    sightings: list[Sighting]
    was_filed: bool

    @property
    def seen(self) -> Sighting:
        return next((each for each in self.sightings if each.letter), self.sightings[0])


class Watcher:
    def __init__(
        self, mailbox: Mailbox, context: Context, keywords: Mapping[str, tuple[bool, int | None]]
    ) -> None:
        self._mailbox = mailbox
        self._context = context
        self._state = context.state
        self._keywords = keywords
        self._interests = context.interests()

    def feedback(self) -> Iterator[Feedback]:
        sightings, scanned = self._scan()
        if not sightings:
            return
        holding: dict[str, set[str | None]] = defaultdict(set)
        for folder, place in scanned.items():
            holding[place] |= {
                each.key for each in load_tracked(self._state, state_name(folder, place)).values()
            }
        votes = []
        for key, its_sightings in sightings.items():
            trail = Trail.load(self._state, key)
            was_filed = trail.filed or trail.moved
            absent_from = {place for place, keys in holding.items() if key not in keys}
            changes = [sighting.change for sighting in its_sightings]
            verdicts = trail.follow(changes, absent_from, self._keywords, self._context.now().timestamp())
            # Only filterd's append brings one of its own messages into being, wherever it turns up.
            trail.filed |= key.startswith(OWN)
            trail.save(self._state, key)
            votes += [_Vote(verdict, its_sightings, was_filed) for verdict in verdicts]
        for vote in _one_per_thread(votes):
            verdict = vote.verdict
            if verdict.interest is None or verdict.interest in self._interests:
                picks_only = verdict.interest is None and verdict.origin != "keyword"
                yield Feedback(
                    item=self._item(vote.seen, fetch=not picks_only and verdict.relevant is not None),
                    relevant=verdict.relevant,
                    origin=verdict.origin,
                    interest=self._interests.get(verdict.interest or 0),
                    picks_only=picks_only,
                )

    def _scan(self) -> tuple[dict[str, list[Sighting]], dict[str, str]]:
        """What was seen of each message, and the place of each meaningful folder that was seen in full."""
        places = {
            folder: place
            for place, folder in (self._state.get(PLACES) or {}).items()
            if place == REJECTED or int(place) in self._interests
        }
        sightings = defaultdict(list)
        scanned = {}
        restored, complete = self._state.get(RESTORED), True
        for folder in self._mailbox.folders():
            if folder.role in ("drafts", "view"):
                continue
            place = places.get(folder.name) or (JUNK if folder.role == "junk" else None)
            scan = self._scan_folder(folder, place)
            if scan is None:
                continue
            for sighting in scan.sightings:
                # What came into an interest's folder since a backup may be filterd's own work.
                if restored and place and place.isdecimal():
                    sighting = replace(sighting, change=replace(sighting.change, quiet=True))
                sightings[sighting.key].append(sighting)
            if not scan.complete:
                complete = False
                self._context.poll_again(timedelta(0))
            elif place:
                scanned[folder.name] = place
        if restored and complete:
            self._state.set(RESTORED, None)
        return sightings, scanned

    def _scan_folder(self, folder: Folder, place: str | None) -> Scan | None:
        try:
            return Scanner(self._mailbox, self._state, folder, place, self._keywords).run()
        except Unavailable:
            raise
        except FilterdError as error:
            # Servers list folders that they will not open, such as other people's.
            self._context.log.debug("Passed over %s: %s", folder.name, error)
            return None

    def _item(self, sighting: Sighting, *, fetch: bool) -> str | Item:
        if sighting.key.startswith(OWN):
            return sighting.key.removeprefix(OWN)
        stored = self._context.recall(sighting.key)
        if not fetch or sighting.letter is None or (stored and stored.published):
            return sighting.key
        status = self._mailbox.open(sighting.folder)
        return next(read_items(self._mailbox, self._context, sighting.folder, status, [sighting.letter]))


def _one_per_thread(votes: list[_Vote]) -> list[_Vote]:
    """Gmail moves a whole thread at one tap. The message that filterd filed, or else the first, votes for it."""
    chosen: dict[object, _Vote] = {}
    for vote in sorted(
        votes, key=lambda vote: (not vote.was_filed, vote.seen.letter.arrived if vote.seen.letter else 0)
    ):
        thread = vote.seen.letter and vote.seen.letter.thread
        chosen.setdefault((thread or vote.seen.key, vote.verdict), vote)
    kept = {id(vote) for vote in chosen.values()}
    return [vote for vote in votes if id(vote) in kept]
