"""From format 1 to the present one."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from support.app import ROOT

FOLDER = ROOT / "tests/fixtures/format-1"
RECORD = json.loads((FOLDER / "record.json").read_text())
KILLED = """
import os, sqlite3, sys
from pathlib import Path
from filterd.store.database import Database

def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    connection.set_trace_callback(lambda sql: sys.argv[2] in sql and os._exit(9))
    return connection

sqlite3.connect = connect
Database(Path(sys.argv[1]))
"""


@pytest.fixture
def old(app):
    for name in ("filterd.db", "config.toml"):
        shutil.copy(FOLDER / name, app.home)
    for name, text in RECORD["mail"].items():
        (app.home / name).mkdir(parents=True) if text is None else (app.home / name).write_text(text)
    app.skew = RECORD["made"] + 60 - time.time()
    return app


def test_stars_are_saved_and_what_was_done_stays_done(old):
    liked = {each["item"]: each["at"] for each in RECORD["shown"]["judgments"] if each["relevant"]}
    assert {each["id"]: each["saved_at"] for each in old.json("saved")} == liked
    with closing(sqlite3.connect(old.home / "filterd.db.v1.backup")) as before:
        done = {item for (item,) in before.execute("SELECT item FROM decisions WHERE done")}
    assert done == {each["id"] for each in old.json("inbox", "--all") if each["done"]} != set()
    old("undo")
    assert len(old.verdicts()) == 2


@pytest.mark.parametrize("statement", ["DROP VIEW verdicts", "PRAGMA user_version ="])
def test_a_kill_half_way_loses_nothing(old, statement):
    mail = sorted((old.home / "mail").rglob("*"))
    assert subprocess.run([sys.executable, "-c", KILLED, old.home / "filterd.db", statement]).returncode == 9
    with closing(sqlite3.connect(old.home / "filterd.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    assert len(old.items()) == len(RECORD["shown"]["items --limit 0"])
    assert (len(old.verdicts()), sorted((old.home / "mail").rglob("*"))) == (3, mail)
    old.assert_sound()


def test_mail_that_the_release_filed_still_teaches(old):
    old("feed", "remove", "Example News")
    old.cycle()
    (filed,) = (old.home / "mail/.filterd.coffee/cur").iterdir()
    unstarred = filed.rename(filed.with_name("starred:2,"))
    old.cycle()
    assert len(old.verdicts()) == 2
    unstarred.rename(filed)
    old.cycle()
    assert len(old.verdicts()) == 3


@pytest.mark.parametrize("version", [1, 2])
def test_stored_items_are_found_by_a_description_and_their_checkpoint_is_kept(app, version):
    shutil.copy(ROOT / f"tests/fixtures/format-{version}/filterd.db", app.home)
    app("interest", "add", "beans", "arabica")
    (part,) = app.json("interest", "show", "beans")["reading"]
    assert part["matches"] > 0
    with app.library() as filterd:
        assert filterd.store.counts.settled() == filterd.store.counts.ordinal() > 0
