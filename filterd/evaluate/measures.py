"""TREC's filtering measures, and the sign test."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats

MEASURES = ("t11su", "t11u", "precision", "recall", "delivered")
CALIBRATION_BINS = (0.5, 0.9)
"""The upper ends of all but the last."""


@dataclass(frozen=True)
class Predictions:
    """What happened to each item after the backlog, for one interest."""

    relevant: NDArray[np.bool_]
    picked: NDArray[np.bool_]
    probabilities: Floats

    def part(self, items: slice) -> "Predictions":
        return Predictions(self.relevant[items], self.picked[items], self.probabilities[items])

    def gains(self) -> NDArray[np.int64]:
        """What each item added to T11U."""
        return np.where(self.relevant, 2, -1) * self.picked

    def measures(self) -> dict[str, float]:
        relevant, delivered = int(self.relevant.sum()), int(self.picked.sum())
        hits, utility = int((self.relevant & self.picked).sum()), int(self.gains().sum())
        return {
            "t11su": scaled_utility(utility, relevant),
            "t11u": utility,
            "precision": hits / max(delivered, 1),
            "recall": hits / max(relevant, 1),
            "delivered": delivered,
            "hits": hits,
            "relevant": relevant,
        }


def scaled_utility(utility: float, relevant: int) -> float:
    """T11SU. With nothing to find, silence scores 1/3 as usual, and any delivery 0."""
    return (max(utility / (2 * relevant) if relevant else utility, -0.5) + 0.5) / 1.5


def means(outcomes: Iterable[Predictions]) -> dict[str, float]:
    each = [outcome.measures() for outcome in outcomes]
    return {name: fmean(measures[name] for measures in each) for name in MEASURES}


@dataclass(frozen=True)
class Bin:
    picks: int
    shown: float
    """Their mean probability at delivery."""
    right: float


def reliability(outcomes: Collection[Predictions], ends: Sequence[float] = CALIBRATION_BINS) -> list[Bin]:
    """All the picks, by their probability. Empty bins are left out."""
    shown = np.concatenate([outcome.probabilities[outcome.picked] for outcome in outcomes])
    right = np.concatenate([outcome.relevant[outcome.picked] for outcome in outcomes])
    places = np.searchsorted(ends, shown)
    members = (places == place for place in np.unique(places))
    return [Bin(int(each.sum()), float(shown[each].mean()), float(right[each].mean())) for each in members]


def calibration_gap(outcomes: Collection[Predictions]) -> float:
    """The mean distance between the probability shown and the share that was right. It is 0 with no picks."""
    bins = reliability(outcomes)
    picks = sum(each.picks for each in bins)
    return sum(each.picks * abs(each.shown - each.right) for each in bins) / max(picks, 1)


@dataclass(frozen=True)
class Comparison:
    differences: Mapping[str, float]
    """In T11SU, by interest."""

    @property
    def wins(self) -> int:
        return sum(difference > 0 for difference in self.differences.values())

    @property
    def losses(self) -> int:
        return sum(difference < 0 for difference in self.differences.values())

    @property
    def ties(self) -> int:
        return len(self.differences) - self.wins - self.losses

    @property
    def p_value(self) -> float:
        return sign_test(self.wins, self.losses)

    def __str__(self) -> str:
        return f"{self.wins} won, {self.losses} lost, {self.ties} tied (sign test, p = {self.p_value:.2g})"


def compare(first: Mapping[str, Predictions], second: Mapping[str, Predictions]) -> Comparison:
    return Comparison(
        {name: first[name].measures()["t11su"] - second[name].measures()["t11su"] for name in first}
    )


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value."""
    trials = wins + losses
    return min(2 * sum(math.comb(trials, count) for count in range(min(wins, losses) + 1)) / (1 << trials), 1)


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @classmethod
    def of(cls, outcomes: NDArray[np.bool_]) -> "Share":
        return cls(int(outcomes.sum()), len(outcomes))

    @classmethod
    def pooled(cls, shares: Iterable["Share"]) -> "Share":
        each = list(shares)
        return cls(sum(share.count for share in each), sum(share.total for share in each))

    @property
    def rate(self) -> float:
        return self.count / max(self.total, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        square = 1.96**2
        spread = math.sqrt(square * (self.count * (1 - self.rate) + square / 4))
        middle, total = self.count + square / 2, self.total + square
        return max(middle - spread, 0) / total, (middle + spread) / total

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count} of {self.total} ({100 * low:.0f}–{high:.0%})" if self.total else "none"
