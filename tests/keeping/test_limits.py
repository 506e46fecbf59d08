"""Input past a limit is refused before it is parsed."""

import gzip
import json
import os
import tracemalloc

import pytest

from filterd.api import UsageError
from filterd.formats import bibtex, bookmarks, detect, entries, ris, starred, tables

FILES = {
    "bibtex": ("@string{a = {b}}\n% @misc{c, title={T}}\n", "@article{{k{0}, title={{T {0}}}}}", " ", ""),
    "ris": ("", "TY  - JOUR\nTI  - T {0}\nER  - ", "\n", ""),
    "nbib": ("", "PMID- {0}\nTI  - T", "\n\n", ""),
    "csv": ("url\n", "https://a.example/{0}", "\n", ""),
    "bookmarks": ("<DL>", '<DT><A HREF="https://a.example/{0}">T</A>', "\n", "</DL>"),
    "reader": (
        '{"id": "x", "Items" : [ ',
        '{{"title": "T, {0}]", "origin": {{}}, "tags": [1, 2]}}',
        " ,\n",
        "]}",
    ),
    "feedbin": ("[", '{{"url": "https://a.example/{0}", "content": ""}}', ",", "]"),
}


@pytest.mark.parametrize("kind", FILES)
def test_entries_are_counted_before_any_is_read(monkeypatch, kind):
    def file(count):
        start, entry, between, end = FILES[kind]
        return f"{start}{between.join(map(entry.format, range(count)))}{end}".encode()

    monkeypatch.setattr(entries, "MAX_ENTRIES", 5)
    assert len(detect.read_saved(file(5))[0]) == 5
    for module, parser in (
        (bibtex, "parse_string"),
        (ris, "_Record"),
        (bookmarks, "_Parser"),
        (tables, "_entry"),
    ):
        monkeypatch.delattr(module, parser)
    monkeypatch.delattr(starred, "_lower_keys")
    with pytest.raises(UsageError, match="at most 5 entries"):
        detect.read_saved(file(6))


def test_blank_lines_cost_no_more_than_others():
    with pytest.raises(UsageError, match="another kind"):
        detect.read_saved(b"x" + b"\n" * 500_000)


@pytest.fixture
def huge(tmp_path):
    """One line of 300 MB, which takes no room on disk."""

    def make(name="huge", start=b""):
        (path := tmp_path / name).write_bytes(start)
        os.truncate(path, 300_000_000)
        return path

    return make


@pytest.fixture
def frugal(app):
    """Runs a command twice, the first time for its imports, and holds the second to 100 MB."""

    def run(*arguments, status=2):
        app(*arguments, status=status)
        tracemalloc.start()
        try:
            result = app(*arguments, status=status)
            assert tracemalloc.get_traced_memory()[1] < 100_000_000
        finally:
            tracemalloc.stop()
        return result.out + result.err

    return run


@pytest.mark.parametrize("command", ["import", "saved import", "feed import", "interest add tea --like"])
@pytest.mark.parametrize("endless", [False, True])
def test_an_endless_line_is_refused(frugal, huge, command, endless):
    assert " MB" in frugal(*command.split(), "/dev/zero" if endless else huge())


def test_so_is_one_in_the_config(app, frugal, huge):
    huge().rename(app.home / "config.toml")
    assert "10 MB" in frugal("status")


def test_or_in_a_stream(frugal, huge, tmp_path):
    (tmp_path / "stream.json").write_text(json.dumps({"backlog": 0, "interests": {"tea": "tea"}}))
    (tmp_path / "items.jsonl.gz").write_bytes(gzip.compress(bytes(1_000_000)) * 300)
    assert "line 1" in frugal("replay", tmp_path)
    huge("stream.json")
    assert " MB" in frugal("replay", tmp_path)


@pytest.mark.parametrize("option", [{"password_file": "/dev/zero"}, {"password_command": "cat /dev/zero"}])
def test_or_in_a_password(app, frugal, web, option):
    app.configure(sources={"paid": {"type": "feed", "url": web.url("/feed"), "user": "me", **option}})
    frugal("run", "--once", status=1)
    assert "1 MB" in app.errors()["paid"]


def test_an_endless_line_in_an_mbox_costs_only_its_end(app, huge):
    with huge(start=b"From a\nSubject: Long\n\nText ").open("ab") as file:
        file.write(b"\n\nFrom b\nSubject: Next\n\nText\n")
    app.configure(sources={"box": {"type": "mbox", "path": "../huge"}})
    tracemalloc.start()
    app.cycle()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ({item["title"] for item in app.items()}, peak < 100_000_000) == ({"Long", "Next"}, True)


def test_a_single_run_fails_only_if_every_source_did(app, news, web):
    app("run", "--once")
    sources = {"down": {"type": "feed", "url": web.url("/none")}, "lost": {"type": "mbox", "path": "none"}}
    app.configure(sources=sources)
    assert "Every source failed" in app("run", "--once", status=1).err
    app("run", "--once", "--dry-run", status=1)
    app("feed", "add", app.publish(news.dull(1)))
    assert "2 failed" in app("run", "--once").out
