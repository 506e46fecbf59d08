"""Stars coming in, becoming interests and going out, through the commands."""

import csv
import io
import json
from dataclasses import replace

import pytest
import typer

from filterd.api import Response, Unavailable
from filterd.cli import output
from filterd.engine.library import stars
from filterd.formats.opml import Subscription, write_opml
from filterd.system.http import HttpClient
from support.app import App
from support.news import rss

STARRED = 1_600_000_000
TOPICS = ("coffee", "space", "garden")


@pytest.fixture
def starred(app):
    """Writes the stories as a starred.json, one day apart."""

    def write(stories):
        entries = [
            {
                "title": story.title,
                "canonical": [{"href": story.link}],
                "summary": {"content": story.text},
                "published": STARRED - 86400,
                "starred": STARRED + 86400 * day,
                "origin": {"title": "Old Reader"},
            }
            for day, story in enumerate(stories)
        ]
        (path := app.home / "starred.json").write_text(json.dumps({"items": entries}))
        return path

    return write


def tally(outcome):
    return outcome["added"], outcome["known"], len(outcome["skipped"])


def test_stars_are_saved_with_their_dates_once_and_never_delivered(app, feed, news, starred, web):
    app.configure(sinks={"out": {"type": "webhook", "url": web.serve("/hook", b"")}})
    stories = [replace(news.about("coffee"), link=web.url(f"/{number}")) for number in range(3)]
    empty = replace(stories[0], title="", text="", link="")
    file = starred([*stories, stories[0], empty])
    assert tally(app.json("saved", "import", file)) == (3, 1, 1)
    assert [(each["title"], each["saved_at"][:10], each["published"][:10]) for each in app.json("saved")] == [
        (stories[day].title, f"2020-09-{13 + day}", "2020-09-12") for day in (2, 1, 0)
    ]
    app("unsave", stories[1].link)
    again = app("saved", "import", file)
    assert "Saved 0 items; 4 already there, 1 skipped" in again.out and "entry 5" in again.err
    assert len(app.json("saved")) == 2
    app("interest", "add", "brew", "coffee arabica")
    app.cycle()
    assert not {story.title for story in stories} & set(app.picks("--all"))
    assert web.paths() == [] and app.errors() == {}
    app.assert_sound()


def test_a_star_that_a_feed_has_brought_is_that_item(app, feed, news, starred):
    story = feed(news.about("rail"))
    stored = len(app.items())
    file = starred([replace(story, link=f"{story.link}/?utm_source=reader")])
    assert tally(app.json("saved", "import", file)) == (1, 0, 0)
    assert ([each["id"] for each in app.json("saved")], len(app.items())) == ([app.id_of(story)], stored)
    app("unsave", story.link)
    assert tally(app.json("saved", "import", file)) == (0, 1, 0)


def test_an_import_that_was_cut_short_is_finished_by_the_next(app, news, starred, monkeypatch):
    file = starred(news.dull(5))
    monkeypatch.setattr(stars, "_BATCH", 2)
    with app.library() as filterd, pytest.raises(ZeroDivisionError):
        filterd.store.states.set = lambda *arguments: 1 / 0
        filterd.stars.import_file(file.read_bytes())
    assert (len(app.items()), app.json("saved")) == (2, [])
    assert tally(app.json("saved", "import", file)) == (5, 0, 0)
    assert len(app.items()) == len(app.json("saved")) == 5


def test_pages_are_fetched_only_when_asked_and_never_from_a_private_address(app, news, web, monkeypatch):
    def bookmarks(*paths):
        (file := app.home / "b.html").write_text(
            "".join(f'<DT><A HREF="{web.url(each)}">A page</A>' for each in paths)
        )
        return file

    [refused] = app.json("saved", "import", bookmarks("/router"), "--fetch")["unfetched"]
    assert "private address" in refused["reason"] and web.paths() == []

    def answer(client, method, url, **options):
        if url.endswith("/down"):
            raise Unavailable("It is down.")
        page = f"<html><body><article><p>{news.about('coffee').text}</p></article></body></html>"
        return Response(url=url, status=200, headers={}, body=page.encode())

    monkeypatch.setattr(HttpClient, "request", answer)
    outcome = app.json("saved", "import", bookmarks("/up", "/down"), "--fetch")
    assert (outcome["added"], outcome["unfetched"]) == (
        2,
        [{"entry": web.url("/down"), "reason": "It is down."}],
    )
    assert [each["url"] for each in app.json("saved", "arabica")] == [web.url("/up")]


