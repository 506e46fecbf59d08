"""How each learner would have filed the mail that the user has filed by hand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from filterd.api import Item
from filterd.engine.facade import Filterd
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import Share
from filterd.evaluate.past import Past
from filterd.evaluate.trial import THRESHOLD
from filterd.learn.snapshot import Example, History, highest, nearness
from filterd.text.weights import weigh

FEWEST_MESSAGES = 15
MOST_MESSAGES = 150
_TRAINED_SHARE = 2 / 3


@dataclass(frozen=True)
class Filed:
    folder: str
    learner: str
    found: Share
    """Picked, of the folder's newer messages."""
    right: Share
    """Belonging to the folder, of all that were picked for it."""


def refile(filterd: Filterd, folders: dict[str, list[Item]], learners: Sequence[str]) -> Iterator[Filed]:
    """As `interest add --from-folder` would: a folder's older messages are examples, and the rest is unlabelled."""
    homes, items = defaultdict(set), {}
    newer: set[str] = set()
    for name, its_items in folders.items():
        newer.update(item.id for item in its_items[round(_TRAINED_SHARE * len(its_items)) :])
        for item in its_items:
            homes[item.id].add(name)
            items[item.id] = item
    counter = ItemCounter(filterd.vocabulary.analyser)
    counts = dict(zip(items, counter.count(list(items.values())), strict=True))
    older, tested = [key for key in items if key not in newer], [key for key in items if key in newer]
    snapshot = Past([counts[key] for key in older]).snapshot(len(older))
    backlog, rows = (weigh([counts[key] for key in keys], snapshot.statistics) for keys in (older, tested))
    for name in folders:
        if name == "INBOX" or len(folders[name]) < FEWEST_MESSAGES:
            continue
        subject = counter.subject(name.removeprefix("INBOX").replace("/", " "), backlog.sequences)
        history = History(
            subject=subject,
            threshold=THRESHOLD,
            judged=[
                Example(at, counts[key], relevant=True) for at, key in enumerate(older) if name in homes[key]
            ],
            picks=[],
            neighbours=[
                backlog.counts[at] for at in highest(nearness(backlog, subject, snapshot.statistics))
            ],
        )
        belongs = np.array([name in homes[key] for key in tested])
        for learner in learners:
            picked = (
                snapshot.fit(filterd.scoring.profiles.learner(learner), history).probabilities(rows)
                > THRESHOLD
            )
            yield Filed(name, learner, Share.of(picked[belongs]), Share.of(belongs[picked]))
