"""The default learner's constants: one set for every stream, language and reader.

benchmarks/fit_prior.py fits those of the calibration's prior, and benchmarks/ablation.py shows what each is worth.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    # Sample weights. A judgment weighs 1.
    pseudo_relevant_items: int = 30
    pseudo_relevant_weight: float = 0.27
    unlabelled_weight: float = 0.25
    most_examples: float = 10
    """More say no more about where the subject ends, since they are not a random draw from the stream."""

    # Rocchio's direction.
    description_weight: float = 0.25
    description_fade: float = 15
    """So many relevant judgments halve the weight of the description and of its matches."""
    gist_terms: int = 30
    """So many terms of the examples stand in for a missing description."""

    # The prior of the logistic regression.
    scale: float = 19
    variance: float = 10
    meaning_weight: float = 0.15
    """Of the embedding, relative to the words."""

    # The prior of the calibration, in log-odds. The slopes are per root of an item's score above the baseline.
    inflation: float = 0.23
    """Taken off that root for each factor of e in the coefficients' length, which grows as they learn."""
    broad_intercept: float = -4.59
    broad_slope: float = 3.12
    literal_intercept: float = -10.25
    literal_slope: float = 5.36
    mention: float = 2.95
    closeness: float = 6.11
    overlap: float = 2.97
    """Taken off the literal slope for a literal match: its score says much the same again."""
    crowding: float = -3.29
    """In either reading. Where many items have some of the words, more of those that score well are near misses."""
    literal_odds: float = -1.4
    repetition: float = 4.88
    """Adds to those odds. What items repeat, once they say it at all, is the very name of their subject."""
    offset_deviation: float = 1.01
    """Of an interest's offset from the reader's mean, and of the reader's means from 0."""
    gain_deviation: float = 0.25
