import itertools
from contextlib import closing
from dataclasses import replace

import pytest

from filterd.engine.facade import Filterd
from filterd.evaluate.readers import READERS
from filterd.evaluate.replay import replay
from filterd.evaluate.trial import Protocol
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from learning.topics import made_up_stream


def through_the_engine(app, stream, protocol):
    """The probability of each pick, by interest and the item's place in the stream."""
    store, reader = app.store, protocol.reader
    source = store.endpoints.ensure("source", "stream", "feed")
    app.ingest.add(source, [replace(item, backlog=True) for item in stream.items[: stream.backlog]])
    interests = []
    for name, description in stream.interests.items():
        examples = [index + 1 for index in range(stream.backlog) if name in stream.labels[index]]
        interests.append(app.interests.add(name, description, like=examples[: reader.examples]))
        for _ in range(protocol.answers):
            number = app.teacher(name).next_question().item.id
            app.judging.mark([number], name in stream.labels[number - 1], name)
    picks = {}
    for start in range(stream.backlog, len(stream.items), reader.visits_every):
        batch = stream.items[start : start + reader.visits_every]
        app.ingest.add(source, [replace(item, backlog=False) for item in batch])
        app.scoring.backlog.welcome()
        numbers = range(start + 1, start + len(batch) + 1)
        fresh = [
            (interest.name, number, probability)
            for interest in interests
            for number, probability in store.decisions.delivered_probabilities(interest.id, numbers).items()
        ]
        app.judging.report([number for _, number, _ in fresh], "show")
        for name, number, probability in fresh:
            picks[name, number - 1] = probability
            relevant = name in stream.labels[number - 1]
            response = reader.response(relevant, seed=0, interest=name, item=stream.items[number - 1].id)
            if response == "judges":
                app.judging.mark([number], relevant, name)
            elif response == "opens":
                app.judging.report([number], "open")
    return picks


@pytest.mark.parametrize(
    ("reader", "answers", "size", "backlog"),
    [
        ("trec", 0, 330, 200),
        ("lazy", 0, 1300, 950),
        ("stars", 0, 700, 200),
        ("reads", 0, 700, 200),
        ("reads", 6, 550, 200),
        ("silent", 0, 450, 0),
    ],
)
def test_replay_and_the_engine_make_the_same_decisions(tmp_path, reader, answers, size, backlog):
    stream = made_up_stream(size=size, backlog=backlog)
    protocol = Protocol(reader=READERS[reader], answers=answers)
    replayed = {
        (name, backlog + index): outcome.probabilities[index]
        for name, outcome in replay(stream, {"": LogisticRocchio()}, protocol, processes=1)[""].items()
        for index in outcome.picked.nonzero()[0].tolist()
    }
    (tmp_path / "config.toml").write_text("fold_duplicates = false\n")
    ticks = itertools.count()
    with closing(Filterd(tmp_path, clock=lambda: 1.7e9 + next(ticks) / 1000)) as app:
        assert through_the_engine(app, stream, protocol) == pytest.approx(replayed, abs=1e-6)
    assert {name for name, _ in replayed} == stream.interests.keys()
    assert len(replayed) > 5
