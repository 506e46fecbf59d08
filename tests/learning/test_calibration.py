import random
from dataclasses import fields, replace

import numpy as np
import pytest

from filterd.api import Item
from filterd.kit.maths import sigmoid
from filterd_plugins.learners import calibration
from filterd_plugins.learners.calibration import LITERALNESS, STANDARD_SCORES, Habits, Tally
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from filterd_plugins.learners.training import Response
from filterd_plugins.learners.tuning import Tuning
from learning.topics import ANALYSER, Bench, made_up_stream, story

TUNING = Tuning()
SCORES = STANDARD_SCORES.repeat(len(LITERALNESS))
PICKED = (SCORES > -1) & (SCORES < 6)
NO_EXAMPLES = np.zeros(len(calibration._curves(TUNING)))
BROAD = np.array([-10.0, 0])


def tally(precision, star, reject, open_relevant, open_irrelevant, *, picks=30, answers=0):
    """The expected counts, for so many picks and answers at each score."""
    relevant = np.array([answers, 0, picks * star, 0, picks * open_relevant, 0])
    irrelevant = np.array([0, answers, 0, picks * reject, picks * open_irrelevant, 0])
    for row in (relevant, irrelevant):
        row[Response.PASSED_OVER] = picks - row[Response.STARRED :].sum()
    counts = np.outer(relevant, precision) + np.outer(irrelevant, 1 - precision)
    return Tally(counts * PICKED, NO_EXAMPLES, BROAD)


def truth(offset, ceiling):
    return sigmoid(SCORES + offset) * sigmoid(ceiling + 0.3 * SCORES)


def pooled(tallies):
    stacked = (np.array([getattr(each, field.name) for each in tallies]) for field in fields(Tally))
    return calibration.pool(Tally(*stacked), TUNING)


@pytest.mark.parametrize("rates", [(0.9, 0.9, 0, 0), (0.5, 0, 0, 0), (0.15, 0, 0, 0), (0.1, 0, 0.5, 0.1)])
def test_answers_on_some_interests_reveal_the_readers_rates_and_so_another_interests_precision(rates):
    answered = [tally(truth(offset, 1.5), *rates, answers=4) for offset in (-1, 0, 1)]
    narrow = tally(truth(-1, -1), *rates)
    reader = pooled([*answered, narrow])
    table = reader.likelihoods()
    found = table[0, Response.STARRED], table[1, Response.REJECTED], *table[:, Response.OPENED]
    assert found == pytest.approx(rates, abs=0.06)
    error = calibration.predict(narrow, reader, TUNING) - truth(-1, -1)
    assert np.abs(error[PICKED]).mean() < 0.1


@pytest.mark.parametrize("picks", [1, 30])
@pytest.mark.parametrize("opens", [0.0, 0.5, 0.95, 1.0])
def test_a_reader_who_opens_regardless_of_relevance_changes_no_probability(opens, picks):
    responses = tally(truth(0, 1), 0, 0, opens, opens, picks=picks)
    before = calibration.predict(tally(truth(0, 1), 0, 0, 0, 0, picks=0), Habits(), TUNING)
    assert calibration.predict(responses, pooled([responses] * 5), TUNING) == pytest.approx(before, abs=0.1)


def test_there_are_at_most_25_fitted_constants():
    assert len(fields(Tuning)) <= 25


@pytest.fixture(scope="module")
def bench():
    return Bench(LogisticRocchio(), made_up_stream(size=400).items)


def test_an_unjudged_pick_does_not_raise_its_own_score():
    bench = Bench(LogisticRocchio(), made_up_stream(size=400).items)
    stray = Item(
        id="", title="Zeppelin", text=f"zeppelin hangar flights {story(None, random.Random(0)).text}"
    )
    (delivered,) = bench.scores("zeppelin flights", [], [stray])
    bench.counts.append(ANALYSER.count(stray))
    (listed,) = bench.scores("zeppelin flights", [bench.example(400, None, delivered)], [stray])
    assert 0.1 < listed < delivered + 0.02


def test_part_of_a_description_is_not_taken_for_a_subject_that_has_yet_to_occur(bench):
    dice = random.Random(2)
    stories = [story("space", dice) for _ in range(30)]
    launches = [replace(each, title="Rocket launch") for each in stories]
    first = [replace(each, title="Zeppelin rocket launch") for each in stories]
    assert np.median(bench.scores("rocket launch", [], launches)) > 1 / 3
    assert bench.scores("zeppelin rocket launch", [], launches).max() < 1 / 3
    assert np.median(bench.scores("zeppelin rocket launch", [], first)) > 1 / 3


def test_the_first_pick_on_a_subject_does_not_vouch_for_itself():
    bench, dice = Bench(LogisticRocchio(), made_up_stream(size=400).items), random.Random(3)
    for _ in range(10):
        first = replace(story("space", dice), title="Zeppelin rocket launch")
        (delivered,) = bench.scores("zeppelin rocket launch", [], [first])
        bench.counts.append(ANALYSER.count(first))
        (listed,) = bench.scores("zeppelin rocket launch", [bench.example(400, None, delivered)], [first])
        bench.counts.pop()
        assert listed == pytest.approx(delivered, abs=0.04)


def test_opens_teach_but_less_than_a_judgment(bench):
    dice = random.Random(1)
    probes = [story("space", dice) for _ in range(30)]
    places = [at for at, labels in enumerate(made_up_stream(size=400).labels) if "space" in labels][:8]

    def mean(**response):
        picks = [replace(bench.example(at, None, 0.5), standard_score=0.0, **response) for at in places]
        return bench.scores("coffee launch", picks, probes).mean()

    assert mean(relevant=False) < mean(passed_over=True) < mean() < mean(opened=True) < mean(relevant=True)
