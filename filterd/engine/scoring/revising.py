"""The one rule for what is waiting, whatever has changed: a judgment, an undo, an edit, a pause or a mute.

    1. Outside the interest's sources, or under a `never` rule or a mute, or in a muted thread, it is withdrawn.
    2. Under an `always` rule it is a pick.
    3. If the interest's judgments and description are what they were when it was decided, so is the decision.
    4. Otherwise it is a pick if it is now over the threshold. One that the user has seen stays, except after an edit.

So an undo brings the same picks back, and a score that has merely drifted changes nothing. Scores are read only when
the interest has been taught, so ruling something out never lets anything else in.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from filterd.engine.scoring.errors import FitError
from filterd.engine.scoring.rules import has_rulings, ruling
from filterd.engine.scoring.unmuting import Unmuting
from filterd.model import DAY, FOLLOWING, INBOX_DAYS, Clock, Decision, Interest
from filterd.store.database import PassingStoreError
from filterd.store.store import Store
from filterd.store.waiting import Progress, Waiting

if TYPE_CHECKING:
    from filterd.engine.scoring.scoring import Scoring

MOST_RISEN = 20
"""How many near misses may be waiting as picks of one interest, besides those that the user has seen."""
_PAUSED = " paused"


class Revising:
    def __init__(
        self, store: Store, clock: Clock, scoring: Callable[[], Scoring], unmuting: Unmuting
    ) -> None:
        self._store = store
        self._clock = clock
        self._scoring = scoring
        self._unmuting = unmuting

    def follow(self) -> None:
        """Bring every interest's waiting decisions in line. It costs a few queries if they are."""
        self._unmuting.expire()
        with self._store.reading():
            progress, interests = self._store.waiting.progress(), self._store.interests.all()
        # A full disk should not keep anyone from reading.
        with suppress(PassingStoreError):
            for interest in interests:
                self._follow(interest, progress[interest.id])

    def _follow(self, interest: Interest, progress: Progress) -> None:
        store, options, last = self._store, interest.options, progress.followed or ""
        sources = store.endpoints.every("source") if options.sources else []
        unwatched = [each.id for each in sources if not each.is_among(options.sources)]
        terms = ascii(
            [list(map(str, options.rules)), options.must, interest.mutes, options.sources, unwatched]
        )
        learned, ruled = f"{progress.lessons} {progress.edition} ", f"#{zlib.crc32(terms.encode())}"
        if last in (learned + ruled, learned + ruled + _PAUSED * interest.paused):
            return
        resumed = last.endswith(_PAUSED) and not interest.paused
        if taught := resumed or not last.startswith(learned):
            try:
                self._scoring().profiles.refresh([interest])
            except FitError:
                # Its rules still hold. Housekeeping reports the trouble, and the scores are followed once it is over.
                taught, learned = False, ""
        before = store.waiting.of(interest.id, self._clock.ago(INBOX_DAYS * DAY))
        if last.endswith(ruled):
            # Most are near misses that the fit has just scored, and that stay so.
            before = [
                each for each in before if each.picked or each.believed or each.current > interest.threshold
            ]
        after = self._by_rules(interest, before)
        after = self._by_scores(interest, before, after, taught=taught)
        changes = [
            (old, new)
            for old, new in zip(before, after, strict=True)
            if old != new or (taught and new.edited)
        ]
        stamp = learned + ruled + _PAUSED * interest.paused
        store.waiting.revise(interest.id, progress, stamp, changes, self._clock())
        if risen := [
            Decision(item=new.item, interest=interest.id, probability=new.current, picked=True)
            for old, new in changes
            if new.believed and not (new.picked or new.rule or old.believed)
        ]:
            store.decisions.set_words(self._scoring().explainer.with_words(risen))

    def _by_rules(self, interest: Interest, waiting: list[Waiting]) -> list[Waiting]:
        watched = self._store.search.watched(interest, [each.item for each in waiting])
        items = self._store.items.many(each.item for each in waiting) if has_rulings(interest) else {}
        muted = {thread for thread, wish in self._store.threads.wishes().items() if wish == "mute"}
        revised = []
        for each in waiting:
            stored = items.get(each.item)
            rule = ruling(interest, stored.item, stored.source_names) if stored else None
            if each.item not in watched or each.thread in muted or (rule and rule.verdict == "never"):
                change = each._replace(ruled_out=True)
            elif rule and (each.picked or each.believed or not interest.paused):
                change = each._replace(ruled_out=False, believed=True, rule=str(rule), current=1.0)
            elif each.rule == FOLLOWING and each.thread:
                followed = interest.id in self._store.threads.standing(each.thread).followed
                change = each._replace(
                    ruled_out=False, believed=followed or bool(each.seen and each.believed)
                )
            else:
                change = each._replace(ruled_out=False, rule=None)
            revised.append(change)
        return revised

    def _by_scores(
        self, interest: Interest, before: list[Waiting], waiting: list[Waiting], *, taught: bool
    ) -> list[Waiting]:
        revised = {each.item: each for each in waiting}
        asked = []
        for old, each in zip(before, waiting, strict=True):
            if old.rule and not each.rule:
                asked.append(each._replace(edited=True))
            elif taught and not each.rule:
                if each.taught:
                    asked.append(each)
                else:
                    revised[each.item] = each._replace(believed=each.picked)
        scores = self._scores(interest, asked)
        misses = [
            each.item for each in asked if not each.picked and scores.get(each.item, 0) > interest.threshold
        ]
        barred = self._store.decisions.picked_among(interest.id, misses)
        rising = sorted(
            (
                (scores[each.item], each.item)
                for each in map(revised.__getitem__, misses)
                if each.believed or not (interest.paused or each.ruled_out or each.item in barred)
            ),
            reverse=True,
        )
        risen = {item for _, item in rising[:MOST_RISEN]}
        for each in asked:
            score = scores.get(each.item, 0)
            kept = bool(each.seen and each.believed and not each.edited)
            over = score > interest.threshold if each.picked else each.item in risen
            revised[each.item] = each._replace(current=score, believed=over or kept)
        return list(revised.values())

    def _scores(self, interest: Interest, waiting: list[Waiting]) -> dict[int, float]:
        if not waiting:
            return {}
        return self._scoring().profiles.scores([interest], [each.item for each in waiting])[interest.id]
