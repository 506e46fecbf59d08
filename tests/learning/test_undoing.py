"""A judgment that is taken back leaves no trace, in its own interest or in any other."""

import itertools
import random
from contextlib import closing
from dataclasses import replace

import pytest

from filterd.engine.facade import Filterd
from learning.topics import made_up_stream


def live(home, seed, *, slip):
    """Every interest's probabilities after a seeded life, in which a slip is made and later undone, or never made."""
    dice, stream, ticks = random.Random(seed), made_up_stream(size=700, backlog=200), itertools.count()
    home.mkdir()
    with closing(Filterd(home, clock=lambda: 1.7e9 + next(ticks) / 1000)) as app:
        source = app.store.endpoints.ensure("source", "stream", "feed")
        app.ingest.add(source, [replace(item, backlog=True) for item in stream.items[:200]])
        interests = [app.interests.add(name, name) for name in stream.interests]
        app.ingest.add(source, [replace(item, backlog=False) for item in stream.items[200:380]])
        dull = (
            item for item, labels in zip(stream.items[380:], stream.labels[380:], strict=True) if not labels
        )
        slipped, other = dice.sample(interests, 2)
        picks = {
            each.id: list(app.store.decisions.delivered_probabilities(each.id, range(381)))
            for each in interests
        }
        stars = iter(picks[other.id])

        def go_on(items):
            app.judging.report([next(stars)], "open")
            app.judging.mark([next(stars)], True, other.name)
            app.scoring.profiles.refresh(interests)
            app.ingest.add(source, [replace(item, backlog=True) for item in itertools.islice(dull, items)])
            app.scoring.profiles.refresh(interests)

        if slip:
            act = app.judging.mark(picks[slipped.id][:8], seed % 2 == 1, slipped.name)[0].act
        for items in dice.choice([[10], [10, 20], [10, 130]]):
            go_on(items)
        if slip:
            app.judging.undo(act)
        rows = list(app.store.counts.of(range(300, 380)).values())
        at_once = [
            app.scoring.profiles.probabilities(each, app.scoring.profiles.weigh(rows)) for each in interests
        ]
        go_on(130)
        later = [
            app.scoring.profiles.probabilities(each, app.scoring.profiles.weigh(rows)) for each in interests
        ]
        return list(itertools.chain(*at_once, *later))


@pytest.mark.parametrize("seed", range(3))
def test_all_interests_are_as_if_an_undone_judgment_had_never_been(tmp_path, seed):
    never = live(tmp_path / "never", seed, slip=False)
    assert live(tmp_path / "undone", seed, slip=True) == pytest.approx(never, abs=0.005)
    assert max(never) > 0.5
