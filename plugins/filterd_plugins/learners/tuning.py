"""The default learner's fitted constants: one set for every stream, language and reader.

benchmarks/ablation.py shows what each is worth.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    # Sample weights. A judgment weighs 1.
    pseudo_relevant_items: int = 30
    pseudo_relevant_weight: float = 0.27
    full_match: float = 0.14
    """An item that matches the description less well never gets the whole weight, even if it is the best."""
    unlabelled_weight: float = 0.25
    example_answers: float = 3
    """All the examples together count as so many answers of yes."""
    most_examples: float = 10
    """More say no more about where the subject ends, since they are not a random draw from the stream."""

    # Rocchio's direction.
    description_weight: float = 0.4
    description_fade: float = 15
    """So many relevant judgments halve the weight of the description and of its matches."""
    gist_terms: int = 30
    """So many terms of the examples stand in for a missing description."""
    variance_floor: float = 2e-4
    """Added to each term's variance, so that whitening does not blow up the rarest terms."""

    # The prior of the logistic regression.
    scale: float = 19
    variance: float = 10

    # The prior of the calibration curve.
    intercept: float = -8.6
    slope: float = 4.9
    spread_penalty: float = 1.9
    least_spread: float = 0.27
    spread_shrinkage: float = 200
    """In items. In a small store, a few on the topic would pass for the spread of the rest."""
    offset_deviation: float = 0.9
    """Of an interest's offset from the reader's mean, and of the reader's mean offset and ceiling from 0."""
    ceiling: float = -1.1
    breadth: float = 5.8
    """A short description names a whole subject, more of which is wanted: this raises its ceiling."""
    ceiling_rise: float = 0.3
    ceiling_deviation: float = 1.3

    # The embedding, relative to the words.
    meaning_weight: float = 0.3
    meaning_match: float = 2.4
    meaning_offset: float = -1.3
    """Added to the intercept, as the embedding raises the scores of mere neighbours too."""
