import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from filterd.api import Item
from filterd.learn.naming import keywords
from filterd.learn.topics import SMALLEST_TOPIC, find_topics
from learning.topics import ANALYSER, TOPICS, story


@pytest.mark.parametrize("wanted", [2, 3, 4])
def test_the_number_of_topics_is_found_and_each_is_named_by_its_own_words(wanted):
    dice = random.Random(wanted)
    names = [name for name in list(TOPICS)[:wanted] for _ in range(dice.randint(15, 60))]
    items = [story(name, dice) for name in names]
    topics = find_topics([ANALYSER.count(item) for item in items])
    majorities = [Counter(names[at] for at in topic.members).most_common(1)[0] for topic in topics]
    assert sorted(name for name, _ in majorities) == sorted(set(names))
    assert sum(right for _, right in majorities) >= 0.9 * len(items)
    for topic, (name, _) in zip(topics, majorities, strict=True):
        words = keywords(topic.terms, [items[at] for at in topic.members], ANALYSER, ["en"])
        assert set(words[:3]) <= set(TOPICS[name].split())


def test_embeddings_group_items_that_share_no_word():
    noise = np.random.default_rng(0).integers(-20, 20, (40, 16))
    meanings = (noise + 80 * np.eye(16)[np.arange(40) % 2]).astype(np.int8)
    counts = [replace(ANALYSER.count(Item(id="")), meaning=meaning) for meaning in meanings]
    assert sorted(sorted(topic.members) for topic in find_topics(counts)) == [
        [*range(0, 40, 2)],
        [*range(1, 40, 2)],
    ]


@pytest.mark.parametrize("seed", range(30))
def test_any_few_items_give_disjoint_topics_of_some_size(seed):
    dice = random.Random(seed)
    vocabulary = [f"w{number}x" for number in range(dice.choice([1, 3, 30, 3000]))]
    titles = [
        " ".join(dice.choices(vocabulary, k=dice.randint(0, seed % 5))) for _ in range(dice.randint(0, 30))
    ]
    with np.errstate(all="raise"):
        topics = find_topics([ANALYSER.count(Item(id="", title=title)) for title in titles])
    members = [at for topic in topics for at in topic.members]
    assert len(members) == len(set(members))
    assert all(titles[at] for at in members)
    assert all(len(topic.members) >= SMALLEST_TOPIC for topic in topics)


def test_words_that_go_together_are_a_phrase_and_vague_ones_are_left_out():
    rates = [Item(id="", title="Interest rates", text=f"Soon using {n} banks") for n in range(8)]
    bikes = [Item(id="", title="Bikes", text=f"{n} helmets") for n in range(6)]
    topic = find_topics([ANALYSER.count(item) for item in rates + bikes])[0]
    assert keywords(topic.terms, rates, ANALYSER, ["en"]) == ["interest rates", "banks"]
