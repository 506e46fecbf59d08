"""The commands, their JSON and their errors."""

import subprocess
import sys
from dataclasses import replace

import pytest

from support.app import COMMAND
from support.news import Story


def test_the_json_has_its_promised_keys(feed, app, news):
    story = feed(news.about("coffee"))
    number = app.id_of(story)
    assert app.json("items")[0].items() >= {"id": number, "text": story.text, "url": story.link}.items()
    assert app.json("items")[0].keys() >= {"title", "source", "published"}
    (entry,) = app.json("inbox")
    assert (
        entry.items() >= {"id": number, "title": story.title, "url": story.link, "interest": "coffee"}.items()
    )
    assert 1 / 3 < entry["probability"] <= 1
    app("mark", "relevant", number)
    (judgment,) = app.json("judgments")
    assert (
        judgment.items()
        >= {"item": number, "interest": "coffee", "relevant": True, "origin": "command"}.items()
    )
    assert app.json("feed", "list")[0].items() >= {"title": "Example News", "error": None}.items()


@pytest.mark.parametrize(
    "command", ["items", "inbox", "judgments", "feed list", "interest list", "moves", "teach"]
)
def test_an_empty_home_lists_nothing(app, command):
    assert app.json(*command.split()) == []
    app(*command.split())


def test_an_interest_shows_its_backlog_matches_at_once(app, news):
    stories = [*news.dull(60), *(news.about("coffee") for _ in range(14))]
    app("feed", "add", app.publish(stories))
    said = app("interest", "add", "coffee", "coffee beans").out
    assert len(app.picks()) == 10
    assert all(title.startswith("Coffee") and title in said for title in app.picks())


def test_an_interest_added_before_the_first_fetch_does_as_well(app, news):
    app("interest", "add", "coffee", "coffee arabica beans")
    app("feed", "add", "--no-check", app.publish(stories := news.backlog()))
    app("run", "--once")
    assert set(app.picks()) == {story.title for story in stories if story.title.startswith("Coffee")}


def test_words_that_no_item_has_are_pointed_out(feed, app):
    assert "zepelin" in app("interest", "add", "airships", "zepelin harbour").err


@pytest.mark.parametrize("suffix", ["txt", "html", "eml", "item"])
def test_an_example_stands_for_a_description(feed, app, news, tmp_path, suffix):
    example = news.about("garden")
    wrapping = {"html": "<style>p{}</style><p>", "eml": "Subject: x\n\n"}.get(suffix, "")
    (path := tmp_path / f"example.{suffix}").write_text(wrapping + example.text)
    app("interest", "add", "plants", "--like", app.id_of(feed(example)) if suffix == "item" else path)
    app("done", "--all")
    garden, _ = feed(news.about("garden"), news.about("rail"))
    assert app.picks("plants") == [garden.title]


def test_eagerness_sets_the_threshold(feed, app):
    for eagerness, threshold in (("strict", 2 / 3), ("eager", 1 / 5), ("9", 1 / 10)):
        app("interest", "edit", "coffee", "--eagerness", eagerness)
        assert app.json("interest", "show", "coffee")["threshold"] == pytest.approx(threshold)


def test_an_interest_watches_only_its_sources(feed, app, news):
    app("feed", "add", app.publish(others := news.dull(2), "other.xml"), "--folder", "Trade/Food")
    app("interest", "edit", "coffee", "--source", "trade")
    app("done", "--all")
    app.publish([*others, inside := news.about("coffee")], "other.xml")
    outside = feed(news.about("coffee"))
    assert app.picks() == [inside.title]
    assert "does not watch this source" in app("why", app.id_of(outside)).out


def test_a_paused_interest_picks_nothing(feed, app, news):
    app("interest", "pause", "coffee")
    feed(news.about("coffee"))
    app("interest", "resume", "coffee")
    later = feed(news.about("coffee"))
    assert app.picks() == [later.title]


def test_a_judgment_changes_the_inbox_at_once_and_undo_restores_it_exactly(feed, app, news):
    first, *_ = feed(*(news.about("coffee") for _ in range(4)))
    # Picks that the user has seen stay, however their scores fall.
    app("inbox")
    before = app.json("inbox")
    app("mark", "irrelevant", app.id_of(first))
    earlier = {entry["id"]: entry["probability"] for entry in before}
    after = app.json("inbox")
    assert len(after) == 3
    assert all(entry["probability"] < earlier[entry["id"]] for entry in after)
    assert first.title in app("undo").out
    assert app.json("inbox") == before
    assert "no judgment to undo" in app("undo", status=2).err


