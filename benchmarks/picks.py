"""Replay the default learner for each reader, as a table of T11SU with the calibration gap in brackets.

    python benchmarks/picks.py STREAM... [--semantic] [--readers stars reads+12 0.2,0,0.9,0.3]

A reader is a name or rates, as `filterd replay` takes them. "+12" adds twelve answers for each interest.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from filterd.api import Learner
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import calibration_gap, means
from filterd.evaluate.readers import READERS, Reader
from filterd.evaluate.replay import replay
from filterd.evaluate.stream import read_stream
from filterd.evaluate.trial import Protocol
from filterd.system.config import DEFAULT_MODEL
from filterd.system.embedding import Embedder
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio

USUAL = ["silent", "silent+12", "reads", "reads+12", "stars", "lazy", "trec"]


class Bench:
    """A stream that is counted once, for many replays."""

    def __init__(self, folder: Path, *, semantic: bool = False) -> None:
        self.stream = read_stream(folder)
        self._counter = ItemCounter(embedder=Embedder(DEFAULT_MODEL, Path.cwd()) if semantic else None)
        self.counts = self._counter.count(self.stream.items)

    def measure(self, learner: Learner, reader: str) -> tuple[float, float]:
        """The mean T11SU, and the calibration gap."""
        name, _, answers = reader.partition("+")
        protocol = Protocol(reader=READERS.get(name) or Reader.parse(name), answers=int(answers or 0))
        results = replay(self.stream, {"": learner}, protocol, counter=self._counter, counts=self.counts)
        return means(results[""].values())["t11su"], calibration_gap(results[""].values())


def row(cells: Sequence[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path, nargs="+")
    parser.add_argument("--readers", nargs="+", default=USUAL)
    parser.add_argument("--semantic", action="store_true")
    arguments = parser.parse_args()
    benches = [Bench(folder, semantic=arguments.semantic) for folder in arguments.streams]
    row(["Reader", *(bench.stream.name for bench in benches), "Mean"])
    for reader in arguments.readers:
        figures = [bench.measure(LogisticRocchio(), reader) for bench in benches]
        cells = [f"{utility:.3f} ({gap:.2f})" for utility, gap in figures]
        row([f"`{reader}`", *cells, f"{fmean(utility for utility, _ in figures):.3f}"])


if __name__ == "__main__":
    main()
