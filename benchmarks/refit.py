"""Time one refit, term counts in memory, as judgments grow.

    python benchmarks/refit.py STREAM

The stream needs over 10,000 items. The commonest of its interests is the one that is fitted.
"""

import argparse
import time
import tracemalloc
from functools import partial
from pathlib import Path
from statistics import median

from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.past import Past
from filterd.evaluate.stream import read_stream
from filterd.evaluate.trial import THRESHOLD
from filterd.learn.schedule import RECENT_PICKS
from filterd.learn.snapshot import Example, History
from filterd.text.analysis import Analyser
from filterd.text.phrases import Sequences
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stream", type=Path)
    stream = read_stream(parser.parse_args().stream)
    analyser = Analyser()
    counts = [analyser.count(item) for item in stream.items]
    label = max(stream.interests, key=lambda name: sum(name in labels for labels in stream.labels))
    relevant = [label in labels for labels in stream.labels]
    # Judged items are mostly relevant ones, since they were picks.
    order = sorted(range(len(counts)), key=lambda index: index / (20 if relevant[index] else 1))
    snapshot = Past(counts).snapshot(len(counts))
    print("judgments  median ms  peak MB")
    for size in (0, 50, 500, 2000, 10_000):
        judged, unjudged = sorted(order[:size]), sorted(order[size : size + RECENT_PICKS])
        history = History(
            subject=ItemCounter(analyser).subject(stream.interests[label], Sequences(counts)),
            threshold=THRESHOLD,
            judged=[Example(index, counts[index], 0.6, relevant[index]) for index in judged],
            picks=[Example(index, counts[index], 0.6) for index in unjudged],
            neighbours=[],
        )
        fit = partial(snapshot.fit, LogisticRocchio(), history)
        fit()
        seconds = []
        for _ in range(9):
            start = time.perf_counter()
            fit()
            seconds.append(time.perf_counter() - start)
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{len(judged):9}  {1000 * median(seconds):9.0f}  {peak / 1e6:7.0f}")


if __name__ == "__main__":
    main()
