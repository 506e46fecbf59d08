"""filterd beside a reader that the user already has."""

import shutil
import time
from contextlib import closing
from dataclasses import replace

import pytest
import typer

from filterd.cli import output
from filterd.engine.plugins.position import Position
from filterd.store.deliveries import Deliveries
from filterd.system.http import HttpClient
from filterd.web.server import WebServer
from filterd_plugins.greader import source as reader_source
from support import crashes
from support.app import App
from support.readers import PASSWORD, USER, FreshRSS, Miniflux


@pytest.fixture
def kind():
    return "with labels"


@pytest.fixture
def reader(kind, web, tmp_path):
    if kind == "FreshRSS":
        with closing(FreshRSS(web, tmp_path)) as server:
            yield server
    else:
        yield Miniflux(web, labels=kind == "with labels")


def configure(app, url, user=USER, password=PASSWORD, **sink):
    (app.home / "password").write_text(password)
    source = {"type": "greader", "url": url, "user": user, "password_file": "password"}
    app.configure(
        sources={"reader": source}, sinks={"marks": {"type": "greader", "account": "reader", **sink}}
    )


@pytest.fixture
def start(app, reader, news):
    """Reads a backlog, and adds the interests coffee and space. Returns the backlog."""

    def run(**sink):
        reader.publish(*(backlog := news.backlog()))
        configure(app, reader.url, **sink)
        sync(app)
        add_interests(app)
        return backlog

    return run


def add_interests(app):
    """With `must`, since these tests are about what becomes of a pick, and not about how well it is chosen."""
    app("interest", "add", "coffee", "coffee arabica beans", "--must", "coffee")
    app("interest", "add", "space", "rocket orbit launch", "--must", "rocket")
    app("done", "--all")


def sync(app):
    app.cycle()
    assert app.errors() == {}


def titles(app, state):
    return {each["title"] for each in app.json("items", "--state", state)}


@pytest.mark.parametrize("kind", ["Miniflux", "with labels", "FreshRSS"])
def test_from_the_first_command_to_undoing_it_all(app, reader, news, tmp_path):
    reader.publish(*(backlog := news.backlog()))
    reader.mark(backlog[0], "starred")
    (password := tmp_path / "password").write_text(PASSWORD)
    added = app(
        "account",
        "add",
        USER,
        "--reader",
        f"{reader.url}/i/?a=normal",
        "--password-file",
        password,
        "--rest",
        "read",
    )
    assert "Feeds: 1. Starred entries: 1." in added.out
    sync(app)
    assert len(app.items()) == len(backlog) and app.verdicts() == set()
    assert [each["title"] for each in app.json("saved")] == [backlog[0].title]
    add_interests(app)

    coffee, space, dull, rescued, starred = news.about("coffee"), news.about("space"), *news.dull(3)
    reader.publish(coffee, space, dull, rescued, starred)
    reader.mark(starred, "starred")
    own = {backlog[0].title: {"starred"}, starred.title: {"starred"}}
    said = app("run", "--once", "--dry-run").out
    assert f"would mark read: {dull.title}" in said and f"would label coffee: {coffee.title}" in said
    assert starred.title not in said and reader.marks() == own

    sync(app)
    labels = {coffee.title: {"coffee"}, space.title: {"space"}} if reader.labels else {}
    assert reader.marks() == own | labels | {dull.title: {"read"}, rescued.title: {"read"}}
    assert {each["title"] for each in app.json("moves")} == {dull.title, rescued.title, *labels}

    reader.mark(rescued, "read", on=False)
    reader.mark(coffee, "starred")
    reader.mark(space, "read")
    sync(app)
    assert rescued.title not in reader.marks() and app.picks() == []
    assert (coffee.title, "coffee", True) in app.verdicts() and titles(app, "opened") == {space.title}

    reader.mark(coffee, "starred", on=False)
    app("moves", "undo", "--yes")
    sync(app)
    assert reader.marks() == own | {space.title: {"read"}}
    assert app.picks() == [coffee.title] and titles(app, "opened") == {space.title}
    app.assert_sound()


