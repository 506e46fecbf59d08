"""Cutting text into words, in any script."""

import unicodedata
from collections.abc import Iterator

import regex

_MAX_CHARACTERS = 20_000
_MAX_WORD = 40
# Korean has spaces, but glues particles to its nouns, so it gains from the same treatment.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(f"[{_UNSPACED}]+")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_INITIALS = r"(?:[a-z]\.){2,}"
_LANGUAGE_NAME = r"[a-z](?:\+\+|\#)(?!\w)"
_WORD = regex.compile(rf"{_INITIALS}|{_LANGUAGE_NAME}|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1)
_INVISIBLE = regex.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]")


def split(text: str) -> Iterator[str]:
    """Lower-case words. Scripts without spaces give pairs of characters, and single ideographs."""
    text = text[:_MAX_CHARACTERS]
    if not (plain := text.isascii()):
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    text = text.lower().replace("ß", "ss")
    yield from (word for word in _WORD.findall(text) if len(word) <= _MAX_WORD)
    if not plain:
        for run in _UNSPACED_RUN.findall(text):
            yield from (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
            if len(run) > 1:
                yield from _IDEOGRAPH.findall(run)
