"""Questions, guesses and opens, through the commands."""

import json

import pytest

from filterd.cli import output, teaching
from filterd.model import DAY
from learning.topics import made_up_stream, write_stream


def blends(news):
    return [news.blend("coffee", "garden", words) for words in range(4, 40, 2)]


@pytest.mark.parametrize(("keys", "answers"), [("ynsyuuq", 1), ("q", 0), ("yn" * 6, 12)])
def test_a_new_interest_asks_on_a_terminal_and_says_what_to_expect(app, news, monkeypatch, keys, answers):
    app("feed", "add", app.publish([*news.backlog(), *blends(news)]))
    pressed = iter(keys)
    monkeypatch.setattr(output, "interactive", lambda: True)
    monkeypatch.setattr(teaching, "ask_key", lambda question, keys: next(pressed))
    said = app("interest", "add", "coffee", "coffee arabica beans").out
    assert next(pressed, None) is None
    assert len(app.verdicts()) == answers
    assert said.splitlines()[-1].startswith("Expect ")


def test_after_undo_the_next_key_answers_the_question_that_was_taken_back(app, news, monkeypatch):
    app("feed", "add", app.publish([*news.backlog(), *blends(news)]))
    app("interest", "add", "coffee", "coffee arabica beans")
    first = app.json("teach")[0]["id"]
    pressed = iter("yun")

    def ask_key(question, keys):
        if key := next(pressed, None):
            return key
        raise KeyboardInterrupt

    monkeypatch.setattr(output, "interactive", lambda: True)
    monkeypatch.setattr(teaching, "ask_key", ask_key)
    assert "Learned from 1 answer" in app("teach").out
    assert [(each["item"], each["relevant"]) for each in app.json("judgments")] == [(first, False)]


def test_scores_are_marked_as_guesses_until_a_judgment(feed, app, news):
    first, second = feed(news.about("coffee"), news.about("coffee"))

    def marks():
        why = app("why", app.id_of(second)).out.split("space:")[0]
        return {app.json("inbox")[0]["guess"], "~" in app("inbox").out, "a guess" in why}

    assert marks() == {True}
    app("mark", "relevant", app.id_of(first))
    assert marks() == {False}


def test_one_question_a_day_stays_until_it_is_answered(feed, app, news):
    feed(*blends(news))

    def question():
        with app.library() as filterd:
            asked = filterd.question_of_the_day()
            return asked and (asked[0].id, asked[1].name)

    app.skew = 2 * DAY
    number, name = question()
    assert question() == (number, name)
    app("mark", "irrelevant", number, "--interest", name)
    assert question() is None
    app.skew = 4 * DAY
    assert question()[0] != number


@pytest.mark.parametrize("learn", [True, False])
def test_opens_move_scores_unless_that_is_turned_off(feed, app, news, learn):
    app.configure(learn_from_opens=learn)
    opened = feed(*(news.blend("coffee", "music", 30) for _ in range(4)))
    probe = app.id_of(feed(news.blend("coffee", "music", 12)))

    def probability():
        return next(
            each["probability"]
            for each in app.json("why", probe)["interests"]
            if each["interest"] == "coffee"
        )

    before = probability()
    with app.library() as filterd:
        filterd.judging.report([app.id_of(each) for each in opened], "open")
    assert probability() > before + 0.01 if learn else probability() == before


def test_replay_takes_rates_and_answers_and_writes_its_picks(app, tmp_path):
    stream, file = made_up_stream(), tmp_path / "picks.jsonl"
    folder = write_stream(stream, tmp_path / "stream")
    named = app.json("replay", folder, "--reader", "reads", "--answers", 4)
    rated = app.json("replay", folder, "--rates", "0.1,0,0.6,0.1", "--answers", 4, "--picks", file)
    assert (
        named["interests"]
        == rated["interests"]
        != app.json("replay", folder, "--reader", "reads")["interests"]
    )
    picks = [json.loads(line) for line in file.read_text().splitlines()]
    distance = 0
    for low, high in ((0, 0.5), (0.5, 0.9), (0.9, 1)):
        own = [each for each in picks if low < each["probability"] <= high]
        distance += abs(
            sum(each["probability"] - (each["interest"] in stream.labels[int(each["id"])]) for each in own)
        )
    assert len(picks) == 2 * rated["delivered"]
    assert rated["calibration_gap"] == pytest.approx(distance / len(picks))


@pytest.mark.parametrize("rates", ["", "0.1,0", "1,1,1,2", "nan,0,0,0", "a,b,c,d"])
def test_replay_refuses_rates_that_are_not_four_shares(app, tmp_path, rates):
    assert "four shares" in app("replay", tmp_path, "--rates", rates, status=2).err


def test_replay_refuses_one_file_for_both_outputs(app, tmp_path):
    file = tmp_path / "both"
    assert "different files" in app("replay", tmp_path, "--picks", file, "--report", file, status=2).err
