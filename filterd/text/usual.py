"""Whether a message resembles its sender's usual mail in what is its own.

A shop puts one header and footer round its offers and its alerts alike, so those say nothing. They are taken off
both sides before length, links and wording are compared.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from filterd.api import Item

_READ = 12_000
_RUN = 3
"""So many words in a row are a phrase, which is repeated or not."""
_MOSTLY = 0.6
_BLANK = 4
"""The most words that fill a blank in a repeated sentence."""
_FOOTER = 20
_BRIEF = 80
"""In words. Codes, receipts and alerts seldom say more, so here a like length is no evidence."""
_BRIEF_LENGTHS, _LENGTHS = 2, 4
_FAMILIAR = 0.5
_AS_FAMILIAR = 0.6

_LINK = re.compile(r"https?://[^\s<>\"]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=[A-Z])")
# Thai, Japanese and Chinese have no spaces, so a character is a word there.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff%!$€£¥]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")
_FIGURE = re.compile(r"\d+[.,:h]\d\d(?!\d)|\d{3}[ -]\d{3}|(?!(?:19|20)\d\d\b)\b\d{4,}")

Likeness = Literal["like", "unclear", "unlike"]
_Phrase = tuple[str, ...]


class Comparison(NamedTuple):
    likeness: Likeness
    own_text: str
    has_footer: bool
    """So much is repeated that, as a whole, it looks like any other message of its sender."""


class _Letter:
    def __init__(self, item: Item) -> None:
        self.subject = _words(item.title)
        self.links = len(_LINK.findall(item.text)) or (item.html or "").count("href=")
        self.sentences = [(each, _words(each)) for each in _SENTENCE_END.split(item.text[:_READ])]
        self.phrases = {phrase for _, words in self.sentences for phrase in _phrases(words)}
        self.words = {word for _, words in self.sentences for word in words}
        self.length = sum(len(words) for _, words in self.sentences)
        self.figures = set(_FIGURE.findall(_LINK.sub(" ", item.text[:_READ])))

    def own(self, repeated: Set[_Phrase]) -> list[tuple[str, list[str]]]:
        return [(text, words) for text, words in self.sentences if not _is_repeated(words, repeated)]


def compare(item: Item, usual: Sequence[Item]) -> Comparison:
    """With at least one usual message."""
    letter, others = _Letter(item), [_Letter(each) for each in usual]
    times = Counter(phrase for each in others for phrase in each.phrases)
    often = max(min(2, len(others)), len(others) / 3)
    # Only what this message has too: what the others repeat and it lacks is the wording of their kind.
    repeated = {phrase for phrase in letter.phrases if times[phrase] >= often}
    own = letter.own(repeated)
    return Comparison(
        _likeness(letter, others, repeated),
        "\n".join(text for text, _ in own),
        has_footer=len(repeated) >= _FOOTER,
    )


def continues_series(item: Item, usual: Sequence[Item]) -> bool:
    """Its subject is that of two of them but for a number or a date. One that never changes says nothing."""
    words = _words(item.title)
    return len({each.title for each in usual if _words(each.title) == words} - {item.title}) >= 2


def _likeness(letter: _Letter, others: list[_Letter], repeated: Set[_Phrase]) -> Likeness:
    own, *theirs = ([word for _, words in each.own(repeated) for word in words] for each in (letter, *others))
    lengths, links = [len(each) for each in theirs], [each.links for each in others]
    is_brief, spread = len(own) < _BRIEF, max(links) - min(links)
    if letter.links < min(links) / 2 or (
        is_brief and not min(links) - spread <= letter.links <= max(links) + spread
    ):
        return "unlike"
    if not own:
        return _as_form(letter, others, is_whole=not median(lengths))
    factor = _BRIEF_LENGTHS if is_brief else _LENGTHS
    # It may reuse parts of several of them, and is no shorter for that.
    rests = [
        min(length, each.length - letter.length + len(own))
        for length, each in zip(lengths, others, strict=True)
    ]
    if not min(median(rests) / factor, min(rests)) <= len(own) <= factor * max(lengths):
        return "unlike"
    # The footer's words are mostly the small ones of its language, which any text has.
    common = {word for phrase in repeated for word in phrase}
    ours, *vocabularies = (
        {*words, *each.subject} - common
        for each, words in zip((letter, *others), (own, *theirs), strict=True)
    )
    times = Counter(word for each in vocabularies for word in each)
    familiar = sum(word in times for word in ours) / (len(ours) or 1)
    usually = median(sum(times[word] > 1 for word in each) / (len(each) or 1) for each in vocabularies)
    if familiar < _AS_FAMILIAR * usually:
        return "unlike"
    return "unclear" if is_brief and familiar < _FAMILIAR else "like"


def _as_form(letter: _Letter, others: list[_Letter], *, is_whole: bool) -> Likeness:
    """It has no sentence of its own. Sums, times and codes in the blanks make it a receipt or a reminder."""
    if letter.figures - set.intersection(*(each.figures for each in others)) and "%" not in letter.words:
        return "unclear"
    return "like" if is_whole or letter.words.difference(*(each.words for each in others)) else "unlike"


def _words(text: str) -> list[str]:
    words = _WORD.findall(_LINK.sub(" ", text).casefold())
    return [word if word.isalpha() or not word.isalnum() else "0" for word in words]


def _phrases(words: list[str]) -> Iterator[_Phrase]:
    """A sentence that is shorter than a phrase is one itself."""
    return (tuple(words[at : at + _RUN]) for at in range(max(len(words) - _RUN + 1, bool(words))))


def _is_repeated(words: list[str], repeated: Set[_Phrase]) -> bool:
    starts = [at for at, phrase in enumerate(_phrases(words)) if phrase in repeated]
    covered = {at + step for at in starts for step in range(_RUN)}
    # A sentence with no full stop runs into the footer, and must not vanish with it.
    widest = max(after - before - 1 for before, after in pairwise([-1, *sorted(covered), len(words)]))
    return bool(words) and len(covered) >= _MOSTLY * len(words) and widest <= _BLANK
