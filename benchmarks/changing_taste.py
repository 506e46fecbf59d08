"""Replay interests that switch half-way, with and without fading.

    python benchmarks/changing_taste.py STREAM

The stream's interests are paired in order. Each pair is one interest, described by both descriptions,
whose reader wants the first topic until half-way and the second from then on.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from filterd.evaluate.measures import means
from filterd.evaluate.readers import READERS
from filterd.evaluate.replay import replay
from filterd.evaluate.stream import Stream, read_stream
from filterd.evaluate.trial import Protocol
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio


def switching(stream: Stream, switch: int) -> Stream:
    names = list(stream.interests)
    pairs = {f"{old}, then {new}": (old, new) for old, new in zip(names[::2], names[1::2], strict=False)}
    return replace(
        stream,
        interests={
            name: " and ".join(stream.interests[topic] for topic in pair) for name, pair in pairs.items()
        },
        labels=[
            frozenset(name for name, pair in pairs.items() if pair[index >= switch] in labels)
            for index, labels in enumerate(stream.labels)
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--reader", choices=READERS, default="trec")
    parser.add_argument("--half-life", type=int, nargs="+", default=[1000, 250], metavar="ITEMS")
    arguments = parser.parse_args()
    stream = read_stream(arguments.stream)
    half = (len(stream.items) - stream.backlog) // 2
    stream = switching(stream, stream.backlog + half)
    print("half-life  T11SU before   T11SU after  recall after")
    for half_life in [None, *arguments.half_life]:
        protocol = Protocol(reader=READERS[arguments.reader], half_life=half_life)
        outcomes = replay(stream, {"default": LogisticRocchio()}, protocol)["default"].values()
        before = means(outcome.part(slice(half)) for outcome in outcomes)
        after = means(outcome.part(slice(half, None)) for outcome in outcomes)
        figures = before["t11su"], after["t11su"], after["recall"]
        print(f"{half_life or 'none':>9}", *(f"{figure:12.3f}" for figure in figures), sep="  ")


if __name__ == "__main__":
    main()
