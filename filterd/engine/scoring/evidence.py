"""Gathers from the store what a profile is fitted on."""

from collections.abc import Sequence

from filterd.learn import schedule
from filterd.learn.profile import unpack
from filterd.learn.schedule import Pooled, UnjudgedPick
from filterd.learn.snapshot import Example, History, fading
from filterd.learn.subject import Subject
from filterd.model import ANSWER, DAY, Interest
from filterd.store.evidence import Circumstances, Pool
from filterd.store.store import Store


class Gatherer:
    def __init__(self, store: Store, *, opens: bool) -> None:
        self._store = store
        self._opens = opens

    def pooled(self, pool: Pool | None) -> Pooled:
        if pool is None:
            return Pooled({}, 0)
        return Pooled(unpack(pool.data) if pool.data else {}, self._store.evidence.last_active(pool))

    def unjudged_picks(self, interest: Interest) -> Sequence[UnjudgedPick]:
        """All that a profile may rest on, now or after the next checkpoint."""
        unsettled = max(self._store.counts.ordinal() - self._store.counts.settled(), schedule.LONGEST_STEP)
        rows = self._store.evidence.unjudged_picks(interest.id, schedule.RECENT_PICKS + unsettled)
        picks = [UnjudgedPick(*row) for row in rows]
        return (
            picks
            if self._opens
            else [pick._replace(shown=pick.shown or pick.opened, opened=None) for pick in picks]
        )

    def history(
        self,
        interest: Interest,
        subject: Subject,
        checkpoint: int,
        today: int,
        pooled: Pooled,
        until: Pool | None = None,
    ) -> History:
        """With `until`, it leaves out what the reader has done since that pool's period began."""
        store = self._store
        with store.reading():
            verdicts = [
                each for each in store.judgments.votes(interest.id) if not until or each.id <= until.judged
            ]
            judged = [verdict.item for verdict in verdicts]
            circumstances = store.evidence.circumstances(interest.id, judged)
            unjudged = [
                pick._replace(opened=None) if until and (pick.opened or 0) > until.opened else pick
                for pick in self.unjudged_picks(interest)
            ]
            active = max(
                [pooled.active, *(each.at for each in verdicts), *(each.opened or 0 for each in unjudged)]
            )
            horizon = max([store.counts.item_at(checkpoint), *judged])
            picks = list(schedule.picks_in_evidence(unjudged, horizon, active))
            counts = store.counts.of([*judged, *(pick.item for pick, _ in picks), *interest.neighbours])

        def weight(at: float) -> float:
            return fading(today - at // DAY, interest.options.half_life_days)

        examples = []
        for verdict in verdicts:
            probability, standard_score, asked = circumstances.get(verdict.item, Circumstances())
            examples.append(
                Example(
                    verdict.item,
                    counts[verdict.item],
                    probability,
                    verdict.relevant,
                    weight(verdict.at),
                    standard_score,
                    asked=asked or verdict.origin == ANSWER,
                )
            )
        return History(
            subject=subject,
            threshold=interest.threshold,
            judged=examples,
            picks=[
                Example(
                    pick.item,
                    counts[pick.item],
                    pick.probability,
                    weight=weight(pick.opened or pick.shown or 0) if pick.opened or passed_over else 1,
                    standard_score=pick.standard_score,
                    opened=pick.opened is not None,
                    passed_over=passed_over,
                )
                for pick, passed_over in picks
                if pick.item in counts
            ],
            neighbours=[counts[item] for item in interest.neighbours if item in counts],
            pooled=pooled.model,
        )
