import pytest

from support.app import ROOT
from support.news import Story

ACCOUNT = (
    '[sources.mail]\ntype = "imap"\nhost = "localhost"\nuser = "me"\npassword_command = "echo hunter2"\n'
)


def test_the_example_is_valid(app):
    (app.home / "config.toml").write_bytes((ROOT / "config.example.toml").read_bytes())
    status = app.json("status")
    assert [each["name"] for each in status["sources"]] == ["mail"]
    assert "folders" in [each["name"] for each in status["sinks"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('langauges = ["en"]', "Unknown key langauges. Did you mean languages?"),
        ("[fetch]\nworker = 3", "Unknown key fetch.worker. Did you mean workers?"),
        ("[source.mail]", "Did you mean sources?"),
        (ACCOUNT + "prot = 993", "Unknown key sources.mail.prot. Did you mean port?"),
        (ACCOUNT + 'intervall = "5m"', "Did you mean interval?"),
        (ACCOUNT + 'password = "hunter2"', "Did you mean password_"),
        (ACCOUNT + 'password_file = "x"', "exactly one of"),
        (ACCOUNT.replace('"imap"', '"imaps"'), "Did you mean imap?"),
        (ACCOUNT.replace('host = "localhost"', ""), "sources.mail.host is missing"),
        (ACCOUNT + '[sinks.f]\ntype = "imap"\naccount = "mial"', "Did you mean mail?"),
        (ACCOUNT + '[sinks.f]\ntype = "imap"\naccount = "mail"\nmail = "delete"', "sinks.f.mail"),
        ("[fetch]\ninterval = 15", "with its unit"),
        ('languages = ["xx"]', "no stemmer"),
        ("[fetch\n", "line 1"),
        ("[fetch]\nworkers =\u00a04", "line 2, column 10). The character there is a NO-BREAK SPACE"),
        ("[fetch]\ninterval = \u201c1h\u201d", "LEFT DOUBLE QUOTATION MARK"),
    ],
)
def test_a_mistake_is_named(app, text, cause):
    (app.home / "config.toml").write_text(text)
    said = app("run", "--once", status=2).err
    assert cause in said
    assert "hunter2" not in said


def test_a_config_saved_on_windows_reads_the_same(app):
    (app.home / "config.toml").write_bytes(ACCOUNT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert app.json("status")["sources"][0]["name"] == "mail"
    (app.home / "config.toml").write_bytes(ACCOUNT.encode("utf-16"))
    assert "Save it as UTF-8" in app("status", status=2).err


def test_a_change_of_languages_counts_the_items_again(app, news):
    app(
        "feed",
        "add",
        app.publish([*news.dull(40), Story("Häuser", "Die alten Häusern der Stadt", "1", None)]),
    )
    app("interest", "add", "house", "Haus")
    assert app.picks() == []
    app.configure(languages=["en", "de"])
    app("run", "--once")
    explanation = app.json("why", app.items()[0]["id"])["interests"][0]
    assert explanation["words_for"][0]["word"].startswith("häuser")
    assert explanation["probability"] > explanation["threshold"]
    app.assert_sound()
