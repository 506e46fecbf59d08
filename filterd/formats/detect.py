"""Tells a file's format by its content, and gives each entry an ID that a second import finds again."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from filterd.api import Item, UsageError
from filterd.formats.bibtex import read_bibtex
from filterd.formats.bookmarks import read_bookmarks
from filterd.formats.entries import Entry, Imported, Incomplete, Skipped
from filterd.formats.references import fields_of
from filterd.formats.ris import read_medline, read_ris
from filterd.formats.starred import read_stars
from filterd.formats.tables import read_table
from filterd.kit.formats import refuse_other_than
from filterd.kit.urls import canonical

MAX_BYTES = 250_000_000
TOO_LARGE = f"A file to import has at most {MAX_BYTES // 10**6} MB. Split it."
_KINDS = (
    "Saved items come from Google Reader's starred.json (as FreshRSS and Inoreader write it), Feedbin's and "
    "Miniflux's JSON, a browser's bookmarks HTML, CSV with a header that names a URL column (Pocket, "
    "Instapaper, Zotero and others), PubMed's .nbib, BibTeX and RIS."
)


class Contents(NamedTuple):
    """Every entry of the file is in one of the two lists. Repeated ones share an ID."""

    found: list[Imported]
    skipped: list[Skipped]
    incomplete: str | None


def read_saved(data: bytes) -> Contents:
    entries = _entries(_decoded(data))
    found = list(_named(entry for entry in entries if isinstance(entry, Imported)))
    skipped = [entry for entry in entries if isinstance(entry, Skipped)]
    return Contents(
        found, skipped, next((each.advice for each in entries if isinstance(each, Incomplete)), None)
    )


def _decoded(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise UsageError(TOO_LARGE)
    if data.startswith((b"PK\3\4", b"\x1f\x8b")):
        raise UsageError(f"This is a compressed archive: unpack it first. {_KINDS}")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"The file is not UTF-8 or UTF-16 text (line {line}). If its encoding is another, save it as UTF-8. {_KINDS}"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _entries(text: str) -> list[Entry]:
    start = text.lstrip()[:1]
    if not start:
        raise UsageError(f"The file is empty. {_KINDS}")
    by_start = {"{": [read_stars], "[": [read_stars], "<": [read_bookmarks], "@": [read_bibtex]}
    for read in by_start.get(start, [read_table, read_ris, read_medline, read_bibtex]):
        if (entries := read(text)) is not None:
            return entries
    try:
        refuse_other_than("starred", text[:100_000].encode(errors="replace"))
    except UsageError as error:
        raise UsageError(f"{error.reason} {_KINDS}", advice=error.advice) from None
    if start in "`/#" and (begin := re.search(r"\n *[\[{]", text[:1000])):
        line = text.count("\n", 0, begin.end()) + 1
        raise UsageError(f"Text stands before the JSON, which starts at line {line}. Remove it. {_KINDS}")
    raise UsageError(f"This file is of another kind. {_KINDS}")


def _named(entries: Iterable[Imported]) -> Iterator[Imported]:
    first_parts: dict[str, list[str | None]] = {}
    for entry in entries:
        name, fields = _name(entry.item), fields_of(entry.item)
        # The volumes of a book, or a journal's editorials, may differ in nothing else.
        part = [fields.get(each) for each in ("volume", "number", "pages")]
        if first_parts.setdefault(name, part) != part:
            name = _digest(name, *part)
        yield replace(entry, item=replace(entry.item, id=name))


def _name(item: Item) -> str:
    if item.url:
        return _digest(canonical(item.url), item.title)
    return _digest(item.title or item.text or item.html, item.author, item.published and item.published.year)


def fingerprint(item: Item) -> str:
    """Tells apart entries that have one ID, as the episodes of a daily show may."""
    files = [each.url for each in item.enclosures]
    return _digest(item.id, item.published, item.text, item.html, *files) if item.url else item.id


def _digest(*parts: object) -> str:
    first, *rest = map(str, parts)
    key = "\n".join([first, *map(str.casefold, rest)])
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=12).hexdigest()