def test_imported_stars_move_to_another_home_and_stay_known(app, news, starred, tmp_path, capsys):
    file, other = starred(news.dull(3)), App(tmp_path / "other", capsys)
    app("saved", "import", file)
    (export := tmp_path / "export.jsonl").write_text(app("export").out)
    other("import", export)
    assert [each["saved_at"] for each in other.json("saved")] == [
        each["saved_at"] for each in app.json("saved")
    ]
    assert tally(other.json("saved", "import", file)) == (0, 3, 0)


def test_one_page_of_the_stars_is_said_to_be_that(app):
    entry = {"title": "Peat", "url": "https://moor.example/", "starred": True}
    (file := app.home / "page.json").write_text(json.dumps({"total": 250, "entries": [entry]}))
    assert "only 1 of your 250 stars" in app("saved", "import", file).err


def test_the_wrong_file_is_named_and_changes_nothing(app):
    (file := app.home / "feeds.opml").write_text(write_opml([]))
    assert "filterd feed import" in app("saved", "import", file, status=2).err
    assert "Cannot read" in app("saved", "import", app.home / "none.json", status=2).err
    assert app.items() == []


def test_three_commands_lead_from_a_feed_list_and_stars_to_picks(app, news, web, starred):
    old = [news.about(topic) for topic in TOPICS for _ in range(15)]
    fresh = [news.about(topic) for topic in TOPICS for _ in range(2)]
    dull = [news.about(topic) for topic in ("football", "music", "rail", "health") * 15]
    url = web.serve("/feed", rss([old[0], *dull, *fresh]))
    (opml := app.home / "feeds.opml").write_text(write_opml([Subscription(url)]))
    app("feed", "import", opml)
    app("saved", "import", starred(old))
    titles = {each["id"]: each["title"] for each in app.json("saved")}
    found = app.json("interest", "suggest")
    assert {each["name"].split("-")[0] for each in found} <= {"coffee", "rocket", "compost"}
    assert sorted(sorted(map(titles.get, each["items"])) for each in found) == sorted(
        sorted(story.title for story in old[start : start + 15]) for start in (0, 15, 30)
    )
    assert "--yes" in app("interest", "suggest").err and app.json("interest", "list") == []
    assert fresh[0].title in app("interest", "suggest", "--yes").out
    assert set(app.picks()) == {story.title for story in fresh}
    assert [each["relevant"] for each in app.json("interest", "list")] == [15] * 3
    assert app.json("interest", "suggest") == []


def test_one_key_accepts_renames_merges_or_skips(app, feed, news, starred, monkeypatch):
    sizes = {"garden": 12, "music": 11, "rail": 10, "health": 9, "coffee": 8}
    app("saved", "import", starred([news.about(topic) for topic, size in sizes.items() for _ in range(size)]))
    keys, answers = iter("?arrms"), iter(["space", "Concerts", "concerts"])
    monkeypatch.setattr(output, "interactive", lambda: True)
    monkeypatch.setattr(typer, "getchar", lambda: next(keys))
    monkeypatch.setattr(typer, "prompt", lambda *arguments, **options: next(answers))
    assert "already an interest called space" in app("interest", "suggest").err
    taught = {each["name"]: each["relevant"] for each in app.json("interest", "list")}
    assert taught == {"coffee": 0, "space": 0, "compost": 12, "Concerts": 21}


def test_one_can_quit_after_a_name_was_refused(app, feed, news, starred, monkeypatch):
    app("saved", "import", starred([news.about(topic) for topic in ("garden", "music") for _ in range(10)]))
    keys = iter("rqaa")
    monkeypatch.setattr(output, "interactive", lambda: True)
    monkeypatch.setattr(typer, "getchar", lambda: next(keys))
    monkeypatch.setattr(typer, "prompt", lambda *arguments, **options: "space")
    assert "already an interest called space" in app("interest", "suggest").err
    assert {each["name"] for each in app.json("interest", "list")} == {"coffee", "space"}


