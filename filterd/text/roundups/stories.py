"""Which sections are stories, and whether they make the text a roundup."""

import math
from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from statistics import median, mode

from filterd.kit.urls import canonical, site_of, unwrapped
from filterd.text.roundups import essays, phrases
from filterd.text.roundups.layout import SHORTEST_BLURB, Layout, Shape
from filterd.text.roundups.lines import length
from filterd.text.roundups.sections import Section, Tie, all_series, cut

_FEWEST_STORIES = 3
_FEWEST_HEADLINES = 5
"""Where the stories have no text."""
_SHORTEST_PARAGRAPH = 12
_LONGEST_NOTE = 40
_LONGEST_STORY = 1500
_WEIGHTS = {Shape.MARKED: 1, Shape.RUN_IN: 0.9, Shape.UNMARKED: 0.8, Shape.NOTE: 0.3}


def search_results(layout: Layout) -> list[Section]:
    """Those of an alert, however few: papers, each with its authors on the line under its title."""
    pairs = enumerate(pairwise(layout.lines))
    starts = [at for at, (head, line) in pairs if phrases.is_paper(head, line)]
    papers = cut(layout, starts) if starts else []
    for paper in papers:
        paper.author = phrases.authors_in(layout.lines[paper.start + 1].text)
        # A result that is only cited has no link. The picture above it is a button of the one before.
        if not layout.links[paper.link_line]:
            paper.url = ""
    return papers


def find(layout: Layout, title: str) -> list[Section]:
    """The stories in their order, or none if the text is no roundup."""
    chosen = _best_of([each for series in all_series(layout) for each in _candidates(layout, series, title)])
    footer = layout.start_of_footer()
    stories = _without_repeats([each for each in chosen if not each.is_ad and each.start < footer])
    if not _is_roundup(layout, stories, chosen) or _lists_goods_or_changes(layout, stories, title):
        return []
    return stories


def _candidates(layout: Layout, series: list[Section], title: str) -> list[Section]:
    """The sections that their series bears out as stories."""
    urls = Counter(section.url for section in series if section.url)
    series = [
        each
        for each in series
        if each.words <= _LONGEST_STORY and urls[each.url] <= 2 and not phrases.is_appeal(each.title)
    ]
    if sum(phrases.is_a_part(each.title, each.pointer) for each in series) * 5 >= len(series) * 4:
        return []
    if series[0].shape is Shape.NOTE:
        return series if _are_notes(series) else []
    # A link that closes "Why it matters: …" is that of the story which began in the paragraph before.
    closed = [each.start - 1 for each in series if each.shape is Shape.RUN_IN and each.tie is Tie.CLOSING]
    if sum(layout.prose[at] >= SHORTEST_BLURB and not layout.links[at] for at in closed) * 2 > len(closed):
        series = [each for each in series if each.shape is not Shape.RUN_IN or each.tie is Tie.HEADLINE]
    written = [each for each in series if each.words >= SHORTEST_BLURB]
    if not (len(written) > 1 and essays.are_stories(layout, written, title)):
        written = [each for each in written if each.tie is Tie.HEADLINE or _stands_alone(layout, each)]
    # A paragraph that opens in bold is no story among headlines on lines of their own.
    run_in = Tie.NONE if series and mode(each.shape for each in series) is Shape.RUN_IN else Tie.HEADLINE
    needed = {Shape.MARKED: Tie.NONE, Shape.RUN_IN: run_in, Shape.UNMARKED: Tie.CLOSING}
    found = [each for each in written if each.tie >= needed[each.shape]] + _bare_headlines(series)
    return found if len(found) > 1 else [each for each in found if _stands_alone(layout, each)]


def _stands_alone(layout: Layout, section: Section) -> bool:
    """Whether it is plainly a story though no other is set like it, as a lead story may be."""
    look = layout.lines[section.start].look
    return (look.bold or look.size > layout.body.size) and (
        section.tie is Tie.HEADLINE or phrases.points_onward(section.pointer)
    )


def _bare_headlines(series: list[Section]) -> list[Section]:
    """A headline with no text is told from navigation by its length, and that of the others."""
    linked = [section for section in series if section.tie is Tie.HEADLINE]
    if len(linked) < 2 or median(length(each.title) + each.words / 2 for each in linked) < 5:
        return []
    bare = [each for each in linked if 3 - length(each.title) <= each.words < SHORTEST_BLURB]
    # The sender's own promotions speak to the reader.
    return bare if sum(phrases.addresses_reader(each.title) for each in bare) * 2 < len(bare) else []