def test_the_latest_judgment_counts_and_undo_goes_back_a_command_at_a_time(feed, app, news):
    first, second = feed(news.about("coffee"), news.about("coffee"))
    app("mark", "relevant", app.id_of(first), app.id_of(second))
    app("mark", "irrelevant", app.id_of(first))
    assert app.verdicts() == {(first.title, "coffee", False), (second.title, "coffee", True)}
    app("interest", "reset", "coffee")
    assert app.verdicts() == set()
    app("undo")
    app("undo")
    assert app.verdicts() == {(first.title, "coffee", True), (second.title, "coffee", True)}
    app("undo")
    assert app.verdicts() == set()


def test_mark_asks_which_interest_and_judges_all_or_nothing(feed, app, news):
    picked, missed = feed(news.about("coffee"), news.about("rail"))
    assert "--interest" in app("mark", "relevant", app.id_of(picked), app.id_of(missed), status=2).err
    assert "no item 999" in app("mark", "relevant", app.id_of(picked), 999, status=2).err
    assert app.verdicts() == set()
    app("interest", "remove", "space")
    app("mark", "relevant", app.id_of(missed))
    assert app.verdicts() == {(missed.title, "coffee", True)}


def test_mark_names_the_likeliest_of_several_interests(feed, app, news):
    app("interest", "add", "beans", "robusta roasters espresso")
    app("done", "--all")
    story = feed(news.about("coffee"))
    likeliest, other = (entry["interest"] for entry in app.json("inbox"))
    assert f"For {other}, use --interest" in app("mark", "relevant", app.id_of(story)).out
    assert app.verdicts() == {(story.title, likeliest, True)}


def test_done_teaches_nothing(feed, app, news):
    first, _ = feed(news.about("coffee"), news.about("coffee"))
    rest = [entry for entry in app.json("inbox") if entry["title"] != first.title]
    app("done", app.id_of(first))
    assert app.json("inbox") == rest
    assert first.title in app.picks("--all")


def test_why_gives_words_not_stems_and_the_nearest_judged(feed, app, news):
    judged, story, dull = feed(news.about("coffee"), news.about("coffee"), news.about("rail"))
    app("mark", "relevant", app.id_of(judged))
    coffee = app.json("why", app.id_of(story))["interests"][0]
    assert (coffee["interest"], coffee["picked"], coffee["threshold"]) == ("coffee", True, 1 / 3)
    words = {each["word"] for each in coffee["words_for"]}
    assert "coffee" in words
    assert words <= {*f"{story.title} {story.text}".lower().rstrip(".").split(), "site:news.example.org"}
    assert [each["title"] for each in coffee["nearest"]] == [judged.title]
    missed = app.json("why", app.id_of(dull), "--interest", "coffee")["interests"][0]
    assert not missed["picked"]
    assert missed["probability"] < missed["threshold"]
    assert missed["words_against"]


@pytest.mark.parametrize(
    ("query", "found"),
    [("c++", 1), ("a@b.org", 1), ("foo-bar", 1), ('"quick fox"', 1), ('"fox quick"', 0), ("qui*", 1)]
    + [("咖啡", 1), ("CAFE", 1), ("NEAR", 0), ("dog OR fox", 1), ("title:fox", 0)],
)
def test_what_a_search_finds(app, query, found):
    app("feed", "add", app.publish([Story("c++ a@b.org", "foo-bar quick fox 我喝咖啡了 café", "1", None)]))
    assert len(app.json("items", query)) == found


def test_control_characters_never_reach_the_terminal(feed, app, news):
    story = news.about("coffee")
    noise = "\u202e\x85&#27;[2J&#7;&#155;"
    feed(replace(story, title=f"Coffee {noise}", text=f"{story.text} <b>{noise}</b>"))
    number = app.json("inbox")[0]["id"]
    for command in (
        ["inbox"],
        ["items"],
        ["show", number],
        ["why", number],
        ["mark", "relevant", number],
        ["undo"],
    ):
        said = app(*command).out
        assert "Coffee" in said
        assert all(character.isprintable() for character in said.replace("\n", "")), command


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["inbox", "cofee"], "Did you mean coffee?"),
        (["interest", "add", "Coffee", "beans"], "already an interest"),
        (["interest", "add", "../x", "beans"], "name starts with"),
        (["interest", "add", "x", "the of"], "very common words"),
        (["interest", "add", "x"], "needs a description"),
        (["interest", "add", "x", "beans", "--eagerness", "nan"], "eagerness"),
        (["interest", "add", "x", "beans", "--learner", "rochio"], "Did you mean rocchio?"),
        (["interest", "add", "x", "beans", "--learner", "lr2"], "no learner plugin"),
        (["interest", "add", "x", "beans", "--source", "nowhere"], "no source"),
        (["interest", "add", "x", "beans", "--half-life", "9"], "with its unit"),
        (["interest", "add", "x", "--always", "from:a@b"], "cannot test from"),
        (["interest", "add", "x", "--like", "missing.txt"], "No such file"),
        (["show", 10**30], "no item"),
        (["feed", "add", "missing.xml"], "no such file"),
        (["run", "--dry-run"], "--once"),
    ],
)
def test_a_wrong_call_gets_a_sentence_and_status_2(feed, app, arguments, cause):
    result = app(*arguments, status=2)
    assert cause in result.err
    assert result.out == ""
    assert [each["name"] for each in app.json("interest", "list")] == ["coffee", "space"]