def test_a_mail_folder_and_the_flagged_mail_give_topics(app, news):
    for part in ("cur", "new", "tmp"):
        (app.home / "mail" / part).mkdir(parents=True)
    for number, topic in enumerate(TOPICS * 8):
        story, flags = news.about(topic), "S" if topic == "garden" else "FS"
        (app.home / "mail" / "cur" / f"{number}.x:2,{flags}").write_text(
            f"Subject: {story.title}\n\n{story.text}\n"
        )
    app.configure(sources={"mail": {"type": "maildir", "path": "mail"}})
    for folder, topics in (("INBOX", 3), ("flagged", 2)):
        assert [
            each["size"] for each in app.json("interest", "suggest", "--from-folder", f"mail:{folder}")
        ] == [8] * topics


def test_exports_take_the_filters_and_leave_mail_out(app, feed, news, starred):
    def rows(*options):
        written = app("saved", *options, "--format", "CSV").out
        return {
            (row["title"], row["source"], row["interests"]) for row in csv.DictReader(io.StringIO(written))
        }

    pick, star = feed(news.about("coffee")), news.about("rail")
    app("mark", "relevant", pick.link)
    app("saved", "import", starred([star]))
    (letter := app.home / "letter.eml").write_text("Subject: Private\n\nA rocket.\n")
    app("interest", "edit", "space", "--like", letter)
    app("save", app.items()[0]["id"])
    public = {(pick.title, "Example News", "coffee"), (star.title, "Old Reader", "")}
    assert rows() == public
    assert {title for title, _, _ in rows("--mail") - public} == {"Private"}
    assert "Left out 1 item from mail" in app("saved", "--format", "csv").err
    assert "Left out 1 item without a link" in app("saved", "--format", "bookmarks", "--mail").err
    assert app("saved", "--format", "csv", "--mail").err == ""
    assert rows("--interest", "coffee") == rows("arabica") == public - rows("--until", "2021-01-01")
    assert len(rows("--limit", "1")) == len(rows("arabica")) == 1
    assert f"[{star.title}]({star.link})" in app("saved", "--format", "markdown").out
    assert "markdown, csv, bibtex, bookmarks" in app("saved", "--format", "pdf", status=2).err


@pytest.mark.parametrize("alike", ["nothing", "title", "text", "date"])
@pytest.mark.parametrize("files", [[[1], [2]], [[1], [1, 2]], [[2, 1, 2], [1], [2]]])
def test_stars_that_share_an_address_are_each_saved_once(app, news, files, alike):
    def episode(number):
        title, text, date = (1 if alike == part else number for part in ("title", "text", "date"))
        link, published = "https://show.example/all", STARRED + 86400 * date
        return {"title": f"Episode {title}", "url": link, "content": f"Notes {text}.", "published": published}

    ninth = replace(news.about("rail"), title="Episode 9", link=episode(9)["url"])
    app("feed", "add", app.publish([ninth]))
    with app.library() as filterd:
        added = [
            filterd.stars.import_file(json.dumps([*map(episode, each)]).encode()).added for each in files
        ]
        saved = sorted((each.item.title, each.item.text) for each in filterd.reading.saved())
    assert (sum(added), saved) == (2, [(each["title"], each["content"]) for each in map(episode, (1, 2))])


@pytest.mark.parametrize("bookmark_first", [False, True])
def test_a_bookmark_and_a_star_of_one_article_are_one_item(app, news, starred, bookmark_first):
    story = news.about("rail")
    title = f"{story.title} | Example News" if bookmark_first else "Read this"
    (bookmarks := app.home / "b.html").write_text(f'<DT><A HREF="{story.link}" ADD_DATE="5">{title}</A>')
    files = [starred([story]), bookmarks][:: -1 if bookmark_first else 1]
    assert [tally(app.json("saved", "import", file)) for file in files] == [(1, 0, 0), (0, 1, 0)]


def test_bare_episodes_are_not_taken_for_a_title_and_a_sites_name(app):
    episodes = [{"title": f"Show - {n}", "url": "https://show.example/all", "published": n} for n in (1, 2)]
    with app.library() as filterd:
        assert filterd.stars.import_file(json.dumps(episodes).encode()).added == 2
