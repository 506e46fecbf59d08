"""Turns probabilities into picks, and picks into today's deliveries. Pure: no I/O and no clock."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from filterd.api import Item
from filterd.engine.scoring.rules import first_match, is_on_origin, rules_of, ruling
from filterd.model import Decision, Interest, Rule
from filterd.text.topical import has_remainder, topical

NEAR_MISS = 0.4
"""The share of the threshold from which a miss is worth keeping."""


def decide(
    interest: Interest, number: int, item: Item, probability: float, source_names: Set[str]
) -> Decision | None:
    """A pick, a near miss or nothing."""
    if rule := ruling(interest, item, source_names):
        if rule.verdict == "never":
            return None
        return Decision(item=number, interest=interest.id, probability=1.0, picked=True, rule=str(rule))
    if probability < NEAR_MISS * interest.threshold:
        return None
    return Decision(
        item=number, interest=interest.id, probability=probability, picked=probability > interest.threshold
    )


def decide_remainder(
    interest: Interest, number: int, roundup: Item, probability: float, source_names: Set[str]
) -> Decision | None:
    """For a roundup that does not go whole. A rule that would pick it picks one of its clippings instead."""
    if not has_remainder(roundup):
        return None
    decision = decide(interest, number, topical(roundup), probability, source_names)
    return None if decision and decision.rule else decision


def goes_whole(interest: Interest, roundup: Item, clippings: Sequence[Item], source_names: Set[str]) -> bool:
    """Whether a rule settles a roundup as it arrived. If none does, its clippings and its remainder are decided.

    A rule on words leaves it to the clippings only if it holds for one of them, so splitting never loses a rule.
    """

    def settles(rule: Rule) -> bool:
        # A word in an advertisement or a footer is no reason to drop every story.
        own = [
            roundup,
            *[Item(id="", title=roundup.title, facets=roundup.facets)] * (rule.verdict == "never"),
        ]
        return all(first_match([rule], each, source_names) for each in own) and not any(
            first_match([rule], each, source_names) for each in clippings
        )

    rules = rules_of(interest)
    return bool(first_match(filter(is_on_origin, rules), roundup, source_names)) or any(map(settles, rules))


def within_limits(
    waiting: Sequence[Decision],
    released_today: Sequence[Decision],
    limits: Mapping[int, int | None],
    total: int | None,
    threads: Mapping[int, int],
    begun: Set[tuple[int, int]],
) -> list[Decision]:
    """The best of the waiting picks that today's limits have room for. `limits` is by interest.

    `threads` gives an item's thread, which takes one place. The picks in `begun`, by item and interest, carry on
    a thread that has had its place. Picks by an `always` rule go first, and `total` is not for them.
    """

    def place(decision: Decision) -> int:
        return -threads[decision.item] if decision.item in threads else decision.item

    taken: dict[int, set[int]] = defaultdict(set)
    for decision in released_today:
        taken[decision.interest].add(place(decision))
    places = {place(decision) for decision in released_today if not decision.outright}
    chosen = []
    for decision in sorted(waiting, key=lambda decision: (not decision.outright, -decision.probability)):
        own, limit = taken[decision.interest], limits.get(decision.interest)
        if (decision.item, decision.interest) not in begun and not (
            _has_room(own, limit, place(decision))
            and (decision.outright or _has_room(places, total, place(decision)))
        ):
            continue
        own.add(place(decision))
        if not decision.outright:
            places.add(place(decision))
        chosen.append(decision)
    return chosen


def _has_room(taken: Set[int], limit: int | None, place: int) -> bool:
    return limit is None or place in taken or len(taken) < limit
