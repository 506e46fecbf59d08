"""Keeps each interest's profile in step with its judgments and the statistics."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from filterd.api import Learner, Model
from filterd.engine.scoring.embeddings import Embeddings
from filterd.engine.scoring.errors import FitError
from filterd.engine.scoring.evidence import Gatherer
from filterd.engine.scoring.fitter import Fitter
from filterd.engine.scoring.guarded import Guarded
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.learn import profile as profile_format
from filterd.learn import schedule
from filterd.learn.profile import Profile, as_lists
from filterd.learn.snapshot import History, Snapshot
from filterd.learn.subject import RECENT_ITEMS, Subject, read_among
from filterd.model import DAY, DEFAULT_LEARNER, EXAMPLE, INBOX_DAYS, Clock, Interest, Part, Search
from filterd.store.database import StoreError
from filterd.store.evidence import Pool
from filterd.store.notices import CORE
from filterd.store.store import Store
from filterd.system.plugin_loader import Plugins, describe
from filterd.text.counts import Counts
from filterd.text.phrases import Sequences
from filterd.text.weights import Statistics, Weighted, weigh

log = logging.getLogger(__name__)

_MOST_RESCORED = 1500

Scored = tuple[list[float], list[float | None]]
"""Probabilities, and the standard scores that a decision or a question records."""


class Profiles:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        plugins: Plugins,
        vocabulary: Vocabulary,
        embeddings: Embeddings,
        *,
        opens: bool,
    ) -> None:
        self._store = store
        self._clock = clock
        self._plugins = plugins
        self._vocabulary = vocabulary
        self._embeddings = embeddings
        self._opens = opens
        self.fitter = Fitter()
        self._gatherer = Gatherer(store, opens=opens)
        # To spare two threads the same fit.
        self._fitting: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._profiles: dict[int, tuple[str, Profile]] = {}
        self._failures: dict[int, tuple[str, Exception]] = {}
        self._snapshots: dict[tuple[int, int, int, str | None], Snapshot] = {}
        self._statistics: dict[tuple[int, int], Statistics] = {}
        self._kept: dict[object, tuple[list[int], Weighted]] = {}

    def statistics(self) -> Statistics:
        return self._statistics_at(self._checkpoint())

    def weigh(self, items: Sequence[Counts]) -> Weighted:
        return weigh(items, self.statistics())

    def weigh_stored(self, items: Iterable[int]) -> tuple[list[int], Weighted]:
        """The numbers and rows of those that are still stored."""
        counts = self._store.counts.of(items)
        return list(counts), self.weigh(list(counts.values()))

    def scores(self, interests: Iterable[Interest], items: Iterable[int]) -> dict[int, dict[int, float]]:
        """The probabilities of stored items, by interest and item."""
        numbers, rows = self.weigh_stored(items)
        return {
            each.id: dict(zip(numbers, self.probabilities(each, rows), strict=True)) for each in interests
        }

    def weigh_and_keep(self, items: Sequence[int]) -> tuple[list[int], Weighted]:
        """As `weigh_stored`. They are kept, since each question of a dozen needs the same."""
        key = tuple(items), self._checkpoint(), self._store.meta("epoch"), self._store.meta("meaning")
        if (kept := self._kept.get(key)) is None:
            kept = self.weigh_stored(items)
            self._kept = {key: kept}
        return kept

    def reading(self, interest: Interest) -> Sequence[Part]:
        if interest.reading is not None:
            return interest.reading
        return read_among(interest.description, Sequences([]), self._vocabulary.analyser)

    def read_again(self, interests: Sequence[Interest]) -> list[Interest]:
        """With their descriptions read in the light of a sample of recent items."""
        recent = self._store.counts.sample(self._store.counts.ordinal(), RECENT_ITEMS)
        sequences, analyser = Sequences(list(recent.values())), self._vocabulary.analyser
        return [
            replace(each, reading=read_among(each.description, sequences, analyser)) for each in interests
        ]

    def subject(self, interest: Interest) -> Subject:
        analyser, everything = self._vocabulary.analyser, interest.options.everything
        subject = Subject.of(self.reading(interest), analyser, everything=everything)
        return subject.with_meaning(self._embeddings.of_description(subject.text))

    def current(self, interest: Interest) -> Profile:
        """The profile for the judgments in force, fitted now if need be. If that fails, the last that was."""
        try:
            return self._fitted(interest)
        except StoreError:
            raise
        except Exception:
            if not (data := self._store.interests.last_profile(interest.id)):
                raise
            return Profile.from_bytes(self.learner(interest.options.learner), self.subject(interest), data)

    def probabilities(self, interest: Interest, rows: Weighted) -> list[float]:
        return self.scored(interest, rows)[0]

    def scored(self, interest: Interest, rows: Weighted) -> Scored:
        if not self.has_topic(interest):
            return [0.0] * len(rows), [None] * len(rows)
        profile = self.current(interest)
        try:
            prediction = profile.predict(rows)
        except Exception as error:
            if not isinstance(profile.learner, Guarded):
                raise
            self._failures[interest.id] = self._profiles.pop(interest.id, ("", None))[0], error
            # The warning that `current` gives lasts only until the next fit.
            trouble = f"The learner {interest.options.learner} failed on some items of {interest.name}. {describe(error)}"
            self._store.notices.set(CORE, f"scoring {interest.id}", trouble, self._clock())
            prediction = self.current(interest).predict(rows)
        return as_lists(prediction)

    def has_topic(self, interest: Interest) -> bool:
        """False for an interest of rules alone, where the model has no say."""
        if interest.description or interest.options.everything:
            return True
        # Judging what a rule picked must not set the model loose; examples are given to do just that.
        verdicts = self._store.judgments.of_interest(interest.id)
        return any(
            verdict.relevant and (verdict.origin == EXAMPLE or not interest.options.rules)
            for verdict in verdicts
        )

    def refresh(self, interests: Sequence[Interest]) -> None:
        """Refit the stale ones, so that the inbox shows current scores. One that fails holds up no other."""
        failures = []
        for interest in interests:
            latest = self._store.interests.get(interest.id)
            if not latest or not self.has_topic(latest):
                continue
            if self._store.interests.profile_stamp(latest.id) != self._stamp(latest, self._checkpoint()):
                try:
                    self._fitted(latest)
                except StoreError:
                    raise
                except Exception as error:
                    log.debug("The fit failed", exc_info=True)
                    failures.append(f"The profile of {latest.name} could not be fitted. {describe(error)}")
        if failures:
            raise FitError(" ".join(failures))

    def trial(self, interest: Interest) -> Profile:
        """Fit without storing anything."""
        checkpoint = self._checkpoint()
        name = interest.options.learner
        learner = self.learner(name)
        return self._fit(interest, learner, self._history(interest, name, learner, checkpoint), checkpoint)

    def learner(self, name: str) -> Learner:
        learner: Learner = self._plugins.load("learner", name)()
        return learner if name == DEFAULT_LEARNER else Guarded(learner)

    def sample_size(self, liked: Sequence[int], checkpoint: int) -> int:
        return schedule.sample_size(self._store.counts.peers(liked, checkpoint, schedule.SAMPLE_SIZE))

    def items_in_use(self) -> set[int]:
        """Those that the profiles rest on."""
        store = self._store
        items = set(store.counts.sample_items(self._checkpoint(), schedule.SAMPLE_SIZE))
        items.update(store.counts.sample_items(store.counts.ordinal(), schedule.SAMPLE_SIZE))
        for interest in store.interests.all():
            items.update(verdict.item for verdict in store.judgments.of_interest(interest.id))
            items.update(
                pick.item for pick in self._gatherer.unjudged_picks(interest)[-schedule.RECENT_PICKS :]
            )
            items.update(interest.neighbours)
        return items

    def rest(self) -> None:
        """Give back the memory of all that can be read from the store again."""
        self._snapshots, self._statistics, self._kept = {}, {}, {}
        for interest in filter(self._as_stored, list(self._profiles)):
            self._profiles.pop(interest, None)

    def _statistics_at(self, checkpoint: int) -> Statistics:
        key = checkpoint, self._store.meta("epoch")
        if (statistics := self._statistics.get(key)) is None:
            statistics = self._store.counts.at(checkpoint)
            self._statistics = {key: statistics}
        return statistics

    def _checkpoint(self) -> int:
        counts = self._store.counts
        return schedule.in_force(counts.settled(), counts.ordinal()).start

    def _today(self) -> int:
        return int(self._clock() // DAY)

    def _stamp(self, interest: Interest, checkpoint: int) -> str:
        return f"{self._period(checkpoint)} {interest.revision} {self._store.meta('epoch')}"

    def _period(self, checkpoint: int) -> str:
        """What the interests share holds for this long, so that a judgment refits only its own interest."""
        return f"{profile_format.VERSION} {checkpoint} {self._today()} {self._opens}"

    def _fitted(self, interest: Interest) -> Profile:
        with self._fitting[interest.id]:
            # Items may be counted during the fit, so the checkpoint is read once and handed on.
            interest, checkpoint = self._store.interests.get(interest.id) or interest, self._checkpoint()
            stamp = self._stamp(interest, checkpoint)
            if (cached := self._profiles.get(interest.id)) and cached[0] == stamp:
                return cached[1]
            try:
                if (failure := self._failures.get(interest.id)) and failure[0] == stamp:
                    raise failure[1]
                profile = self._load_or_fit(interest, interest.options.learner, stamp, checkpoint)
                trouble = None
            except StoreError:
                raise
            except Exception as error:
                if interest.options.learner == DEFAULT_LEARNER:
                    raise
                log.debug("The learner failed", exc_info=True)
                trouble = (
                    f"The learner {interest.options.learner} failed, so {interest.name} uses "
                    f"{DEFAULT_LEARNER} for now. {describe(error)}"
                )
                profile = self._load_or_fit(interest, DEFAULT_LEARNER, f"{stamp} fallback", checkpoint)
            self._store.notices.set(CORE, f"learner {interest.id}", trouble, self._clock())
            self._profiles[interest.id] = stamp, profile
            return profile

    def _load_or_fit(self, interest: Interest, learner_name: str, stamp: str, checkpoint: int) -> Profile:
        learner = self.learner(learner_name)
        if data := self._store.interests.profile(interest.id, stamp):
            return Profile.from_bytes(learner, self.subject(interest), data)
        history = self._history(interest, learner_name, learner, checkpoint)
        profile = self._fit(interest, learner, history, checkpoint)
        since = self._clock.ago(INBOX_DAYS * DAY)
        listed = self._store.counts.of(self._store.decisions.scored_since(interest.id, since, _MOST_RESCORED))
        # Scoring the description too shows up a broken learner before anything relies on it.
        scores = profile.probabilities(self.weigh([*listed.values(), history.subject.counts]))
        data = profile.to_bytes()
        with self._store.transaction(durable=False):
            if self._store.interests.save_profile(interest, stamp, data):
                self._store.decisions.rescore(interest.id, dict(zip(listed, scores.tolist(), strict=False)))
        return profile

    def _fit(self, interest: Interest, learner: Learner, history: History, checkpoint: int) -> Profile:
        counts, must = self._store.counts, interest.options.must
        liked = [example.item for example in history.judged if example.relevant]
        size = self.sample_size(liked, checkpoint)
        key = checkpoint, self._store.meta("epoch"), size, must
        if (snapshot := self._snapshots.get(key)) is None:
            among = self._store.search.numbers(Search(query=must)) if must else []
            # A few matches are no background: all of them may be wanted.
            sample = counts.sample(
                checkpoint, size, among if len(among) >= schedule.SMALLEST_SAMPLE else None
            )
            snapshot = Snapshot(self._statistics_at(checkpoint), list(sample.values()))
            current = {other: each for other, each in self._snapshots.items() if other[:2] == key[:2]}
            self._snapshots = current | {key: snapshot}
        return self.fitter.fit(snapshot, learner, history)

    def _history(self, interest: Interest, name: str, learner: Learner, checkpoint: int) -> History:
        pooled = self._gatherer.pooled(self._pool(name, learner, checkpoint))
        return self._gatherer.history(interest, self.subject(interest), checkpoint, self._today(), pooled)

    def _pool(self, name: str, learner: Learner, checkpoint: int) -> Pool:
        """From the models that were last in use. It is kept for the period."""
        evidence, stamp = self._store.evidence, self._period(checkpoint)
        own = [each for each in self._store.interests.all() if each.options.learner == name]
        pools = evidence.pools(name)
        if not pools or pools[0].stamp != stamp:
            models = [model for each in own if (model := self._last_model(each.id)) is not None]
            data = profile_format.pack(self.fitter.pool(learner, models))
            pools = evidence.add_pool(name, stamp, checkpoint, data, opens=self._opens)
        pool, earlier = pools[0], next(iter(pools[1:]), None)
        if pool.data is not None:
            return pool
        # Those models had learned from a judgment that was taken back. They are fitted as they would have been.
        pooled, then, models = self._gatherer.pooled(earlier), (earlier or pool).checkpoint, []
        for each in filter(self.has_topic, own):
            history = self._gatherer.history(each, self.subject(each), then, self._today(), pooled, pool)
            try:
                models.append(self._fit(each, learner, history, then).model)
            except StoreError:
                raise
            except Exception:
                log.debug("%s is left out of the pool", each.name, exc_info=True)
        evidence.mend_pool(pool, data := profile_format.pack(self.fitter.pool(learner, models)))
        return pool._replace(data=data)

    def _last_model(self, interest: int) -> Model | None:
        if profile := self._as_stored(interest):
            return profile.model
        data = self._store.interests.last_profile(interest)
        return profile_format.unpack(data) if data else None

    def _as_stored(self, interest: int) -> Profile | None:
        """The profile in memory, if it is the one that the store holds."""
        cached = self._profiles.get(interest)
        return cached[1] if cached and cached[0] == self._store.interests.profile_stamp(interest) else None
