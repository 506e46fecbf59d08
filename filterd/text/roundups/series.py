"""Which sections of one series are stories."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

from filterd.kit.urls import site_of, unwrapped
from filterd.text.roundups import furniture
from filterd.text.roundups.essays import CONTENTS, are_chapters, are_unrelated_reports
from filterd.text.roundups.layout import SHORTEST_BLURB, Layout, Shape
from filterd.text.roundups.lines import length
from filterd.text.roundups.sections import Section, Tie

FEWEST_STORIES = 3
FEWEST_HEADLINES = 5
"""Where the stories have no text."""
SHORTEST_ARTICLE = 40
_LONGEST_ARTICLE = 1500
_NUMBERED = re.compile(r"(step|part|chapter|lesson|session|seminar|day|figure) \d", re.IGNORECASE)
_REFERENCE = re.compile(r"\W*(?:[0-9a-f]{7,40}|[\w/-]*[#!-]\d+|@[\w-]+|v?[\d.]+)\W*")


def stories_among(layout: Layout, sections: list[Section], title: str) -> list[Section]:
    """The sections of one series that are stories, which the series as a whole has to bear out."""
    if announced := _announced(layout, sections):
        return announced
    urls = Counter(section.url for section in sections)
    titles = Counter(section.title for section in sections)
    linked = [
        section
        for section in sections
        if section.tie
        and section.words <= _LONGEST_ARTICLE
        and max(urls[section.url], titles[section.title]) <= 2
        and not furniture.is_appeal(section.title)
        and not _REFERENCE.fullmatch(section.title[:100])
    ]
    # "Step 1", "Step 2" and so on are the parts of one thing.
    if sum(bool(_NUMBERED.match(section.title)) for section in linked) * 5 >= len(linked) * 4:
        return []
    if linked[0].shape is Shape.NOTE:
        return linked if _are_notes(linked) else []
    found = _with_linked_headlines(layout, [section for section in linked if section.tie is Tie.HEADLINE])
    written = [section for section in sections if section.words >= SHORTEST_BLURB]
    marked = [section for section in written if section.shape is Shape.MARKED]
    sure = sum(section.tie is Tie.HEADLINE for section in marked)
    if sure >= 2 and sure * 3 >= len(marked):
        # These headlines are shown to head stories, so one that has no link heads a story too.
        return found + [
            section
            for section in marked
            if section.tie < Tie.HEADLINE
            and (section.tie or is_article(section))
            and not furniture.is_appeal(section.title)
        ]
    if linked[0].shape is Shape.UNMARKED and sum(section.tie >= Tie.CLOSING for section in linked) * 2 < len(
        written
    ):
        return []
    others = [section for section in linked if section.tie < Tie.HEADLINE and section.words >= SHORTEST_BLURB]
    closed = [
        section
        for section in others
        if section.tie is Tie.CLOSING and not _REFERENCE.fullmatch(section.pointer)
    ]
    if (len(closed) + len(found)) * 2 > len(written) and not are_chapters(layout, closed, title):
        return found + closed
    tickets = any(_REFERENCE.fullmatch(section.pointer) for section in others)
    if len(others) * 5 >= len(written) * 4 and not tickets and are_unrelated_reports(layout, others, title):
        return found + others
    return found


def is_article(section: Section) -> bool:
    return (
        section.shape is Shape.MARKED
        and SHORTEST_ARTICLE <= section.words <= _LONGEST_ARTICLE
        and not section.paid
        and not furniture.is_appeal(section.title)
    )


def _announced(layout: Layout, sections: list[Section]) -> list[Section]:
    """The written sections, if "in this issue" lists most of them. Such articles need no link."""
    written = [section for section in sections if SHORTEST_BLURB * 2 <= section.words <= _LONGEST_ARTICLE]
    if len(written) < FEWEST_STORIES or written[0].shape not in (Shape.MARKED, Shape.RUN_IN):
        return []
    start = next((at for at, line in enumerate(layout.lines[:30]) if CONTENTS.search(line.text[:60])), None)
    if (
        start is None
        or len(written := [section for section in written if section.start > start]) < FEWEST_STORIES
    ):
        return []
    contents = " ".join(line.text for line in layout.lines[start : written[0].start][:40]).casefold()
    listed = [section for section in written if section.title[:20].casefold().rstrip(".") in contents]
    return listed if len(listed) >= FEWEST_STORIES and len(listed) * 3 >= len(written) * 2 else []


def _with_linked_headlines(layout: Layout, sections: list[Section]) -> list[Section]:
    """A headline with no text is told from navigation by its length, and by standing in a list of such."""
    found = [section for section in sections if section.words >= SHORTEST_BLURB]
    runs: list[list[Section]] = []
    for section in sections:
        if not runs or section.start - runs[-1][-1].end > 1:
            runs.append([])
        runs[-1].append(section)
    for run in runs:
        if len(run) > 1 and median(length(section.title) + section.words / 2 for section in run) >= 5:
            found += (
                section
                for section in run
                if section.words < SHORTEST_BLURB
                and length(section.title) + section.words >= 3
                and not layout.footers[section.start]
            )
    return found


def _are_notes(sections: list[Section]) -> bool:
    """Remarks with a link each, as opposed to paragraphs that cite something or changes with their tickets."""
    sites = {site_of(unwrapped(section.url)) for section in sections}
    adjacent = sum(two.start == one.end for one, two in pairwise(sections))
    return (
        len(sections) >= FEWEST_HEADLINES
        and len(sites) * 2 > len(sections)
        and adjacent * 3 >= (len(sections) - 1) * 2
        and median(section.words for section in sections) <= SHORTEST_ARTICLE
    )
