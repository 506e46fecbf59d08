"""What the engine hands to a learner."""

import pytest

from filterd.api import Envelope, Item
from filterd.engine.scoring.evidence import Gatherer
from filterd.learn.schedule import Pooled
from support.app import App


def history(app):
    with app.library() as filterd:
        interest = filterd.interests.get("coffee")
        description, checkpoint = filterd.scoring.profiles.subject(interest), filterd.store.counts.ordinal()
        return Gatherer(filterd.store, opens=True).history(
            interest, description, checkpoint, 0, Pooled({}, 0)
        )


@pytest.mark.parametrize(
    ("starred", "opened", "expected"),
    [(0, 0, (0, [False])), (0, 1, (0, [True])), (1, 0, (1, [])), (3, 0, (1, []))],
)
def test_a_thread_casts_one_vote(app, feed, news, starred, opened, expected):
    envelope = Envelope(thread_ids=["<question@example.org>"], mailing_list=True)
    posts = [
        Item(id=str(number), title="Re: Coffee", text=news.about("coffee").text, envelope=envelope)
        for number in range(3)
    ]
    with app.library() as filterd:
        filterd.ingest.add(filterd.store.endpoints.ensure("source", "list", "feed"), posts)
        filterd.outbox.release_waiting()
        newest_first = [each.id for each in filterd.reading.items(limit=3)]
        filterd.judging.report(newest_first[:opened], "open")
        for number in newest_first[:starred]:
            filterd.judging.mark([number], True, "coffee")
    found = history(app)
    assert (len(found.judged), [each.opened for each in found.picks if each.item in newest_first]) == expected


def test_an_export_carries_answers_and_what_became_of_picks(app, feed, news, tmp_path, capsys):
    starred, opened, _ = feed(*(news.about("coffee") for _ in range(3)))
    feed(news.blend("coffee", "garden", 10))
    app("inbox")
    app("show", app.id_of(opened))
    app("mark", "irrelevant", app.json("teach", "coffee")[0]["id"], "--interest", "coffee")
    app("mark", "relevant", app.id_of(starred))
    app("export", export := tmp_path / "all.jsonl")
    (other := App(tmp_path / "other", capsys))("import", export)

    def facts(found):
        return [
            (each.relevant, each.probability, each.standard_score, each.asked, each.opened, each.passed_over)
            for each in [*found.judged, *found.picks]
        ]

    before = history(app)
    assert any(each.asked for each in before.judged) and any(each.passed_over for each in before.picks)
    assert facts(history(other)) == facts(before)
