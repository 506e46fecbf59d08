"""Which way a text runs.

A browser's `dir="auto"` goes by the first letter, so Hebrew that starts with "iPhone" comes out scrambled.
"""

from typing import Literal

import regex

Direction = Literal["ltr", "rtl"]

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SAMPLE = 4000
# Latin names are common in Hebrew and Arabic, and the reverse is rare, so a minority is enough.
_RIGHT_TO_LEFT_SHARE = 1 / 3


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT.search(text) is not None


def direction(text: str) -> Direction:
    if not has_right_to_left(text := text[:_SAMPLE]):
        return "ltr"
    words = _WORD.findall(text)
    right_to_left = sum(_RIGHT_TO_LEFT.match(word) is not None for word in words)
    return "rtl" if right_to_left >= _RIGHT_TO_LEFT_SHARE * len(words) else "ltr"
