import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from filterd.api import Item
from filterd.evaluate.learners import load_learners
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from learning.topics import ANALYSER, TOPICS, Bench, made_up_stream, story

NAMES = ["logistic-rocchio", "rocchio", "logistic", "keyword", "phrase", "lr2", "published"]
LEARNERS = load_learners(NAMES, Path(__file__).with_name("no-plugins"))
STREAM = made_up_stream(size=400)


def about(topic, count=30):
    dice = random.Random(1)
    return [story(topic, dice) for _ in range(count)]


def places(topic):
    return [index for index, labels in enumerate(STREAM.labels) if topic in labels]


@pytest.fixture(scope="module")
def bench():
    return Bench(LogisticRocchio(), STREAM.items)


@pytest.mark.parametrize("name", NAMES)
def test_any_evidence_gives_the_same_probabilities_twice(name):
    probes = [*about("coffee", 3), Item(id=""), Item(id="", text="unheard")]
    for seed in range(40):
        dice = random.Random(seed)
        choices = [*STREAM.items[:40], *[Item(id="")] * 10, *[STREAM.items[0]] * 10]
        items = dice.choices(choices, k=dice.choice([0, 1, 2, 5, 60]))
        bench = Bench(LEARNERS[name], items)
        examples = []
        for index in sorted(dice.sample(range(len(items)), dice.randint(0, len(items)))):
            relevant = dice.choice([True, False, None][: 1 + seed % 3])
            probability = dice.choice([0.0, 0.4, 1.0] + [None] * (relevant is not None))
            examples.append(bench.example(index, relevant, probability, dice.choice([1, 1, 0.3, 1e-30, 0])))
        description = dice.choice(["coffee", "", "the", "unheard", "coffee unheard ba1"])
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            scores = bench.scores(description, examples, probes)
        assert ((scores >= 0) & (scores <= 1)).all(), seed
        assert list(scores) == list(bench.scores(description, examples, probes)), seed
        assert scores[3] == 0


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("keyword", "phrase")])
def test_judgments_teach_a_topic(name):
    bench = Bench(LEARNERS[name], STREAM.items)
    examples = [bench.example(index, "coffee" in STREAM.labels[index]) for index in range(400)]
    coffee, space = (bench.scores("ba7", examples, about(topic)) for topic in ("coffee", "space"))
    assert coffee.mean() > 1 / 3 > np.quantile(space, 0.9)


def test_the_keyword_rule_wants_every_stem():
    texts = ["Exporting coffees", "coffee", "exports of coffeehouses", ""]
    scores = Bench(LEARNERS["keyword"], []).scores(
        "the coffee exports", [], [Item(id="", text=t) for t in texts]
    )
    assert list(scores) == [1, 0, 0, 0]


def test_a_description_alone_finds_items_that_lack_its_words(bench):
    unnamed = [item for item in about("coffee") if "coffee" not in item.title + item.text]
    others = bench.scores("coffee", [], about("space", 100) + about(None, 100))
    assert np.median(bench.scores("coffee", [], unnamed)) > np.quantile(others, 0.9)
    assert (others > 1 / 3).mean() < 0.03


@pytest.mark.parametrize("size", [0, 3, 400])
def test_a_word_that_no_item_has_yet_picks_its_first_story_and_no_other(size):
    first = Item(id="", title="Zeppelin returns", text=f"A zeppelin flew. {about(None)[0].text}")
    scores = Bench(LogisticRocchio(), STREAM.items[:size]).scores("zeppelin", [], [first, *about(None)])
    assert scores[0] > 1 / 3 > scores[1:].max()


@pytest.mark.parametrize("aside", ["Gastro Motors", "gastronomy"])
def test_one_aside_does_not_set_a_word_loose_on_others_that_resemble_it(aside):
    items = [
        replace(item, text=f"{item.text} economy economy economy" if place % 20 == 0 else item.text)
        for place, item in enumerate(STREAM.items[:400])
    ]
    items[1] = replace(items[1], text=f"{items[1].text} {aside}")
    scores = Bench(LogisticRocchio(), items).scores("gastronomy", [], items[2:])
    assert scores.max() < 0.1


