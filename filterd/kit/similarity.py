"""Whether two texts tell the same story."""

import difflib
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from filterd.kit.scripts import UNSPACED

_TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|[{UNSPACED}]")
_ASCII_GAPS = "".join(chr(code) if chr(code).isalnum() else " " for code in range(128))
_MOST_CHARACTERS = 12_000
_TYPO = 0.75
_LONGEST_TYPO = 100
_HEADLINE = 25
_MOST_STEPS = 1_000_000


class _Matcher(difflib.SequenceMatcher[str]):
    """Stops finding matches after so many steps, since texts of a few repeated words take cubic time."""

    b2j: dict[str, list[int]]
    a: Sequence[str]
    _steps = 0

    @cached_property
    def _steps_before(self) -> list[int]:
        """What a search costs, up to each place in the first text."""
        return list(accumulate((1 + len(self.b2j.get(each, ())) for each in self.a), initial=0))

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        self._steps += self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        if self._steps >= _MOST_STEPS:
            return difflib.Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def tokens(text: str) -> list[str]:
    if text.isascii():
        return text[:_MOST_CHARACTERS].translate(_ASCII_GAPS).split()
    return _TOKEN.findall(text, 0, _MOST_CHARACTERS)


def same_story(first: Sequence[str], second: Sequence[str]) -> bool:
    """True when one is nearly all within the other, and they do not disagree on names or figures.

    Reports written from a template agree as closely as a repeat does. What tells them apart is that
    they put other names and figures in the same places, where a repeat only gains or loses words.
    """
    shorter, longer = sorted((len(first), len(second)))
    ours, theirs = [word.lower() for word in first], [word.lower() for word in second]
    if ours == theirs:
        return True
    if shorter < 0.5 * longer or overlap(ours, theirs) < 0.75:
        return False
    if longer < _HEADLINE and not _one_adds_to_the_other(ours, theirs):
        return False
    matcher = _Matcher(None, ours, theirs, autojunk=shorter > 400)
    if sum(match.size for match in matcher.get_matching_blocks()) < 0.85 * shorter:
        return False
    disagreements = 0
    for change, start, end, other_start, other_end in matcher.get_opcodes():
        if change == "replace":
            here, there = first[start:end], second[other_start:other_end]
            # Each publisher has its own dateline and footer.
            at_edge = start == 0 or end == len(first)
            wrapping = at_edge and max(len(here), len(there)) > 3 * min(len(here), len(there))
            disagreements += not wrapping and _disagree(here, there)
            if disagreements > shorter // 400:
                return False
    return True


def _one_adds_to_the_other(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """In a headline every word counts, and a changed name need not stand in the same place."""
    return set(ours) <= set(theirs) or set(theirs) <= set(ours) or differs_by_typos(ours, theirs)


def _disagree(first: Sequence[str], second: Sequence[str]) -> bool:
    figures = [re.findall(r"\d", "".join(words)) for words in (first, second)]
    if any(figures):
        return figures[0] != figures[1]
    if _is_typo("".join(first).lower(), "".join(second).lower()):
        return False
    # Scripts without capitals cannot show their names, so there every change counts.
    return all(any(not word.islower() for word in words) for words in (first, second))


def differs_by_typos(first: Sequence[str], second: Sequence[str]) -> bool:
    """True when a few words are spelled a little differently, and no figure has changed."""
    ours, theirs = [word.lower() for word in first], [word.lower() for word in second]
    if not ours or abs(len(ours) - len(theirs)) > 2:
        return False
    opcodes = _Matcher(None, ours, theirs, autojunk=len(ours) > 400).get_opcodes()
    changes = [
        ("".join(ours[start:end]), "".join(theirs[other_start:other_end]))
        for change, start, end, other_start, other_end in opcodes
        if change != "equal"
    ]
    return len(changes) <= 1 + len(ours) // 30 and all(
        re.findall(r"\d", here) == re.findall(r"\d", there) and _is_typo(here, there)
        for here, there in changes
    )


def overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """The share of the shorter text's words that the other has too."""
    ours, theirs = set(map(str.lower, first)), set(map(str.lower, second))
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)


def _is_typo(first: str, second: str) -> bool:
    if sorted(first) == sorted(second):
        return True
    return max(len(first), len(second)) <= _LONGEST_TYPO and _Matcher(None, first, second).ratio() >= _TYPO