@pytest.mark.parametrize("kind", ["with labels", "FreshRSS"])
def test_feeds_and_folders_are_scopes(app, reader, start, news):
    reader.publish(news.about("rail"), feed="R&D <weekly>", folder="coffee")
    start(rest="read", sources=["coffee"])
    app("interest", "edit", "coffee", "--source", "Coffee")
    app("interest", "edit", "space", "--source", "Example News")
    app("interest", "add", "trains", "--always", 'source:"R&D <weekly>" locomotive')
    inside, train, dull = news.about("coffee"), news.about("rail"), news.about("music")
    reader.publish(inside, train, dull, feed="R&D <weekly>", folder="coffee")
    reader.publish(outside := news.about("coffee"), news.about("rail"), space := news.about("space"))
    sync(app)
    assert {inside.title, train.title, space.title} <= set(app.picks()) and outside.title not in app.picks()
    assert reader.marks() == {
        inside.title: {"coffee (filterd)"},
        train.title: {"trains"},
        dull.title: {"read"},
    }
    assert len(app.json("items", "--source", "r&d <weekly>")) == 4
    assert "R&D <weekly>" in app("show", app.id_of(inside)).out


def test_by_default_nothing_is_marked_read_and_a_rejection_takes_its_label_off(app, reader, start, news):
    start()
    reader.publish(coffee := news.about("coffee"), labelled := news.about("coffee"), *news.dull(2))
    reader.entry(labelled).marks.add("user/-/label/coffee")
    sync(app)
    assert reader.marks() == {coffee.title: {"coffee"}, labelled.title: {"coffee"}}
    app("mark", "irrelevant", app.id_of(coffee), app.id_of(labelled))
    sync(app)
    assert reader.marks() == {labelled.title: {"coffee"}}


@pytest.mark.parametrize("interest_first", [False, True])
def test_what_was_read_before_the_first_run_is_no_first_pick(app, reader, news, interest_first):
    unread, read = [news.about("coffee") for _ in range(3)], [news.about("coffee") for _ in range(12)]
    reader.publish(*unread, *read)
    for story in read:
        reader.mark(story, "read")
    reader.mark(read[0], "starred")
    configure(app, reader.url)
    steps = [lambda: sync(app), lambda: app("interest", "add", "beans", "--always", "phrase:coffee")]
    for step in reversed(steps) if interest_first else steps:
        step()
    assert titles(app, "cleared") == {each.title for each in read} and titles(app, "opened") == set()
    assert set(app.picks()) == titles(app, "picked") == {each.title for each in unread}


def test_without_an_interest_nothing_is_marked_read(app, reader, news):
    configure(app, reader.url, rest="read")
    sync(app)
    reader.publish(*news.dull(2))
    sync(app)
    assert len(app.items()) == 2 and reader.marks() == {}


@pytest.mark.parametrize("own_feed_first", [True, False])
def test_a_story_that_a_feed_of_our_own_has_too_is_one_pick(app, reader, start, news, own_feed_first):
    start(rest="read")
    app("feed", "add", app.publish([]))
    story = news.about("coffee")
    steps = [lambda: app.publish([story]), lambda: reader.publish(story)]
    for step in steps if own_feed_first else reversed(steps):
        step()
        sync(app)
    assert app.picks() == [story.title] and reader.marks() == {story.title: {"coffee"}}
    reader.publish(again := replace(story, guid="again"), feed="Other News")
    sync(app)
    assert app.picks() == [story.title] and [each[-4:] for each in reader.entry(again).marks] == ["read"]


def test_an_entry_that_is_picked_after_all_is_unread_again(app, reader, start, news):
    start(rest="read")
    (other := app.home / "other.xml").write_bytes(app.publish([]).read_bytes())
    app("feed", "add", other)
    app("interest", "edit", "coffee", "--source", other)
    reader.publish(story := news.about("coffee"))
    sync(app)
    assert reader.marks() == {story.title: {"read"}}
    app.publish([story], "other.xml")
    sync(app)
    assert reader.marks() == {story.title: {"coffee"}}
    assert "Put back 1 item." in app("moves", "undo", "--yes").out
    assert reader.marks() == {}


def test_a_roundup_with_one_picked_story_is_labelled_and_stays_unread(app, reader, start, news):
    start(rest="read")
    stories = [news.about("coffee"), *news.dull(5)]
    html = "".join(f'<h2><a href="{s.link}">{s.title}</a></h2><p>{s.text}</p>' for s in stories)
    reader.publish(replace(news.about("rail"), title="This week's links", text=html))
    sync(app)
    assert app.picks() == [stories[0].title] and reader.marks() == {"This week's links": {"coffee"}}


