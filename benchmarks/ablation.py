"""What each of the default learner's constants is worth: the change in T11SU without it.

    python benchmarks/ablation.py STREAM... [--reader reads] [--interests 12] [--only NAME...]

A constant that cannot be switched off is halved. Those for examples are tried on the workload of
few_items.py, and those for meaning with embeddings, which needs the `semantic` extra.
"""

import argparse
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from statistics import fmean

import few_items
from picks import Bench, row

from filterd.evaluate.measures import means
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from filterd_plugins.learners.tuning import Tuning

NAMES = [field.name for field in fields(Tuning)]
TINY, HUGE = 1e-6, 1e6
OFF = {
    "pseudo_relevant_weight": 0,
    "most_examples": HUGE,
    "description_weight": 0,
    "description_fade": HUGE,
    "gist_terms": 0,
    "variance": TINY,
    "meaning_weight": TINY,
    "inflation": 0,
    "mention": 0,
    "closeness": 0,
    "overlap": 0,
    "crowding": 0,
    "repetition": 0,
    "offset_deviation": 0.1,
    "gain_deviation": 0,
}
FEW_ITEMS = {"most_examples", "gist_terms"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path, nargs="+")
    parser.add_argument("--reader", default="reads")
    parser.add_argument("--interests", type=int, default=12, help="the most to take of each stream, evenly")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="NAME")
    arguments = parser.parse_args()

    @cache
    def bench(folder: Path, *, semantic: bool) -> Bench:
        return Bench(folder, semantic=semantic, most=arguments.interests)

    @cache
    def utility(folder: Path, tuning: Tuning, *, semantic: bool, few: bool) -> float:
        stream, learner = bench(folder, semantic=semantic), LogisticRocchio(tuning)
        if few:
            return means(outcome for _, _, outcome in few_items.outcomes(stream, learner))["t11su"]
        return stream.measure(learner, arguments.reader)[0]

    row(["Constant", "Set to", *(folder.name for folder in arguments.streams), "Mean"])
    for name in arguments.only:
        usual = getattr(Tuning(), name)
        value = OFF.get(name, usual // 2 if name.endswith("_items") else usual / 2)
        workload = {"semantic": name.startswith("meaning"), "few": name in FEW_ITEMS}
        changes = [
            utility(folder, replace(Tuning(), **{name: value}), **workload)
            - utility(folder, Tuning(), **workload)
            for folder in arguments.streams
        ]
        row([f"`{name}`", f"{value:g}", *(f"{change:+.3f}" for change in [*changes, fmean(changes)])])


if __name__ == "__main__":
    main()
