"""An export and its import change nothing. Every table and column is compared, unless it is named here."""

import json
import random
import zlib
from dataclasses import fields, replace

import pytest

from filterd.api import Item
from filterd.engine.library.export_format import ItemRecord
from support.app import App
from support.mail import letter
from support.news import News, rss

DERIVED = {
    "counts",
    "terms",
    "story_keys",
    "passages",
    "meanings",
    "description_meanings",
    "profiles",
    "pools",
}
OF_THE_MACHINE = {"meta", "seen", "plugin_state", "notices", "deliveries", "app_logins"}
READ_AGAIN_FROM_THE_MAILBOX = {"threads", "thread_keys", "envelopes", "correspondents", "marks"}
THE_LOG_BEHIND_VERDICTS = {"acts", "judgments"}
NOT_CARRIED = DERIVED | OF_THE_MACHINE | READ_AGAIN_FROM_THE_MAILBOX | THE_LOG_BEHIND_VERDICTS
COLUMNS_NOT_CARRIED = {
    "endpoints": "id type active cursor backlog_read progress due held_until tried succeeded failures error gone",
    "decisions": "current lessons edition",
    "interests": "id revision neighbours reading welcomed lessons edition followed deferred",
    "items": "id thread size",
    "mutes": "id after",
    "verdicts": "id act",
}


class Near(float):
    """Dates are written to the microsecond."""

    def __eq__(self, other):
        return other is not None and abs(self - other) < 1e-5


def contents(app, only=None):
    """Rows by table, with names for numbers, and the items' names. `only` keeps the rows of some items."""
    with app.library() as filterd:
        store = filterd.store
        sources, interests = store.mapping("SELECT id, name FROM endpoints"), store.interests.names()
        rows = store.rows("SELECT id, source, key, coalesce(story, id) FROM items ORDER BY id")
        items = {
            row[0]: (sources[row[1]], row[2]) for row in rows if not only or (sources[row[1]], row[2]) in only
        }
        stories = {
            row[3]: min(items[each[0]] for each in rows if each[3] == row[3] and each[0] in items)
            for row in rows
            if row[0] in items
        }
        names = {"item": items, "roundup": items, "story": stories, "source": sources, "interest": interests}

        def plain(column, value):
            if column in names:
                return names[column].get(value)
            if isinstance(value, bytes):
                return zlib.decompress(value)
            if isinstance(value, str) and value.startswith("{"):
                return json.dumps(json.loads(value), sort_keys=True)
            return Near(value) if isinstance(value, float) else value

        tables = store.column(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite*' AND name NOT GLOB 'search*'"
        )
        found = {}
        for table in {*tables, "verdicts"} - NOT_CARRIED:
            found[table] = []
            for row in map(dict, store.rows(f"SELECT * FROM {table}")):
                if table == "items":
                    row |= {"item": row["id"], "story": row["story"] or row["id"]}
                if table == "endpoints" and not row["active"]:
                    row["options"] = None  # A removed feed leaves only its name and title.
                if table == "decisions":
                    now = store.waiting.progress()[row["interest"]]
                    row["behind"] = row["lessons"] != now.lessons, row["edition"] != now.edition
                    row["risen"] = row["risen"] is not None
                is_idle = (
                    table == "endpoints" and not row["options"] and row["name"] not in dict(items.values())
                )
                if is_idle or ("item" in row and row["item"] not in items) or row.get("picked", 1) != 1:
                    continue
                left_out = COLUMNS_NOT_CARRIED.get(table, "").split()
                found[table].append(
                    {name: plain(name, value) for name, value in row.items() if name not in left_out}
                )
            found[table].sort(
                key=lambda row: [str(row.get(name)) for name in ("item", "interest", "name", "query")]
            )
        return found, set(items.values())


def test_every_field_of_an_item_is_carried():
    assert {each.name for each in fields(Item)} - set(ItemRecord.model_fields) == {"envelope"}


