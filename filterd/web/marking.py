"""An item as safe HTML, with the words that counted or matched marked."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from filterd.api import Item
from filterd.kit.html import from_text, sanitise
from filterd.kit.scripts import UNSPACED
from filterd.web.direction import Direction, direction, has_right_to_left

Marks = Mapping[str, Literal["for", "against", "found"]]
"""How to mark each word or phrase, which is given in lower case."""

# Sanitised HTML always quotes its attributes with double quotes.
_ATTRIBUTES = r'(?:[^>"]++|"[^"]*+")*+'
_TAG = f"<{_ATTRIBUTES}>"
_TAG_OR_ENTITY = rf"{_TAG}|&#?\w+;"
_BLOCKS = r"(?:p|li|h[1-6]|dd|dt|figcaption|div|blockquote|pre|table|ul|ol)\b"
_BLOCK = re.compile(rf"<({_BLOCKS})({_ATTRIBUTES})>((?:[^<]++|(?!</?{_BLOCKS}){_TAG})*+)|{_TAG}")
_CODE_OR_TAG = re.compile(rf"<(pre|code)\b.*?</\1>|{_TAG_OR_ENTITY}", re.DOTALL)
_SPACED_LETTER = f"[^\\W_{UNSPACED}\uac00-\ud7af]"
_BEFORE_MATCH, _EXCERPT = 40, 300


@dataclass(frozen=True)
class Readable:
    title: Markup
    body: Markup
    direction: Direction
    hides_images: bool
    lead_image: str | None


def readable(item: Item, marks: Marks | None = None, *, images: bool = False) -> Readable:
    body = sanitise(item.html, images=images) if item.html else from_text(item.text)
    # A post that has pictures usually has the lead among them.
    lead = item.image if item.image and "<img" not in (item.html or "") else None
    return Readable(
        marked(item.headline, marks or {}),
        _marked(_laid_out(body), marks or {}),
        direction(_prose(body)),
        hides_images=not images and bool(lead or "<img" in (item.html or "")),
        lead_image=lead if images else None,
    )


def marked(text: str, marks: Marks) -> Markup:
    return _marked(html.escape(text, quote=False), marks)


def excerpt(text: str, marks: Marks) -> str | None:
    """The text from shortly before the first marked word."""
    found = re.search(_words(marks), text, re.IGNORECASE) if marks else None
    if not found or found.start() <= _BEFORE_MATCH:
        return found and text[:_EXCERPT]
    start = found.start() - _BEFORE_MATCH
    start = text.find(" ", start, found.start()) + 1 or start
    return f"…{text[start : start + _EXCERPT]}"


def _prose(safe_html: str) -> str:
    return _CODE_OR_TAG.sub(" ", safe_html)


def _laid_out(safe_html: str) -> str:
    """Keys can scroll what may be too wide, and in a text of mixed scripts each paragraph runs its own way."""
    mixed = has_right_to_left(safe_html)

    def adjust(found: re.Match[str]) -> str:
        name, attributes, content = found.groups()
        if name in ("table", "pre"):
            return f'<{name} tabindex="0"{attributes}>{content}'
        if name and mixed and not re.search(' dir="(rtl|ltr)"', attributes) and _prose(content).strip():
            return f'<{name} dir="{direction(_prose(content))}"{attributes}>{content}'
        return found[0]

    return _BLOCK.sub(adjust, safe_html)


def _marked(safe_html: str, marks: Marks) -> Markup:
    def mark(found: re.Match[str]) -> str:
        kind = marks.get((found[1] or "").lower())
        return f'<mark class="{kind}">{found[1]}</mark>' if kind else found[0]

    if not marks:
        return Markup(safe_html)
    return Markup(re.sub(f"{_TAG_OR_ENTITY}|({_words(marks)})", mark, safe_html, flags=re.IGNORECASE))


def _words(marks: Marks) -> str:
    return "|".join(map(_pattern, sorted(marks, key=len, reverse=True)))


def _pattern(word: str) -> str:
    if not re.match(_SPACED_LETTER, word):
        return re.escape(word)
    return f"(?<!{_SPACED_LETTER}){re.escape(word)}(?!{_SPACED_LETTER})"
