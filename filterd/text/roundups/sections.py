"""Cuts lines into sections: a headline with the lines under it, and the link that it is about.

Lines that open alike are taken for the headlines of one series. Labels and bylines make series too, so they overlap.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from filterd.text.roundups import phrases
from filterd.text.roundups.layout import SENTENCE_END, SHORTEST_BLURB, Layout, Shape, leads_away
from filterd.text.roundups.lines import Link, Look, length

_MOST_SERIES = 60
_LONGEST_POINTER = 14
_LONGEST_CARD = 200
_BULLET_OR_BADGE = re.compile(r"(?:[•·▪►▶→*-] +|\d{1,3}[.)] +|\[[^\W\d_a-z]{1,12}\] *)*")


class Tie(IntEnum):
    """How plainly a link is the one that a section is about."""

    NONE = 0
    INLINE = 1
    """It is some words in a sentence."""
    CLOSING = 2
    """It stands apart after the text, as "read more" does."""
    HEADLINE = 3
    """It is the headline, or stands directly under it."""


@dataclass(slots=True)
class Section:
    start: int
    end: int
    shape: Shape
    title: str
    title_at: slice
    """Its place in the first line."""
    series: tuple[int, ...]
    """Where it and those like it start."""
    words: int
    """Of the text, without the headline and lines that are only links."""
    link_line: int
    url: str = ""
    tie: Tie = Tie.NONE
    pointer: str = ""
    """The words that end the link's line, or lead up to a bare address."""
    is_ad: bool = False
    author: str | None = None


def all_series(layout: Layout) -> list[list[Section]]:
    series: defaultdict[object, list[int]] = defaultdict(list)
    for at, (line, shape) in enumerate(zip(layout.lines, layout.shapes, strict=True)):
        if shape in (Shape.MARKED, Shape.RUN_IN):
            series[line.look, line.listed and not line.look.bold].append(at)
        elif shape:
            series[shape, line.look.mark, line.listed].append(at)
            if line.after_rule and shape is Shape.UNMARKED:
                series["after a rule"].append(at)
    return [cut(layout, starts) for starts in sorted(series.values(), key=len, reverse=True)[:_MOST_SERIES]]


def cut(layout: Layout, starts: list[int]) -> list[Section]:
    """The sections under the headlines of one series."""
    lines = layout.lines
    # The depth of the element that holds two neighbouring headlines. Text outside it belongs to neither.
    shared = [min(line.depth for line in lines[one + 1 : two + 1]) for one, two in pairwise(starts)]
    floors = [max(pair) for pair in pairwise([-1, *shared, -1])] if shared else [lines[starts[0]].depth]
    spans, series = zip(starts, [*starts[1:], len(lines)], floors, strict=True), tuple(starts)
    sections = [
        _section(layout, series, at, _end(layout, at, end, floor, not shared)) for at, end, floor in spans
    ]
    *others, last = sections
    if len(others) > 1:
        # Nothing marks where the last story ends and the farewell begins, but it is shaped like the others.
        is_closed = last.tie is Tie.CLOSING and last.link_line > last.start
        usual = min(last.end, last.start + max(each.end - each.start for each in others))
        sections[-1] = _section(
            layout, series, last.start, max(0 if is_closed else usual, last.link_line + 1)
        )
    return sections


def _end(layout: Layout, start: int, limit: int, floor: int, alone: bool) -> int:
    head, shape = layout.lines[start], layout.shapes[start]
    words = length(head.text[head.opening :]) if shape is Shape.RUN_IN else 0
    has_text, boxed, flat = shape in (Shape.RUN_IN, Shape.NOTE), False, False
    for at in range(start + 1, limit):
        line = layout.lines[at]
        is_begun = has_text or not layout.lines[at - 1].words
        if (
            (line.depth < floor and (has_text or not alone))
            or (line.depth == floor and boxed and words >= SHORTEST_BLURB)
            or (shape is Shape.NOTE and line.words)
            or (line.after_rule and (has_text or layout.shapes[at]))
            or _is_next_headline(layout, at, head.look, has_text, alone)
            or (is_begun and layout.ad_labels[at] and not _closes_box(layout, at))
            or (has_text and layout.ads[at] and line.words > 4)
            or (has_text and layout.shapes[at] and phrases.is_appeal(line.text))
            or (layout.footers[at] and (has_text or line.links) and (at + 2) * 3 > len(layout.lines) * 2)
        ):
            return at
        # A story has a box of its own if that holds more than one paragraph.
        flat |= line.depth <= floor
        boxed = not flat and (boxed or line.after_gap)
        words += line.prose
        has_text |= line.prose >= 15 or bool(line.prose and SENTENCE_END.search(line.text))
    return limit


