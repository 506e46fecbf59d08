"""An `always` rule holds for the item as it arrived. Only a `never` rule or a mute beats it."""

from dataclasses import replace

import pytest

from filterd.api import Envelope, Item
from filterd.engine.ingest.arrivals import prepare
from support import roundups as written

NOTICE = (
    "The nightly copy of your database has {}. The full log of the job is on the dashboard of your account, where you "
    "can also change the schedule, the retention period and the people who are told about it. If you have questions "
    "about this message, write to our support team, who are happy to help at any hour of the day or the night."
)
FACETS = {"sender": ["desk@wire.example"], "list": ["alerts.wire.example"]}


def mail(key, title, text="", *, thread=None, bulk=True, **more):
    envelope = Envelope(thread_ids=[thread or key], bulk=bulk)
    return Item(id=key, title=title, text=text, private=True, facets=FACETS, envelope=envelope, **more)


def arrive(app, *items, source="box"):
    with app.library() as filterd:
        endpoint = filterd.store.endpoints.ensure("source", source, "feed")
        filterd.ingest.admit(
            endpoint, [prepare(item, filterd.clock(), split_roundups=True) for item in items]
        )


@pytest.mark.parametrize("private", [True, False])
@pytest.mark.parametrize("rule", ["sender:desk@wire.example", "phrase:database"])
@pytest.mark.parametrize(("title", "outcome"), [("Backup failed", "failed"), ("Backup", "succeeded")])
def test_a_notice_is_not_folded_into_one_that_was_dealt_with(app, private, rule, title, outcome):
    app("interest", "add", "alerts", "--always", rule)
    first, second = mail("1", "Backup", NOTICE.format("succeeded")), mail("2", title, NOTICE.format(outcome))
    if not private:
        first, second = (replace(each, private=False, envelope=None) for each in (first, second))
    arrive(app, first)
    app("mark", "irrelevant", 1)
    arrive(app, second)
    assert [entry["id"] for entry in app.json("inbox")] == [2]


def test_notices_that_differ_are_each_decided_without_a_rule_too(app):
    arrive(app, *(mail(each, "Backup", NOTICE.format(each)) for each in ("succeeded", "failed")))
    assert len({item["story"] for item in app.items()}) == 2


def test_one_article_from_two_publishers_is_still_picked_once(app):
    app("interest", "add", "alerts", "--always", "phrase:database", "--always", "site:second.example")
    article = Item(id="1", title="How the nightly copy works", text=NOTICE.format("run"))
    arrive(app, article, source="first")
    arrive(app, article, source="copy")
    assert len(app.picks()) == 1
    app("interest", "edit", "alerts", "--drop-rule", "phrase:database")
    arrive(app, replace(article, facets={"site": ["second.example"]}), source="second")
    assert [entry["id"] for entry in app.json("inbox")] == [3]


def test_personal_mail_is_never_split(app):
    body = written.headings(written.NEWS[:4])
    arrive(app, mail("1", "From Ann", bulk=False, **body))
    assert len(app.items()) == 1
    arrive(app, mail("2", "Issue 1", **body))
    assert len(app.items()) == 6


@pytest.mark.parametrize(
    ("rules", "picked"),
    [
        (["--always", "phrase:recall notice"], ["Recall notice"]),
        (["--always", "query:title:recall"], ["Recall notice"]),
        (["--always", f"phrase:{written.NEWS[1].title}"], [written.NEWS[1].title]),
        (["--always", f'query:"{written.NEWS[1].title}" "{written.NEWS[2].title}"'], ["Recall notice"]),
        (["--always", f"phrase:{written.NEWS[1].title}", "--never", "phrase:recall notice"], []),
    ],
)
def test_splitting_a_roundup_loses_no_rule(app, rules, picked):
    app("interest", "add", "watch", *rules)
    arrive(app, mail("1", "Recall notice", **written.headings(written.NEWS[:4])))
    assert (len(app.items()), app.picks()) == (5, picked)


def test_a_rule_goes_on_picking_in_a_rejected_thread(app):
    app("interest", "add", "alerts", "--always", "phrase:outage")
    arrive(app, mail("1", "Outage", thread="t"), mail("2", "Re: Outage", thread="t"))
    app("mark", "irrelevant", 1)
    assert app.picks() == []
    arrive(app, mail("3", "Re: Re: Outage", thread="t"))
    assert app.picks() == ["Re: Re: Outage"]


def test_a_phrase_holds_across_what_became_boilerplate(app, news):
    footer = "Sent to you by the regional harbour office, which answers letters on every working day."
    arrive(app, *(Item(id=each.guid, text=f"{each.text}\n\n{footer}") for each in news.dull(5)))
    app("interest", "add", "harbour", "--always", "phrase:high tide. Sent to you")
    arrive(app, Item(id="new", title="Tides", text=f"{news.about('rail').text} High tide.\n\n{footer}"))
    assert app.picks() == ["Tides"]


def test_no_limit_drops_a_pick_by_rule(app, news, feed):
    app.configure(attention={"per_day": 1, "confident": 0})
    app("interest", "add", "alerts", "--always", "phrase:outage")
    app("interest", "add", "paced", "--always", "phrase:strike", "--per-day", 1)
    feed(news.about("coffee"))
    feed(
        *(replace(news.about("rail"), title=f"{word} {n}") for word in ("Outage", "Strike") for n in range(4))
    )

    def held(name):
        return sum(entry["waiting"] for entry in app.json("inbox", name))

    assert (held("alerts"), held("paced")) == (0, 3)
    for _ in range(3):
        app.skew += 86400
        app.cycle()
    assert (held("paced"), len(app.picks("paced"))) == (0, 4)
