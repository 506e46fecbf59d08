"""filterd never learns from filterd: not after a restore, and not from another home."""

import shutil

import pytest

from support.app import App
from support.mail import story

COFFEE, SPACE = "filterd/coffee", "filterd/space"


@pytest.mark.parametrize("how", ["restore", "database", "whole home"])
def test_what_filterd_did_since_a_backup_teaches_nothing(start, app, tmp_path, how):
    account = start("move")
    account.receive(story("coffee undone"))
    app.cycle()
    app.cycle()
    shutil.copytree(app.home, saved := tmp_path / "saved")
    app("moves", "undo", "--yes")
    account.receive(later := story("coffee later"))
    app.cycle()
    if how == "restore":
        app("restore", saved / "filterd.db")
    elif how == "database":
        shutil.copy(saved / "filterd.db", app.home)
    else:
        shutil.copytree(saved, app.home, dirs_exist_ok=True)
    before = account.everything()
    app.cycle()
    assert (app.verdicts(), app.picks(), account.everything()) == (set(), ["coffee undone"], before)
    account.move(later, COFFEE, SPACE)
    app.cycle()
    assert (later.title, "space", True) in app.verdicts()


def test_a_number_that_is_given_out_again_judges_nothing_and_nothing_is_written_twice(
    start, app, news, tmp_path
):
    account = start("copy")
    app("feed", "add", app.publish(stories := news.dull(1)))
    shutil.copy(app.home / "filterd.db", tmp_path / "saved")
    app.publish([*stories, first := story("coffee first")])
    app.cycle()
    number = app.id_of(first)
    shutil.copy(tmp_path / "saved", app.home / "filterd.db")
    app.publish([*stories, second := story("coffee second")])
    app.cycle()
    assert app.id_of(second) == number
    account.flag(first, folder=COFFEE)
    app.publish([*stories, first, second])
    app.cycle()
    assert (app.verdicts(), account.subjects(COFFEE)) == (set(), [first.title, second.title])


@pytest.mark.parametrize(("shape", "mode"), [("full", "copy"), ("full", "move"), ("outlook", "copy")])
def test_two_homes_neither_teach_each_other_nor_double_anything(
    start, app, news, tmp_path, capsys, shape, mode
):
    account = start(mode)
    other = App(tmp_path / "other", capsys)
    for name in ("config.toml", "password"):
        shutil.copy(app.home / name, other.home)
    other("interest", "add", "coffee", "coffee", "--learner", "keyword")
    other("interest", "add", "space", "rocket", "--learner", "keyword")
    feed = app.publish(stories := news.dull(1))
    for home in (other, app):
        home("feed", "add", feed)
    other.cycle()
    app.publish([*stories, story("coffee article")])
    account.receive(
        story("coffee mail"), story("space mail"), story("rocket mail"), missed := story("weather")
    )
    for home in (app, other, app):
        home.cycle()
    assert sorted(account.subjects(COFFEE)) == ["coffee article", "coffee mail"]
    assert account.subjects(SPACE) == ["space mail", "rocket mail"]
    assert all(flags == [] for _, flags in account.everything()["INBOX"])
    assert (len(app.picks()), app.verdicts(), other.verdicts()) == (3, set(), set())
    account.move(missed, "INBOX", COFFEE)
    app.cycle()
    if shape == "outlook":
        assert "delete the folder filterd/Shared by several homes" in app("status").out
    else:
        assert app.verdicts() == {(missed.title, "coffee", True)}
