"""Searches what is already stored: for a description's neighbours, and for an interest's first picks."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from filterd.engine.scoring.deciding import decide, decide_remainder, goes_whole
from filterd.engine.scoring.embeddings import Embeddings
from filterd.engine.scoring.explaining import Explainer
from filterd.engine.scoring.profiles import Profiles
from filterd.learn import schedule
from filterd.learn.snapshot import nearness
from filterd.model import DAY, INBOX_DAYS, Clock, Decision, Interest, Stored
from filterd.store.store import Store
from filterd.text.weights import Weighted

FIRST_PICKS = 10
_MOST_SEARCHED = 20_000
_PART = 2000
_SHORTLIST = 100


class Backlog:
    """The newest stored items, weighed a part at a time so that memory stays bounded."""

    def __init__(self, store: Store, profiles: Profiles, items: Sequence[tuple[int, int]]) -> None:
        self._store = store
        self._profiles = profiles
        self._numbers = sorted(dict(items))
        self._last_part: tuple[int, list[int], Weighted] | None = None

    def best(
        self,
        interests: Sequence[Interest],
        score: Callable[[Interest, Weighted], Sequence[float]],
        count: int,
        *,
        muted: bool = False,
    ) -> dict[int, list[tuple[float, int]]]:
        """For each interest, the (score, item) of its best items within its sources and `must`. Ties go to the newer."""
        best: dict[int, list[tuple[float, int]]] = {interest.id: [] for interest in interests}
        scopes = {interest.id: self._scope(interest, muted) for interest in interests}
        for numbers, rows in self._parts():
            for interest in interests:
                scored = [
                    (value, number)
                    for value, number in zip(score(interest, rows), numbers, strict=True)
                    if value > 0 and number in scopes[interest.id]
                ]
                best[interest.id] = heapq.nlargest(count, best[interest.id] + scored)
        return best

    def with_findings(self, interests: Sequence[Interest]) -> list[Interest]:
        """Each with its description read, and with the items nearest to it."""
        interests, statistics = self._profiles.read_again(interests), self._profiles.statistics()
        subjects = {interest.id: self._profiles.subject(interest) for interest in interests}
        # A mute comes and goes, and must leave no trace in a profile.
        best = self.best(
            interests,
            lambda each, rows: nearness(rows, subjects[each.id], statistics).tolist(),
            schedule.NEIGHBOURS,
            muted=True,
        )
        return [replace(each, neighbours=[number for _, number in best[each.id]]) for each in interests]

    def _scope(self, interest: Interest, muted: bool) -> set[int]:
        search = self._store.search
        watched = search.watched(interest, self._numbers)
        return search.within_must(interest, watched) if muted else search.in_play(interest, watched)

    def _parts(self) -> Iterator[tuple[list[int], Weighted]]:
        numbers = self._numbers
        for start in range(0, len(numbers), _PART):
            if not self._last_part or self._last_part[0] != start:
                self._last_part = start, *self._profiles.weigh_stored(numbers[start : start + _PART])
            yield self._last_part[1:]


@dataclass
class BacklogSearch:
    _store: Store
    _clock: Clock
    _profiles: Profiles
    _embeddings: Embeddings
    _explainer: Explainer

    def welcome(self, *, pick: bool = True, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Give each interest the backlog that it has not seen: all that is stored, if it is new or edited."""
        self._embeddings.catch_up(self._profiles.items_in_use, should_stop)
        store = self._store
        last = store.items.last()
        # These were last searched for by a release that did not read descriptions.
        if unread := [each for each in store.interests.all() if each.welcomed and each.reading is None]:
            self._store_findings(unread, store.items.newest(_MOST_SEARCHED))
        interests = [interest for interest in store.interests.all() if interest.welcomed < last]
        for welcomed in {interest.welcomed for interest in interests}:
            group = [interest for interest in interests if interest.welcomed == welcomed]
            if unseen := store.items.newest(
                _MOST_SEARCHED, after=welcomed, backlog_only=welcomed > 0, roundups=True
            ):
                # Picking again, as when a rule is lifted, must leave the profile as it is.
                if searching := [each for each in group if welcomed or each.reading is None]:
                    self._find_neighbours(searching, unseen)
                self._pick_first([interest for interest in group if pick and not interest.paused], unseen)
            with store.transaction(durable=False):
                for interest in group:
                    store.interests.set_welcomed(interest, last)

    def pick_late(self, numbers: Sequence[int]) -> None:
        """Decide on items that a mute had hidden. No sink gets these picks: they would come as a flood."""
        store, interests = self._store, self._store.interests.active()
        for start in range(0, len(numbers), _PART):
            items = store.items.many(numbers[start : start + _PART])
            scores = self._profiles.scores(interests, items)
            for interest in interests:
                taken = store.decisions.picked_among(interest.id, items)
                taken |= {verdict.story for verdict in store.judgments.of_interest(interest.id)}
                picks = []
                for number, probability in scores[interest.id].items():
                    stored = items[number]
                    is_parted = stored.is_split and not self._goes_whole(interest, stored)
                    deciding = decide_remainder if is_parted else decide
                    pick = deciding(interest, number, stored.item, probability, stored.source_names)
                    if (
                        pick
                        and pick.picked
                        and stored.story not in taken
                        and self._is_open_to(interest, stored)
                    ):
                        taken.add(stored.story)
                        picks.append(pick)
                with store.transaction(durable=False):
                    for pick in picks:
                        store.decisions.add([pick], items[pick.item].arrived)
                        store.decisions.release([pick], items[pick.item].arrived)
                store.decisions.set_words(self._explainer.with_words(picks))

    def _is_open_to(self, interest: Interest, stored: Stored) -> bool:
        store = self._store
        if not store.endpoints.get(stored.source).is_among(interest.options.sources, stored.item):
            return False
        if stored.roundup and (roundup := store.items.get(stored.roundup.number or 0)):
            return not self._goes_whole(interest, roundup)
        return not (stored.thread and interest.id in store.threads.standing(stored.thread).rejected)

    def _goes_whole(self, interest: Interest, roundup: Stored) -> bool:
        clippings = [each.item for each in self._store.items.clippings_of(roundup.id)]
        return goes_whole(interest, roundup.item, clippings, roundup.source_names)

    def replace_lost_neighbours(self) -> None:
        """After items were erased."""
        store = self._store
        bereft = [
            each
            for each in store.interests.all()
            if len(store.counts.of(each.neighbours)) < len(each.neighbours)
        ]
        if bereft:
            self._store_findings(bereft, store.items.newest(_MOST_SEARCHED))

    def preview(self, draft: Interest, limit: int) -> list[tuple[int, float, bool]]:
        """The best recent items for an interest that is not stored: item, probability and whether picked."""
        recent = self._store.items.newest(_PART)
        best = self._best_for(draft, recent, 5 * limit)
        picks = {each.item: each.probability for each in self._first_picks(draft, best, recent)}
        misses = {number: score for score, number in best if score <= draft.threshold and number not in picks}
        return [(number, score, number in picks) for number, score in (picks | misses).items()][:limit]

    def trial(self, draft: Interest) -> dict[int, float]:
        """What an interest that is not stored makes of each recent item in its sources."""
        watched = self._store.search.watched(draft, newest := dict(self._store.items.newest(_PART)))
        recent = [(number, source) for number, source in newest.items() if number in watched]
        return {number: 0.0 for number, _ in recent} | {
            number: score for score, number in self._best_for(draft, recent, _PART)
        }

    def _best_for(
        self, draft: Interest, recent: list[tuple[int, int]], count: int
    ) -> list[tuple[float, int]]:
        backlog = self._over(recent)
        (draft,) = backlog.with_findings([draft])
        subject = self._profiles.subject(draft)
        if not self._profiles.has_topic(draft) or (
            subject.sought and not (draft.neighbours or subject.everything)
        ):
            return []
        profile = self._profiles.trial(draft)
        return backlog.best([draft], lambda _, rows: profile.probabilities(rows).tolist(), count)[draft.id]

    def _over(self, items: Sequence[tuple[int, int]]) -> Backlog:
        return Backlog(self._store, self._profiles, items)

    def _find_neighbours(self, interests: list[Interest], unseen: list[tuple[int, int]]) -> None:
        earlier = [number for interest in interests if interest.welcomed for number in interest.neighbours]
        self._store_findings(interests, [*unseen, *self._store.items.sources_of(earlier)])

    def _store_findings(self, interests: list[Interest], items: list[tuple[int, int]]) -> None:
        for interest in self._over(items).with_findings(interests):
            self._store.interests.set_findings(interest)

    def _pick_first(self, interests: list[Interest], unseen: list[tuple[int, int]]) -> None:
        self._clock.note(used=True)
        store, now = self._store, self._clock()
        earlier = [pick.item for interest in interests for pick in store.decisions.backlog_picks(interest.id)]
        # The earlier picks compete again. They come first, since rules are tried only on the first part.
        items = [*store.items.sources_of(earlier), *unseen]
        shortlists = self._over(items).best(interests, self._profiles.probabilities, _SHORTLIST)
        for interest in interests:
            candidates = self._first_picks(interest, shortlists[interest.id], items)
            with store.transaction(durable=False):
                store.decisions.clear_backlog_picks(interest.id, self._clock.ago(INBOX_DAYS * DAY))
                taken = store.decisions.picked_among(interest.id, [pick.item for pick in candidates])
                taken |= {verdict.story for verdict in store.judgments.of_interest(interest.id)}
                # What the user is done with would take a place unseen, and count as passed over.
                taken |= store.states.done_among(pick.item for pick in candidates)
                # An edit is a fresh start; otherwise first picks that were dealt with keep their places.
                used = len(store.decisions.backlog_picks(interest.id)) if interest.welcomed else 0
                fresh = [pick for pick in candidates if pick.item not in taken][: max(FIRST_PICKS - used, 0)]
                store.decisions.add(fresh, now)
            substitutes = list(self._substitutes(interest, fresh))
            with store.transaction(durable=False):
                store.substitutes.drop_orphans(interest.id)
                store.substitutes.add(substitutes, now)
            store.decisions.set_words(self._explainer.with_words(fresh))

    def _substitutes(self, interest: Interest, picks: list[Decision]) -> Iterator[Decision]:
        """Only a story's first copy is searched. Where that is mail, apps without mail get its first public one."""
        store = self._store
        for pick in picks:
            stored = store.items.get(pick.item)
            for copy in store.items.same_story(stored) if stored and stored.item.private else ():
                if copy.item.private or not store.endpoints.get(copy.source).is_among(
                    interest.options.sources, copy.item
                ):
                    continue
                probability = self._profiles.scores([interest], [copy.id])[interest.id][copy.id]
                own = decide(interest, copy.id, copy.item, probability, copy.source_names)
                if own and own.picked:
                    yield replace(own, from_backlog=True)
                    break

    def _first_picks(
        self, interest: Interest, shortlist: list[tuple[float, int]], recent: list[tuple[int, int]]
    ) -> list[Decision]:
        """What the interest would pick of its shortlist and, by rule, of the newest items. Best first."""
        probabilities = {number: probability for probability, number in shortlist}
        if any(rule.verdict == "always" for rule in interest.options.rules):
            watched = self._store.search.watched(interest, dict(recent[:_PART]))
            probabilities = dict.fromkeys(watched, 0.0) | probabilities
        items = self._store.items.many(
            number
            for number, value in probabilities.items()
            if value > interest.threshold or interest.options.rules
        )
        roundups = {number: each.roundup.number for number, each in items.items() if each.roundup}
        picked_whole = self._store.decisions.picked_among(interest.id, filter(None, roundups.values()))
        decisions = [
            (decide_remainder if stored.is_split else decide)(
                interest, number, stored.item, probabilities[number], stored.source_names
            )
            for number, stored in items.items()
            if roundups.get(number) not in picked_whole or self._is_open_to(interest, stored)
        ]
        picks = [
            replace(decision, from_backlog=True) for decision in decisions if decision and decision.picked
        ]
        return sorted(picks, key=lambda pick: (-pick.probability, -pick.item))