@pytest.mark.parametrize("kind", ["Miniflux"])
def test_where_miniflux_differs(app, reader, start, news):
    reader.page_size = 7
    backlog = start()
    for story in backlog[:10]:
        reader.mark(story, "starred")
    reader.publish(late := news.about("coffee"), published=time.time() - 10**8)
    sync(app)
    assert app.picks() == [late.title] and len(app.items()) == len(backlog) + 1
    assert "no labels" in app("status").out and app.json("moves") == []

    # What leaves the first page before the second is asked for shifts another entry out of sight.
    def shift(path, form):
        if form.get("c") == ["7"] and form["s"][0].endswith("starred"):
            reader.mark(backlog[9], "starred", on=False)
        if form.get("c") == ["7"] and "xt" in form:
            reader.mark(backlog[-5], "read")

    reader.before = shift
    sync(app)
    assert len(app.json("saved")) == 10 and titles(app, "opened") == set()
    sync(app)
    assert len(app.json("saved")) == 9 and titles(app, "opened") == {backlog[-5].title}

    for path in ("stream/items/ids", "stream/items/contents"):
        reader.mark(backlog[0], "starred", on=False)
        reader.before = lambda asked, form, path=path: asked == path and (200, {}, b"[]")
        app.cycle()
        assert "not that of the Google Reader API" in app.errors()["reader"]
        assert len(app.json("saved")) == 9


def test_many_read_at_once_or_purged_are_no_opens(app, reader, start, news, monkeypatch):
    monkeypatch.setattr(reader_source, "AT_ONCE", 12)
    monkeypatch.setattr(reader_source, "_MOST_GESTURES", 14)
    backlog = start()
    reader.publish(starred := news.about("coffee"), purged := news.about("coffee"))
    reader.mark(starred, "starred")
    sync(app)
    for story in (starred, purged):
        del reader.entries[reader.entry(story).id]
    sync(app)
    assert app.verdicts() == {(starred.title, "coffee", True)} and app.picks() == [purged.title]
    for story in backlog[:15]:
        reader.mark(story, "read")
    sync(app)
    assert titles(app, "opened") == set() and titles(app, "cleared") >= {each.title for each in backlog[:15]}


def test_a_large_first_sync_comes_in_rounds_and_then_costs_four_requests(app, reader, news, monkeypatch):
    monkeypatch.setattr(reader_source, "_MOST_FETCHED", 10)
    monkeypatch.setattr(reader_source, "AT_ONCE", 5)
    monkeypatch.setattr(reader_source, "_MOST_STARS", 4)
    reader.publish(*(backlog := news.dull(45)))
    for story in backlog[:10]:
        reader.mark(story, "starred")
    add_interests(app)
    configure(app, reader.url, rest="read")
    sync(app)
    assert (len(app.items()), len(app.json("saved")), app.verdicts()) == (45, 10, set())
    reader.requests.clear()
    sync(app)
    assert len(reader.requests) == 4 and all(each == {"starred"} for each in reader.marks().values())


@pytest.mark.parametrize("trouble", ["expired token", "down", "answer lost"])
def test_trouble_at_any_request_loses_and_doubles_nothing(app, reader, start, news, trouble):
    start(rest="read")
    failed, expected = [], {}

    def fail(path, form):
        if path != "/accounts/ClientLogin" and len(reader.requests) == step:
            failed.append(path)
            if trouble != "expired token":
                return 502, {}, b"<html>Bad Gateway"
            reader.token += "1"
        return None

    setattr(reader, "after" if trouble == "answer lost" else "before", fail)
    for step in crashes.sample(range(2, 14), 3, trouble):  # noqa: B007
        reader.publish(coffee := news.about("coffee"), *(dull := news.dull(2)))
        expected |= {coffee.title: {"coffee"}} | {each.title: {"read"} for each in dull}
        reader.requests.clear()
        app.cycle()
        if trouble != "expired token":
            app.cycle()
        assert app.errors() == {} and reader.marks() == expected
    assert failed and len(app.items()) == len(reader.entries) and titles(app, "opened") == set()


def test_an_entry_that_is_unread_again_after_a_lost_answer_is_left(app, reader, start, news):
    start(rest="read")
    reader.publish(rescued := news.about("rail"), dull := news.about("music"))
    reader.after = lambda path, form: path == "edit-tag" and (502, {}, b"")
    app.cycle()
    reader.after = lambda path, form: None
    reader.mark(rescued, "read", on=False)
    sync(app)
    assert reader.marks() == {dull.title: {"read"}} and titles(app, "opened") == set()
    assert [each["title"] for each in app.json("moves")] == [dull.title]