@pytest.mark.parametrize("command", ["inbox", "status", "items", "mark relevant 1 -i coffee"])
def test_short_commands_import_nothing_heavy(feed, app, command):
    program = "import sys; from filterd.cli.app import run; assert not run(sys.argv[1:]); print(*sys.modules)"
    call = [sys.executable, "-c", program, "--home", app.home, *command.split()]
    loaded = set(subprocess.run(call, capture_output=True, text=True, check=True).stdout.split())
    assert "filterd.store.store" in loaded
    assert not {"numpy", "feedparser", "imapclient", "apscheduler", "urllib3", "regex", "tomlkit"} & loaded
    assert not {"filterd.engine.runner", "filterd.text.roundups", "loky"} & loaded


def test_the_shell_completes_commands_and_interests(feed, app):
    def complete(words):
        environment = {"_FILTERD_COMPLETE": "complete_bash", "FILTERD_HOME": str(app.home)}
        environment |= {"COMP_WORDS": words, "COMP_CWORD": str(len(words.split()) - 1)}
        return subprocess.run([COMMAND], env=environment, capture_output=True, text=True).stdout.split()

    assert complete("filterd inb") == ["inbox"]
    assert complete("filterd inbox co") == ["coffee"]


def test_the_demo_picks_judges_and_leaves_nothing(app, tmp_path):
    said = app("demo").out
    assert all(step in said for step in ("best matches", "filterd mark relevant", "Before"))
    assert list(app.home.iterdir()) == []
    assert not (tmp_path / "xdg-data").exists()


def test_the_demo_takes_the_users_own_feed(app, news, web):
    stories = news.backlog()
    url = web.serve("/feed", app.publish(stories).read_bytes())
    assert stories[-1].title in app("demo", "--feed", url, "--interest", "rocket launch").out


def test_it_works_from_a_folder_that_has_been_removed(app, news, tmp_path, monkeypatch):
    app("feed", "add", app.publish(news.dull(3)))
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    app("run", "--once")
    assert (len(app.items()), app.errors()) == (3, {})


def test_a_run_does_not_count_backlog_picks_that_it_only_kept(app, news):
    app("feed", "add", app.publish(news.backlog()))
    app("interest", "add", "coffee", "coffee arabica beans")
    earlier = app.picks()
    app("feed", "add", "--no-check", app.publish(news.dull(3), "dull.xml"))
    assert app("run", "--once").out == "3 new items, 0 new picks.\n"
    assert sorted(app.picks()) == sorted(earlier) != []
    app("feed", "add", "--no-check", app.publish([news.about("coffee")], "good.xml"))
    assert app("run", "--once").out == "1 new item, 1 new pick.\n"


def test_why_explains_the_likeliest_interests_and_its_json_all(feed, app, news):
    number = app.id_of(feed(news.about("coffee")))
    for name in "abcd":
        app("interest", "add", name, "coffee beans and rail", "--eagerness", "0.01")
    said, explained = app("why", number).out, app.json("why", number)["interests"]
    in_full, rest = said.split("The other interests:")
    assert rest.count("%") == 3
    assert all(each["words_for"] for each in explained if each["interest"] != "space")
    assert all(each["words_for"][0]["word"] in in_full.split("%", 1)[1] for each in explained[:3])


@pytest.mark.parametrize("command", ["interest add beans coffee", "items"])
def test_the_hint_for_a_mistyped_source_shows_no_key(app, command):
    app("feed", "add", "--no-check", "https://news.example/feed?key=sesame")
    refusal = app(*command.split(), "--source", "trams", status=2).err
    assert "news.example/feed?key=***" in refusal
    assert "sesame" not in refusal
