"""How well saved items are grouped into topics.

    python benchmarks/topics.py STREAM... [--draws 20] [--show]

Each draw takes five of a stream's interests, and 15 to 60 items of each that belong to none of the other four.
A group is right for the interest that most of its items have. A draw passes with all five found, in at most
eight groups, and 80% of the items in a group that is right for them.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np

from filterd.api import Item
from filterd.evaluate.stream import Stream, read_stream
from filterd.learn.naming import MOST_READ, keywords
from filterd.learn.topics import find_topics
from filterd.text.analysis import Analyser
from filterd.text.topical import topical

TOPICS, FEWEST, MOST = 5, 15, 60


def draw(stream: Stream, dice: random.Random) -> list[tuple[Item, str]]:
    while True:
        names = dice.sample(sorted(stream.interests), TOPICS)
        pools: dict[str, list[Item]] = {name: [] for name in names}
        for item, labels in zip(stream.items, stream.labels, strict=True):
            if len(own := labels.intersection(names)) == 1:
                pools[min(own)].append(item)
        if min(map(len, pools.values())) >= FEWEST:
            break
    stars = [
        (topical(item), name)
        for name, pool in pools.items()
        for item in dice.sample(pool, min(len(pool), dice.randint(FEWEST, MOST)))
    ]
    return dice.sample(stars, len(stars))


def measure(stars: list[tuple[Item, str]], analyser: Analyser, show: bool) -> tuple[float, int, int, bool]:
    topics = find_topics([analyser.count(item) for item, _ in stars])
    majorities = [Counter(stars[at][1] for at in topic.members).most_common(1)[0] for topic in topics]
    for topic, (name, right) in zip(topics, majorities, strict=True) if show else ():
        words = keywords(topic.terms, [stars[at][0] for at in topic.members[:MOST_READ]], analyser, ["en"])
        print(f"  {right:3} of {len(topic.members):3} {name:26} {', '.join(words)}")
    share = sum(right for _, right in majorities) / len(stars)
    found = len({name for name, _ in majorities})
    return share, found, len(topics), share >= 0.8 and found == TOPICS and len(topics) <= 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path, nargs="+")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--show", action="store_true", help="print each group and its description")
    options, analyser = parser.parse_args(), Analyser()
    for stream in map(read_stream, options.streams):
        draws = (draw(stream, random.Random(seed)) for seed in range(options.draws))
        share, found, groups, passed = np.mean(
            [measure(each, analyser, options.show) for each in draws], axis=0
        )
        print(
            f"{stream.name:12} {share:.0%} in a right group, {found:.1f} topics found in {groups:.1f} groups, "
            f"{passed * options.draws:.0f} of {options.draws} draws pass"
        )


if __name__ == "__main__":
    main()
