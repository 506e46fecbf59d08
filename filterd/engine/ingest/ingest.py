"""Stores new items together with their statistics, decisions and deliveries."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

from filterd.api import FilterdError, Item
from filterd.engine.delivery.in_place import offer_entries
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.delivery.sorting import offer_rest
from filterd.engine.ingest.analysing import Analysis, StoryKeys, Text, analyse
from filterd.engine.ingest.arrivals import Arrival, as_arrival
from filterd.engine.ingest.boilerplate import Boilerplate, strip_earlier
from filterd.engine.ingest.intake import unseen
from filterd.engine.ingest.stories import Stories
from filterd.engine.ingest.threads import file_message, follow_thread
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.position import Position
from filterd.engine.scoring.deciding import decide, decide_remainder, goes_whole
from filterd.engine.scoring.profiles import Scored
from filterd.engine.scoring.scoring import Scoring
from filterd.engine.scoring.unmuting import Unmuting
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.learn import schedule
from filterd.model import Clock, Decision, Endpoint, Interest
from filterd.store.database import StoreError
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.workers import POOL
from filterd.text.boilerplate import Repeats
from filterd.text.counts import Counts
from filterd.text.topical import has_remainder, topical
from filterd.text.weights import Weighted

log = logging.getLogger(__name__)

_HANDFUL = 40
COUNTED_OLD_MAIL = 2000
"""How much of a mailbox's backlog enters the statistics. More would drown the feeds."""


@dataclass(frozen=True)
class _Analysed:
    item: Item
    counts: Counts
    counted: bool
    story_keys: StoryKeys | None
    """None where it is not to be folded."""
    roundup: Arrival | None = None
    """What it was cut from."""
    clippings: Sequence[Item] = ()


_Decisions = dict[str, list[Decision]]
"""By `Item.id`. They get the item's number when it is stored."""


