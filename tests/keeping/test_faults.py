"""After each fault no item or judgment is lost, the database is whole, and the statistics equal a recount."""

import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import feedparser
import pytest

from filterd.store import migrations
from filterd.store.database import Database
from support.app import COMMAND, App, eventually
from support.crashes import count_steps, killed_at, sample
from support.news import rss


def _writes(database, sql, *rest):
    return not sql.lstrip().startswith(("SELECT", "PRAGMA"))


WRITES = [(Database, name, _writes) for name in ("run", "run_many", "rows")]


def test_sigkill_anywhere_in_a_busy_run(app, news, tmp_path, capsys):
    app.configure(sinks={"files": {"type": "atom", "path": "out"}})
    feeds = {f"../{name}.xml": news.backlog(8) for name in "abc"}
    for name, stories in feeds.items():
        app("feed", "add", app.publish(stories, name))
    app.add_interests()
    fresh = {name: [news.about("coffee"), news.about("rail")] for name in feeds}
    for name, stories in feeds.items():
        app.publish(stories + fresh[name], name)
    wanted = sorted(each.title for name in feeds for each in feeds[name] + fresh[name])

    def copy(name):
        shutil.copytree(app.home, (copied := App(tmp_path / name, capsys)).home, dirs_exist_ok=True)
        return copied

    def busy(home):
        with home.library() as filterd:
            filterd.judging.mark([5], True, "coffee")
            (home.home / "acknowledged").touch()
            filterd.run_once()

    unbroken = copy("unbroken")
    # Threads make the number of steps vary a little.
    steps = range(count_steps(lambda: busy(unbroken), WRITES) - 30)
    for step in sample(sorted(random.Random(0).sample(steps, 200)), 30, 0):
        home = copy(str(step))
        assert killed_at(step, lambda home=home: busy(home), WRITES)
        with home.library() as filterd:
            filterd.run_once()
            assert sorted(each.item.title for each in filterd.reading.items()) == wanted, step
            assert filterd.judging.in_force() or not (home.home / "acknowledged").exists(), step
        delivered = [entry.title for entry in feedparser.parse(home.home / "out/coffee.atom").entries]
        assert sorted(delivered) == sorted(stories[0].title for stories in fresh.values()), step
        home.assert_sound()


def test_a_full_disk(app, feed, news):
    app("mark", "relevant", 27, "--interest", "coffee")
    judged, more = app.verdicts(), news.dull(600)
    app("feed", "add", app.publish([], "big.xml"))
    app.publish(more, "big.xml")

    def cramped(*arguments):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        return subprocess.run(
            [COMMAND, "--home", app.home, *arguments], preexec_fn=limit, capture_output=True, text=True
        )

    for result in (cramped("run", "--once"), cramped("backup", app.home / "copy.db")):
        assert (result.returncode, "Is the disk full?" in result.stderr, "Traceback" in result.stderr) == (
            1,
            True,
            False,
        )
    assert not list(app.home.glob("copy.db*"))
    app.assert_sound()
    app.cycle()
    assert (len(app.items()), app.verdicts(), app.errors()) == (630, judged, {})
    app.assert_sound()


def test_commands_race_the_daemon_and_a_second_daemon_is_refused(app, feed, news, web):
    stories = []

    def growing(request, handler):
        stories.extend(news.dull(40) if len(stories) < 400 else [])
        return rss(stories[-120:])

    for path in "/a", "/b":
        app("feed", "add", web.serve(path, growing), "--interval", "1s")
    with app.daemon() as daemon:
        markers = [
            subprocess.Popen([COMMAND, "--home", app.home, "mark", "irrelevant", str(number), "-i", "space"])
            for number in range(1, 5)
        ]
        for number in range(5, 25):
            app("mark", "irrelevant", number, "-i", "space")
        app("interest", "add", "rail", "locomotive timetable")
        app("rebuild")
        eventually(lambda: daemon.log().count("Running on") == 2)
        second = subprocess.run([COMMAND, "--home", app.home, "run"], capture_output=True, text=True)
        assert (second.returncode, f"process {daemon.pid}" in second.stderr) == (1, True)
        assert [marker.wait() for marker in markers] == [0] * 4
        eventually(
            lambda: (
                len(stories) == 400
                and {each.title for each in stories} <= {each["title"] for each in app.items()}
            )
        )
    assert (len(app.verdicts()), app.errors()) == (24, {})
    app.assert_sound()


def _set_version(path, version):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {version}")


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        (lambda path: path.write_bytes(b"rubbish" * 999), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:30_000]), "is damaged"),
        (
            lambda path: path.write_bytes((whole := path.read_bytes())[:8192].ljust(len(whole), b"\xff")),
            "is damaged",
        ),
        (lambda path: _set_version(path, 999), "newer filterd"),
    ],
)
def test_a_damaged_or_newer_database_is_named_and_left_untouched(app, feed, harm, complaint):
    harm(path := app.home / "filterd.db")
    before = path.read_bytes()
    for command in (
        ["status"],
        ["run", "--once"],
        ["mark", "relevant", "1"],
        ["rebuild"],
        ["backup", app.home / "b.db"],
    ):
        assert complaint in app(*command, status=1).err
    assert path.read_bytes() == before


def test_a_migration_takes_a_backup_first_and_is_all_or_nothing(app, feed, monkeypatch):
    released, items = list(migrations.STEPS), app.items()
    step = "CREATE TABLE novelty (a); UPDATE items SET title = title || '!';"
    monkeypatch.setattr(migrations, "STEPS", [*released, f"{step} SELECT nonsense;"])
    app("status", status=1)
    monkeypatch.setattr(migrations, "STEPS", released)
    assert app.items() == items
    monkeypatch.setattr(migrations, "STEPS", [*released, step])
    assert app.items()[0]["title"] == items[0]["title"] + "!"
    backup = app.home / f"filterd.db.v{len(released)}.backup"
    assert [path.stat().st_mode & 0o077 for path in (backup, app.home / "filterd.db")] == [0, 0]
    monkeypatch.setattr(migrations, "STEPS", released)
    app("restore", backup)
    assert app.items() == items
