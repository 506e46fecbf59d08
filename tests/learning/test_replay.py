import gzip
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from filterd.api import FilterdError, UsageError
from filterd.evaluate.measures import Predictions, sign_test
from filterd.evaluate.readers import READERS
from filterd.evaluate.replay import replay
from filterd.evaluate.report import html_report
from filterd.evaluate.stream import read_stream
from filterd.evaluate.trial import Protocol
from filterd_plugins.learners.keywords import Keyword
from filterd_plugins.learners.logistic_rocchio import LogisticRocchio
from learning.topics import made_up_stream, write_stream

STREAM = replace(made_up_stream(), interests={"coffee": "coffee beans"})
REUTERS = Path(__file__).parents[3] / "shared/streams/reuters"


def outcome(stream, reader, learner=None, **options):
    learners = {"": learner or LogisticRocchio()}
    return replay(stream, learners, Protocol(reader=READERS[reader], **options))[""]["coffee"]


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_does_better_than_with_keywords(reader):
    own, keywords = (outcome(STREAM, reader, learner).measures()["t11su"] for learner in (None, Keyword()))
    assert own > keywords


@pytest.mark.parametrize("reader", ["trec", "lazy"])
def test_later_items_change_no_earlier_decision(reader):
    other, cut = made_up_stream(seed=9), 391
    changed = replace(
        STREAM,
        items=[*STREAM.items[:cut], *other.items[cut:]],
        labels=[*STREAM.labels[:cut], *other.labels[cut:]],
    )
    same = outcome(STREAM, reader).probabilities == outcome(changed, reader).probabilities
    assert same[: cut - STREAM.backlog].all()
    assert not same[cut - STREAM.backlog :].any()


@pytest.mark.parametrize("reader", ["trec", "lazy", "silent"])
def test_labels_that_the_reader_never_gave_change_nothing(reader):
    before = outcome(STREAM, reader)
    relevant = np.array(["coffee" in labels for labels in STREAM.labels])
    seen = np.append(np.zeros(STREAM.backlog, bool), before.picked & (reader != "silent"))
    if reader == "trec":
        seen[: np.flatnonzero(relevant)[2] + 1] = True
    flipped = [frozenset(["coffee"] if each else []) for each in relevant == seen]
    assert list(outcome(replace(STREAM, labels=flipped), reader).probabilities) == list(before.probabilities)


def test_a_label_counts_only_after_its_item_is_decided():
    before = outcome(STREAM, "trec")
    pick = int(np.flatnonzero(before.picked & before.relevant)[3])
    labels = list(STREAM.labels)
    labels[STREAM.backlog + pick] = frozenset()
    same = outcome(replace(STREAM, labels=labels), "trec").probabilities == before.probabilities
    assert same[: pick + 1].all()
    assert not same[pick + 1]


def test_a_seed_repeats_exactly_on_any_number_of_processes():
    def run(seed, processes):
        protocol = Protocol(reader=READERS["lazy"], seed=seed)
        results = replay(made_up_stream(), {"": LogisticRocchio()}, protocol, processes=processes)
        return {name: list(each.probabilities) for name, each in results[""].items()}

    assert run(1, 1) == run(1, 2) != run(2, 2)


def test_a_failing_learner_is_named():
    class Broken(Keyword):
        def fit(self, evidence):
            raise ZeroDivisionError

    with pytest.raises(FilterdError, match=r"The learner mine failed on \w+: ZeroDivisionError"):
        replay(made_up_stream(), {"mine": Broken()}, Protocol(reader=READERS["silent"]), processes=2)


