"""The study's classifiers, `replay --batch` and `evaluate`."""

import gzip
import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binomtest
from sklearn.metrics import mutual_info_score

from filterd.evaluate.batch import Ranking, break_even
from filterd.evaluate.measures import Share
from filterd.kit import extras
from filterd.kit.maths import Labels
from filterd.kit.selection import best_terms
from learning.topics import made_up_stream, write_stream

CLASSIFIERS = ["find-similar", "naive-bayes", "bayes-net", "decision-tree", "svm"]


def split_stream(folder, relabel=lambda labels: labels):
    path = write_stream(made_up_stream(size=700), folder) / "items.jsonl.gz"
    lines = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
    lines = [line | {"split": "train", "labels": relabel(line["labels"])} for line in lines[:500]] + lines[
        500:
    ]
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    return folder


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_an_interest_can_really_use_each_classifier(app, feed, news, learner):
    app("interest", "edit", "coffee", "--learner", learner)
    for story in feed(*(news.about("coffee") for _ in range(5))):
        app("mark", "relevant", app.id_of(story), "--interest", "coffee")
    app("done", "--all")
    story, *_ = feed(news.about("coffee"), *news.dull(5))
    assert (app.picks(), app.json("status")["warnings"]) == ([story.title], [])
    why = app.json("why", app.id_of(story))["interests"][0]
    assert why["threshold"] < why["probability"] <= 1
    assert why["words_for"][0]["word"] in f"{story.title.lower()} {story.text}"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(Exception, match=r"pip install.*\[classic\]"):
        extras.require_extra("classic", "sklearn")


def test_terms_are_ranked_as_scikit_learn_would():
    dice = np.random.default_rng(1)
    labels = dice.random(200) < 0.3
    present = dice.random((200, 30)) < 0.2 + 0.4 * np.outer(labels, dice.random(30))
    expected = np.argsort([-mutual_info_score(labels, column) for column in present.T], kind="stable")[:10]
    assert (
        best_terms(csr_array(present * 1.0), Labels(labels * 1.0, np.ones(200)), 10).tolist()
        == expected.tolist()
    )


def test_break_even_is_micro_averaged():
    assert break_even([Ranking(np.array(row, bool)) for row in ([1, 0, 1, 1, 0], [0, 1, 0, 0, 0])]) == 2 / 4


def test_batch_learns_from_the_training_labels_alone(app, tmp_path):
    learners = [part for name in ["logistic-rocchio", *CLASSIFIERS] for part in ("--learner", name)]
    result = app.json("replay", split_stream(tmp_path / "true"), "--batch", *learners)
    assert len(result["categories"]) == 4
    assert {
        name: each["break_even_all"]
        for name, each in result["learners"].items()
        if each["break_even_all"] <= 0.5
    } == {}
    other = {"coffee": "space", "space": "coffee"}
    swapped = split_stream(
        tmp_path / "swapped", lambda labels: [other[each] for each in labels if each in other]
    )
    assert app.json("replay", swapped, "--batch")["break_even_top10"] == 0


def test_the_batch_report_has_the_studys_figures(app, tmp_path):
    app(
        "replay",
        split_stream(tmp_path / "s"),
        "--batch",
        "--learner",
        "svm",
        "--report",
        report := tmp_path / "r.html",
    )
    assert report.read_text().count("<svg") == 2 + 4
    assert (
        "needs a label"
        in app("replay", write_stream(made_up_stream(), tmp_path / "t"), "--batch", status=2).err
    )


@pytest.mark.parametrize(("count", "total"), [(0, 5), (3, 10), (40, 40)])
def test_the_uncertainty_is_wilsons(count, total):
    assert Share(count, total).interval == pytest.approx(
        binomtest(count, total).proportion_ci(method="wilson"), abs=1e-4
    )


def test_evaluate_says_what_it_can_and_cannot_know(app, feed, news):
    assert "too little evidence" in app("evaluate", "coffee").out
    for story in feed(*(news.about(topic) for topic in ("coffee", "rail") * 8)):
        app("mark", "relevant" if "Coffee" in story.title else "irrelevant", app.id_of(story), "-i", "coffee")
    own, keyword = app.json("evaluate", "coffee", "--learner", "keyword")[0]["showings"]
    assert (own["relevant"], own["irrelevant"], keyword["learner"]) == (
        {"count": 8, "total": 8},
        {"count": 0, "total": 8},
        "keyword",
    )
    told = app("evaluate", "coffee").out
    assert "cannot reveal what filterd has missed" in told and all(name in told for name in CLASSIFIERS)


def test_evaluate_on_folders_writes_nothing(app, account, news):
    account.client.create_folder("Brews")
    account.receive(*(news.about("coffee") for _ in range(18)), folder="Brews")
    account.receive(*news.dull(45))
    account.configure("move")
    before = account.everything()
    default, keyword = app.json(
        "evaluate", "--folders", "mail", "--learner", "logistic-rocchio", "--learner", "keyword"
    )
    assert (default["found"], default["right"], keyword["found"]["count"]) == (
        {"count": 6, "total": 6},
    ) * 2 + (0,)
    assert "Nothing was written" in app("evaluate", "--folders", "mail", "--learner", "keyword").out
    assert (account.everything(), app.items()) == (before, [])
    assert not [
        command for command in account.proxy.commands if command.startswith(("SELECT", "CREATE", "UID STORE"))
    ]
