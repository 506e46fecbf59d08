"""From an item to the items that it lists, and the remainder that none of them took."""

import hashlib
import html
import re
import textwrap
from dataclasses import replace
from typing import NamedTuple

from filterd.api import Item
from filterd.kit.similarity import tokens
from filterd.kit.urls import is_web, unwrapped
from filterd.text.roundups import digests, markup, plain, stories
from filterd.text.roundups.layout import Layout
from filterd.text.roundups.lines import Line, Link, length
from filterd.text.roundups.sections import Section, Tie

_MOST_CLIPPINGS = 300
"""An item with more is a directory, and stays whole."""
_MOST_LINES = 6000
_REPLY = re.compile(r"(?:\[[^\]]{1,60}\] ?)?(?:re|aw|sv|antw)\b ?:", re.IGNORECASE)
_ALERTER = re.compile(r"(?:alert|scholar).{0,20}no.?reply|no.?reply.{0,20}(?:alert|scholar)|\balerts?@")
_FIRST_SENTENCE = re.compile(r".{20,}?[.!?。](?= [^a-z]|$)")


class Split(NamedTuple):
    """Each word of a roundup is in one clipping or in the remainder."""

    clippings: list[Item]
    remainder: str
    topic_text: str
    """The remainder without its footer, and without the lines that only repeat headlines."""


def split(item: Item) -> Split | None:
    """None if the item is no roundup. Its HTML should still have its styles."""
    mail = item.envelope
    is_alert = any(map(_ALERTER.search, item.facets.get("sender", ())))
    if (
        # A letter is about what its writer says, and an episode about its recording, whatever links they list.
        (mail and (mail.names_user or mail.from_user or not (mail.bulk or is_alert)))
        or _REPLY.match(item.title)
        or any(each.type.startswith(("audio", "video")) for each in item.enclosures)
    ):
        return None
    found, rest, footer = digests.posts(item) or _stories(item, is_alert)
    if not 0 < len(found) <= _MOST_CLIPPINGS:
        return None
    digest = hashlib.blake2b(item.id.encode(errors="replace"), digest_size=12).hexdigest()
    inherited = {
        name: values for name, values in item.facets.items() if name in ("sender", "list", "feed", "folder")
    }
    clippings = [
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
    headlines = {word for each in found for word in tokens(f"{each.title} {each.author or ''}")}
    new = [text for text in rest if any(word not in headlines for word in tokens(text) if not word.isdigit())]
    return Split(clippings, "\n".join(filter(None, rest + footer)), "\n".join(new))


def _stories(item: Item, is_alert: bool) -> tuple[list[Item], list[str], list[str]]:
    """The clippings, the lines that they leave, and the footer's."""
    if item.html and item.html.lower().count("href") > 1:
        lines = markup.read(item.html, item.url)
    else:
        lines = plain.read(item.text) if item.text.count("://") > 1 else []
    if not 0 < len(lines) <= _MOST_LINES:
        return [], [], []
    layout = Layout(lines, item.url)
    found = stories.search_results(layout) if is_alert else []
    if not found and (not item.envelope or item.envelope.bulk):
        found = stories.find(layout, item.title)
    # A clipping is made only of what it cuts out of `left`, so that no word is lost or doubled.
    left = [line.text for line in lines]
    clippings = [_cut_out(section, lines, left) for section in found]
    footer = [at for at in range(found[-1].end if found else 0, len(lines)) if layout.footers[at]]
    return clippings, [text for at, text in enumerate(left) if at not in footer], [left[at] for at in footer]


def _cut_out(section: Section, lines: list[Line], left: list[str]) -> Item:
    texts, paragraphs = [], []
    for at in range(section.start, section.end):
        line = lines[at]
        first, start = (section.title_at.start, section.title_at.stop) if at == section.start else (0, 0)
        end = (
            max(start, _end_of_text(line, section))
            if at == section.start or line.prose or line.words > 5
            else 0
        )
        left[at] = f"{line.text[:first]} {line.text[end:]}".strip()
        text = line.text[start:end].lstrip(" :.|·•–—-" if start else "")
        if text:
            texts.append(text)
            paragraphs.append(_paragraph(line, end - len(text), end))
    opening = found[0] if (found := _FIRST_SENTENCE.match("".join(texts)[:200])) else "".join(texts)[:200]
    return Item(
        id="",
        title=section.title or textwrap.shorten(opening, 140, placeholder="…"),
        url=unwrapped(section.url) or None,
        author=section.author,
        text="\n\n".join(texts),
        html="\n".join(paragraphs) or None,
    )


def _end_of_text(line: Line, section: Section) -> int:
    """Before a closing "read more"."""
    last = line.links[-1] if line.links and section.tie is Tie.CLOSING else Link("", 0, 0)
    if last.url == section.url and last.end >= len(line.text) - 3 and 0 < length(line.wording(last)) <= 5:
        return len(line.text[: last.start].rstrip(" ([|–—-"))
    return len(line.text)


def _paragraph(line: Line, start: int, end: int) -> str:
    parts = []
    for link in line.links:
        if start <= link.start and link.end <= end and is_web(link.url):
            address = html.escape(unwrapped(link.url))
            words = html.escape(line.text[link.start : link.end])
            parts.append(html.escape(line.text[start : link.start]))
            parts.append(f'{"" if words else " "}<a href="{address}">{words or address}</a>')
            start = link.end
    return f"<p>{''.join(parts)}{html.escape(line.text[start:end])}</p>"
