"""filterd as its user meets it: through commands."""

import json
import os
import subprocess
import sys
import textwrap
import time
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomlkit

from filterd.cli.app import run
from filterd.engine.facade import Filterd
from filterd.text.topical import topical
from support.news import rss

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("filterd"))


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, which is other people's data and not in the repository")
    return path


def eventually(condition, seconds=60):
    """The limit only ends a test that has failed; it measures nothing."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return value


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


class App:
    def __init__(self, home, capsys):
        self.home = home
        home.mkdir()
        self._capsys = capsys
        self.skew = 0.0
        """Seconds added to the clock that `library` and `cycle` see."""

    def __call__(self, *arguments, status=0):
        self._capsys.readouterr()
        actual = run(["--home", str(self.home), *map(str, arguments)])
        result = Result(actual, *self._capsys.readouterr())
        assert actual == status, result
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)

    def configure(self, **settings):
        (self.home / "config.toml").write_text(tomlkit.dumps(settings))

    def library(self):
        return closing(Filterd(self.home, lambda: time.time() + self.skew))

    def cycle(self):
        with self.library() as filterd:
            return filterd.run_once()

    def publish(self, stories, name="feed.xml"):
        path = self.home / name
        path.write_bytes(rss(stories))
        return path

    def items(self):
        return self.json("items", "--limit", "0")

    def id_of(self, story):
        return next(item["id"] for item in self.items() if item["title"] == story.title)

    def picks(self, *arguments):
        return [entry["title"] for entry in self.json("inbox", *arguments)]

    def verdicts(self):
        return {(each["title"], each["interest"], each["relevant"]) for each in self.json("judgments")}

    def errors(self):
        status = self.json("status")
        return {each["name"]: each["error"] for each in status["sources"] + status["sinks"] if each["error"]}

    def add_interests(self):
        self("interest", "add", "coffee", "coffee arabica beans")
        self("interest", "add", "space", "rocket orbit launch")
        self("done", "--all")

    def add_plugin(self, name, code):
        (self.home / "plugins").mkdir(exist_ok=True)
        (path := self.home / "plugins" / f"{name}.py").write_text(textwrap.dedent(code))
        return path

    def assert_sound(self):
        """The database is whole, and its statistics are those of the texts that it holds."""
        with self.library() as filterd:
            store = filterd.store
            assert store.integrity() == "ok"
            assert store.rows("PRAGMA foreign_key_check") == []
            store.run("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
            assert store.value("SELECT count(*) FROM counts") == store.items.total()
            counted = store.items.many(store.column("SELECT item FROM counts WHERE ordinal IS NOT NULL"))
            counts = [filterd.vocabulary.analyser.count(topical(each.item)) for each in counted.values()]
            assert store.mapping("SELECT * FROM terms") == Counter(
                term for each in counts for term in each.terms.tolist()
            )
            assert (store.meta("count"), store.meta("length")) == (
                len(counts),
                sum(each.length for each in counts),
            )

    @contextmanager
    def daemon(self, **environment):
        log = self.home / "daemon.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [COMMAND, "--home", self.home, "run"], stderr=file, env=os.environ | environment
            )
        process.log = log.read_text
        try:
            eventually(lambda: "Running on" in log.read_text() or process.poll() is not None)
            yield process
        finally:
            process.kill()
            process.wait()