@dataclass
class Ingest:
    _store: Store
    _clock: Clock
    _settings: Settings
    _vocabulary: Vocabulary
    _scoring: Scoring
    _outbox: Outbox
    _unmuting: Unmuting

    def add(self, source: Endpoint, items: Sequence[Item], *, counted: bool = True) -> int:
        """Returns how many of the cleaned items were new."""
        return self.admit(
            source, list(map(as_arrival, unseen(self._store, source.id, items))), counted=counted
        )

    def admit(
        self,
        source: Endpoint,
        prepared: Sequence[Arrival],
        *,
        counted: bool = True,
        position: Position | None = None,
        job: Job | None = None,
    ) -> int:
        """For prepared items. A job's are analysed in the worker processes. The position is stored with the last."""
        store = self._store
        if not all(each.item.backlog for each in prepared):
            self._unmuting.expire()
        boilerplate = Boilerplate(store, source.id)
        arrivals = self._analysed(source, prepared, boilerplate, counted, job)
        new = len(arrivals)
        while True:
            scored_at = self._checkpoint()
            decisions = self._decide(source, self._next_step(arrivals))
            with store.transaction(durable=False):
                step, checkpoint = self._next_step(arrivals), self._checkpoint()
                # Another source may have passed a checkpoint meanwhile, and then the scores are out of date.
                if scored_at != checkpoint and not all(arrival.item.backlog for arrival in step):
                    continue
                self._save(source, step, decisions)
                if not (arrivals := arrivals[len(step) :]):
                    boilerplate.remember()
                    if position:
                        position.save(store.endpoints)
                # This outdates every profile, so it waits for a checkpoint, which does too. In a store that is
                # smaller than the sample it cannot wait: each item is a large part of the evidence.
                if self._checkpoint() != checkpoint or checkpoint < schedule.SAMPLE_SIZE:
                    strip_earlier(store, self._vocabulary.analyser)
            if not arrivals:
                return new

    def _checkpoint(self) -> int:
        return schedule.checkpoint(self._store.counts.ordinal())

    def _analysed(
        self,
        source: Endpoint,
        prepared: Sequence[Arrival],
        boilerplate: Boilerplate,
        counted: bool,
        job: Job | None,
    ) -> list[_Analysed]:
        by_id, roundups = self._with_clippings(source, prepared)
        repeats = boilerplate.learn(
            [each for each in by_id.values() if not each.clippings or has_remainder(each.item)]
        )
        texts = [(each.item, each.passages, repeats.get(key) or Repeats()) for key, each in by_id.items()]
        analyses = dict(zip(by_id, self._analyse(texts, job), strict=True))
        sightings = self._store.items.sightings(source.id, by_id)
        items = [
            replace(
                each.item,
                topic_text=analyses[key].topic_text,
                boilerplate=analyses[key].boilerplate,
                backlog=key in sightings or each.item.backlog,
            )
            for key, each in by_id.items()
            if not sightings.get(key)
        ]
        old_mail = [item.id for item in items if item.private and item.backlog]
        room = (
            COUNTED_OLD_MAIL - self._store.counts.counted_from(source.id, COUNTED_OLD_MAIL) if old_mail else 0
        )
        left_out = set(old_mail[room:])
        arrivals = []
        for item in items:
            clippings = [each.item for each in by_id[item.id].clippings]
            is_counted = counted and item.id not in left_out and not clippings
            keys = analyses[item.id].keys if is_counted and self._settings.fold_duplicates else None
            counts = Counts.from_bytes(*analyses[item.id].counts)
            if self._settings.semantic and not item.backlog:
                counts = replace(counts, meaning=self._scoring.embeddings.of_new(topical(item)))
            arrivals.append(_Analysed(item, counts, is_counted, keys, roundups.get(item.id), clippings))
        return arrivals

    def _analyse(self, texts: list[Text], job: Job | None) -> list[Analysis]:
        work = partial(analyse, languages=self._vocabulary.languages)
        if job is None:
            return work(texts)
        analyses = []
        for result in POOL.map(
            work, [texts[at : at + _HANDFUL] for at in range(0, len(texts), _HANDFUL)], job.wait
        ):
            if isinstance(result, FilterdError):
                raise result
            analyses += result
        return analyses

    def _with_clippings(
        self, source: Endpoint, prepared: Sequence[Arrival]
    ) -> tuple[dict[str, Arrival], dict[str, Arrival]]:
        """All that is to be stored and the roundup of each clipping, both by `Item.id`.

        A roundup follows its clippings. Once stored it is never split again, so a crash must not come between.
        """
        latest = {each.item.id: each for each in prepared}
        split = [key for key, each in latest.items() if each.clippings]
        sightings = self._store.items.sightings(source.id, split) if split else {}
        arrivals, roundups = {}, {}
        for key, arrival in latest.items():
            clippings = () if key in sightings else arrival.clippings
            for clipping in clippings:
                arrivals[clipping.item.id], roundups[clipping.item.id] = clipping, arrival
            arrivals[key] = replace(arrival, clippings=clippings)
        return arrivals, roundups

    def _next_step(self, arrivals: list[_Analysed]) -> list[_Analysed]:
        """Items that need a decision stop at the next checkpoint, where the profiles change."""
        if all(arrival.item.backlog for arrival in arrivals):
            return arrivals
        ordinal = self._store.counts.ordinal()
        return arrivals[: schedule.next_checkpoint(ordinal) - ordinal]

    def _decide(self, source: Endpoint, step: list[_Analysed]) -> _Decisions:
        if not (new := [arrival for arrival in step if not arrival.item.backlog]):
            return {}
        rows = self._scoring.profiles.weigh([arrival.counts for arrival in new])
        decisions: _Decisions = {arrival.item.id: [] for arrival in new}
        names = source.names
        for interest in self._store.interests.all():
            watched = [source.is_among(interest.options.sources, arrival.item) for arrival in new]
            if interest.paused or not any(watched):
                continue
            wholes = _whole_roundups(interest, new, names)
            scored = zip(new, *self._scored(interest, rows), strict=True)
            for arrival, probability, score in compress(scored, watched):
                if arrival.roundup and arrival.roundup.item.id in wholes:
                    continue
                deciding = decide_remainder if arrival.clippings and arrival.item.id not in wholes else decide
                if decision := deciding(interest, 0, arrival.item, probability, names):
                    if decision.picked and not decision.rule:
                        words = self._scoring.explainer.best_words(arrival.item, arrival.counts, interest)
                        decision = replace(decision, words=words)
                    decisions[arrival.item.id].append(replace(decision, standard_score=score))
        return decisions

    def _scored(self, interest: Interest, rows: Weighted) -> Scored:
        """An interest with no profile at all holds up no other. Housekeeping reports it, and searches again."""
        try:
            return self._scoring.profiles.scored(interest, rows)
        except StoreError:
            raise
        except Exception:
            log.debug("%s could not score", interest.name, exc_info=True)
            self._store.interests.set_welcomed(interest, 0)
            return [0.0] * len(rows), [None] * len(rows)

    def _save(self, source: Endpoint, step: list[_Analysed], decisions: _Decisions) -> None:
        store, now, semantic = self._store, self._clock(), self._settings.semantic
        if not step:
            return
        self._vocabulary.pin()
        self._clock.note(used=True)
        # Another process may have stored some of them since they were analysed.
        seen = store.items.seen(source.id, [arrival.item.id for arrival in step])
        counted: dict[int, Counts] = {}
        uncounted: dict[int, Counts] = {}
        picks: list[Decision] = []
        stories = Stories(store.items, source.id, filter(None, (each.story_keys for each in step)), now)
        messages: list[int] = []
        entries: list[int] = []
        for arrival in (arrival for arrival in step if arrival.item.id not in seen):
            item = arrival.item
            its_decisions = decisions.get(item.id, [])
            story = self._story(arrival, stories, its_decisions)
            number = self._add(source, arrival, stories, story, now)
            if arrival.counts.meaning is not None and semantic:
                store.meanings.add(semantic.model, {number: arrival.counts.meaning.tobytes()})
            (counted if arrival.counted and story is None else uncounted)[number] = arrival.counts
            if (thread := file_message(store, number, item)) and not item.backlog:
                its_decisions = follow_thread(store, source, thread, number, item, its_decisions)
                messages.append(number)
            elif not (item.backlog or item.private):
                entries.append(number)
            if not its_decisions:
                continue
            settled, privately = self._settled(source, story)
            kept = [
                replace(decision, item=number)
                for decision in its_decisions
                if decision.interest not in settled and (decision.picked or story is None)
            ]
            store.substitutes.add([each for each in kept if each.interest in privately], now)
            kept = [each for each in kept if each.interest not in privately]
            store.decisions.add(kept, now)
            picks += [decision for decision in kept if decision.picked]
        stories.flush()
        store.items.index([*counted, *uncounted])
        store.counts.add(counted, uncounted, self._vocabulary.analyser.version, schedule.sample_priority)
        self._outbox.offer(picks)
        offer_rest(store, self._settings.sinks, source, messages, now)
        offer_entries(store, self._settings.sinks, source, entries, now)

    def _story(self, arrival: _Analysed, stories: Stories, decisions: list[Decision]) -> int | None:
        """The story that it repeats. Folding never costs it a pick by rule, unless that rule has had this article."""
        if arrival.story_keys is None:
            return None
        rules = {(each.interest, each.rule) for each in decisions if each.outright}
        story = stories.find(
            arrival.item, arrival.story_keys, clipping=bool(arrival.roundup), surely=bool(rules)
        )
        if story is None or not rules:
            return story
        picks = [each for each in self._store.decisions.of_story(story) if each.picked]
        dealt_with = {each.interest for each in picks} | {
            each.interest for each in self._store.judgments.of_story(story)
        }
        owed = rules - {(each.interest, each.rule) for each in picks if not each.withdrawn}
        return story if dealt_with.isdisjoint(interest for interest, _ in owed) else None

    def _add(
        self, source: Endpoint, arrival: _Analysed, stories: Stories, story: int | None, now: float
    ) -> int:
        items, item = self._store.items, arrival.item
        number = items.add(source.id, item, now, story)
        if arrival.story_keys is not None:
            stories.add(number, arrival.story_keys, clipping=bool(arrival.roundup))
        if arrival.roundup:
            items.set_roundup([number], arrival.roundup.item.headline)
        if arrival.clippings:
            clippings = items.seen(source.id, [each.id for each in arrival.clippings])
            items.set_roundup(clippings.values(), item.headline, number)
        return number

    def _settled(self, source: Endpoint, story: int | None) -> tuple[set[int], set[int]]:
        """The interests that have already picked or judged the story, and those that did so in another's mail."""
        if story is None:
            return set(), set()
        verdicts = self._store.judgments.of_story(story)
        picks = [decision for decision in self._store.decisions.of_story(story) if decision.picked]
        dealt_with = [(each.item, each.interest) for each in verdicts] + [
            (each.item, each.interest) for each in picks
        ]
        hidden = self._store.ownership.of_others((item for item, _ in dealt_with), source.id)
        settled = {interest for item, interest in dealt_with if item not in hidden}
        settled |= {verdict.interest for verdict in verdicts if not verdict.relevant}
        return settled, {interest for _, interest in dealt_with} - settled


def _whole_roundups(interest: Interest, arrivals: list[_Analysed], source_names: frozenset[str]) -> set[str]:
    roundups = {each.item.id: (each.item, each.clippings) for each in arrivals if each.clippings}
    for roundup in filter(None, (each.roundup for each in arrivals)):
        roundups.setdefault(roundup.item.id, (roundup.item, [each.item for each in roundup.clippings]))
    return {key for key, parts in roundups.items() if goes_whole(interest, *parts, source_names)}
