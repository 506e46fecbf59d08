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
    meaning_weight: float = 0.3
    """Of the embedding, relative to the words."""

    # The prior of the calibration, in log-odds. The slopes are per root of an item's score above the median.
    inflation: float = 0.22
    """Taken off that root for each factor of e in the coefficients' length, which grows as they learn."""
    broad_intercept: float = -5.17
    broad_slope: float = 3.13
    literal_intercept: float = -11.09
    literal_slope: float = 5.67
    mention: float = 3.27
    closeness: float = 6.15
    overlap: float = 3.1
    """Taken off the literal slope for a literal match: its score says much the same again."""
    crowding: float = -2.88
    """In either reading. Where many items have some of the words, more of those that score well are near misses."""
    literal_odds: float = -0.73
    repetition: float = 3.76
    """Adds to those odds. What items repeat, once they say it at all, is the very name of their subject."""
    offset_deviation: float = 1.05
    """Of an interest's offset from the reader's mean, and of the reader's means from 0."""
    gain_deviation: float = 0.25
