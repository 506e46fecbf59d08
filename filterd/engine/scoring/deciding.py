"""Turns probabilities into picks, and picks into today's deliveries. Pure: no I/O and no clock."""

from collections import Counter
from collections.abc import Mapping, Sequence

from filterd.api import Item
from filterd.engine.scoring.rules import ruling
from filterd.model import Decision, Interest

NEAR_MISS = 0.4
"""The share of the threshold from which a miss is worth keeping."""


def decide(interest: Interest, number: int, item: Item, probability: float) -> Decision | None:
    """A pick, a near miss or nothing."""
    if rule := ruling(interest.options.rules, item):
        if rule.verdict == "never":
            return None
        return Decision(item=number, interest=interest.id, probability=1.0, picked=True, rule=str(rule))
    if probability < NEAR_MISS * interest.threshold:
        return None
    return Decision(
        item=number, interest=interest.id, probability=probability, picked=probability > interest.threshold
    )


def goes_whole(interest: Interest, roundup: Item) -> bool:
    """Whether a rule on where a roundup comes from settles it. If not, its clippings are decided in its place."""
    return bool(ruling([rule for rule in interest.options.rules if rule.field != "phrase"], roundup))


def within_limits(
    waiting: Sequence[Decision],
    released_today: Sequence[Decision],
    limits: Mapping[int, int | None],
    total: int | None,
) -> list[Decision]:
    """The best of the waiting picks that today's limits have room for. `limits` is by interest."""
    used = Counter(decision.interest for decision in released_today)
    items = {decision.item for decision in released_today}
    chosen = []
    for decision in sorted(waiting, key=lambda decision: -decision.probability):
        limit = limits.get(decision.interest)
        if limit is not None and used[decision.interest] >= limit:
            continue
        if total is not None and len(items) >= total and decision.item not in items:
            continue
        used[decision.interest] += 1
        items.add(decision.item)
        chosen.append(decision)
    return chosen
