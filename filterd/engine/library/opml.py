"""Subscription lists in OPML."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree import ElementTree

import listparser

from filterd.api import UsageError
from filterd.kit.charsets import decode_xml
from filterd.kit.formats import refuse_other_than

MAX_OPML = 20_000_000
_ADDRESS = re.compile(r"""\bxmlUrl\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)


@dataclass(frozen=True)
class Subscription:
    url: str
    title: str | None = None
    folder: str | None = None


def read_opml(data: bytes) -> list[Subscription]:
    """One subscription for every entry, repeated and damaged ones included."""
    if len(data) > MAX_OPML:
        raise UsageError(f"An OPML file has at most {MAX_OPML // 10**6} MB.")
    text = re.sub(r"<!--.*?(?:-->|\Z)|<\?xml[^<>]*+>", "", decode_xml(data), flags=re.DOTALL)
    if not re.search(r"<(opml|outline)\b", text, re.IGNORECASE):
        refuse_other_than("opml", data)
        raise UsageError("This is not an OPML file. Export one from your feed reader.")
    utf8 = f'<?xml version="1.0" encoding="utf-8"?>{text}'.encode()
    parsed = {feed["url"]: feed for feed in listparser.parse(utf8)["feeds"]}
    # The parser merges repeats and loses entries with stray quotes, so the addresses are counted here.
    mentioned = [_unescape(double or single).strip() for double, single in _ADDRESS.findall(text)]
    subscriptions = []
    for url in mentioned:
        feed = parsed.get(url, {})
        folder = "/".join(next(iter(feed.get("categories", [])), []))
        subscriptions.append(Subscription(url, feed.get("title") or None, folder or None))
    return subscriptions


def write_opml(subscriptions: Iterable[Subscription]) -> str:
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "filterd"
    folders: dict[tuple[str, ...], ElementTree.Element] = {(): ElementTree.SubElement(root, "body")}
    for each in subscriptions:
        path = tuple(each.folder.split("/")) if each.folder else ()
        for depth in range(1, len(path) + 1):
            if path[:depth] not in folders:
                folders[path[:depth]] = ElementTree.SubElement(
                    folders[path[: depth - 1]], "outline", text=path[depth - 1]
                )
        ElementTree.SubElement(
            folders[path], "outline", type="rss", text=each.title or each.url, xmlUrl=each.url
        )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _unescape(address: str) -> str:
    # Only whole references: a bare "&copy=1" in an address is a parameter.
    return re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), address)
