"""An item's lead image, enclosures and discussion, as a reader sees them."""

import html
from dataclasses import asdict
from typing import Any

from filterd.api import Enclosure, Item
from filterd.kit.html import from_text, links_line
from filterd.kit.urls import site_of

_KINDS = {"audio": "Audio", "video": "Video", "image": "Picture"}


def label(enclosure: Enclosure) -> str:
    """Such as "Audio, 55 MB"."""
    kind = _KINDS.get(enclosure.type.partition("/")[0], "File")
    if enclosure.type == "text/html":
        kind = f"Player at {site_of(enclosure.url)}"
    megabytes = round((enclosure.size or 0) / 1e6)
    return f"{kind}, {megabytes} MB" if megabytes else kind


def links(item: Item) -> list[tuple[str, str]]:
    """What it leads to beside its own link, each with a label."""
    discussion = [(f"Discussion at {site_of(item.discussion)}", item.discussion)] if item.discussion else []
    return discussion + [(label(each), each.url) for each in item.enclosures]


def as_html(item: Item) -> str:
    """Its text, between its lead image and links to its discussion and enclosures."""
    body = item.html or from_text(item.text)
    # A post that has pictures usually has the lead among them, often in another size.
    if item.image and "<img" not in body:
        body = f'<p><img src="{html.escape(item.image)}" alt=""></p>\n{body}'
    return body + "".join(f"<p>{links_line({name: url})}</p>\n" for name, url in links(item))


def as_lines(item: Item) -> list[str]:
    return [f"{name}: {url}" for name, url in links(item)]


def as_json(item: Item) -> dict[str, Any]:
    return {
        "enclosures": [asdict(each) for each in item.enclosures],
        "image": item.image,
        "discussion": item.discussion,
    }
