"""What a learner is given and what it gives back. Import these names from `filterd.api`."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    Vectors: TypeAlias = csr_array[np.float64]
    """One unit-length TF·IDF row per item. The vectors of one fit, and those scored later, share columns."""
    Floats: TypeAlias = NDArray[np.float64]
    Model: TypeAlias = dict[str, NDArray[Any]]
    """Named numeric arrays: plain data that the host stores."""
else:
    # Importing numpy and scipy here would slow down every command.
    Vectors = Floats = Model = Any


@dataclass(frozen=True, kw_only=True)
class Matches:
    """How some items meet the description, as filterd reads it. Each array has a value for each item."""

    mentions: Floats
    """How often it has a wanted phrase whole. Once in the title counts as twice."""
    closeness: Floats
    """From 0 to about 1: how fully it has the words of one alternative, and has them side by side."""
    coverage: Floats
    """The share that it has of one alternative's words. Of a long one, four words count as all."""
    by_author: NDArray[np.bool_]
    """It is by someone whose every item is wanted."""
    allowed: Floats
    """Under 1 where it has what the description excludes. The host multiplies its probability by this."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Everything known about one interest. No item is in two of the groups of rows."""

    description: Vectors
    """One row, without the words that are excluded or mere filler."""
    judged: Vectors
    """In order of arrival, as are `picks` and `sample`."""
    relevant: NDArray[np.bool_]
    weights: Floats
    """How much each judgment still counts, from 1 down."""
    judged_probabilities: Floats
    """What each judged item scored when it was picked; NaN if it was not."""
    judged_arrivals: NDArray[np.int64]
    """Numbers that rise in order of arrival, to compare with `pick_arrivals`."""
    picks: Vectors
    """The latest picks that were never judged."""
    pick_probabilities: Floats
    pick_arrivals: NDArray[np.int64]
    sample: Vectors
    """A random draw from the rest of the stream. It is unlabelled: some of it may be relevant."""
    neighbours: Vectors
    """The backlog items nearest the description, nearest first."""
    threshold: float
    """The probability above which an item is picked."""
    meanings: NDArray[np.float32] | None = None
    """With `semantic` on, a centred embedding for each row of the five groups, in the order above.

    To use them, put a vector called "meaning" in the model. `Learner.predict` then adds its product with an
    item's embedding to the log-odds that `score` gives.
    """
    asked: NDArray[np.bool_] | None = None
    """For each judged item: whether it answered a question. Other judgments were the reader's own choice."""
    opened: NDArray[np.bool_] | None = None
    """For each of `picks`."""
    passed_over: NDArray[np.bool_] | None = None
    """For each of `picks`: whether it was shown but not opened, and the reader has been active since."""
    pick_weights: Floats | None = None
    """How much those two still count, from 1 down."""
    standard_scores: Floats | None = None
    """For each row of `judged` and `picks`: its standard score when it was picked or asked about, or NaN."""
    also_sampled: NDArray[np.bool_] | None = None
    """For each row of `judged`, `picks` and `neighbours`: whether the draw that made `sample` took it too."""
    also_neighbour: NDArray[np.bool_] | None = None
    """For each of `picks`: whether it would be among `neighbours` otherwise."""
    matches: Matches | None = None
    """For each row of `judged`, `picks`, `neighbours` and `sample`, in that order."""
    pooled: Model = field(default_factory=dict)
    """What `Learner.pool_interests` last returned."""


class Batch(Protocol):
    """Items to be scored."""

    @property
    def vectors(self) -> Vectors: ...

    def dot(self, coefficients: Floats) -> Floats:
        """As `vectors @ coefficients`, but quicker: all interests share the work."""

    @property
    def matches(self) -> Matches: ...

    @property
    def meanings(self) -> NDArray[np.float32]:
        """Centred embeddings, as in `Evidence`."""

    @property
    def places(self) -> NDArray[np.intp]:
        """Each item's row among the `picks`, `neighbours` and `sample` of the fit, counted through them, or -1.

        With it a learner can take off what an unjudged item added to its own score.
        """


class Prediction(NamedTuple):
    probabilities: Floats
    standard_scores: Floats | None = None
    """On a scale of the learner's that holds from one fit to the next. They come back in `Evidence`."""


class Learner(ABC):
    """Turns evidence into probabilities. It keeps no state and does no I/O."""

    binary: bool = False
    """True to get rows of ones instead of TF·IDF weights, with a title's words as further columns."""

    @abstractmethod
    def fit(self, evidence: Evidence) -> Model:
        """Learn a model. The same evidence must give the same model."""

    @abstractmethod
    def score(self, model: Model, vectors: Vectors) -> Floats:
        """The probability that each row is relevant."""

    def predict(self, model: Model, batch: Batch) -> Prediction:
        """What the host calls. Override it to use more of an item than its words."""
        probabilities = self.score(model, batch.vectors)
        if "meaning" in model:
            odds = probabilities * math.e ** (batch.meanings @ model["meaning"])
            probabilities = odds / (odds + 1 - probabilities)
        return Prediction(probabilities)

    def coefficients(self, model: Model) -> Floats | None:
        """Each column's weight, if the model is linear. Otherwise `why` leaves out one word at a time."""
        return None

    def pool_interests(self, models: Sequence[Model]) -> Model:
        """What the reader's interests have in common, from the latest model of each that uses this learner.

        It is called at each checkpoint and once a day, and the result reaches later fits as `Evidence.pooled`.
        """
        return {}
