"""Takes new items from their cleaning to their decisions, and hands them to the writer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

from filterd.api import FilterdError, Item
from filterd.engine.ingest.analysing import Analysis, Text, analyse
from filterd.engine.ingest.arrivals import Arrival, as_arrival
from filterd.engine.ingest.boilerplate import Boilerplate, strip_earlier
from filterd.engine.ingest.intake import unseen
from filterd.engine.ingest.stories import choose_first_copies
from filterd.engine.ingest.writing import Analysed, Batch, Writer
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.position import Position
from filterd.engine.scoring.deciding import decide, decide_remainder, goes_whole
from filterd.engine.scoring.profiles import Scored
from filterd.engine.scoring.scoring import Scoring
from filterd.engine.scoring.unmuting import Unmuting
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.learn import schedule
from filterd.model import Decision, Endpoint, Interest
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


@dataclass
class Ingest:
    _store: Store
    _settings: Settings
    _vocabulary: Vocabulary
    _scoring: Scoring
    _writer: Writer
    _unmuting: Unmuting

    def add(self, source: Endpoint, items: Sequence[Item], *, counted: bool = True) -> int:
        """As a round of their own. Returns how many of the cleaned items were new."""
        new = self.admit(
            source, list(map(as_arrival, unseen(self._store, source.id, items))), counted=counted
        )
        self.settle()
        return new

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
        if not all(each.item.backlog for each in prepared):
            self._unmuting.expire()
        boilerplate = Boilerplate(self._store, source.id)
        arrivals = self._analysed(source, prepared, boilerplate, counted, job)
        new = len(arrivals)

        def finish() -> None:
            boilerplate.remember()
            if position:
                position.save(self._store.endpoints)

        while len(step := self._next_step(arrivals)) < len(arrivals):
            self._writer.write([Batch(source, step, self._decide(source, step), lambda: None)])
            arrivals = arrivals[len(step) :]
        last = Batch(source, arrivals, self._decide(source, arrivals), finish)
        if job and all(each.item.backlog for each in arrivals):
            self._writer.write_with_others(last)
        else:
            self._writer.write([last])
        return new

    def settle(self) -> None:
        """After a round of polls: let the profiles rest on what it brought, if that is backlog or enough."""
        store = self._store
        with store.transaction(durable=False):
            settled, counted = store.counts.settled(), store.counts.ordinal()
            if is_due := schedule.is_due(settled, counted) or store.counts.has_backlog_after(settled):
                choose_first_copies(store, settled)
                store.set_meta("checkpoint", counted)
            # This outdates every profile, so it waits for a checkpoint, which does too. In a store that is
            # smaller than the sample it cannot wait: each item is a large part of the evidence.
            if is_due or counted < schedule.SAMPLE_SIZE:
                strip_earlier(store, self._vocabulary.analyser)

    def _analysed(
        self,
        source: Endpoint,
        prepared: Sequence[Arrival],
        boilerplate: Boilerplate,
        counted: bool,
        job: Job | None,
    ) -> list[Analysed]:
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
            arrivals.append(
                Analysed(
                    item,
                    analyses[item.id].encoded,
                    counts,
                    is_counted,
                    keys,
                    roundups.get(item.id),
                    clippings,
                )
            )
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

    def _next_step(self, arrivals: list[Analysed]) -> list[Analysed]:
        """Items that need a decision stop where the store outgrows its statistics."""
        if all(arrival.item.backlog for arrival in arrivals):
            return arrivals
        settled, counted = self._store.counts.settled(), self._store.counts.ordinal()
        return arrivals[: schedule.in_force(settled, counted).stop - counted]

    def _decide(self, source: Endpoint, step: list[Analysed]) -> dict[str, list[Decision]]:
        if not (new := [arrival for arrival in step if not arrival.item.backlog]):
            return {}
        rows = self._scoring.profiles.weigh([arrival.counts for arrival in new])
        decisions: dict[str, list[Decision]] = {arrival.item.id: [] for arrival in new}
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


def _whole_roundups(interest: Interest, arrivals: list[Analysed], source_names: frozenset[str]) -> set[str]:
    roundups = {each.item.id: (each.item, each.clippings) for each in arrivals if each.clippings}
    for roundup in filter(None, (each.roundup for each in arrivals)):
        roundups.setdefault(roundup.item.id, (roundup.item, [each.item for each in roundup.clippings]))
    return {key for key, parts in roundups.items() if goes_whole(interest, *parts, source_names)}
