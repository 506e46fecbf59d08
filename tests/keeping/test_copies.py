"""Backup, restore, export, import, rebuild and forget."""

import json
from dataclasses import replace

import pytest

from support.app import App, eventually
from support.news import rss


@pytest.fixture
def other(tmp_path, capsys):
    return App(tmp_path / "other", capsys)


@pytest.fixture
def taught(app, feed, news):
    liked, disliked, _ = feed(news.about("coffee"), news.about("coffee"), news.about("space"))
    app("mark", "relevant", app.id_of(liked))
    app("mark", "irrelevant", app.id_of(disliked))


def scores(app, interest="coffee"):
    with app.library() as filterd:
        return {
            filterd.reading.item(number).item.title: score
            for number, score in filterd.reading.probabilities(interest).items()
        }


def test_backup_and_restore_beside_the_daemon(app, taught, news, web, tmp_path):
    stories = news.dull(2)
    app("feed", "add", web.serve("/feed", rss(stories)), "--interval", "1s")
    before = app.verdicts()
    with app.daemon() as daemon:
        app("backup", backup := tmp_path / "copy.db")
        app("interest", "remove", "coffee")
        assert "before-restore" in app("restore", backup).out
        assert app.verdicts() == before
        web.serve("/feed", rss([*stories, story := news.about("coffee")]))
        eventually(lambda: story.title in app.picks())
        assert app.json("status")["daemon"] == daemon.pid
    assert "Traceback" not in daemon.log()
    assert backup.stat().st_mode & 0o077 == 0
    app.assert_sound()
    app("restore", app.home / "filterd.db.before-restore")
    assert [each["name"] for each in app.json("interest", "list")] == ["space"]


@pytest.mark.parametrize("damaged", [False, True])
@pytest.mark.parametrize("mode", ["copy", "move"])
def test_a_restore_files_no_mail_twice_and_learns_nothing_from_its_own_filing(
    app, mailbox, news, tmp_path, mode, damaged
):
    account = mailbox(mode)
    app("backup", backup := tmp_path / "copy.db")
    account.receive(story := news.about("coffee"))
    app.cycle()
    number, filed = app.id_of(story), account.everything()
    if damaged:
        (app.home / "filterd.db").write_bytes(b"rubbish" * 1000)
    app("restore", backup)
    app.cycle()
    app.cycle()
    assert (account.everything(), app.verdicts(), app.errors()) == (filed, set(), {})
    account.receive(taught := news.about("rail"))
    app.cycle()
    assert app.id_of(taught) > number
    account.move(taught, "INBOX", "filterd/space")
    app.cycle()
    assert app.verdicts() == {(taught.title, "space", True)}


def test_items_that_came_after_the_backup_return_as_backlog(app, feed, news, web, tmp_path):
    app.configure(sinks={"hook": {"type": "webhook", "url": web.serve("/hook", b"")}})
    app("backup", tmp_path)
    story = feed(news.about("coffee"))
    app("restore", next(tmp_path.glob("filterd-*.db")))
    feed()
    assert (app.items()[0]["title"], app.items()[0]["backlog"], len(web.requests)) == (story.title, True, 1)


def test_a_wrong_file_is_refused_and_nothing_is_lost(app, taught, tmp_path):
    before = app.verdicts()
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "in the way" in app("backup", notes, status=2).err
    assert "database itself" in app("backup", app.home / "filterd.db", status=2).err
    assert "not a filterd backup" in app("restore", notes, status=2).err
    app("export", app.home / "filterd.db", status=2)
    app("backup", backup := tmp_path / "copy.db")
    backup.write_bytes(backup.read_bytes()[:50_000])
    assert "cannot be restored" in app("restore", backup, status=1).err
    assert (app.verdicts(), notes.read_text()) == (before, "mine")


def test_a_new_machine_scores_as_the_old_one_did(app, other, taught, tmp_path):
    app("interest", "edit", "space", "--never", "phrase:lunar", "--per-day", "3")
    app("export", export := tmp_path / "all.jsonl")
    assert export.stat().st_mode & 0o077 == 0
    assert "1 feed, 2 interests, 2 judgments" in other("import", export).out
    assert other.verdicts() == app.verdicts()
    assert other.json("interest", "list") == app.json("interest", "list")
    assert scores(other) == pytest.approx(scores(app), abs=0.02)
    assert "0 feeds, 0 interests, 0 judgments, 0 items" in other("import", export).out
    assert other.cycle().new_items == 0
    other.assert_sound()