def live(app, seed):
    """A reader does all sorts of things, in a random order."""
    dice, news = random.Random(seed), News(seed)
    stories = news.backlog(14)
    (app.home / "box").write_bytes(
        b"".join(b"From x\n" + letter(title) + b"\n" for title in ("Coffee", "Tea"))
    )
    app.configure(sources={"box": {"type": "mbox", "path": "box"}})
    app("feed", "add", app.publish(stories), "--folder", "News", "--interval", "2h")
    app("feed", "add", app.publish(news.dull(2), "second.xml"))
    app.add_interests()
    app("interest", "add", "rail", "--always", "phrase:rail", "--per-day", "1")
    stories += [news.about(dice.choice(["coffee", "space", "rail"])) for _ in range(9)]
    stories[-1] = replace(stories[-1], text=f'<p>Ünï <a href="/x">&lt;b&gt;</a></p>{stories[-1].text}')
    app.publish(stories)
    (app.home / "second.xml").write_bytes(rss(repeats := stories[-4:-1], title="Second"))
    app.cycle()
    star = {
        "title": "Old",
        "url": "https://old.example/",
        "origin": {"title": "Review"},
        "content": "<b>Hm</b>",
    }
    star |= {"enclosure": [{"href": "https://old.example/a.mp3", "type": "audio/mpeg"}], "tags": ["a"]}
    with app.library() as filterd:
        filterd.stars.import_file(json.dumps([star]).encode())
        filterd.store.run(
            "INSERT INTO mutes (query, added, seconds, after) VALUES ('golf', ?, 9e5, 0)", [filterd.clock()]
        )
        filterd.question_of_the_day()
    numbers = [each["id"] for each in app.items()]
    app("save", *(each["id"] for each in app.items() if each["title"] in ("Coffee", repeats[0].title)))
    numbers = dice.sample(numbers, 4) + numbers[:8]
    app("mark", "relevant", *numbers[:2], "--interest", "space")
    for _ in range(25):
        verdict = [
            "mark",
            dice.choice(["relevant", "irrelevant"]),
            "--interest",
            dice.choice(["coffee", "space"]),
        ]
        app(*dice.choice([verdict, verdict, ["save"], ["unsave"], ["done"], ["show"]]), dice.choice(numbers))
    app("undo")
    app("inbox")
    app("feed", "remove", app.home / "second.xml")
    app("interest", "pause", "space")


@pytest.mark.parametrize("seed", range(3))
def test_an_export_and_its_import_change_nothing(app, tmp_path, capsys, seed):
    live(app, seed)
    other = App(tmp_path / "other", capsys)
    app("export", file := tmp_path / "all.jsonl")
    other("import", file)
    there, carried = contents(other)
    here = contents(app, carried)[0]
    for table, rows in here.items():
        for ours, theirs in zip(rows, there[table], strict=True):
            assert theirs == ours, table
    assert len(there["verdicts"]) == len(app.json("judgments")) > 0
    for each in (app, other):
        before = contents(each)
        each("import", file)
        assert contents(each) == before
    listing = "saved", "--format", "markdown", "--mail"
    assert other(*listing).out == app(*listing).out
    assert sorted(other.picks()) == sorted(set(app.picks()) & {each["title"] for each in other.items()})
    other.assert_sound()


def test_what_the_new_machine_has_fetched_already_gets_its_state_too(app, feed, news, tmp_path, capsys):
    liked, finished = feed(news.about("coffee"), news.about("coffee"))
    app("save", app.id_of(liked))
    app("mark", "relevant", app.id_of(liked))
    app("done", app.id_of(finished))
    other = App(tmp_path / "other", capsys)
    other("feed", "add", app.home / "feed.xml")
    app("export", file := tmp_path / "all.jsonl")
    other("import", file)
    other("undo")
    assert ([each["title"] for each in other.json("saved")], other.picks()) == ([liked.title], [liked.title])


@pytest.mark.parametrize("listed_too", [False, True])
def test_a_pick_that_a_sink_showed_is_exported_the_same_again(app, feed, news, tmp_path, capsys, listed_too):
    app.configure(sinks={"atom": {"type": "atom", "path": "out"}})
    feed(news.about("coffee"))
    if listed_too:
        app("inbox")

    def shown(home, file):
        home("export", file)
        records = [each for each in map(json.loads, file.read_text().splitlines()) if each.get("picks")]
        return {each["id"]: [each["shown"], *(pick["shown"] for pick in each["picks"])] for each in records}

    first = shown(app, tmp_path / "first.jsonl")
    (other := App(tmp_path / "other", capsys))("import", tmp_path / "first.jsonl")
    assert any(times[1] for times in first.values())
    assert shown(other, tmp_path / "second.jsonl") == first