def test_a_kill_at_any_step_ends_the_same(app, reader, start, news, tmp_path):
    backlog = start(rest="read")
    reader.publish(coffee := news.about("coffee"), *(dull := news.dull(3)))
    reader.mark(backlog[-2], "starred")
    reader.mark(backlog[0], "read")
    marks = {number: set(each.marks) for number, each in reader.entries.items()}
    expected = reader.marks() | {coffee.title: {"coffee"}} | {each.title: {"read"} for each in dull}
    shutil.copytree(app.home, tmp_path / "before")
    points = [(HttpClient, "request", None), (Position, "save", None), (Deliveries, "set_state", None)]
    for step in crashes.sample(range(crashes.count_steps(app.cycle, points)), 3, 1):
        shutil.rmtree(app.home)
        shutil.copytree(tmp_path / "before", app.home)
        for number, each in reader.entries.items():
            each.marks = set(marks[number])
        crashes.killed_at(step, app.cycle, points)
        sync(app)
        assert reader.marks() == expected and len(app.items()) == len(reader.entries), step
        assert app.verdicts() == {(backlog[-2].title, "coffee", True)} and app.picks() == [coffee.title], step
        assert titles(app, "opened") == {backlog[0].title} and len(app.json("moves")) == 4, step


def test_what_was_marked_since_a_backup_is_no_open_after_restoring_it(app, reader, start, tmp_path):
    backlog = start()
    app("backup", tmp_path / "backup.db")
    reader.mark(backlog[0], "read")
    app("restore", tmp_path / "backup.db", "--yes")
    sync(app)
    assert titles(app, "opened") == set()


def test_one_entry_that_cannot_be_read_stops_no_other(app, reader, news):
    reader.publish(*news.dull(2), replace(news.about("rail"), title=["no", "text"]))
    configure(app, reader.url)
    sync(app)
    assert len(app.items()) == 2 and "Its title is wrong" in app("status").out


def test_account_add_asks_and_keeps_nothing_that_does_not_work(app, reader, web, monkeypatch):
    monkeypatch.setattr(output, "interactive", lambda: True)
    monkeypatch.setattr(typer, "confirm", lambda question, default: default)
    answers = iter([USER, "wrong", USER, PASSWORD, USER, PASSWORD])
    monkeypatch.setattr(typer, "prompt", lambda question, **options: next(answers))
    assert "one for its API" in app("account", "add", "--reader", reader.url, status=1).err
    assert "no Google Reader API" in app("account", "add", "--reader", web.url("/blog"), status=1).err
    assert "only with" in app("account", "add", "--reader", reader.url, "--mail", "move", status=2).err
    assert not (app.home / "config.toml").exists() and not list(app.home.glob("secrets/*"))
    app("account", "add", "--reader", reader.url)
    config = (app.home / "config.toml").read_text()
    assert config.count('type = "greader"') == 2 and "rest =" not in config and PASSWORD not in config
    app("doctor")


def test_against_our_own_reader_api(app, feed, news, tmp_path, capsys):
    old = feed(news.about("coffee"), news.about("space"))
    app("save", app.id_of(old[0]))
    guest = App(tmp_path / "guest", capsys)
    with app.library() as filterd:
        login, server = filterd.apps.add("guest"), WebServer(filterd, 0)
        try:
            configure(guest, f"http://127.0.0.1:{server.port}", login.user, login.password, rest="read")
            sync(guest)
            assert [each["title"] for each in guest.json("saved")] == [old[0].title]
            guest("interest", "add", "beans", "--always", "source:coffee")
            guest("done", "--all")
            coffee, space = feed(news.about("coffee"), news.about("space"))
            sync(guest)
            assert guest.picks() == [coffee.title]
            assert set(app.picks()) == {old[0].title, old[1].title, coffee.title}
            assert [each["title"] for each in guest.json("moves")] == [space.title]
            app("mark", "relevant", app.id_of(coffee))
            guest("moves", "undo", "--yes")
            sync(guest)
            assert guest.verdicts() == {(coffee.title, "beans", True)} and space.title in app.picks()
        finally:
            server.stop()
