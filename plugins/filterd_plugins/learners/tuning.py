"""The default learner's constants: one set for every stream, language and reader."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """Weights count in judgments. A `..._fade` is the number of judgments that halves the thing it names."""

    # Stand-ins: the unjudged items that best match the description.
    stand_ins: int = 36
    stand_in_weight: float = 0.27
    stand_in_fade: float = 8
    full_match: float = 0.14
    """A weaker match than this never gets the whole weight, even if it is the best."""

    # The sample, standing in as irrelevant.
    background_weight: float = 0.25
    background_fade: float = 350
    background_suspicion: float = 3.2
    """Added to a sampled item's log-odds to judge whether it is a relevant one in hiding."""
    background_offset: float = 1.03
    """The background holds relevant items too, which lowers all log-odds by about this."""

    # Keeping the sample's weight in step with the stars.
    full_sample: int = 900
    small_sample_fade: float = 2
    matched_stars: float = 40
    """A full sample at its plain weight balances so many starred picks, or so many examples."""
    matched_examples: float = 4
    highest_typical: float = -2.5
    """The log-odds that a middling item may have where a few rows speak for many."""

    # Picks, and the reader's habits.
    pick_half_life: float = 120
    unjudged_weight: float = 0.25
    unjudged_attraction: float = 0.14
    error_spread: float = 1.1
    delivered_error_share: float = 0.33
    left_out_error_share: float = 0.85
    optimism: float = 1.65
    optimism_fade: float = 11
    caution: float = 0.8
    """Once there are many stars, a doubtful pick teaches little, and the offset above overshoots."""
    caution_rise: float = 60

    # Rocchio's direction.
    recency: float = 0.25
    description_weight: float = 0.45
    description_fade: float = 30
    centroid_shrinkage: float = 1.4
    rejection_share: float = 0.37
    least_term_energy: float = 2e-4
    whitening: float = 0.62

    # The prior.
    scale: float = 19
    scale_variance: float = 30
    first_variance: float = 17
    last_variance: float = 150
    variance_preference: float = 0.45

    # The start, before there are judgments to calibrate by.
    cold_fade: float = 9
    cold_centring: float = 0.52
    cold_median: float = -4.05
    cold_description_weight: float = 1.7
    least_evidence: float = 0.15

    # Topics that items name outright.
    literal_match: float = 0.24
    """A topic whose best items match the description's words this well is half literal."""
    literal_fade: float = 20
    literal_caution: float = 0.4

    # The embedding, relative to the words.
    meaning_match: float = 2.4
    meaning_weight: float = 0.3
    meaning_description: float = 0.4
    meaning_variance: float = 0.1
    cold_meaning: float = 0.4
