"""A batch classification's results as JSON data, or as an HTML page."""

from collections.abc import Mapping
from html import escape
from typing import Any

from filterd.evaluate.batch import FEATURE_COUNTS, SHARES, TOP, Ranking, Rankings, Setting, break_even
from filterd.evaluate.report import page, table
from filterd.kit.charts import line_chart


def summary(rankings: Rankings) -> dict[str, Any]:
    """The first learner's figures are at the top, and everyone's under `learners`."""
    learners = {
        name: {
            "break_even_top10": _top(rankings[Setting(name)]),
            "break_even_all": break_even(rankings[Setting(name)].values()),
            "categories": {
                category: {"break_even": ranking.hits / ranking.size, "relevant": ranking.size}
                for category, ranking in rankings[Setting(name)].items()
            },
        }
        for name in _learners(rankings)
    }
    first, *others = learners
    return {"learner": first, **learners[first]} | ({"learners": learners} if others else {})


def rows(rankings: Rankings) -> list[list[str]]:
    """Break-even in per cent, a column for each learner, with the headings first."""
    columns = [rankings[Setting(name)] for name in _learners(rankings)]
    return [
        ["Break-even", *_learners(rankings)],
        *([name, *(f"{100 * break_even([each[name]]):.1f}" for each in columns)] for name in columns[0]),
        [f"Largest {min(TOP, len(columns[0]))}", *(f"{100 * _top(each):.1f}" for each in columns)],
        [f"All {len(columns[0])}", *(f"{100 * break_even(each.values()):.1f}" for each in columns)],
    ]


def html_report(title: str, rankings: Rankings) -> str:
    """Needs the experiments."""
    learners = _learners(rankings)
    headings, *figures = rows(rankings)
    by_size = {name: [(100 * share, Setting(name, share)) for share in SHARES] for name in learners}
    by_features = {
        name: [(count, Setting(name, features=count)) for count in FEATURE_COUNTS] for name in learners
    }
    body = [
        f"<h1>{escape(title)}</h1>",
        "<p>Break-even is the precision where it equals recall, in per cent. Averages are over items.</p>",
        table(headings, figures[-2:]),
    ]
    for label, lines in (("Per cent of the training items", by_size), ("Number of features", by_features)):
        points = {
            name: [(x, 100 * _top(rankings[setting])) for x, setting in line] for name, line in lines.items()
        }
        body += [
            f"<h2>{label}</h2>",
            line_chart(points, label, "Break-even, largest categories"),
            table(
                ["Learner", *(f"{x:g}" for x, _ in points[learners[0]])],
                ([name, *(f"{y:.1f}" for _, y in line)] for name, line in points.items()),
            ),
        ]
    for category in list(rankings[Setting(learners[0])])[:TOP]:
        curves = {name: rankings[Setting(name)][category].curve() for name in learners}
        body += [
            f"<h2>Precision and recall: {escape(category)}</h2>",
            line_chart(curves, "Recall", "Precision"),
        ]
    return page(title, [*body, "<h2>By category</h2>", table(headings, figures[:-2])])


def _learners(rankings: Rankings) -> list[str]:
    return list(dict.fromkeys(setting.learner for setting in rankings))


def _top(rankings: Mapping[str, Ranking]) -> float:
    return break_even(list(rankings.values())[:TOP])
