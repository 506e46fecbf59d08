"""Tells an essay's chapters from stories, where the headlines are not links and the layout is the same."""

import re
from collections import Counter
from statistics import median

from filterd.text import words
from filterd.text.languages import ENGLISH_FUNCTION_WORDS
from filterd.text.roundups import phrases
from filterd.text.roundups.layout import Layout, Shape
from filterd.text.roundups.lines import length
from filterd.text.roundups.sections import Section, Tie

_MOST_CHAPTERS = 10
_LONG_CHAPTER = 300
_NARRATOR = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


def are_stories(layout: Layout, sections: list[Section], title: str) -> bool:
    """Of the written sections of one series. If most are stories, those without a link are too."""
    shapes = Counter(section.shape for section in sections)
    marked = shapes[Shape.MARKED] or shapes[Shape.RUN_IN]
    headed = sum(section.tie is Tie.HEADLINE for section in sections)
    closed = [section for section in sections if section.tie is Tie.CLOSING]
    onward = sum(phrases.points_onward(section.pointer) for section in closed)
    if headed + onward >= max(2, marked / 3 if marked else len(sections) / 2):
        return True
    is_issue = phrases.is_periodical(title, layout.lines[:15])
    worded = median(length(section.title) for section in closed or sections)
    is_brief = median(section.words for section in sections) < _LONG_CHAPTER
    if (headed + len(closed)) * 2 > len(sections) and (is_issue or is_brief):
        if is_issue and worded > 1 and sum(phrases.cites(each.pointer) for each in closed) * 2 < len(closed):
            return True
        return worded >= (3 if marked else 4) and not _is_one_subject(layout, sections, title)
    if not (marked and (is_issue or onward)):
        return False
    contents = " ".join(line.text for line in layout.lines[: sections[0].start] if line.words < 20).casefold()
    announced = sum(each.title[:20].casefold().rstrip(".") in contents for each in sections)
    # With links only in their sentences, stories differ from chapters in little but their subjects.
    is_news = len(sections) >= 4 and worded >= 5 and not _is_one_subject(layout, sections, title)
    return is_news or announced >= max(3, len(sections) * 0.6)


def _is_one_subject(layout: Layout, sections: list[Section], title: str) -> bool:
    """Whether the same words, a word of the title, or an "I" or "we" run through them."""
    paragraphs = [line.text if line.words > 12 else "" for line in layout.lines]
    texts = [" ".join([each.title, *paragraphs[each.start : each.end]]) for each in sections]
    spread = Counter(word for text in texts for word in _keywords(text))
    # For the ten words that spread most, the share of the other sections that have them.
    cohesion = sum(count - 1 for _, count in spread.most_common(10)) / (10 * (len(sections) - 1))
    # A roundup may take its title from one headline, whose words then turn up elsewhere by chance.
    borrowed = any(length(each.title) > 3 and each.title[:30].lower() in title.lower() for each in sections)
    titled = 0 if borrowed else max((spread[word] for word in _keywords(title)), default=0)
    narrated = sum(bool(_NARRATOR.search(text)) for text in texts)
    # An address alone under a text is how plain text lists stories, even on one theme.
    listed = not all(layout.lines[each.link_line].words for each in sections)
    is_one = titled >= max(2, len(sections) / 2) or narrated * 5 >= len(sections) * 4
    return len(sections) <= _MOST_CHAPTERS and (is_one or (cohesion > 0.25 and not listed))


def _keywords(text: str) -> set[str]:
    """Cut to their first letters, which stems any language roughly. Only the opening counts, so that length does not."""
    found = words.split(text[:1500])[:100]
    return {word[:6] for word in found if len(word) > 3 and word not in ENGLISH_FUNCTION_WORDS}
