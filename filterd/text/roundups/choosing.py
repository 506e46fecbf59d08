"""Chooses among the overlapping series, and decides whether what is chosen makes the text a roundup."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict

from filterd.kit.urls import canonical, site_of, unwrapped
from filterd.text.roundups import cutting, furniture
from filterd.text.roundups.layout import SHORTEST_BLURB, Layout, Shape
from filterd.text.roundups.lines import length
from filterd.text.roundups.sections import Section, Tie, before_link
from filterd.text.roundups.series import (
    FEWEST_HEADLINES,
    FEWEST_STORIES,
    SHORTEST_ARTICLE,
    is_article,
    stories_among,
)

_SHORTEST_PARAGRAPH = 12
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d[.,]\d\d ?(?:[$€£]|[A-Z]{3}\b|kr\b|zł)|\b(?:USD|EUR|GBP|CHF) ?\d")
_VERSION = re.compile(r"(?<![\w.$€£#])(?:v\d{1,3}(?:\.\d+)+|\d{1,4}\.\d{1,2}(?:\.\d{1,3})?)(?![\w%]|\.\d)")
_CHANGELOG = re.compile(r"release notes|change ?log", re.IGNORECASE)


def find(layout: Layout, title: str) -> tuple[list[Section], list[int]]:
    """The stories in their order, and the paragraphs left over. Neither if the text is no roundup."""
    all_series = cutting.sections(layout)
    candidates = []
    for series in all_series:
        found = stories_among(layout, series, title)
        candidates += [each for each in found if len(found) > 1 or each.paid or _stands_alone(layout, each)]
    chosen = _best_of(candidates)
    footer = _start_of_footer(layout)
    stories = _without_repeats([section for section in chosen if not section.paid])
    members = Counter(section.series for section in stories)
    begun = {section.series for section in stories if section.start < footer}
    stories = [
        section
        for section in stories
        if section.start < footer or (section.series in begun and not layout.footers[section.start])
        if members[section.series] > 1 or _stands_alone(layout, section)
    ]
    if (
        not _is_roundup(layout, stories, chosen)
        or _lists_purchases(layout, stories)
        or _lists_changes(stories, title)
    ):
        return [], []
    dropped = [section for section in chosen if section.paid or members[section.series] > 1]
    taken = {at for section in stories + dropped for at in range(section.start, section.end)}
    # In a roundup, what is headed as the stories are is one too, even without a link of its own.
    for number in sorted(
        {each.series for each in stories if each.words >= SHORTEST_BLURB and members[each.series] > 1}
    ):
        for section in all_series[number]:
            span = range(section.start, section.end)
            if section.start < footer and is_article(section) and taken.isdisjoint(span):
                stories.append(section)
                taken.update(span)
    return sorted(stories, key=lambda section: section.start), _remainder(layout, dropped + stories)


def _best_of(sections: list[Section]) -> list[Section]:
    """Those that do not overlap and weigh most, in their order (weighted interval scheduling)."""
    members = Counter(section.series for section in sections)
    sections = sorted(_without_wrappers(sections, members), key=lambda section: section.end)
    ends = [section.end for section in sections]
    before = [bisect_right(ends, section.start) for section in sections]
    totals = [0.0]
    for section, earlier in zip(sections, before, strict=True):
        totals.append(max(totals[-1], totals[earlier] + _weight(section, members[section.series])))
    chosen, count = [], len(sections)
    while count:
        if totals[count] > totals[count - 1]:
            chosen.append(sections[count - 1])
            count = before[count - 1]
        else:
            count -= 1
    return chosen[::-1]


def _without_wrappers(sections: list[Section], members: Counter[int]) -> list[Section]:
    """Without a masthead or label that only has a link because the first story of a longer series follows it."""
    by_link: defaultdict[int, list[Section]] = defaultdict(list)
    for section in sections:
        if section.words >= SHORTEST_BLURB and section.shape in (Shape.MARKED, Shape.RUN_IN):
            by_link[section.link_line].append(section)
    return [
        outer
        for outer in sections
        if not any(
            inner.start > outer.start and members[inner.series] > members[outer.series]
            for inner in by_link[outer.link_line]
        )
    ]


def _weight(section: Section, members: int) -> float:
    """The root makes two stories outweigh one section that holds both."""
    headline = {Shape.MARKED: 1, Shape.RUN_IN: 0.9, Shape.UNMARKED: 0.8, Shape.NOTE: 0.3}[section.shape]
    headline *= 0.7 + 0.1 * min(length(section.title), 3)
    return math.sqrt(section.words + 1) * headline * (2 + section.tie) * (1.5 - 0.5 / members)


def _start_of_footer(layout: Layout) -> int:
    """The first line that speaks as a footer does, with little text after it."""
    total = left = sum(layout.prose)
    for at, count in enumerate(layout.prose):
        if layout.footers[at] and left * 3 < total:
            return at
        left -= count
    return len(layout.lines)


def _stands_alone(layout: Layout, section: Section) -> bool:
    """Whether it is plainly a story though no other is set like it, as a lead story may be."""
    look = layout.lines[section.start].look
    return (
        section.shape is Shape.MARKED
        and (look.bold or look.size > layout.body.size)
        and length(section.title) >= 3
        and section.words >= _SHORTEST_PARAGRAPH
        and (section.tie is Tie.HEADLINE or furniture.points_onward(before_link(layout, section)))
    )


def _without_repeats(stories: list[Section]) -> list[Section]:
    """A table of contents repeats headlines, and a story may be listed under two labels. The fullest stays."""
    kept = []
    seen: set[str] = set()
    for section in sorted(stories, key=lambda section: -section.words):
        names = {canonical(unwrapped(section.url)), section.title.casefold()} - {""}
        if seen.isdisjoint(names):
            kept.append(section)
        seen |= names
    return kept


def _is_roundup(layout: Layout, stories: list[Section], chosen: list[Section]) -> bool:
    """Whether there are enough stories, and they are more than an appendix to something else."""
    written = [
        section for section in stories if section.words >= SHORTEST_BLURB and section.shape is not Shape.NOTE
    ]
    if len(written) < FEWEST_STORIES and len(stories) < FEWEST_HEADLINES:
        return False
    unmarked = Counter(section.series for section in stories if section.shape in (Shape.UNMARKED, Shape.NOTE))
    if len(stories) - unmarked.total() < FEWEST_STORIES and max(unmarked.values()) < FEWEST_STORIES:
        return False
    inside = sum(section.words + length(section.title) for section in stories)
    rest = _remainder(layout, stories + [section for section in chosen if section.paid])
    outside = sum(layout.prose[at] for at in rest)
    if len(written) < FEWEST_STORIES or unmarked.total() * 2 > len(stories):
        return inside >= outside * 1.5
    first = min(section.start for section in stories)
    before = sum(layout.prose[at] for at in rest if at < first)
    return inside >= before * (1 if len(stories) < 5 else 0.6) and inside >= outside * 0.5


def _remainder(layout: Layout, sections: list[Section]) -> list[int]:
    """The paragraphs outside the sections, without footers and advertisements."""
    taken = {at for section in sections for at in range(section.start, section.end)}
    return [
        at
        for at, count in enumerate(layout.prose)
        if count >= _SHORTEST_PARAGRAPH
        and at not in taken
        and not layout.footers[at]
        and not furniture.is_paid(layout.lines[at])
        and not layout.is_announced_as_paid(at, at + 1)
    ]


def _lists_purchases(layout: Layout, stories: list[Section]) -> bool:
    """A receipt, or a shop's window."""
    priced = 0
    for section in stories:
        head, *body = layout.lines[section.start : section.end + 3]
        texts = [head.text[section.title_end :], *(line.text for line in body)]
        texts += [text[-10:] for text in (head.text, *texts) if not text.endswith(".")]
        priced += section.words < SHORTEST_ARTICLE and any(
            _PRICE.search(text) for text in texts if length(text) <= SHORTEST_BLURB
        )
    return priced * 2 > len(stories)


def _lists_changes(stories: list[Section], title: str) -> bool:
    """Release notes: the title names a version, and the links stay with the project."""
    version = _VERSION.search(title) or _CHANGELOG.search(title)
    # A roundup may take its title from its headlines, one of which tells of a release.
    if not version or length(title) > 10 or sum(version[0] in section.title for section in stories) == 1:
        return False
    return len({site_of(unwrapped(section.url)) for section in stories}) <= 2