def _are_notes(sections: list[Section]) -> bool:
    """Remarks with a link each, as opposed to paragraphs that cite something or changes with their tickets."""
    sites = {site_of(unwrapped(section.url)) for section in sections}
    adjacent = sum(two.start == one.end for one, two in pairwise(sections))
    return (
        len(sections) >= _FEWEST_HEADLINES
        and len(sites) * 2 > len(sections)
        and adjacent * 3 >= (len(sections) - 1) * 2
        and median(section.words for section in sections) <= _LONGEST_NOTE
    )


def _best_of(sections: list[Section]) -> list[Section]:
    """Those that do not overlap and weigh most, in their order (weighted interval scheduling)."""
    # A masthead or label may only have a link because the first story of a longer series follows it.
    owners = {
        each.link_line: each
        for each in sorted(sections, key=lambda each: len(each.series))
        if each.words >= SHORTEST_BLURB and each.shape in (Shape.MARKED, Shape.RUN_IN)
    }
    sections = [each for each in sections if each.start >= owners.get(each.link_line, each).start]
    sections.sort(key=lambda section: section.end)
    ends = [section.end for section in sections]
    before = [bisect_right(ends, section.start) for section in sections]
    totals = [0.0]
    for section, earlier in zip(sections, before, strict=True):
        totals.append(max(totals[-1], totals[earlier] + _weight(section)))
    chosen, count = [], len(sections)
    while count:
        if totals[count] > totals[count - 1]:
            chosen.append(sections[count - 1])
            count = before[count - 1]
        else:
            count -= 1
    return chosen[::-1]


def _weight(section: Section) -> float:
    """The root makes two stories outweigh one section that holds both."""
    headline = _WEIGHTS[section.shape] * (0.7 + 0.1 * min(length(section.title) or 3, 3))
    return math.sqrt(section.words + 1) * headline * (2 + section.tie) * (1.5 - 0.5 / len(section.series))


def _without_repeats(stories: list[Section]) -> list[Section]:
    """A table of contents repeats headlines, and a story may be listed under two labels. The fullest stays."""
    kept = []
    seen: set[str] = set()
    for section in sorted(stories, key=lambda section: -section.words):
        names = {canonical(unwrapped(section.url)), section.title.casefold()} - {""}
        if seen.isdisjoint(names):
            kept.append(section)
        seen |= names
    return sorted(kept, key=lambda section: section.start)


def _is_roundup(layout: Layout, stories: list[Section], chosen: list[Section]) -> bool:
    """Whether there are enough stories, and they are more than an appendix or illustrations to something else."""
    written = sum(each.words >= SHORTEST_BLURB and each.shape is not Shape.NOTE for each in stories)
    if written < _FEWEST_STORIES and len(stories) < _FEWEST_HEADLINES:
        return False
    marked = sum(each.shape in (Shape.MARKED, Shape.RUN_IN) for each in stories)
    if (
        marked < _FEWEST_STORIES
        and max(Counter(each.series[0] for each in stories).values()) < _FEWEST_STORIES
    ):
        return False
    own = [
        count if count >= _SHORTEST_PARAGRAPH and not (layout.footers[at] or layout.is_near_ad(at)) else 0
        for at, count in enumerate(layout.prose)
    ]
    for section in chosen:
        own[section.start : section.end] = [0] * (section.end - section.start)
    inside = sum(each.words + length(each.title) for each in stories)
    # An essay's own words go on between the posts that it embeds.
    is_interrupted = (
        sum(any(own[one.end : two.start]) for one, two in pairwise(stories)) * 3 > len(stories) * 2 - 2
    )
    if written < _FEWEST_STORIES or marked * 2 < len(stories) < 10 or is_interrupted:
        return inside >= sum(own) * 1.5
    # Before a long list of stories, the editor's letter may be long too.
    before = sum(own[: stories[0].start]) * (1 if len(stories) < 5 else 0.6)
    return inside * (2 if len(stories) >= 8 else 1) >= max(before, sum(own) / 2)


def _lists_goods_or_changes(layout: Layout, stories: list[Section], title: str) -> bool:
    """A receipt or a shop's window, or release notes whose links stay with the project."""
    brief = [layout.lines[each.start : each.end + 3] for each in stories if each.words < _LONGEST_NOTE]
    if sum(any(map(phrases.is_price, lines)) for lines in brief) * 2 > len(stories):
        return True
    version = phrases.version_in(title)
    # A roundup may take its title from its headlines, one of which tells of a release.
    if not version or sum(version in each.title for each in stories) == 1:
        return False
    return len({site_of(unwrapped(each.url)) for each in stories}) <= 2
