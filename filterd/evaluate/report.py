"""A replay's results as JSON data, or as one self-contained HTML page."""

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

import numpy as np

from filterd.evaluate.measures import MEASURES, calibration_gap, compare, means, reliability
from filterd.evaluate.replay import Results
from filterd.evaluate.stream import Stream
from filterd.kit.charts import bar_chart, line_chart
from filterd.text.wording import count

_POINTS = 200
_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #8884 }
th:first-child, td:first-child { text-align: left }
svg { width: 100%; font-size: 12px; fill: currentColor }
"""
HEADINGS = ("T11SU", "T11U", "Precision", "Recall", "Delivered")


def cells(measures: dict[str, float]) -> list[str]:
    """The measures as text, in the order of `HEADINGS`."""
    digits = {"t11u": 1, "delivered": 1}
    values = ((measures[name], digits.get(name, 3)) for name in MEASURES)
    return [str(value) if isinstance(value, int) else f"{value:.{places}f}" for value, places in values]


def summary(results: Results) -> dict[str, Any]:
    """The first learner's figures are at the top, and everyone's under `learners`."""
    first, *others = results
    learners = {
        learner: means(outcomes.values())
        | {
            "calibration_gap": calibration_gap(outcomes.values()),
            "reliability": [vars(each) for each in reliability(outcomes.values())],
            "interests": {name: outcome.measures() for name, outcome in outcomes.items()},
        }
        for learner, outcomes in results.items()
    }
    comparisons = {other: compare(results[first], results[other]) for other in others}
    against = {
        other: {"wins": each.wins, "losses": each.losses, "ties": each.ties, "p_value": each.p_value}
        for other, each in comparisons.items()
    }
    return {"learner": first, **learners[first]} | (
        {"learners": learners, "against": against} if others else {}
    )


def pick_lines(stream: Stream, results: Results) -> Iterator[str]:
    """The first learner's picks as JSON, in order of arrival."""
    outcomes = next(iter(results.values()))
    picks = (
        (place, name) for name, each in outcomes.items() for place in np.flatnonzero(each.picked).tolist()
    )
    for place, name in sorted(picks):
        item, probability = stream.items[stream.backlog + place], outcomes[name].probabilities[place]
        yield json.dumps({"interest": name, "id": item.id, "probability": float(probability)}) + "\n"


def html_report(title: str, results: Results) -> str:
    first, *others = results
    body = [
        f"<h1>{escape(title)}</h1>",
        "<p>T11U is twice the right picks less the wrong ones. T11SU scales it: 1 is perfect, and "
        f"delivering nothing scores 0.333. These are means over {count(len(results[first]), 'interest')}.</p>",
        table(["Learner", *HEADINGS], ([name, *cells(means(results[name].values()))] for name in results)),
        "<h2>Utility over time</h2>",
        _utility_over_time(results),
        "<h2>Reliability</h2>",
        "<p>Of the picks shown at each probability, the share that was right. The calibration gap is the mean "
        "distance between the two, over the picks up to 0.5, up to 0.9 and above.</p>",
        _reliability(results),
        table(
            ["Learner", "Picks", "Mean probability", "Right"],
            (
                [name, str(each.picks), f"{each.shown:.0%}", f"{each.right:.0%}"]
                for name, outcomes in results.items()
                for each in reliability(outcomes.values())
            ),
        ),
        table(
            ["Learner", "Calibration gap"],
            ([name, f"{calibration_gap(each.values()):.3f}"] for name, each in results.items()),
        ),
    ]
    for other in others:
        comparison = compare(results[first], results[other])
        body += [
            f"<h2>{escape(first)} against {escape(other)}</h2>",
            f"<p>{comparison}. A bar above zero is a win.</p>",
            bar_chart(comparison.differences, "Difference in T11SU"),
        ]
    for learner, outcomes in results.items():
        each = {name: outcome.measures() for name, outcome in outcomes.items()}
        rows = ([name, *cells(measures), str(measures["relevant"])] for name, measures in each.items())
        body += [f"<h2>{escape(learner)} by interest</h2>", table(["Interest", *HEADINGS, "Relevant"], rows)]
    return page(title, body)


def page(title: str, body: Sequence[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>\n" + "\n".join(body) + "\n</html>\n"
    )


def _utility_over_time(results: Results) -> str:
    lines = {}
    for learner, outcomes in results.items():
        totals = np.append(0, np.mean([outcome.gains() for outcome in outcomes.values()], axis=0).cumsum())
        steps = np.unique(np.linspace(0, len(totals) - 1, _POINTS).astype(int))
        lines[learner] = list(zip(steps.tolist(), totals[steps].tolist(), strict=True))
    return line_chart(lines, "Items decided", "Mean T11U so far")


def _reliability(results: Results) -> str:
    tenths = np.arange(4, 10) / 10
    lines = {
        learner: [(each.shown, each.right) for each in reliability(outcomes.values(), tenths.tolist())]
        for learner, outcomes in results.items()
    }
    return line_chart(lines | {"as promised": [(0, 0), (1, 1)]}, "Probability shown", "Share that was right")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>\n"

    body = "".join(row("td", texts) for texts in rows)
    return f'<div class="table"><table>{row("th", headings)}{body}</table></div>'
