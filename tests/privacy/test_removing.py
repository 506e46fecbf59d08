"""What the user removed is gone, and stays gone after a restore."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from filterd.web.app import create_app
from support.app import ROOT, App


def holding(app, marker):
    return [
        file.name for file in app.home.rglob("*") if file.is_file() and marker in file.read_bytes().lower()
    ]


def log_in(client, login):
    answer = client.post("/accounts/ClientLogin", data={"Email": login["user"], "Passwd": login["password"]})
    return answer.status_code == 200 and {
        "Authorization": f"GoogleLogin auth={answer.text.split('=')[-1].strip()}"
    }


@pytest.mark.parametrize("removed", [False, True])
def test_forget_leaves_no_byte_in_the_home_and_a_restore_brings_none_back(app, home, news, tmp_path, removed):
    sinks = {
        "atom": {"type": "atom", "path": "out", "mail": True},
        "folders": {"type": "maildir", "account": "home"},
        "echo": {"type": "command", "command": ["sh", "-c", "head -c 200 >&2; exit 1"]},
    }
    app.configure(sources={"home": home.source}, sinks=sinks)
    app("feed", "add", app.publish(stories := news.backlog(6)))
    app("interest", "add", "coffee", "arabica", "--always", "phrase:coffee")
    app.cycle()
    home.receive(
        "Coffee zqsubject",
        "zqbody arabica",
        From="Zqname <zqsender@zqhost.example>",
        **{"List-Id": "<zqlist>"},
    )
    home.receive_roundup("Weekly zqroundup", news.about("coffee"))
    app.publish([*stories, public := news.about("coffee")])
    app.cycle()
    secret = next(each["id"] for each in app.items() if "zqsubject" in each["title"])
    app("interest", "add", "passing", "zebra")
    for interest in ("coffee", "passing"):
        app("mark", "relevant", secret, "--interest", interest)
    app("interest", "remove", "passing", "--yes")
    with app.library() as filterd:
        store = filterd.store
        for endpoint in (store.endpoints.named("source", "home"), store.endpoints.named("sink", "echo")):
            store.notices.set(endpoint.id, "unreadable", "“zqsubject” cannot be read.", filterd.clock())
    app("backup", backup := tmp_path / "backup.db")
    app("restore", backup, "--yes")
    home.receive("Coffee zqafter")
    app.cycle()
    assert {"filterd.db", "filterd.db.before-restore", "coffee.atom"} <= set(holding(app, b"zq" + b"subject"))
    if removed:
        app.configure(sinks={"atom": sinks["atom"]})
    markers = [b"zq" + each for each in b"subj body name send host list round priv after".split()]
    app("forget", "home", "--yes")
    assert [holding(app, marker) for marker in markers] == [[]] * len(markers)
    assert public.title in (app.home / "out/coffee.atom").read_text()
    assert "stays gone: what was stored from home" in app("restore", backup, "--yes").out
    app.cycle()
    assert [holding(app, marker) for marker in markers] == [[]] * len(markers)
    app.assert_sound()
    if not removed:
        home.receive("Coffee anew")
        app.cycle()
        app("backup", later := tmp_path / "later.db")
        app("restore", later, "--yes")
        assert "Coffee anew" in app.picks()


def test_forget_erases_entries_that_a_restore_took_from_the_database(app, home, work, tmp_path):
    sinks = {"atom": {"type": "atom", "path": "out", "mail": True}}
    app.configure(sources={"home": home.source, "work": work.source}, sinks=sinks)
    app("interest", "add", "coffee", "arabica", "--always", "phrase:coffee")
    app.cycle()
    app("backup", backup := tmp_path / "backup.db")
    home.receive("Coffee zqhome")
    work.receive("Coffee zqwork")
    app.cycle()
    app("restore", backup, "--yes")
    # As a kill in mid-write leaves it.
    shutil.copy(app.home / "out/coffee.atom", app.home / "out/.filterd-partial")
    app("forget", "home", "--yes")
    assert (holding(app, b"zqhome"), "coffee.atom" in holding(app, b"zqwork")) == ([], True)


@pytest.mark.parametrize("version", [1, 2])
def test_forget_erases_in_the_copy_from_before_an_upgrade_and_keeps_its_format(app, version):
    shutil.copy(ROOT / f"tests/fixtures/format-{version}/filterd.db", app.home)
    with closing(sqlite3.connect(app.home / "filterd.db")) as old:
        source, title = old.execute(
            "SELECT name, items.title FROM items JOIN endpoints e ON e.id = source WHERE private "
            "ORDER BY length(items.title) DESC"
        ).fetchone()
    app("status")
    assert f"filterd.db.v{version}.backup" in holding(app, title.lower().encode())
    app("forget", source, "--yes")
    assert holding(app, title.lower().encode()) == []
    with closing(sqlite3.connect(app.home / f"filterd.db.v{version}.backup")) as copy:
        copy.execute("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
        assert copy.execute("PRAGMA user_version").fetchone() == (version,)
        assert copy.execute("SELECT count(*) FROM items").fetchone() == (len(app.items()),)


def test_a_removed_feed_takes_its_login_along(app, tmp_path):
    (app.home / "feed-passwords").mkdir()
    (typed := app.home / "feed-passwords/typed").write_text("zqpassword\n")
    (own := tmp_path / "own").write_text("mine\n")
    logins = {
        "https://a.invalid/?key=zqkey": [
            "--user",
            "me",
            "--password-file",
            typed,
            "--header",
            "X-Key: zqheader",
        ],
        "https://b.invalid/": ["--user", "me", "--password-file", own],
        "https://c.invalid/": [],
    }
    for url, options in logins.items():
        app("feed", "add", url, "--no-check", *options)
    app("backup", backup := tmp_path / "backup.db")
    app("feed", "remove", *logins)
    assert (typed.exists(), own.exists()) == (False, True)
    app("restore", backup, "--yes")
    assert [feed["url"] for feed in app.json("feed", "list")] == ["https://c.invalid/"]
    app("forget", next(iter(logins)), "--yes")
    assert holding(app, b"zqkey") + holding(app, b"zqheader") + holding(app, b"zqpass") == []


def test_a_removed_app_is_locked_out_with_its_links_whatever_is_restored(app, feed, news, tmp_path):
    feed(news.about("coffee"))
    phone, tablet = (app.json("app", "add", name) for name in ("phone", "tablet"))
    app("backup", backup := tmp_path / "backup.db")
    with app.library() as filterd:
        client = create_app(filterd).test_client()
        lists = (
            client.get("/reader/api/0/stream/contents", headers=log_in(client, each))
            for each in (phone, tablet)
        )
        links = [re.search(r"/link/[\w/]+", each.text)[0] for each in lists]
        assert [client.get(link).status_code for link in links] == [200, 200]
        app("app", "remove", "phone")
        assert [client.post(link).status_code for link in links] == [403, 200]
    (app.home / "filterd.db").write_bytes(b"damaged" * 1000)
    assert "stays gone: the login phone" in app("restore", backup, "--yes").out
    with app.library() as filterd:
        client = create_app(filterd).test_client()
        assert [bool(log_in(client, each)) for each in (phone, tablet)] == [False, True]
        assert [client.post(link).status_code for link in links] == [403, 200]


def test_deleting_the_token_ends_every_login_but_a_new_machine_keeps_them(app, tmp_path, capsys):
    phone = app.json("app", "add", "phone")
    app("backup", backup := tmp_path / "backup.db")
    with app.library() as filterd:
        client = create_app(filterd).test_client()
        session = log_in(client, phone)
        (app.home / "web-token").unlink()
        assert client.get("/reader/api/0/user-info", headers=session).status_code == 401
        assert not log_in(client, phone)
    app("restore", backup, "--yes")
    assert app.json("app", "list") == []
    (moved := App(tmp_path / "new", capsys))("restore", backup, "--yes")
    assert [each["name"] for each in moved.json("app", "list")] == ["phone"]
