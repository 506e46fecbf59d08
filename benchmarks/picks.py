"""Replay the default learner for each reader, as a table of T11SU with the calibration gap in brackets.

    python benchmarks/picks.py STREAM... [--semantic] [--readers stars reads+12 0.2,0,0.9,0.3] [--without FILE]

A reader is a name or rates, as `filterd replay` takes them. "+12" adds twelve answers for each interest, and "phrase"
is the obvious search. A reader who tosses a coin is replayed with each seed, and the figures are means.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from filterd.api import Learner
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import Predictions, calibration_gap, means
from filterd.evaluate.readers import READERS, Reader
from filterd.evaluate.replay import replay
from filterd.evaluate.stream import read_stream
from filterd.evaluate.trial import Protocol
from filterd.system.config import DEFAULT_MODEL
from filterd.system.embedding import Embedder
from filterd_plugins.learners.keywords import PhraseSearch
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from filterd_plugins.learners.tuning import Tuning

USUAL = ["phrase", "silent", "stars", "reads+12", "trec"]
WITHOUT_CHANCE = {"phrase", "silent", "trec"}


class Bench:
    """A stream that is counted once, for many replays. It takes at `most` so many interests, evenly."""

    def __init__(self, folder: Path, *, semantic: bool = False, most: int = 1000) -> None:
        stream = read_stream(folder)
        interests = list(stream.interests.items())
        self.stream = replace(stream, interests=dict(interests[:: -(-len(interests) // most)]))
        self._counter = ItemCounter(embedder=Embedder(DEFAULT_MODEL, Path.cwd()) if semantic else None)
        self.counts = self._counter.count(self.stream.items)

    def replay(
        self, learner: Learner, reader: str, seed: int = 0, processes: int | None = None
    ) -> dict[str, Predictions]:
        name, _, answers = reader.partition("+")
        if name == "phrase":
            learner, name = PhraseSearch(), "silent"
        protocol = Protocol(
            reader=READERS.get(name) or Reader.parse(name), answers=int(answers or 0), seed=seed
        )
        return replay(
            self.stream,
            {"": learner},
            protocol,
            counter=self._counter,
            counts=self.counts,
            processes=processes,
        )[""]

    def measure(self, learner: Learner, reader: str, seeds: int = 1) -> tuple[float, float]:
        """The mean T11SU, and the calibration gap."""
        seeds = 1 if reader.partition("+")[0] in WITHOUT_CHANCE else seeds
        runs = [self.replay(learner, reader, seed).values() for seed in range(seeds)]
        return fmean(means(each)["t11su"] for each in runs), fmean(map(calibration_gap, runs))


def row(cells: Sequence[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path, nargs="+")
    parser.add_argument("--readers", nargs="+", default=USUAL)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--interests", type=int, default=1000, help="the most to take of each stream, evenly")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--without", type=Path, help="from fit_prior.py: the constants without each stream")
    arguments = parser.parse_args()
    constants = json.loads(arguments.without.read_text()) if arguments.without else {}
    row(["Stream", *(f"`{reader}`" for reader in arguments.readers)])
    for folder in arguments.streams:
        bench = Bench(folder, semantic=arguments.semantic, most=arguments.interests)
        learner = LogisticRocchio(Tuning(**constants[folder.name] if constants else {}))
        figures = [bench.measure(learner, reader, arguments.seeds) for reader in arguments.readers]
        row([folder.name, *(f"{utility:.3f} ({gap:.2f})" for utility, gap in figures)])


if __name__ == "__main__":
    main()
