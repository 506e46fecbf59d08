"""Decides which sections are stories, and whether they make the text a roundup."""

import re
from collections import Counter
from statistics import median
from typing import NamedTuple

from filterd.kit.urls import canonical, site_of, unwrapped
from filterd.text import words
from filterd.text.languages import ENGLISH_FUNCTION_WORDS
from filterd.text.roundups import furniture
from filterd.text.roundups.lines import length
from filterd.text.roundups.sections import SHORTEST_BLURB, Layout, Section, Shape, Tie, best_of

FEWEST_STORIES = 3
_FEWEST_HEADLINES = 5
"""Where the stories have no text."""
_SHORTEST_ARTICLE = 40
_LONGEST_ARTICLE = 1500
_SHORTEST_PARAGRAPH = 12
_MOST_CHAPTERS = 10
_PERIODICAL = re.compile(
    r"#\d|\b(?:(?:issue|edition|no|vol|ausgabe)\W{0,2}\d|20\d\d-\d\d)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d"
    r"|\b(?:daily|weekly|monthly|digest|round-?up|briefing|newsletter|headlines|links|this week|week in)\b",
    re.IGNORECASE,
)
_MASTHEAD = re.compile(
    r"\bin (?:this|today's) (?:week's )?(?:issue|edition)|\b(?:issue|vol\.?) ?#?\d", re.IGNORECASE
)
_NUMBERED = re.compile(r"(\w+) \d")
_NARRATOR = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d[.,]\d\d ?(?:[$€£]|[A-Z]{3}\b|kr\b|zł)|\b(?:USD|EUR|GBP|CHF) ?\d")
_VERSION = re.compile(r"(?<![\w.$€£#])(?:v\d{1,3}(?:\.\d+)+|\d{1,4}\.\d{1,2}(?:\.\d{1,3})?)(?![\w%]|\.\d)")
_CHANGELOG = re.compile(r"release notes|change ?log", re.IGNORECASE)
_REFERENCE = re.compile(r"\W*(?:[0-9a-f]{7,40}|[\w/-]*[#!-]\d+|@[\w-]+|v?[\d.]+)\W*")


def find(layout: Layout, title: str) -> tuple[list[Section], list[int]]:
    """The stories in their order, and the paragraphs left over. Neither if the text is no roundup."""
    everything = layout.sections()
    series = [_stories_among(layout, sections, title) for sections in everything]
    chosen = best_of(
        [
            each
            for found in series
            for each in found
            if len(found) > 1 or each.paid or _stands_alone(layout, each)
        ]
    )
    stories = _without_repeats([section for section in chosen if not section.paid])
    members = Counter(section.series for section in stories)
    footer = _start_of_footer(layout)
    begun = {section.series for section in stories if section.start < footer}
    stories = [
        each
        for each in stories
        if each.start < footer or (each.series in begun and not layout.footers[each.start])
    ]
    stories = [
        section for section in stories if members[section.series] > 1 or _stands_alone(layout, section)
    ]
    if (
        not _is_roundup(layout, stories, chosen)
        or _lists_purchases(layout, stories)
        or _lists_changes(stories, title)
    ):
        return [], []
    # In a roundup, what is headed as the stories are is one too, even without a link of its own.
    dropped = [section for section in chosen if section.paid or members[section.series] > 1]
    taken = {at for section in stories + dropped for at in range(section.start, section.end)}
    main = {
        section.series
        for section in stories
        if section.words >= SHORTEST_BLURB and section.shape is Shape.MARKED and members[section.series] > 1
    }
    for section in (
        section for number in sorted(main) for section in everything[number] if section.start < footer
    ):
        span = range(section.start, section.end)
        if section.shape is Shape.MARKED and _is_article(section) and taken.isdisjoint(span):
            stories.append(section)
            taken.update(span)
    return sorted(stories, key=lambda section: section.start), _remainder(layout, dropped + stories)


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
        and (section.tie is Tie.HEADLINE or furniture.points_onward(_before_link(layout, section)))
    )


