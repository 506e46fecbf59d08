"""How each learner would have done on the user's own judgments, knowing only the earlier ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from filterd.engine.facade import Filterd
from filterd.evaluate.measures import Share, sign_test
from filterd.learn.snapshot import Example, History, Snapshot
from filterd.model import EXAMPLE, Interest

FEWEST_JUDGMENTS = 10
_MOST_TESTED = 400
_MOST_FITS = 20
_OTHERS = 500


@dataclass(frozen=True)
class Showing:
    learner: str
    relevant: Share
    """Picked, of those judged relevant."""
    irrelevant: Share
    others: Share
    """Picked, of recent items that were never judged."""
    better: int
    worse: int
    """The judgments on which it alone, or the interest's own learner alone, was right."""

    @property
    def p_value(self) -> float:
        return sign_test(self.better, self.worse)


@dataclass(frozen=True)
class Hindsight:
    interest: str
    judgments: int
    showings: list[Showing]
    """The interest's own learner first. Empty when there is too little evidence."""


def look_back(
    filterd: Filterd, interest: Interest, learners: Sequence[str], step: Callable[[], None]
) -> Hindsight:
    store, profiles = filterd.store, filterd.scoring.profiles
    verdicts = sorted(
        store.judgments.of_interest(interest.id), key=lambda each: (each.at, each.act, each.item)
    )
    # Examples were chosen by hand to be taught, and so test nothing.
    tested = [place for place, each in enumerate(verdicts) if each.origin != EXAMPLE][-_MOST_TESTED:]
    if len(tested) < FEWEST_JUDGMENTS:
        return Hindsight(interest.name, len(tested), [])
    counts = store.counts.of(each.item for each in verdicts)
    examples = [Example(each.item, counts[each.item], relevant=each.relevant) for each in verdicts]
    liked, ordinal = [each.item for each in verdicts if each.relevant], store.counts.ordinal()
    sample = store.counts.sample(ordinal, profiles.sample_size(liked, ordinal))
    snapshot = Snapshot(profiles.statistics(), [sample[item] for item in sample if item not in counts])
    history = History(
        subject=profiles.subject(interest),
        threshold=interest.threshold,
        judged=[],
        picks=[],
        neighbours=list(store.counts.of(set(interest.neighbours) - counts.keys()).values()),
    )
    recent = [number for number, _ in store.items.newest(_OTHERS) if number not in counts]
    others = profiles.weigh(list(store.counts.of(recent).values()))
    truth = np.array([verdicts[place].relevant for place in tested])
    showings, own = [], None
    for name in dict.fromkeys([interest.options.learner, *learners]):
        learner, scores = profiles.learner(name), []
        for block in np.array_split(tested, min(len(tested), _MOST_FITS)):
            known = sorted(examples[: block[0]], key=lambda example: example.item)
            profile = snapshot.fit(learner, replace(history, judged=known))
            scores += profile.probabilities(profiles.weigh([examples[at].counts for at in block])).tolist()
        picked = np.array(scores) > interest.threshold
        right = picked == truth
        own = right if own is None else own
        volume = profile.probabilities(others) > interest.threshold
        shares = Share.of(picked[truth]), Share.of(picked[~truth]), Share.of(volume)
        showings.append(Showing(name, *shares, int((right & ~own).sum()), int((own & ~right).sum())))
        step()
    return Hindsight(interest.name, len(tested), showings)
