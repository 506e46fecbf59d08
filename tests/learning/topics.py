"""Made-up streams, in which each topic has words of its own among common ones."""

import gzip
import json
import random
from collections.abc import Sequence
from pathlib import Path

from filterd.api import Item, Learner
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.past import Past
from filterd.evaluate.stream import Stream
from filterd.learn.snapshot import Example, History, highest, nearness
from filterd.text.analysis import Analyser
from filterd.text.weights import weigh

TOPICS = {
    "coffee": "coffee arabica robusta beans roasters harvest brazil quota espresso growers",
    "space": "space orbit launch rocket satellite lunar shuttle payload booster astronaut",
    "hockey": "hockey puck goalie playoff rink skates penalty overtime slapshot referee",
    "garden": "garden compost tulips pruning seedlings mulch weeds shovel greenhouse roses",
}
_COMMON = [f"{start}{end}" for start in ("ba", "ko", "mi", "tu", "ze", "lo", "fa", "ny") for end in range(50)]
ANALYSER = Analyser()


def story(topic: str | None, dice: random.Random, name: str = "") -> Item:
    own = dice.choices(TOPICS[topic].split(), k=dice.randint(3, 9)) if topic else []
    stray = dice.choice(" ".join(TOPICS.values()).split())
    words = [*own, stray, *dice.choices(_COMMON, [1 / rank for rank in range(5, 405)], k=25)]
    return Item(id=name, title=" ".join(words[:2]), text=" ".join(words[2:]))


def made_up_stream(seed: int = 0, size: int = 600, backlog: int = 200) -> Stream:
    dice = random.Random(seed)
    topics = dice.choices([*TOPICS, None], [1, 1, 1, 1, 12], k=size)
    return Stream(
        name="made-up",
        items=[story(topic, dice, str(number)) for number, topic in enumerate(topics)],
        labels=[frozenset([topic] if topic else []) for topic in topics],
        backlog=backlog,
        interests={"coffee": "coffee beans", "space": "space launch"},
    )


def write_stream(stream: Stream, folder: Path) -> Path:
    folder.mkdir()
    settings = {"backlog": stream.backlog, "interests": stream.interests}
    (folder / "stream.json").write_text(json.dumps(settings))
    with gzip.open(folder / "items.jsonl.gz", "wt") as file:
        for item, labels in zip(stream.items, stream.labels, strict=True):
            print(
                json.dumps({"id": item.id, "title": item.title, "text": item.text, "labels": [*labels]}),
                file=file,
            )
    return folder


class Bench:
    """Fits profiles on a fixed past."""

    def __init__(self, learner: Learner, items: Sequence[Item]) -> None:
        self.learner = learner
        self.counts = [ANALYSER.count(item) for item in items]
        self.snapshot = Past(self.counts).snapshot(len(items))

    def example(self, index: int, relevant: bool | None, probability: float | None = None, weight: float = 1):
        return Example(index + 1, self.counts[index], probability, relevant, weight)

    def history(self, description: str, examples: Sequence[Example] = ()) -> History:
        statistics = self.snapshot.statistics
        rows = weigh(self.counts[: statistics.count], statistics)
        subject = ItemCounter(ANALYSER).subject(description, rows.sequences)
        neighbours = highest(nearness(rows, subject, statistics))
        return History(
            subject=subject,
            threshold=1 / 3,
            judged=[example for example in examples if example.relevant is not None],
            picks=[example for example in examples if example.relevant is None],
            neighbours=[self.counts[index] for index in neighbours],
        )

    def rows(self, items: Sequence[Item]):
        return weigh([ANALYSER.count(item) for item in items], self.snapshot.statistics)

    def scores(self, description: str, examples: Sequence[Example], items: Sequence[Item]):
        profile = self.snapshot.fit(self.learner, self.history(description, examples))
        return profile.probabilities(self.rows(items))
