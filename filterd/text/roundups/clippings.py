"""From an item to the items that it lists."""

import hashlib
import html
import re
from dataclasses import replace

from filterd.api import Enclosure, Item
from filterd.kit.urls import is_web, unwrapped
from filterd.text.roundups import choosing, digests, markup, plain
from filterd.text.roundups.layout import Layout
from filterd.text.roundups.lines import Line
from filterd.text.roundups.sections import Section, Tie
from filterd.text.roundups.series import FEWEST_STORIES

MOST_CLIPPINGS = 300
"""An item with more is a directory, and stays whole."""
_LONGEST_TEXT = 400_000
_MOST_LINES = 6000
_SHORTEST_EDITORIAL = 150
_REPLY = re.compile(r"(?:\[[^\]]{1,60}\] ?)?(?:re|aw|sv|antw)\b ?:", re.IGNORECASE)
_HREF = re.compile(r"href", re.IGNORECASE)


def split(item: Item) -> list[Item]:
    """The item's clippings, or none if it is no roundup. Its HTML should still have its styles."""
    if _REPLY.match(item.title) or any(map(_is_recording, item.enclosures)):
        return []
    found = digests.posts(item) or _stories(item)
    if len(found) > MOST_CLIPPINGS:
        return []
    digest = hashlib.blake2b(item.id.encode(errors="replace"), digest_size=12).hexdigest()
    inherited = {name: values for name, values in item.facets.items() if name in ("sender", "list")}
    return [
        replace(
            clipping,
            id=f"clipping:{digest}:{number}",
            author=clipping.author or item.author,
            published=clipping.published or item.published,
            facets={**inherited, **clipping.facets},
            private=item.private,
            backlog=item.backlog,
        )
        for number, clipping in enumerate(found, 1)
    ]


def _is_recording(enclosure: Enclosure) -> bool:
    """An episode's notes list links, but the episode is the item."""
    return (enclosure.type or "").startswith(("audio", "video"))


def _stories(item: Item) -> list[Item]:
    if item.html and len(_HREF.findall(item.html)) >= FEWEST_STORIES:
        lines = markup.read(item.html, item.url)
    elif item.text.count("://") >= FEWEST_STORIES and len(item.text) <= _LONGEST_TEXT:
        lines = plain.read(item.text)
    else:
        return []
    if not FEWEST_STORIES <= len(lines) <= _MOST_LINES:
        return []
    layout = Layout(lines, item.url)
    stories, rest = choosing.find(layout, item.title)
    clippings = [_story(lines, section) for section in stories]
    # The roundup itself is not scored, so what its editor wrote at length must not be lost between the stories.
    if sum(layout.prose[at] for at in rest) >= _SHORTEST_EDITORIAL:
        clippings.insert(0, _clipping(item.title, item.url, [(lines[at], 0) for at in rest]))
    return clippings


def _story(lines: list[Line], section: Section) -> Item:
    head, *body = lines[section.start : section.end]
    if section.tie is Tie.CLOSING and section.pointer:
        head, *body = (_without_pointer(line, section) for line in (head, *body))
    after_title = len(head.text) - len(head.text[section.title_end :].lstrip(" :.|·•–—-"))
    paragraphs = [(head, after_title), *((line, 0) for line in body if not _only_points(line))]
    return _clipping(section.title, unwrapped(section.url) if section.url else None, paragraphs)


def _without_pointer(line: Line, section: Section) -> Line:
    last = line.links[-1] if line.links else None
    if not last or last.url != section.url or last.end < len(line.text) - 3 or last.start < section.title_end:
        return line
    return replace(line, text=line.text[: last.start].rstrip(" ([|–—-"), links=line.links[:-1])


def _only_points(line: Line) -> bool:
    """Whether it is a "read more" or a row of buttons."""
    worded = sum(link.end - link.start for link in line.links)
    return bool(line.links) and (
        not line.words or (line.words <= 5 and (worded * 2 > len(line.text) or not worded))
    )


def _clipping(title: str, url: str | None, paragraphs: list[tuple[Line, int]]) -> Item:
    """`paragraphs` are lines, each from a given character on."""
    paragraphs = [(line, start) for line, start in paragraphs if line.text[start:]]
    return Item(
        id="",
        title=title,
        url=url,
        text="\n\n".join(line.text[start:] for line, start in paragraphs),
        html="\n".join(_paragraph(line, start) for line, start in paragraphs) or None,
    )


def _paragraph(line: Line, start: int) -> str:
    parts = []
    for link in line.links:
        if link.start >= start and is_web(link.url):
            address = html.escape(unwrapped(link.url))
            words = html.escape(line.text[link.start : link.end])
            parts.append(html.escape(line.text[start : link.start]))
            parts.append(f'{"" if words else " "}<a href="{address}">{words or address}</a>')
            start = link.end
    return f"<p>{''.join(parts)}{html.escape(line.text[start:])}</p>"