def _is_next_headline(layout: Layout, at: int, head: Look, has_text: bool, alone: bool) -> bool:
    """Of another series: one that is set more boldly, or any linked one after a lead story."""
    look, shape = layout.lines[at].look, layout.shapes[at]
    is_button = look.linked and layout.lines[at].words <= 5 and look.size <= layout.body.size + 2
    if shape not in (Shape.MARKED, Shape.RUN_IN) or (has_text and is_button):
        return False
    if alone and has_text and look.linked:
        return True
    if shape is Shape.RUN_IN:
        return look.size > max(head.size, layout.body.size)
    return look[:2] > head[:2] and (look.size > head.size or has_text or look.linked >= head.linked)


def _closes_box(layout: Layout, at: int) -> bool:
    return at + 1 < len(layout.lines) and layout.lines[at].depth > layout.lines[at + 1].depth


def _section(layout: Layout, series: tuple[int, ...], start: int, end: int) -> Section:
    head, shape = layout.lines[start], layout.shapes[start] or Shape.UNMARKED
    unlinked = head.links[0].start if head.look.linked else len(head.text)
    first = prefix.end() if (prefix := _BULLET_OR_BADGE.match(head.text, 0, unlinked)) else 0
    runs_on = shape is Shape.RUN_IN or (head.look.linked and head.opening > 20)
    last = first if shape is Shape.NOTE else max(first, head.opening if runs_on else len(head.text))
    title = head.text[first:last].strip(" :–—-|")
    section = Section(start, end, shape, title, slice(first, last), series, length(head.text[last:]), start)
    for at in range(start, end):
        for link in layout.links[at]:
            if (tie := _tie(layout, section, at, link)) > section.tie:
                section.url, section.tie, section.link_line = link.url, tie, at
                section.pointer = layout.lines[at if layout.lines[at].words else at - 1].text[-60:]
        section.words += layout.prose[at] if at > start else 0
    if not section.tie and section.words < _LONGEST_CARD and leads_away(head.picture):
        section.url, section.tie = head.picture, Tie.CLOSING
    section.is_ad = (
        any(layout.ad_labels[start:end] + layout.ads[start:end])
        or any(map(phrases.is_ad_footnote, layout.lines[start:end]))
        or _is_announced(layout, section)
    )
    # A short line after a story is rather the label or byline of the next.
    while (at := section.end - 1) > max(start + 1, section.link_line) and layout.prose[at] <= 6:
        if layout.prose[at] and SENTENCE_END.search(layout.lines[at].text):
            break
        section.end, section.words = at, section.words - layout.prose[at]
    return section


def _is_announced(layout: Layout, section: Section) -> bool:
    """Whether a label above it says that an advertisement follows."""
    for at in range(section.start - 1, max(section.start - 3, -1), -1):
        if layout.ad_labels[at]:
            if (name := phrases.advertiser(layout.lines[at])) is not None and sum(layout.prose[:at]) <= 50:
                # A masthead names the sponsor too, or shows its logo, right above the first story.
                lines = layout.lines[section.start : section.end]
                return bool(name) and any(name in f"{line.text} {line.links}".lower() for line in lines)
            return not (at and _closes_box(layout, at) and layout.prose[at - 1])
        if layout.ads[at] and at == section.start - 1 and layout.shapes[at] is Shape.MARKED:
            return not layout.links[at] and not _closes_box(layout, at)
        if layout.prose[at] > 4 or layout.links[at]:
            break
    return False


def _tie(layout: Layout, section: Section, at: int, link: Link) -> Tie:
    line = layout.lines[at]
    wording = line.wording(link)
    if at == section.start and section.title and link.start <= section.title_at.stop:
        if not wording or (link.end - link.start) * 2 >= len(section.title):
            return Tie.HEADLINE
        if link.start < section.title_at.stop:
            return Tie.CLOSING if section.shape is Shape.MARKED else Tie.INLINE
    if line.quoted or phrases.is_appeal(wording) or phrases.is_byline(line):
        return Tie.NONE
    lead = line.text[max(link.start - 200, 0) : link.start].rstrip(" ([–—-→»>|")
    if not lead and at > section.start and not wording:
        is_near = section.words < SHORTEST_BLURB * 2 and not layout.lines[at - 1].text.endswith(":")
        return Tie.HEADLINE if is_near and section.title else Tie.CLOSING
    clause = re.split(r"[.!?…。][\"'”’)]* ", f"{lead} ")[-1].strip()
    onward = phrases.points_onward(f"{clause} {wording}")
    is_sentence = line.words - length(wording) > 3 and SENTENCE_END.search(line.text) and ":" not in lead
    if at > section.start and line.words <= _LONGEST_POINTER and not is_sentence:
        return Tie.CLOSING if length(clause) <= 5 or wording or onward else Tie.INLINE
    is_last = len(line.text) - link.end < 40 and not line.text[link.end :].strip(" .)]→»>›")
    is_apart = length(f"{clause} {wording}") <= 6 and (clause[-1:] in ":" or not wording)
    return Tie.CLOSING if is_last and (is_apart or onward) else Tie.INLINE