def test_an_export_holds_no_mail_that_was_not_judged(app, mailbox):
    mailbox()
    app("mark", "relevant", 3, "--interest", "coffee")
    items = [line for line in map(json.loads, app("export").out.splitlines()) if line["type"] == "item"]
    assert [each["text"] for each in items] == [app.json("show", 3)["text"]]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"type": "item"', "not JSON"),
        ("[]", "is an object"),
        ('{"type": "interest", "name": "x", "options": {"must": "(tea"}}', "("),
        ('{"type": "mute", "query": "(tea", "added": "2020-01-01T00:00Z"}', "("),
        ('{"type": "filterd", "version": 99}', "newer filterd"),
        ('{"type": "interest", "nmae": "x"}', "Did you mean name?"),
        ('{"type": "interest", "name": "../x", "description": "y"}', "An interest's name"),
        (
            '{"type":"item","source":"s","id":"1","judgments":[{"interest":"no","relevant":true,"at":"2020-01-01T00:00Z"}]}',
            "no interest",
        ),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(other, tmp_path, line, complaint):
    (file := tmp_path / "bad.jsonl").write_text(
        f'\ufeff{{"type": "interest", "name": "tea", "description": "tea"}}\r\n\r\n{line}'
    )
    error = other("import", file, status=2).err
    assert "Line 3" in error and complaint in error
    assert other.json("interest", "list") == []


def test_an_import_cannot_have_a_command_run(other, web, tmp_path):
    options = {"user": "me", "password_command": f"touch {tmp_path / 'ran'}"}
    (file := tmp_path / "feed.jsonl").write_text(
        json.dumps({"type": "feed", "url": web.url("/f"), "options": options})
    )
    assert "Give the login" in other("import", file).err
    other.cycle()
    assert web.requests and not (tmp_path / "ran").exists()


def test_rebuild_mends_the_statistics_and_the_index(app, taught):
    before = scores(app)
    with app.library() as filterd:
        filterd.store.run("UPDATE terms SET df = df + id % 7")
        filterd.store.run("UPDATE counts SET data = substr(data, 1, 0) WHERE item % 3 = 0")
        filterd.store.run("INSERT INTO search (search) VALUES ('delete-all')")
    app("rebuild")
    app.assert_sound()
    assert scores(app) == pytest.approx(before)
    assert app.json("items", "arabica")


def test_forget_leaves_no_trace_and_nothing_returns(app, taught, news):
    app.configure(sinks={"files": {"type": "atom", "path": "../out"}})
    before = app.verdicts()
    app("feed", "add", app.publish(old := news.dull(1), "../private.xml"))
    story = news.about("coffee")
    path = app.publish(
        [*old, secret := replace(story, title="Coffee xyzzyplugh", text=f"{story.text} xyzzyplugh")],
        "../private.xml",
    )
    with app.library():
        app.cycle()
        app("mark", "relevant", app.id_of(secret))
        assert "Erased 2 items and 1 judgment" in app("forget", path).out
        assert not [file for file in app.home.iterdir() if file.is_file() and b"zzyplu" in file.read_bytes()]
    app("source", "reset", path)
    assert (app.cycle().new_items, app.verdicts()) == (0, before)
    app.assert_sound()


def test_importing_feeds_costs_no_more_than_in_proportion(app):
    def steps_for(numbers):
        feeds = [{"type": "feed", "url": f"https://feeds.invalid/{number}"} for number in numbers]
        lines = [json.dumps(record).encode() for record in ({"type": "filterd", "version": 1}, *feeds)]
        steps = []
        with app.library() as filterd:
            filterd.store._connection.set_progress_handler(lambda: steps.append(1), 100)
            assert filterd.import_export([*lines, lines[-1]]).added["feed"] == len(numbers)
        return len(steps)

    few = steps_for(range(30))
    assert steps_for(range(30, 330)) < 12 * few