def _stories_among(layout: Layout, sections: list[Section], title: str) -> list[Section]:
    """The sections of one series that are stories, which the series as a whole has to bear out."""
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
    numbered = Counter(match[1] for section in linked if (match := _NUMBERED.match(section.title)))
    if not linked or (len(linked) > 2 and max(numbered.values(), default=0) * 5 >= len(linked) * 4):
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
            and (section.tie or _is_article(section))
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
    if (len(closed) + len(found)) * 2 > len(written) and not _are_chapters(layout, closed, title):
        return found + closed
    if len(others) * 5 >= len(written) * 4 and _are_unrelated_reports(layout, others, title):
        return found + others
    return found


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
    adjacent = sum(two.start == one.end for one, two in zip(sections, sections[1:], strict=False))  # noqa: RUF007
    return (
        len(sections) >= _FEWEST_HEADLINES
        and len(sites) * 2 > len(sections)
        and adjacent * 3 >= (len(sections) - 1) * 2
        and median(section.words for section in sections) <= _SHORTEST_ARTICLE
    )


def _are_chapters(layout: Layout, sections: list[Section], title: str) -> bool:
    """Whether sections that each close with a link are the parts of an essay that names its sources."""
    if not 2 <= len(sections) <= _MOST_CHAPTERS:
        return False
    wordings = Counter(section.pointer.casefold().partition(" ")[0] for section in sections)
    wording, alike = wordings.most_common(1)[0]
    onward = sum(furniture.points_onward(_before_link(layout, section)) for section in sections)
    brief = median(section.words for section in sections) <= 120
    if onward * 2 > len(sections) or (wording and brief and alike * 2 > len(sections)):
        return False
    if median(length(section.title) for section in sections) < 3 and not _is_periodical(layout, title):
        return True
    unity = _unity(layout, sections, title)
    # An address alone under each text is how plain text lists stories, so it takes more to doubt it.
    if all(_has_bare_address(layout, each) or each.shape is Shape.RUN_IN for each in sections):
        return unity.titled or unity.narrated
    return any(unity)


def _is_periodical(layout: Layout, title: str) -> bool:
    return bool(_PERIODICAL.search(title)) or any(
        _MASTHEAD.search(line.text[:200]) for line in layout.lines[:15]
    )


def _has_bare_address(layout: Layout, section: Section) -> bool:
    return not layout.lines[section.link_line].words and not _before_link(layout, section).endswith(":")


def _before_link(layout: Layout, section: Section) -> str:
    line = layout.lines[section.link_line]
    return (line if line.words else layout.lines[section.link_line - 1]).text[-60:]


def _are_unrelated_reports(layout: Layout, sections: list[Section], title: str) -> bool:
    """With links only in their sentences, stories differ from an essay's sections in little but their subjects."""
    return (
        len(sections) > FEWEST_STORIES
        and sections[0].shape is not Shape.UNMARKED
        and median(length(section.title) for section in sections) >= 5
        and not any(_REFERENCE.fullmatch(section.pointer) for section in sections)
        and not any(_unity(layout, sections, title))
    )


class _Unity(NamedTuple):
    """What runs through the sections of an essay."""

    worded: bool
    titled: bool
    """A word of the title."""
    narrated: bool
    """An "I" or a "we"."""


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
    if _is_periodical(layout, title):
        return _Unity(cohesion > 0.6, False, False)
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
    if len(written) < FEWEST_STORIES and len(stories) < _FEWEST_HEADLINES:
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
        priced += section.words < _SHORTEST_ARTICLE and any(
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


def _is_article(section: Section) -> bool:
    return (
        _SHORTEST_ARTICLE <= section.words <= _LONGEST_ARTICLE
        and not section.paid
        and not furniture.is_appeal(section.title)
    )
