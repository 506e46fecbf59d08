"""Line and bar charts as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 800, 64, 780, 12, 280
_LEGEND_COLUMNS = 3


class _Axis:
    """Maps values to pixels, over a range with round ends that includes zero."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(0, *values), max(0, *values)
        rough = (high - low or 1) / 6
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        self.ticks = [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self._start + share * (self._end - self._start), 1)


def line_chart(lines: Mapping[str, Sequence[tuple[float, float]]], x_label: str, y_label: str) -> str:
    across = _Axis([x for line in lines.values() for x, _ in line], _LEFT, _RIGHT)
    up = _Axis([y for line in lines.values() for _, y in line], _BOTTOM, _TOP)
    marks = [_text(across(tick), _BOTTOM + 18, f"{tick:g}", "middle") for tick in across.ticks]
    marks.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 38, x_label, "middle"))
    for index, ((name, line), colour) in enumerate(zip(lines.items(), cycle(_COLOURS))):
        points = " ".join(f"{across(x)},{up(y)}" for x, y in line)
        row, column = divmod(index, _LEGEND_COLUMNS)
        left, top = _LEFT + 240 * column, _BOTTOM + 62 + 20 * row
        marks += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<rect x="{left}" y="{top - 6}" width="18" height="4" fill="{colour}"/>',
            _text(left + 24, top, name, "start"),
        ]
    return _frame(up, y_label, marks, _BOTTOM + 52 + 20 * math.ceil(len(lines) / _LEGEND_COLUMNS))


def bar_chart(values: Mapping[str, float], y_label: str) -> str:
    up = _Axis(list(values.values()), _BOTTOM, _TOP)
    width = (_RIGHT - _LEFT) / len(values)
    marks = []
    for index, (name, value) in enumerate(sorted(values.items(), key=lambda pair: -pair[1])):
        middle = round(_LEFT + (index + 0.5) * width, 1)
        marks += [
            f'<rect x="{middle - 0.4 * width:.1f}" y="{min(up(value), up(0))}" width="{0.8 * width:.1f}" '
            f'height="{abs(up(value) - up(0)):.1f}" fill="{_COLOURS[value < 0]}">'
            f"<title>{escape(name)}: {value:+.3f}</title></rect>",
            _text(middle + 4, _BOTTOM + 8, name[:24], "end", turned=True),
        ]
    return _frame(up, y_label, marks, _BOTTOM + 16 + 7 * max(len(name[:24]) for name in values))


def _frame(up: _Axis, label: str, marks: Sequence[str], height: int) -> str:
    grid = [
        f'<path d="M{_LEFT} {up(tick)}H{_RIGHT}" stroke="{"#888" if tick == 0 else "#8884"}"/>'
        + _text(_LEFT - 8, up(tick) + 4, f"{tick:g}", "end")
        for tick in up.ticks
    ]
    title = _text(14, (_TOP + _BOTTOM) / 2, label, "middle", turned=True)
    content = "".join([*grid, title, *marks])
    return f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(label)}">{content}</svg>'


def _text(x: float, y: float, text: str, anchor: str, *, turned: bool = False) -> str:
    turn = f' transform="rotate(-90 {x} {y})"' if turned else ""
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{turn}>{escape(text)}</text>'
