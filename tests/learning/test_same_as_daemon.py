from contextlib import closing
from dataclasses import replace

import pytest

from filterd.engine.facade import Filterd
from filterd.evaluate.readers import READERS
from filterd.evaluate.replay import replay
from filterd.evaluate.trial import Protocol
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from learning.topics import made_up_stream


def through_the_engine(app, stream, reader):
    """The probability of each pick, by the item's place in the stream."""
    store = app.core.store
    store.endpoints.ensure("source", "stream", "feed")
    source = store.endpoints.named("source", "stream")
    app.core.ingest.add(source, [replace(item, backlog=True) for item in stream.items[: stream.backlog]])
    examples = [index + 1 for index in range(stream.backlog) if "coffee" in stream.labels[index]]
    interest = app.interests.add("coffee", stream.interests["coffee"], like=examples[: reader.examples])
    picks = {}
    for start in range(stream.backlog, len(stream.items), reader.visits_every):
        batch = stream.items[start : start + reader.visits_every]
        app.core.ingest.add(source, [replace(item, backlog=False) for item in batch])
        app.core.backlog.welcome()
        numbers = range(start + 1, start + len(batch) + 1)
        for number, probability in store.decisions.delivered_probabilities(interest.id, numbers).items():
            picks[number - 1] = probability
            relevant = "coffee" in stream.labels[number - 1]
            if reader.judges(relevant, seed=0, interest="coffee", item=stream.items[number - 1].id):
                app.judging.mark([number], relevant)
    return picks


@pytest.mark.parametrize(
    ("reader", "size", "backlog"), [("trec", 450, 200), ("lazy", 1400, 950), ("silent", 300, 0)]
)
def test_replay_and_the_engine_make_the_same_decisions(tmp_path, reader, size, backlog):
    stream = replace(made_up_stream(size=size, backlog=backlog), interests={"coffee": "coffee beans"})
    outcome = replay(stream, {"": LogisticRocchio()}, Protocol(reader=READERS[reader]))[""]["coffee"]
    replayed = {
        backlog + index: outcome.probabilities[index] for index in outcome.picked.nonzero()[0].tolist()
    }
    (tmp_path / "config.toml").write_text("fold_duplicates = false\n")
    with closing(Filterd(tmp_path, clock=lambda: 1.7e9)) as app:
        assert through_the_engine(app, stream, READERS[reader]) == pytest.approx(replayed, abs=1e-9)
    assert len(replayed) > 5
