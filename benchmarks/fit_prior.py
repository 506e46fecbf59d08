"""Fit the prior of the default learner's calibration to labelled streams.

    python benchmarks/fit_prior.py STREAM... [--interests 9] [--save FILE]

The streams are replayed for three readers, noting what the learner knew of each item. The constants are the likeliest
for the labels under the learner's own model, in which each interest has a reading and an offset. They are fitted on all
streams, which gives those in tuning.py, and without each stream in turn. `picks.py --without FILE` replays with those.
"""

import argparse
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from picks import Bench, row
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp

from filterd.api import Batch, Evidence, Floats, Model, Prediction
from filterd_plugins.learners import calibration
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio, size
from filterd_plugins.learners.training import TrainingSet
from filterd_plugins.learners.tuning import Tuning

READERS = "silent", "stars", "reads+12"
FITTED = [
    "inflation",
    "broad_intercept",
    "broad_slope",
    "literal_intercept",
    "literal_slope",
    "mention",
    "closeness",
    "overlap",
    "crowding",
    "literal_odds",
    "repetition",
    "offset_deviation",
]
USUAL = Tuning()
OFFSETS, OFFSET_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
CANDIDATES = 0.08
"""The share of the items that is fitted to, from the top, besides those that have a wanted phrase."""
EVIDENCE = 10
"""An interest's labels weigh as if it had so many relevant items, about what a reader reveals."""
JOINT = 0.65
"""The share of the cost that is for an interest's labels together. The rest predicts each with no evidence."""


class Recorder(LogisticRocchio):
    """Notes the measures of each item when it was last scored, which is when it was decided."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._places = {id(counts): place for place, counts in enumerate(bench.counts)}
        self.measures: dict[int, Floats] = {}

    def fit(self, evidence: Evidence) -> Model:
        training = TrainingSet.of(evidence)
        noted = calibration.repetition(training), calibration.crowding(training)
        return super().fit(evidence) | {"noted": np.array(noted)}

    def predict(self, model: Model, batch: Batch) -> Prediction:
        prediction, matches = super().predict(model, batch), batch.matches
        root = (prediction.standard_scores - USUAL.broad_intercept) / USUAL.broad_slope
        columns = np.broadcast_arrays(
            root + USUAL.inflation * size(model),
            size(model),
            *calibration.literal_measures(matches, float(model["best_closeness"])),
            *model["noted"],
            prediction.probabilities * matches.allowed,
            matches.allowed,
        )
        # The host's own batch tells which interest and which items these are.
        noted = self.measures.setdefault(
            id(batch.profile.subject), np.zeros((len(self._places), len(columns)))
        )
        start = self._places[id(batch.rows.counts[0])]
        noted[start : start + len(batch.rows)] = np.column_stack(columns)
        return prediction


@dataclass(frozen=True)
class Rows:
    """A weighted draw of decided items. In each run of an interest, the relevant ones weigh 1 together."""

    measures: Floats
    relevant: NDArray[np.bool_]
    weights: Floats
    runs: NDArray[np.intp]
    shares: Floats
    """Of its run in its stream, so that all streams count alike."""

    @classmethod
    def replayed(cls, bench: Bench) -> list[Self]:
        dice, found, decided = np.random.default_rng(0), [], slice(bench.stream.backlog, None)
        for reader in READERS:
            recorder = Recorder(bench)
            for outcome in bench.replay(recorder, reader, processes=1).values():
                measures = min(
                    (each[decided] for each in recorder.measures.values()),
                    key=lambda each: np.abs(each[:, -2] - outcome.probabilities).sum(),
                )
                relevant, count = outcome.relevant, max(outcome.relevant.sum(), 1)
                # The rest are so far from any threshold that their odds would only bend the curves.
                candidates = (measures[:, 0] >= np.quantile(measures[:, 0], 1 - CANDIDATES)) | (
                    measures[:, 2] > 0
                )
                chances = np.where(relevant | (outcome.probabilities > 0.05), min(40 / count, 1), 0.03)
                drawn = (dice.random(len(chances)) < chances) & candidates & (measures[:, -1] == 1)
                share = np.full(drawn.sum(), 1 / len(bench.stream.interests))
                runs = np.zeros(drawn.sum(), int)
                found.append(
                    cls(measures[drawn, :-2], relevant[drawn], 1 / count / chances[drawn], runs, share)
                )
        return found

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        parts = [replace(part, runs=part.runs + place) for place, part in enumerate(parts)]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def fit(rows: Rows, start: Floats) -> Floats:
    root, length, whole, close, repetition, crowding = rows.measures.T
    by_run = csr_array((np.ones(len(root)), (rows.runs, np.arange(len(root)))))
    means = csr_array(by_run / np.maximum(by_run.sum(axis=1), 1)[:, None])

    def cost(point: Floats) -> float:
        tuning = replace(USUAL, **dict(zip(FITTED, point, strict=True)))
        literal = (tuning.mention * whole + tuning.closeness * close) / (tuning.mention + tuning.closeness)
        offsets = tuning.crowding * crowding + tuning.offset_deviation * OFFSETS[:, None]
        readings = np.array([[[1]], [[0]]])
        log_odds = calibration.log_odds(
            readings, offsets, 0, root - tuning.inflation * length, literal, tuning
        )
        likelihoods = expit(np.where(rows.relevant, log_odds, -log_odds)).reshape(-1, len(root))
        odds = tuning.literal_odds + tuning.repetition * (means @ repetition)
        prior = np.kron([expit(odds), expit(-odds)], OFFSET_WEIGHTS[:, None] / OFFSET_WEIGHTS.sum())
        together = by_run @ (EVIDENCE * rows.weights * np.log(likelihoods)).T + np.log(prior.T)
        alone = np.log((likelihoods * prior[:, rows.runs]).sum(axis=0))
        joint = logsumexp(together, axis=1) @ (means @ rows.shares) / EVIDENCE
        return float(-JOINT * joint - (1 - JOINT) * alone @ (rows.weights * rows.shares))

    return minimize(cost, start, method="BFGS", options={"gtol": 0.01}).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path, nargs="+")
    parser.add_argument("--interests", type=int, default=9, help="the most to take of each stream, evenly")
    parser.add_argument("--save", type=Path, help="a file for the constants without each stream")
    arguments = parser.parse_args()
    parts = {each.name: Rows.replayed(Bench(each, most=arguments.interests)) for each in arguments.streams}
    start, constants = np.array([getattr(USUAL, name) for name in FITTED]), {}
    row(["Without", *FITTED])
    for without in ["none", *parts]:
        found = fit(Rows.joined([each for name in parts if name != without for each in parts[name]]), start)
        constants[without] = dict(zip(FITTED, found.round(2).tolist(), strict=True))
        row([without, *map(str, constants[without].values())])
    if arguments.save:
        arguments.save.write_text(json.dumps(constants))


if __name__ == "__main__":
    main()
