"""Marks the words that counted or matched, in text or in safe HTML."""

import html
from collections.abc import Mapping
from typing import Literal

import regex
from markupsafe import Markup

from filterd.kit.scripts import UNSPACED

Marks = Mapping[str, Literal["for", "against", "found"]]
"""How to mark each word or phrase, which is given in lower case."""

# Sanitised HTML always quotes its attributes with double quotes.
ATTRIBUTES = r'(?:[^>"]++|"[^"]*+")*+'
TAG = f"<{ATTRIBUTES}>"
TAG_OR_ENTITY = rf"{TAG}|&#?\w+;"
_SPACED_LETTER = f"[^\\W_{UNSPACED}\uac00-\ud7af]"
_BEFORE_MATCH, _EXCERPT = 40, 300


def marked(text: str, marks: Marks) -> Markup:
    return Markup(marked_html(html.escape(text, quote=False), marks))


def excerpt(text: str, marks: Marks) -> str | None:
    """The text from shortly before the first marked word."""
    found = regex.search(_words(marks), text, regex.IGNORECASE) if marks else None
    if not found or found.start() <= _BEFORE_MATCH:
        return text[:_EXCERPT] if found else None
    start = found.start() - _BEFORE_MATCH
    start = text.find(" ", start, found.start()) + 1 or start
    return f"…{text[start : start + _EXCERPT]}"


def marked_html(safe_html: str, marks: Marks) -> str:
    def mark(found: regex.Match[str]) -> str:
        kind = marks.get((found[1] or "").lower())
        return f'<mark class="{kind}">{found[1]}</mark>' if kind else found[0]

    if not marks:
        return safe_html
    return regex.sub(f"{TAG_OR_ENTITY}|({_words(marks)})", mark, safe_html, flags=regex.IGNORECASE)


def _words(marks: Marks) -> str:
    """For `regex`, since `re` is slow to compile each use of so wide a class of letters."""
    words = sorted(marks, key=len, reverse=True)
    spaced = "|".join(regex.escape(word) for word in words if regex.match(_SPACED_LETTER, word))
    others = [regex.escape(word) for word in words if not regex.match(_SPACED_LETTER, word)]
    return "|".join([f"(?<!{_SPACED_LETTER})(?:{spaced})(?!{_SPACED_LETTER})"] * bool(spaced) + others)
