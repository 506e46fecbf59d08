"""Cuts lines into sections that might be stories.

Lines that open alike are taken for the headlines of one series, and each heads the lines up to the next. Labels,
bylines and "read more" links make series too, so the series overlap.
"""

import re
from collections import defaultdict
from itertools import pairwise

from filterd.text.roundups import furniture
from filterd.text.roundups.layout import SENTENCE_END, SHORTEST_BLURB, Layout, Shape
from filterd.text.roundups.lines import Line, length
from filterd.text.roundups.sections import Section, Tie, find_link

_LONGEST_STORY = 400
_MOST_SERIES = 60
_FIRST_SENTENCE = re.compile(r".{20,}?[.!?。](?= [^a-z]|$)")
_ORDINAL = re.compile(r"^(?:[•·▪►→*-]|\d{1,3}[.)]) +")


def sections(layout: Layout) -> list[list[Section]]:
    """Every series, with all its sections."""
    series: defaultdict[object, list[int]] = defaultdict(list)
    for at, (line, shape) in enumerate(zip(layout.lines, layout.shapes, strict=True)):
        if shape in (Shape.MARKED, Shape.RUN_IN):
            series[line.look, line.listed and not line.look.bold].append(at)
        elif shape:
            series[shape, line.look.mark, line.listed].append(at)
            if line.after_rule and shape is Shape.UNMARKED:
                series["after a rule"].append(at)
    largest = sorted(series.values(), key=len, reverse=True)[:_MOST_SERIES]
    return [_series(layout, number, starts) for number, starts in enumerate(largest)]


def _series(layout: Layout, number: int, starts: list[int]) -> list[Section]:
    lines = layout.lines
    # The depth of the element that holds two neighbouring headlines. Text outside it belongs to neither.
    shared = [min(line.depth for line in lines[one + 1 : two + 1]) for one, two in pairwise(starts)]
    floors = [max(pair) for pair in pairwise([-1, *shared, -1])]
    limits = [*starts[1:], len(lines)]
    flat = [_end(layout, *span, alone=len(starts) == 1) for span in zip(starts, limits, floors, strict=True)]
    boxed = [_end_of_box(layout, *span) for span in zip(starts, flat, floors, strict=True)]
    # Stories have a box each, unless keeping to the boxes would mostly lose text.
    losing = sum(sum(layout.prose[box:end]) >= SHORTEST_BLURB for box, end in zip(boxed, flat, strict=True))
    written = sum(_has_text(layout, start, end) for start, end in zip(starts, flat, strict=True)) * 2 > len(
        starts
    )
    ends = [
        box if losing * 2 < len(starts) and (not written or _has_text(layout, start, box)) else end
        for start, box, end in zip(starts, boxed, flat, strict=True)
    ]
    sections = [_section(layout, number, start, end) for start, end in zip(starts, ends, strict=True)]
    if len(sections) > 2 and sections[-1].words < _LONGEST_STORY:
        # Nothing marks where the last story ends and the farewell begins, but it is shaped like the others.
        usual = max(section.end - section.start for section in sections[:-1])
        last = sections[-1]
        end = (
            last.link_line + 1
            if last.tie is Tie.CLOSING and last.link_line > last.start
            else min(last.end, last.start + usual)
        )
        sections[-1] = _section(layout, number, last.start, max(end, last.link_line + 1))
    return sections


def _has_text(layout: Layout, start: int, end: int) -> bool:
    return layout.shapes[start] is Shape.RUN_IN or sum(layout.prose[start + 1 : end]) >= SHORTEST_BLURB


def _end(layout: Layout, start: int, limit: int, floor: int, *, alone: bool) -> int:
    head, shape = layout.lines[start], layout.shapes[start]
    has_text = shape in (Shape.RUN_IN, Shape.NOTE)
    for at in range(start + 1, limit):
        line, heads = layout.lines[at], layout.shapes[at] in (Shape.MARKED, Shape.RUN_IN)
        if (
            line.depth < floor
            or (shape is Shape.NOTE and line.words)
            or (line.after_rule and (has_text or layout.shapes[at]))
            or (
                alone
                and has_text
                and layout.shapes[at] is Shape.MARKED
                and not (line.links and line.words <= 4)
            )
            or (heads and _outranks(layout, at, head, has_text))
            or (layout.paid_labels[at] and has_text and _labels_what_follows(layout, at, limit))
            or (layout.paid[at] and has_text and line.words > 4)
            or (layout.footers[at] and (has_text or line.links) and at * 3 > len(layout.lines) * 2)
            or (layout.shapes[at] and has_text and furniture.is_appeal(line.text))
        ):
            return at
        has_text |= layout.prose[at] >= 15 or bool(layout.prose[at] and SENTENCE_END.search(line.text))
    return limit


def _outranks(layout: Layout, at: int, head: Line, has_text: bool) -> bool:
    look = layout.lines[at].look
    if look.linked and has_text and layout.lines[at].words <= 5 and look.size <= layout.body.size + 2:
        return False  # "Read more", set as a button.
    if layout.shapes[at] is Shape.RUN_IN:
        return look.size > max(head.look.size, layout.body.size)
    if look.size == head.look.size and head.look.linked and not has_text:
        return look.bold > head.look.bold and look.linked
    return (look.size, look.bold) > (head.look.size, head.look.bold)


def _labels_what_follows(layout: Layout, at: int, limit: int) -> bool:
    """False for a label at the foot of an advertisement's own box."""
    return (
        at + 1 == len(layout.lines) or layout.lines[at].depth <= layout.lines[at + 1].depth or at + 1 < limit
    )


def _end_of_box(layout: Layout, start: int, end: int, floor: int) -> int:
    if floor < 0 or start + 1 == end:
        return end
    if layout.lines[start + 1].depth <= floor and layout.shapes[start] is not Shape.RUN_IN:
        return end
    return next((at for at in range(start + 1, end) if layout.lines[at].depth <= floor), end)


def _section(layout: Layout, series: int, start: int, end: int) -> Section:
    head, shape = layout.lines[start], layout.shapes[start]
    assert shape
    title_end = len(head.text)
    if shape is Shape.RUN_IN or (shape is Shape.MARKED and head.look.linked and head.opening > 20):
        title_end = head.opening
    title = _ORDINAL.sub("", head.text[:title_end]).strip(" :–—-|")
    if shape is Shape.NOTE:
        title, title_end = _first_sentence(title), 0
    section = Section(start, end, shape, series, title, title_end)
    find_link(layout, section)
    while end - 1 > max(start + 1, section.link_line) and _is_label(layout, end - 1):
        end -= 1
    section.end = end
    section.words = sum(layout.prose[start + 1 : end]) + length(head.text[title_end:])
    section.paid = _is_paid(layout, section)
    return section


def _is_label(layout: Layout, at: int) -> bool:
    """Whether a line after a story is rather the label or byline of the next, or a link to something else."""
    ends_sentence = layout.prose[at] and SENTENCE_END.search(layout.lines[at].text)
    return layout.prose[at] <= 6 and not (ends_sentence or layout.paid_labels[at] or layout.paid[at])


def _is_paid(layout: Layout, section: Section) -> bool:
    span = range(section.start, section.end)
    if any(layout.paid_labels[at] or layout.paid[at] for at in span):
        return True
    return layout.is_announced_as_paid(section.start, section.end)


def _first_sentence(text: str) -> str:
    text = found[0] if (found := _FIRST_SENTENCE.match(text[:200])) else text
    return text if len(text) <= 140 else text[:140].rpartition(" ")[0] + "…"