@pytest.mark.parametrize(
    ("relevant", "picked", "t11u", "t11su"),
    [
        ("1100", "1100", 4, 1),
        ("1100", "0000", 0, 1 / 3),
        ("1100", "1010", 1, 0.5),
        ("1000", "0111", -3, 0),
        ("0000", "0000", 0, 1 / 3),
        ("0000", "0001", -1, 0),
    ],
)
def test_utility(relevant, picked, t11u, t11su):
    measures = Predictions(np.array([*relevant]) == "1", np.array([*picked]) == "1", np.zeros(4)).measures()
    assert (measures["t11u"], measures["t11su"]) == pytest.approx((t11u, t11su))


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (3, 3), (0, 5), (700, 600)])
def test_the_sign_test_agrees_with_scipy(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_the_report_escapes_names_and_copes_with_no_picks():
    nothing = {"<i>": Predictions(np.zeros(1, bool), np.zeros(1, bool), np.zeros(1))}
    page = html_report("<b>", {"<u>": nothing, "other": nothing})
    assert page.count("<svg") == 3
    assert not any(tag in page for tag in ("<i>", "<b>", "<u>"))


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b"{oops", "not JSON"),
        (b'"\xff"', "UTF-8"),
        (b"[]", "JSON object"),
        (b'{"title": "", "text": "", "labels": []}', '"id"'),
        (b'{"id": "b", "title": "", "text": 5, "labels": []}', '"text"'),
        (b'{"id": "b", "title": "", "text": "", "labels": "coffee"}', '"labels"'),
        (b'{"id": "a", "title": "", "text": "", "labels": []}', "already used on line 1"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, line, complaint):
    folder = write_stream(STREAM, tmp_path / "stream")
    good = b'{"id": "a", "title": "", "text": "", "labels": []}'
    (folder / "items.jsonl.gz").write_bytes(gzip.compress(good + b"\n\n" + line))
    with pytest.raises(UsageError, match=f"items.jsonl.gz, line 3: .*{complaint}"):
        read_stream(folder)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("stream.json", b'{\n"backlog" 1}', "line 2"),
        ("stream.json", b'{"backlog": -1, "interests": {"a": "a"}}', '"backlog"'),
        ("stream.json", b'{"backlog": 1, "interests": {}}', '"interests"'),
        ("stream.json", b'{"backlog": 600, "interests": {"a": "a"}}', "none to decide"),
        ("items.jsonl.gz", b"plain", "not gzip"),
        ("items.jsonl.gz", gzip.compress(b" " * 99, mtime=0)[:-9], "damaged"),
    ],
)
def test_a_malformed_file_is_named(tmp_path, name, content, complaint):
    folder = write_stream(STREAM, tmp_path / "stream")
    (folder / name).write_bytes(content)
    with pytest.raises(UsageError, match=complaint):
        read_stream(folder)


def command(tmp_path, *arguments):
    program = Path(sys.executable).with_name("filterd")
    call = [program, "--home", tmp_path / "home", "replay", *arguments]
    return subprocess.run(call, capture_output=True, text=True, check=False)


def test_the_command_compares_learners(tmp_path):
    folder, report = write_stream(made_up_stream(), tmp_path / "stream"), tmp_path / "report.html"
    learners = ["--learner", "logistic-rocchio", "--learner", "keyword"]
    result = json.loads(command(tmp_path, folder, *learners, "--json", "--report", report).stdout)
    assert result["t11su"] == pytest.approx(np.mean([each["t11su"] for each in result["interests"].values()]))
    assert {"t11u", "precision", "recall", "delivered"} < result.keys()
    assert result["against"] == {"keyword": {"wins": 2, "losses": 0, "ties": 0, "p_value": 0.5}}
    assert "2 won, 0 lost" in report.read_text()
    table = command(tmp_path, folder, "--interest", "space").stdout
    assert (
        f"{json.loads(command(tmp_path, folder, '--interest', 'space', '--json').stdout)['t11su']:.3f}"
        in table
    )
    assert "coffee" not in table


@pytest.mark.parametrize("option", ["--reader", "--learner", "--interest"])
def test_the_command_refuses_an_unknown_name(tmp_path, option):
    result = command(tmp_path, write_stream(STREAM, tmp_path / "stream"), option, "nobody")
    assert (result.returncode, result.stdout) == (2, "")
    assert "nobody" in result.stderr


@pytest.mark.skipif(not REUTERS.exists(), reason="The Reuters stream is not in ../shared.")
@pytest.mark.parametrize("backlog", [0, 1000])
def test_most_picks_are_right_before_any_judgment_on_real_news(backlog):
    news = read_stream(REUTERS)
    interests = {"coffee": "coffee prices and exports"}
    news = replace(
        news, items=news.items[:3000], labels=news.labels[:3000], backlog=backlog, interests=interests
    )
    measures = outcome(news, "silent").measures()
    assert measures["precision"] >= 0.6
    assert measures["recall"] >= 0.6
