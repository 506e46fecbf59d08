"""Tells an essay's sections from stories, where the headlines are not links and the layout is the same."""

import re
from collections import Counter
from statistics import median
from typing import NamedTuple

from filterd.text import words
from filterd.text.languages import ENGLISH_FUNCTION_WORDS
from filterd.text.roundups import furniture
from filterd.text.roundups.layout import Layout, Shape
from filterd.text.roundups.lines import length
from filterd.text.roundups.sections import Section, before_link

CONTENTS = re.compile(r"\bin (?:this|today's) (?:week's )?(?:issue|edition)\W*$", re.IGNORECASE)
_MOST_CHAPTERS = 10
_FEWEST_REPORTS = 4
_PERIODICAL = re.compile(
    r"#\d|\b(?:(?:issue|edition|no|vol|ausgabe)\W{0,2}\d|20\d\d-\d\d)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d"
    r"|\b(?:daily|weekly|monthly|digest|round-?up|briefing|newsletter|headlines|links|this week|week in)\b",
    re.IGNORECASE,
)
_MASTHEAD = re.compile(rf"{CONTENTS.pattern}|\b(?:issue|vol\.?) ?#?\d", re.IGNORECASE)
_CITATION = re.compile(r"\W*(?:source|reference|see also|further reading)", re.IGNORECASE)
_NARRATOR = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


class _Unity(NamedTuple):
    """What runs through the sections of an essay."""

    worded: bool
    titled: bool
    """A word of the title."""
    narrated: bool
    """An "I" or a "we"."""


def are_chapters(layout: Layout, sections: list[Section], title: str) -> bool:
    """Whether sections that each close with a link are the parts of an essay that names its sources."""
    if not 2 <= len(sections) <= _MOST_CHAPTERS:
        return False
    wordings = Counter(section.pointer.casefold().partition(" ")[0] for section in sections)
    wording, alike = wordings.most_common(1)[0]
    onward = sum(furniture.points_onward(before_link(layout, section)) for section in sections)
    brief = median(section.words for section in sections) <= 120
    if onward * 2 > len(sections) or (wording and brief and alike * 2 > len(sections)):
        return False
    cited = sum(bool(_CITATION.match(before_link(layout, section))) for section in sections)
    if _is_periodical(layout, title) and cited * 2 <= len(sections):
        return False
    if median(length(section.title) for section in sections) < 3:
        return True
    unity = _unity(layout, sections, title)
    # An address alone under each text is how plain text lists stories, so it takes more to doubt it.
    if all(_has_bare_address(layout, each) or each.shape is Shape.RUN_IN for each in sections):
        return unity.titled or unity.narrated
    return any(unity)


def are_unrelated_reports(layout: Layout, sections: list[Section], title: str) -> bool:
    """With links only in their sentences, stories differ from an essay's sections in little but their subjects."""
    return (
        len(sections) >= _FEWEST_REPORTS
        and sections[0].shape is not Shape.UNMARKED
        and median(length(section.title) for section in sections) >= 5
        and _is_periodical(layout, title)
        and (len(sections) > _MOST_CHAPTERS or not any(_unity(layout, sections, title)))
    )


def _is_periodical(layout: Layout, title: str) -> bool:
    return bool(_PERIODICAL.search(title)) or any(
        _MASTHEAD.search(line.text[:200]) for line in layout.lines[:15]
    )


def _has_bare_address(layout: Layout, section: Section) -> bool:
    return not layout.lines[section.link_line].words and not before_link(layout, section).endswith(":")


def _unity(layout: Layout, sections: list[Section], title: str) -> _Unity:
    texts = [
        " ".join(
            [
                section.title,
                *(line.text for line in layout.lines[section.start : section.end] if line.words > 12),
            ]
        )
        for section in sections
    ]
    spread = Counter(word for text in texts for word in _keywords(text))
    # For the ten words that spread most, the share of the other sections that have them.
    cohesion = sum(count - 1 for _, count in spread.most_common(10)) / (10 * (len(sections) - 1))
    titled = max((spread[word] for word in _keywords(title)), default=0)
    narrated = sum(bool(_NARRATOR.search(text)) for text in texts)
    # A roundup may take its title from one headline, whose words then turn up elsewhere by chance.
    borrowed = any(
        section.title[:30].casefold() in title.casefold() for section in sections if length(section.title) > 3
    )
    return _Unity(
        cohesion > 0.25,
        not borrowed and titled >= max(2, len(sections) / 2),
        narrated * 5 >= len(sections) * 4,
    )


def _keywords(text: str) -> set[str]:
    """Cut to their first letters, which stems any language roughly. Only the opening counts, so that length does not."""
    found = words.split(text[:1500])[:100]
    return {word[:6] for word in found if len(word) > 3 and word not in ENGLISH_FUNCTION_WORDS}
