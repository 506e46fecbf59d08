"""What is waiting follows the interest's judgments, rules and scope."""

import random

import pytest

from filterd.engine.scoring.revising import MOST_RISEN


def ids(app, *arguments):
    return {entry["id"] for entry in app.json("inbox", "coffee", *arguments)}


@pytest.fixture
def mixed(app, mixtures, news):
    """Picks and near misses of coffee: some are about the garden too, and some about music."""
    app("interest", "remove", "space")
    mixtures(
        lambda: [
            news.blend("coffee", other, words) for other in ("garden", "music") for words in range(3, 39)
        ]
    )
    return {
        word: {each["id"] for each in app.json("items", word, "--limit", 0)} for word in ("compost", "violin")
    }


def test_picks_that_it_no_longer_believes_in_leave_unless_they_were_seen(app, mixed):
    before = ids(app)
    garden = sorted(before & mixed["compost"])
    with app.library() as filterd:
        filterd.judging.report(garden[:1], "show")
    app("mark", "irrelevant", *(rejected := garden[-8:]))
    left = app.json("inbox", "coffee")
    assert before - {entry["id"] for entry in left} - set(rejected)
    assert [entry["id"] for entry in left if entry["probability"] <= 1 / 3] == garden[:1]
    assert app.json("interest", "list")[0]["inbox"] == len(left)
    app("undo")
    assert ids(app) == before


def test_near_misses_rise_without_a_flood_or_a_delivery_and_fall_back_on_undo(app, mixed, tmp_path):
    app.configure(sinks={"out": {"type": "atom", "path": str(tmp_path)}})
    before, misses = ids(app), ids(app, "--near-misses")
    app("mark", "relevant", *(liked := sorted(misses)[:3]), "--interest", "coffee")
    risen = ids(app) - before
    assert 0 < len(risen) <= MOST_RISEN and risen & misses and risen.isdisjoint(liked)
    assert all(entry["probability"] <= 1 / 3 for entry in app.json("inbox", "coffee", "--near-misses"))
    app("inbox")
    app.cycle()
    assert "<entry>" not in (tmp_path / "coffee.atom").read_text()
    app("undo")
    assert ids(app) == before


def test_an_import_neither_withdraws_picks_nor_brings_any_back(app, mixed, tmp_path):
    earlier = set(app.picks())
    app("interest", "edit", "coffee", "--eagerness", "picky")
    before = set(app.picks())
    assert before < earlier
    app("export", tmp_path / "export")
    app.home = tmp_path / "other"
    app("import", tmp_path / "export")
    assert set(app.picks()) == before != set()


def test_a_never_rule_adds_no_first_picks(app, feed, news):
    feed(*news.dull(100), *(news.about("music") for _ in range(5)))
    app("interest", "add", "music", "--always", "phrase:orchestra")
    before = app.picks("music")
    app("interest", "edit", "music", "--never", f"phrase:{before[0]}")
    assert (len(before), app.picks("music")) == (10, before[1:])


def test_an_edit_during_a_pause_gives_the_same_first_picks(app, feed):
    app("interest", "add", "twin", "coffee arabica beans")
    app("interest", "pause", "twin")
    for name in ("coffee", "twin"):
        app("interest", "edit", name, "orchestra violin concerto")
    app.cycle()
    assert app.picks("twin") == []
    app("interest", "resume", "twin")
    assert set(app.picks("twin")) == set(app.picks("coffee")) != set()


def test_lifting_a_limit_releases_what_it_held(app, feed, news):
    app.configure(attention={"confident": 0})
    app("interest", "edit", "coffee", "--per-day", 1)
    app.skew = -3 * 86400
    feed(*(news.about("coffee") for _ in range(6)))
    app.skew = 0
    assert sum(entry["waiting"] for entry in app.json("inbox")) == 5
    with app.library() as filterd:
        filterd.interests.edit("coffee", options={"per_day": None})
    assert [entry["waiting"] for entry in app.json("inbox")] == [False] * 6


@pytest.mark.parametrize("seed", range(2))
def test_whatever_came_before_undo_restores_and_ruling_out_only_removes(app, mixed, seed):
    dice = random.Random(seed)
    with app.library() as filterd:

        def waiting(**kind):
            return {entry.id for entry in filterd.reading.inbox("coffee", **kind)}

        for _ in range(6):
            before = waiting()
            chosen = dice.sample(sorted(before | waiting(near_misses=True)), 3)
            filterd.judging.mark(chosen, dice.random() < 0.6, "coffee")
            assert waiting().isdisjoint(chosen)
            if dice.random() < 0.6:
                filterd.judging.undo()
                assert waiting() == before
            before, word = waiting(), dice.choice(sorted(mixed))
            filterd.interests.edit(
                "coffee", options={"rules": [{"verdict": "never", "field": "query", "value": word}]}
            )
            assert waiting() == before - mixed[word]
            filterd.interests.edit("coffee", options={"rules": []})
            assert waiting() >= before


def test_a_first_star_does_not_turn_all_earlier_picks_against_the_subject(app, feed, news):
    feed(*news.dull(200), *(news.about("coffee") for _ in range(60)))
    app("done", "--all")
    starred, *others = feed(*(news.blend("coffee", "rail", words) for words in range(30, 40)))
    before = set(app.picks())
    app("mark", "relevant", app.id_of(starred))
    assert set(app.picks()) >= before - {starred.title} == {story.title for story in others}