@pytest.mark.parametrize("unjudged", [0, 15])
@pytest.mark.parametrize("relevant", [True, False])
def test_one_judgment_moves_its_item_and_similar_ones(bench, relevant, unjudged):
    scores = bench.scores("coffee", [], STREAM.items)
    target, *others = sorted(places("coffee"), key=lambda index: abs(scores[index] - 0.6))[: unjudged + 1]
    picks = [bench.example(index, None, 0.6) for index in others]
    probes = [STREAM.items[target], *about("coffee")]
    before = bench.scores("coffee", [bench.example(target, None, 0.6), *picks], probes)
    after = bench.scores("coffee", [bench.example(target, relevant, 0.6), *picks], probes)
    movement = (after - before) * (1 if relevant else -1)
    assert movement[0] > 0.02
    assert movement[1:].mean() > 0


def test_examples_do_without_a_description(bench):
    examples = [bench.example(index, True) for index in places("garden")[:5]]
    assert (bench.scores("", examples, about("garden")) > 1 / 3).mean() > 0.8
    assert (bench.scores("", examples, about(None)) > 1 / 3).mean() < 0.1


def test_contradictory_judgments_leave_the_item_in_doubt(bench):
    index = places("coffee")[0]
    yes, no = bench.example(index, True), bench.example(index, False)
    low, both, high = (
        bench.scores("coffee", examples, [STREAM.items[index]])[0] for examples in ([no], [yes, no], [yes])
    )
    assert low < both < high


def test_faded_judgments_give_way_to_fresh_ones(bench):
    def preference(old_weight):
        examples = []
        for topic in ("hockey", "garden"):
            old, new = places(topic)[:-4], places(topic)[-4:]
            examples += [bench.example(index, topic == "hockey", weight=old_weight) for index in old]
            examples += [bench.example(index, topic == "garden") for index in new]
        examples.sort(key=lambda example: example.item)
        garden, hockey = (bench.scores("", examples, about(topic)).mean() for topic in ("garden", "hockey"))
        return garden - hockey

    assert preference(1) < 0 < preference(0.02)


def test_judgments_overrule_the_description(bench):
    examples = [bench.example(index, "garden" in STREAM.labels[index]) for index in range(300)]
    for topic in TOPICS:
        assert (np.median(bench.scores("coffee", examples, about(topic))) > 1 / 3) == (topic == "garden")


@pytest.mark.parametrize("description", ["coffee", ""])
@pytest.mark.parametrize("stored", [10, 40, 150, 1000])
@pytest.mark.parametrize(("count", "probability"), [(10, None), (200, None), (30, 0.99), (1000, 0.99)])
def test_no_number_of_examples_or_stars_floods_a_store_of_any_size(description, stored, count, probability):
    dice = random.Random(stored)
    # A pick is an item of the stream, while examples may come from anywhere.
    count = min(count, stored) if probability else count
    bench = Bench(LogisticRocchio(), made_up_stream(size=stored).items)
    bench.counts += [ANALYSER.count(story("coffee", dice)) for _ in range(count)]
    examples = [bench.example(stored + index, True, probability) for index in range(count)]
    unrelated = [
        item
        for item in about(None, 100)
        if not set(TOPICS["coffee"].split()) & {*item.title.split(), *item.text.split()}
    ]
    coffee, other = (
        bench.scores(description, examples, items) for items in (about("coffee", 100), unrelated)
    )
    assert (coffee > 1 / 3).mean() > 0.5
    assert (other > 1 / 3).mean() < 0.1


@pytest.mark.parametrize("stored", [8, 30])
def test_judgments_count_in_a_store_of_a_few_items(stored):
    items = [*about("coffee", 3), *about("space", 3), *made_up_stream(size=stored).items]
    bench = Bench(LogisticRocchio(), items)

    def space(description, relevant):
        examples = [bench.example(index, relevant) for index in range(3, 6) if relevant is not None]
        return bench.scores(description, examples, about("space")[3:]).mean()

    assert space("coffee", None) < 0.1 and space("coffee", True) > 1 / 3
    assert space("coffee, orbit or launch", False) < 1 / 3 < space("coffee, orbit or launch", None)
