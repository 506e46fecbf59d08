import random

import numpy as np
import pytest

from filterd.api import Item
from filterd.learn.profile import Profile, project
from filterd.learn.schedule import in_force, is_due
from filterd.learn.snapshot import Example
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from learning.topics import ANALYSER, Bench, made_up_stream, story

ITEMS = made_up_stream(size=300).items


@pytest.mark.parametrize("poll", [1, 50, 20_000])
def test_checkpoints_never_look_ahead_and_hold_until_the_next(poll):
    settled = 0
    for counted in range(20_000):
        if counted % poll == 0 and is_due(settled, counted):
            settled = counted
        span = in_force(settled, counted)
        assert counted in span and counted - span.start < min(max(7 * span.start, 8), 4096)
        assert counted - settled < min(max(counted / 3, 1), 512) + poll - 1
        assert in_force(settled, span.stop - 1) == span and in_force(settled, span.stop).start == span.stop


def test_evidence_holds_each_item_once_and_rightly_weighted():
    bench = Bench(LogisticRocchio(), ITEMS)
    novel = Item(id="", text="coffee with words that the sample lacks")
    examples = [
        bench.example(3, True),
        bench.example(5, None, 0.5),
        Example(999, ANALYSER.count(novel), 0.4, False),
    ]
    evidence, columns = bench.snapshot.evidence(bench.history("coffee", examples))
    assert (np.diff(columns.astype(int)) > 0).all()
    assert (evidence.judged != project(bench.rows([ITEMS[3], novel]), columns)).nnz == 0
    groups = evidence.judged, evidence.picks, evidence.neighbours, evidence.sample
    shown = sorted(row.tobytes() for group in groups for row in group.toarray())
    assert shown == sorted(row.tobytes() for row in project(bench.rows([*ITEMS, novel]), columns).toarray())


def test_a_profile_does_not_depend_on_earlier_fits():
    used, fresh = Bench(LogisticRocchio(), ITEMS), Bench(LogisticRocchio(), ITEMS)
    used.scores("space", [used.example(index, index % 2 == 0) for index in range(30)], ITEMS)
    examples = [used.example(7, True)]
    assert list(used.scores("coffee", examples, ITEMS)) == list(fresh.scores("coffee", examples, ITEMS))


def test_a_stored_profile_scores_and_explains_as_the_fitted_one():
    bench = Bench(LogisticRocchio(), ITEMS)
    fitted = bench.snapshot.fit(bench.learner, bench.history("coffee"))
    stored = Profile.from_bytes(bench.learner, fitted.subject, fitted.to_bytes())
    long_item = Item(id="", text=" ".join(story(None, random.Random(seed)).text for seed in range(20)))
    row = bench.rows([long_item])
    assert stored.probabilities(row) == fitted.probabilities(row)
    total = sum(stored.contributions(row).values())
    assert total == pytest.approx((project(row, stored.columns) @ stored.model["coefficients"])[0])
