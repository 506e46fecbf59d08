"""Has a feed parsed in the worker processes, so that an entry that cannot be read costs only its own text.

Normally the document is parsed whole. If that passes the workers' cap or fails, it is cut into its entries,
each is parsed as a feed of its own, and one that fails again keeps only its title, link, ID and date.
"""

import json
import re
from collections.abc import Callable, Container
from dataclasses import replace
from functools import partial
from typing import TypeVar

from filterd.api import Context, FilterdError, Item
from filterd_plugins.feed.document import PASSED_OVER, Document, NotAFeed, is_json
from filterd_plugins.feed.identity import Traits
from filterd_plugins.feed.parse_json import parse_json
from filterd_plugins.feed.parse_xml import parse_xml

Given = TypeVar("Given")
Result = TypeVar("Result")

_ENTRY_TAG = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<(/?)(?:\w{1,20}:)?(?:item|entry)(?:\s[^<>]*+)?>", re.DOTALL
)
_LABEL = re.compile(
    rb"<((?:\w{1,20}:)?(?:title|link|guid|id|pubDate|published|updated|date))(?:\s[^<>]{0,2000}?)?"
    rb"(?:/>|(?<!/)>.{0,2000}?</\1>)",
    re.DOTALL,
)
_JSON_LABELS = ("id", "url", "title", "date_published")
_NO_TRAITS = Traits.of(PASSED_OVER)


def parse(body: bytes, url: str | None, content_type: str = "", known: Container[str] = ()) -> Document:
    """Entries whose digests are `known` are passed over."""
    if not body.strip():
        raise NotAFeed("The feed is an empty document.")
    if is_json(body):
        return parse_json(body, url, known)
    return parse_xml(body, url, content_type, known)


def in_worker(context: Context, function: Callable[[Given], Result], given: Given) -> Result:
    (result,) = context.parse(function, [given])
    if isinstance(result, FilterdError):
        raise result
    return result


def read(
    context: Context, body: bytes, url: str | None, content_type: str, known: Container[str]
) -> Document:
    (whole,) = context.parse(
        partial(_parse_with_traits, url=url, content_type=content_type, known=known), [body]
    )
    if isinstance(whole, Document):
        return whole
    (parts,) = [whole] if isinstance(whole, NotAFeed) else context.parse(_cut, [body])
    if isinstance(parts, FilterdError):
        raise whole
    head, entries, tail = parts
    document = in_worker(context, partial(parse, url=url, content_type=content_type), head + tail)
    alone = partial(_parse_entry, head=head, tail=tail, url=url, content_type=content_type)
    items: list[Item] = []
    for entry, result in zip(entries, context.parse(alone, entries), strict=True):
        if not isinstance(result, FilterdError):
            items += result
            continue
        (labels,) = context.parse(partial(alone, labels_only=True), [entry])
        kept = [] if isinstance(labels, FilterdError) else labels
        items += kept
        loss = f"“{kept[0].headline[:80]}” is kept without its text" if kept else "An entry is left out"
        context.warn("unreadable", f"{loss}. {result}")
    return replace(document, entries=items)


def _parse_with_traits(body: bytes, url: str | None, content_type: str, known: Container[str]) -> Document:
    document = parse(body, url, content_type, known)
    traits = [_NO_TRAITS if entry is PASSED_OVER else Traits.of(entry) for entry in document.entries]
    return replace(document, traits=traits)


def _cut(body: bytes) -> tuple[bytes, list[bytes], bytes]:
    """What comes before the entries, each entry, and what comes after them."""
    if is_json(body):
        feed = json.loads(body, strict=False)
        entries = [json.dumps(entry).encode() for entry in feed.pop("items")]
        return json.dumps(feed | {"items": []}).encode().removesuffix(b"]}"), entries, b"]}"
    spans, start = [], None
    for tag in _ENTRY_TAG.finditer(body):
        if tag[1] == b"" and start is None:
            start = tag.start()
        elif tag[1] == b"/" and start is not None:
            spans.append((start, tag.end()))
            start = None
    if not spans:
        raise NotAFeed("It has no entries.")
    return body[: spans[0][0]], [body[start:end] for start, end in spans], body[spans[-1][1] :]


def _parse_entry(
    entry: bytes, head: bytes, tail: bytes, url: str | None, content_type: str, labels_only: bool = False
) -> list[Item]:
    if labels_only and is_json(head):
        entry = json.dumps(
            {key: str(value)[:2000] for key, value in json.loads(entry).items() if key in _JSON_LABELS}
        ).encode()
    elif labels_only:
        labels = b"".join(found[0] for found in _LABEL.finditer(entry))
        entry = entry[: entry.index(b">") + 1] + labels + entry[entry.rindex(b"<") :]
    return parse(head + entry + tail, url, content_type).entries
