"""Picks from examples alone, in stores of several sizes.

    python benchmarks/few_items.py STREAM...

The stream is shuffled. Each interest gets no description and so many relevant items as examples, as from
`--from-folder`, and then decides 1,000 items with no further judgment. Rare interests are left out.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from picks import Bench

from filterd.api import Learner
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import Predictions, means
from filterd.evaluate.past import Past
from filterd.evaluate.trial import THRESHOLD
from filterd.learn.snapshot import Example, History
from filterd.text.phrases import Sequences
from filterd.text.weights import weigh
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio

STORED, EXAMPLES, TESTED = (30, 100, 1000), (3, 10, 100), 1000


def outcomes(bench: Bench, learner: Learner) -> Iterator[tuple[int, int, Predictions]]:
    """Each with the number of items stored, and of examples."""
    stream, nothing = bench.stream, ItemCounter().subject("", Sequences([]))
    order = random.Random(0).sample(range(len(stream.items)), len(stream.items))
    counts = [bench.counts[index] for index in order]
    tested = slice(max(STORED), max(STORED) + TESTED)
    for stored in STORED:
        snapshot = Past(counts[:stored]).snapshot(stored)
        rows = weigh(counts[tested], snapshot.statistics)
        for interest in stream.interests:
            relevant = np.array([interest in stream.labels[index] for index in order])
            spare = [at for at in range(tested.stop, len(order)) if relevant[at]]
            for count in EXAMPLES if len(spare) >= max(EXAMPLES) else ():
                examples = [Example(at, counts[at], relevant=True) for at in spare[:count]]
                history = History(
                    subject=nothing, threshold=THRESHOLD, judged=examples, picks=[], neighbours=[]
                )
                scores = snapshot.fit(learner, history).probabilities(rows)
                yield stored, count, Predictions(relevant[tested], scores > THRESHOLD, scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path, nargs="+")
    cells = defaultdict(list)
    for path in parser.parse_args().streams:
        for stored, count, outcome in outcomes(Bench(path), LogisticRocchio()):
            cells[stored, count].append(outcome)
    for (stored, count), each in cells.items():
        figures = ", ".join(f"{name} {means(each)[name]:.2f}" for name in ("t11su", "precision", "recall"))
        print(f"{stored:5} stored, {count:3} examples, {len(each)} interests: {figures}")


if __name__ == "__main__":
    main()
