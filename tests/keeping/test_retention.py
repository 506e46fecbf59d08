import pytest

from filterd.learn import schedule
from filterd.model import DAY


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    monkeypatch.setattr(schedule, "SAMPLE_SIZE", 5)
    monkeypatch.setattr(schedule, "NEIGHBOURS", 2)


def live(app, *days):
    for day in days:
        app.skew = day * DAY
        app.cycle()
    return {item["title"] for item in app.items()}


def test_old_text_goes_and_never_returns_but_judged_items_stay(app, feed, news):
    judged, *rest = feed(*news.dull(20))
    app("mark", "irrelevant", app.id_of(judged), "--interest", "coffee")
    everything = live(app, 88, 89)
    assert len(everything) == 50
    recent = feed(*news.dull(10))
    left = live(app, 91, 92)
    assert {each.title for each in (judged, *recent)} <= left
    assert len(left & everything) <= 1 + 2 * 5 + 2 * 2
    app.assert_sound()
    app("source", "reset", app.home / "feed.xml")
    assert live(app, 93) <= left
    assert feed(news.about("coffee")).title in app.picks()
    assert app.verdicts() == {(judged.title, "coffee", False)}
    pruned = next(each for each in rest if each.title not in left)
    assert app.json("items", f'"{pruned.title}"') == []


def test_a_clock_that_leaps_prunes_nothing_and_stops_nothing(app, feed, news):
    everything = live(app, 0)
    assert live(app, 20_000, 0, -5000, 0) == everything
    assert feed(news.about("coffee")).title in app.picks()
    app.assert_sound()


def test_the_size_budget_takes_the_oldest_first(app, feed, news):
    newest = feed(*news.dull(30))[-5:]
    app.configure(retention={"feed_megabytes": 0.04})
    left = live(app, 1, 2)
    assert {each.title for each in newest} <= left and 20 < len(left) < 40
    app.assert_sound()


def test_mail_has_its_own_budget_and_a_pruned_message_can_still_teach(app, mailbox, news):
    account = mailbox("copy")
    account.receive(*(stories := news.dull(15)))
    assert len(live(app, 0, 200, 201)) == 45
    app.configure(
        sources={"mail": account.source()},
        sinks={"folders": {"type": "imap", "account": "mail"}},
        retention={"mail_megabytes": 0.001},
    )
    left = live(app, 202, 203)
    pruned = next(each for each in stories if each.title not in left)
    assert len(account.subjects()) == 45
    account.move(pruned, "INBOX", "filterd/space")
    app.cycle()
    assert app.verdicts() == {(pruned.title, "space", True)}
    app.assert_sound()


def test_pruning_shrinks_the_search_index(app, feed, news):
    def size():
        with app.library() as filterd:
            return filterd.store.value("SELECT total(length(block)) FROM search_data")

    feed(*news.dull(100))
    before = size()
    live(app, 1, 91, 92)
    assert size() < before / 2
    app.assert_sound()
