"""Lists of feeds in OPML.

Real ones have stray quotes and ampersands, where an XML parser stops or drops entries. So the text is cut at each
outline's tag, and every entry is accounted for whatever stands inside it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree import ElementTree

from filterd.api import UsageError
from filterd.kit.charsets import decode_xml
from filterd.kit.formats import refuse_other_than
from filterd.kit.html import unescaped

MAX_OPML = 20_000_000
_DEEPEST_FOLDER = 20
_OUTLINE = re.compile(r"<(/?)(?:\w{1,20}:)?outline\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""(?<![\w:])([\w:]++)\s*=\s*(?:"([^"]*)(?<!xmlurl=)"|'([^']*)'|[“”]([^“”]*)[“”]|([^\s"'<>]+))""",
    re.IGNORECASE,
)
_EMPTY_ELEMENT = re.compile(r"/\s*+>[^>]*+(?:(?<=[a-z])>[^>]*+){0,2}$", re.IGNORECASE)


@dataclass(frozen=True)
class Subscription:
    url: str
    title: str | None = None
    folder: str | None = None
    fault: str | None = None
    """Why it names no feed. `url` is then whatever other address it has."""


def read_opml(data: bytes) -> list[Subscription]:
    """One for every entry that is not a folder of others, repeated and damaged ones included."""
    if len(data) > MAX_OPML:
        raise UsageError(f"An OPML file has at most {MAX_OPML // 10**6} MB.")
    text = re.sub(r"<!--.*?(?:-->|\Z)", "", decode_xml(data), flags=re.DOTALL)
    if not (_OUTLINE.search(text) or re.search(r"<opml\b", text, re.IGNORECASE)):
        refuse_other_than("opml", data)
        what = "This is not an OPML file." if text.strip() else "The file is empty."
        raise UsageError(f"{what} Export one from your feed reader.")
    _, *parts = _OUTLINE.split(text)
    closing, tags = parts[::2], parts[1::2]
    subscriptions: list[Subscription] = []
    parents: list[str] = []
    for closes, tag, next_closes in zip(closing, tags, [*closing[1:], "/"], strict=False):
        if closes:
            del parents[-1:]
            continue
        found = {
            name.lower(): unescaped("".join(value)).strip() for name, *value in _ATTRIBUTE.findall(tag)[::-1]
        }
        title, is_open = found.get("text") or found.get("title"), not _EMPTY_ELEMENT.search(tag)
        if url := found.get("xmlurl"):
            path = found.get("category", "").split(",")[0].strip(" /").split("/")
            path = path if any(path) else parents[:_DEEPEST_FOLDER]
            subscriptions.append(
                Subscription(url, title, "/".join(filter(None, map(str.strip, path))) or None)
            )
        elif next_closes or not is_open:
            other = found.get("htmlurl") or found.get("url", "")
            advice = (
                f"Try adding {other} by itself." if other else "It may be an empty folder, or a newsletter."
            )
            fault = f"It has no feed address (xmlUrl). {advice}"
            subscriptions.append(Subscription(other, title or f"Entry {len(subscriptions) + 1}", fault=fault))
        if is_open:
            parents.append("" if url else title or "")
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
