"""An item as safe HTML, with the words that counted marked."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from filterd.api import Item
from filterd.kit.html import from_text, sanitise
from filterd.kit.scripts import UNSPACED

# Sanitised HTML always quotes its attributes with double quotes.
_TAG_OR_ENTITY = r'<(?:[^>"]++|"[^"]*+")*+>|&#?\w+;'
_SPACED_LETTER = f"[^\\W_{UNSPACED}\uac00-\ud7af]"


@dataclass(frozen=True)
class Readable:
    title: Markup
    body: Markup
    hides_images: bool


def readable(item: Item, weights: Mapping[str, float] | None = None, *, images: bool = False) -> Readable:
    """`weights` are by word, in lower case."""
    body = sanitise(item.html, images=images) if item.html else from_text(item.text)
    return Readable(
        _marked(html.escape(item.title or "(untitled)"), weights or {}),
        _marked(body, weights or {}),
        hides_images=not images and "<img" in (item.html or ""),
    )


def _marked(safe_html: str, weights: Mapping[str, float]) -> Markup:
    def mark(found: re.Match[str]) -> str:
        if not (weight := weights.get((found[1] or "").lower())):
            return found[0]
        return f'<mark class="{"for" if weight > 0 else "against"}">{found[1]}</mark>'

    if not weights:
        return Markup(safe_html)
    words = "|".join(map(_pattern, sorted(weights, key=len, reverse=True)))
    return Markup(re.sub(f"{_TAG_OR_ENTITY}|({words})", mark, safe_html, flags=re.IGNORECASE))


def _pattern(word: str) -> str:
    if not re.match(_SPACED_LETTER, word):
        return re.escape(word)
    return f"(?<!{_SPACED_LETTER}){re.escape(word)}(?!{_SPACED_LETTER})"
