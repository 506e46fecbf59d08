"""Makes the picks that wait follow an edit of their interest."""

from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.rules import ruling
from filterd.model import FOLLOWING, Interest
from filterd.store.store import Store


def revise(store: Store, profiles: Profiles, before: Interest, after: Interest, since: float) -> None:
    """Withdraws those that the interest would no longer pick, and brings back those that it would again.

    A score that has merely drifted withdraws nothing: the edit must have changed the topic or raised the threshold.
    """
    if not (waiting := store.decisions.undecided(after.id, since)):
        return
    items = store.items.many(decision.item for decision in waiting)
    withdrawn = store.decisions.withdrawn(items)
    counts = store.counts.of(items)
    scores = dict(
        zip(counts, profiles.probabilities(after, profiles.weigh(list(counts.values()))), strict=True)
    )
    scope = {each.id for each in store.endpoints.every("source") if each.is_among(after.options.sources)}
    stricter = after.description != before.description or after.options.eagerness < before.options.eagerness
    revised = []
    for decision in waiting:
        stored, score = items[decision.item], scores.get(decision.item, 0)
        by_rule = None
        if rule := ruling(after, stored.item, stored.source_names):
            stays = rule.verdict == "always"
            by_rule = str(rule) if stays and decision.picked else None
        elif decision.rule == FOLLOWING:
            stays = True
        else:
            in_doubt = decision.picked and (stricter or decision.rule or (stored.id, after.id) in withdrawn)
            stays = score > after.threshold or not in_doubt
        if decision.rule == FOLLOWING:
            by_rule = FOLLOWING
        revised.append(
            (stored.id, not (stays and stored.source in scope), by_rule, 1.0 if by_rule else score)
        )
    store.decisions.revise(after.id, revised)
