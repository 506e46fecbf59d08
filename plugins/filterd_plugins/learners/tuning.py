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
    inflation: float = 0.4
    """Taken off that root for each factor of e in the coefficients' length, which grows as they learn."""
    broad_intercept: float = -5.0
    broad_slope: float = 3.4
    literal_intercept: float = -9.0
    literal_slope: float = 4.5
    mention: float = 1.3
    closeness: float = 3.2
    several_words: float = -2.3
    """In either reading. Items score higher against several words than against one, without being more wanted."""
    literal_odds: float = -1.4
    repetition: float = 5.3
    """Adds to those odds. What items repeat, once they say it at all, is the very name of their subject."""
    offset_deviation: float = 1.1
    """Of an interest's offset from the reader's mean."""
    gain_deviation: float = 0.25
    reader_deviation: float = 0.8
    """Of the reader's mean offset and literalness from 0."""
