"""An item's own text as safe HTML that reads well: with its direction, its notes, and its images on request."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup

from filterd.kit.html import from_text, sanitise
from filterd.kit.urls import canonical, site_of
from filterd.model import Stored
from filterd.web.direction import Direction, direction, has_right_to_left
from filterd.web.marking import ATTRIBUTES, TAG, TAG_OR_ENTITY, Marks, marked, marked_html

_BLOCKS = r"(?:p|li|h[1-6]|dd|dt|figcaption|div|blockquote|pre|table|ul|ol)\b"
_BLOCK = re.compile(rf"<({_BLOCKS})({ATTRIBUTES})>((?:[^<]++|(?!</?{_BLOCKS}){TAG})*+)|{TAG}")
_CODE_OR_TAG = re.compile(rf"<(pre|code)\b.*?</\1>|{TAG_OR_ENTITY}", re.DOTALL)
_OPENING_TAG = re.compile(rf"<(\w+)({ATTRIBUTES})>")
_ATTRIBUTE = re.compile(r'([\w:-]+)="([^"]*)"')
_NOTE = re.compile(r"fn|ftn|edn|note|ref", re.IGNORECASE)
_PLACEHOLDER = Markup(
    '<button type="button" class="image" data-src="{0}" data-alt="{1}">{2} <small>{1}</small></button>'
)


@dataclass(frozen=True)
class Readable:
    title: Markup
    body: Markup
    direction: Direction
    hides_images: bool


def readable(stored: Stored, marks: Marks | None = None, *, images: bool = False) -> Readable:
    item = stored.item
    body = sanitise(item.html) if item.html else from_text(item.text)
    # A post that has pictures usually has the lead among them.
    if item.image and "<img" not in body:
        body = sanitise(f'<img src="{html.escape(item.image)}" alt="">') + body
    shown = marked_html(_laid_out(_with_notes(body, f"in-{stored.id}-", item.url)), marks or {})
    if not images:
        shown = _OPENING_TAG.sub(
            lambda tag: _placeholder(_attributes(tag)) if tag[1] == "img" else tag[0], shown
        )
    return Readable(
        marked(item.headline, marks or {}), Markup(shown), direction(_prose(body)), "<button" in shown
    )


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(tag[2])}


def _placeholder(image: dict[str, str]) -> str:
    alt = image.get("alt", "")
    is_pixel = any(image.get(side, "").removesuffix("px") in ("0", "1", "2") for side in ("width", "height"))
    is_emoji = 0 < len(alt) <= 4 and not re.search(r"\w", alt)
    if is_pixel or is_emoji or not site_of(image.get("src")):
        return html.escape(alt)
    return str(_PLACEHOLDER.format(image["src"], alt, f"Load the image from {site_of(image['src'])}"))


def _with_notes(safe_html: str, prefix: str, url: str | None) -> str:
    """Links within the text stay within it. The prefix keeps its IDs apart from the page's, and from other items'."""
    tags = [_attributes(tag) for tag in _OPENING_TAG.finditer(safe_html)]
    known = {each[name] for each in tags for name in ("id", "name") if name in each}
    own, targets, by_number = canonical((url or "").partition("#")[0]), {}, defaultdict(list)
    for place, each in enumerate(tags):
        page, _, fragment = each.get("href", "").partition("#")
        is_own = not page or canonical(page) == own
        # A feed may have resolved the link against its own address.
        if fragment in known and fragment and (is_own or _NOTE.search(fragment)):
            targets[place] = f"id-{fragment}"
        elif is_own and (number := re.findall(r"\d+", fragment)):
            by_number[tuple(number)].append((place, fragment))
    # Where the IDs were lost, a note and its mark are the two links that share a number, such as fn2 and fnref2.
    for (first, one), (second, other) in (links for links in by_number.values() if len(links) == 2):
        if one != other:
            targets |= {first: _id_of(tags[second], second), second: _id_of(tags[first], first)}
    places = iter(enumerate(tags))

    def rewrite(tag: re.Match[str]) -> str:
        place, each = next(places)
        if not (place in targets or "id" in each or "name" in each or each.get("href", "").startswith("#")):
            return tag[0]
        changed = {name: value for name, value in each.items() if name not in ("name", "href")}
        changed["id"] = prefix + _id_of(each, place)
        if place in targets:
            changed |= {"href": f"#{prefix}{targets[place]}", "data-note": ""}
        elif not each.get("href", "#").startswith("#"):
            changed["href"] = each["href"]
        return "<{} {}>".format(
            tag[1], " ".join(f'{name}="{html.escape(value)}"' for name, value in changed.items())
        )

    return _OPENING_TAG.sub(rewrite, safe_html)


def _id_of(attributes: dict[str, str], place: int) -> str:
    return f"id-{name}" if (name := attributes.get("id") or attributes.get("name")) else f"tag-{place}"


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
