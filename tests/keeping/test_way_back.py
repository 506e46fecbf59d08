"""No copy takes the place of the only copy of anything."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from filterd.store import migrations
from filterd.store.database import Database
from support.app import App


def holders(folder, word):
    return [path.name for path in folder.iterdir() if path.is_file() and word.encode() in path.read_bytes()]


def add(app, name):
    app("interest", "add", name, "--always", f"phrase:{name}")


@pytest.mark.parametrize("damaged", [False, True])
def test_every_database_that_a_restore_replaces_is_kept(app, tmp_path, damaged):
    app("interest", "list")
    app("backup", backup := tmp_path / "copy.db")
    for word in (words := ("xyzzy", "plugh", "plover")):
        add(app, word)
        if damaged:
            (app.home / "filterd.db").write_text(word * 1000)
        app("restore", backup)
    assert [holders(app.home, word) for word in words] == [
        [f"filterd.db.before-restore{number}"] for number in (".1", ".2", "")
    ]


def test_a_migration_keeps_the_copy_from_an_earlier_one_and_makes_none_twice(tmp_path):
    for word in ("xyzzy", "plugh"):
        with closing(sqlite3.connect(tmp_path / word)) as old:
            old.executescript(migrations.STEPS[0])
            old.executescript(f"PRAGMA application_id = {migrations.APPLICATION_ID}; PRAGMA user_version = 1")
            old.executescript(f"INSERT INTO meta VALUES ('word', '{word}')")
    (home := tmp_path / "home").mkdir()
    for word in ("xyzzy", "plugh", "plugh"):
        Database(shutil.copy(tmp_path / word, home / "db")).close()
    assert holders(home, "xyzzy") == ["db.v1.backup.1"]
    assert sorted(holders(home, "plugh")) == ["db", "db.v1.backup"]


@pytest.mark.parametrize("command", ["backup", "export"])
@pytest.mark.parametrize("loss", ["interest", "judgment", "saved", "feed", "home"])
def test_an_earlier_file_is_replaced_only_if_the_new_one_has_all_its_work(
    app, feed, news, tmp_path, capsys, command, loss
):
    (folder := tmp_path / "copies").mkdir()
    judged, saved = map(app.id_of, feed(news.about("coffee"), news.about("rail")))
    app(command, file := folder / "copy")
    app("save", saved)
    app("mark", "irrelevant", judged)
    app(command, file)
    assert list(folder.iterdir()) == [file]
    earlier = file.read_bytes()
    if loss == "home":
        app = App(tmp_path / "empty", capsys)
    else:
        steps = {
            "interest": ("interest", "remove", "space"),
            "judgment": ("undo",),
            "saved": ("unsave", saved),
            "feed": ("feed", "remove", app.home / "feed.xml"),
        }
        app(*steps[loss])
    assert "copy.1" in app(command, file).err
    assert (folder / "copy.1").read_bytes() == earlier != file.read_bytes()


@pytest.mark.parametrize("command", ["backup", "export"])
def test_files_of_another_kind_are_left_alone(app, tmp_path, command):
    for name in ("notes", "copy.partial"):
        (tmp_path / name).write_text("mine")
    assert "in the way" in app(command, tmp_path / "notes", status=2).err
    app(command, tmp_path / "copy")
    assert [(tmp_path / name).read_text() for name in ("notes", "copy.partial")] == ["mine"] * 2
