"""A reference, whichever format it came in: its fields as plain text, under BibTeX's names.

They are kept in the item's `location`, so that they can be written out again. Beside BibTeX's own there are "@type" and
"@key". `date` is a partial date, and `author`, `editor` and `keywords` have one value a line.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from urllib.parse import quote, unquote

from filterd.api import Item
from filterd.formats.dates import start_of
from filterd.formats.entries import Imported, Skipped, imported
from filterd.formats.names import bare
from filterd.kit.html import unescaped
from filterd.kit.urls import is_web

_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_ADDRESS = re.compile(r"https?://[^\s{}]+", re.IGNORECASE)
_ARXIV = re.compile(
    r"(?:arxiv(?: preprint)?[:\s]*+|\bcorr abs/)(\d{4}\.\d{4,5}(?:v\d+)?|[a-z-]{2,20}(?:\.[a-z]{2})?/\d{7})",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TAG = re.compile(r"<(/?)([a-z][\w:-]*+)(?:\s[^<>]*?)?(/?)>", re.IGNORECASE)
_BLOCK = re.compile(r"(?:jats:)?(?:p|br|div|h\d|li|sec|title)", re.IGNORECASE)
# MathML repeats a formula in TeX.
_ANNOTATION = re.compile(r"<((?:\w+:)?(?:annotation|tex-math))\b[^<>]*+>[^<]*+</\1>")


def reference(place: str, given: Mapping[str, str], saved: datetime | None = None) -> Imported | Skipped:
    fields = {name: _CONTROL.sub("", value) for name, value in given.items()}
    title, abstract, urls = (fields.pop(name, "") for name in ("title", "abstract", "url"))
    if doi := _DOI.search(unquote(fields.get("doi", ""))):
        fields["doi"] = doi[0]
    fields["pages"] = re.sub(r" ?[-‐–—]+ ?", "-", fields.get("pages", ""))
    published = start_of(fields.get("date", ""))
    if saved and saved != published:
        fields.setdefault("urldate", saved.date().isoformat())
    fields = {name: value for name, value in fields.items() if value}
    entry = imported(
        place,
        title=title or fields.get("booktitle", ""),
        url=_link(urls, fields),
        text=abstract,
        author="; ".join(map(bare, (fields.get("author") or fields.get("editor", "")).splitlines())),
        tags=fields.get("keywords", "").splitlines(),
        published=published,
        saved=saved,
        publication=fields.get("journal") or fields.get("booktitle", ""),
    )
    if isinstance(entry, Skipped):
        return entry
    return replace(entry, item=replace(entry.item, location={**entry.item.location, "reference": fields}))


def fields_of(item: Item) -> dict[str, str]:
    """Empty for an item that is no reference."""
    fields = item.location.get("reference")
    return {name: str(value) for name, value in fields.items()} if isinstance(fields, dict) else {}


def plain(text: str) -> str:
    """Without the HTML, JATS or MathML that publishers leave in. A tag that is never closed, as in "List<T>", is text."""
    text = _ANNOTATION.sub("", unescaped(text))
    tags = {(closes, name.lower()) for closes, name, _ in _TAG.findall(text)}

    def without(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if not (tag[3] or name == "br" or {("", name), ("/", name)} <= tags):
            return tag[0]
        return " " if _BLOCK.fullmatch(name) else ""

    return " ".join(_TAG.sub(without, text).split())


def _link(urls: str, fields: Mapping[str, str]) -> str:
    def among(*texts: str) -> str:
        addresses = _ADDRESS.findall(re.sub(r";(?=\s|https?:|$)", " ", " ".join(texts)))
        return next(filter(is_web, addresses), "")

    def values(*names: str) -> list[str]:
        return [fields.get(name, "") for name in names]

    doi, pmid = values("doi", "pmid")
    # Google Scholar names a preprint in `journal`, and DBLP in `volume`.
    arxiv = _ARXIV.search(
        " ".join(values("archiveprefix", "eprinttype", "eprint", "journal", "volume", "howpublished", "note"))
    )
    return (
        among(urls)
        or (f"https://doi.org/{quote(doi, safe='/():;')}" if _DOI.match(doi) else "")
        or among(*values("howpublished", "note"))
        or (f"https://arxiv.org/abs/{arxiv[1]}" if arxiv else "")
        or (f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" if pmid.isdecimal() else "")
    )
