"""Saved items as Markdown, CSV, BibTeX or bookmarks. Whatever a title holds, it stays text."""

import csv
import html
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

from filterd.api import Item
from filterd.formats.bibtex import VERBATIM
from filterd.formats.dates import MONTHS
from filterd.formats.latex import to_latex
from filterd.formats.names import bare, is_organisation, names_in
from filterd.formats.references import fields_of

_CSV_HEADER = (
    "id title url author source published saved_at interests tags journal volume issue pages doi discussion"
)
_BIBTEX_KEY = re.compile(r"[\w:./+-]+")
_FORMULA = re.compile(r"^(?=\s*[-=+@＝＋－＠])")
_FORMULA_AFTER_SEMICOLON = re.compile(r";(?=\s*\"*[-=+@])")


@dataclass(frozen=True, kw_only=True)
class Exported:
    number: int
    item: Item
    source: str
    saved: datetime
    interests: Sequence[str]

    @property
    def title(self) -> str:
        return self.item.headline

    @cached_property
    def reference(self) -> dict[str, str]:
        return fields_of(self.item)

    @property
    def date(self) -> str:
        """As much of it as is known."""
        if self.reference:
            return self.reference.get("date", "")
        return (self.item.published or self.saved).date().isoformat()

    @property
    def tags(self) -> list[str]:
        """An item has room for only some of a reference's keywords."""
        return self.reference.get("keywords", "").splitlines() or list(self.item.facets.get("tag", ()))

    @property
    def url(self) -> str:
        return _quoted(self.item.url)


def _quoted(url: str | None) -> str:
    """Without the characters that end an address in one format or another."""
    return re.sub(r'[\s"<>\\^`{|}]', lambda found: quote(found[0]), url or "")


@dataclass(frozen=True)
class Format:
    write: Callable[[Iterable[Exported]], str]
    suffix: str
    media_type: str
    needs_link: bool = False


def _markdown(items: Iterable[Exported]) -> str:
    def text(value: str) -> str:
        escaped = re.sub(r"[\\`*_\[\]#|~$]|^[-+]", r"\\\g<0>", html.escape(value, quote=False))
        return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)

    def link(words: str, url: str | None) -> str:
        target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", _quoted(url))
        return target and f"[{words}]({target})"

    lines = []
    for each in items:
        title = link(text(each.title), each.item.url) or text(each.title)
        origin = ", ".join(
            filter(None, [text(each.source), text(each.date), link("discussion", each.item.discussion)])
        )
        lines.append(f"- {title} ({origin})\n" if origin else f"- {title}\n")
    return "".join(lines)


def _csv(items: Iterable[Exported]) -> str:
    def text(value: str) -> str:
        # Where spreadsheets split at semicolons, a cell also begins after each of those.
        return _FORMULA.sub("'", _FORMULA_AFTER_SEMICOLON.sub(";'", value))

    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(_CSV_HEADER.split())
    for each in items:
        item, field = each.item, defaultdict(str, each.reference)
        exact = (item.published or each.saved).isoformat(timespec="seconds")
        published = each.date if each.reference else exact
        # Where the date of publication stood in for that of saving, it is no more exact.
        saved = published if each.saved == item.published else each.saved.isoformat(timespec="seconds")
        author = "; ".join(map(bare, field["author"].splitlines())) or item.author or ""
        cells = [
            each.title,
            item.url or "",
            author,
            each.source,
            published,
            saved or exact,
            " ".join(each.interests),
        ]
        cells += ["; ".join(each.tags), field["journal"] or field["booktitle"]]
        cells += [field[name] for name in ("volume", "number", "pages", "doi")]
        writer.writerow([each.number, *map(text, [*cells, item.discussion or ""])])
    return file.getvalue()


def _bibtex(items: Iterable[Exported]) -> str:
    entries, keys = [], set()
    for each in items:
        fields = {"title": each.title} | (each.reference or _as_reference(each)) | {"url": each.url}
        fields["keywords"] = "\n".join(dict.fromkeys([*each.tags, *each.interests]))
        if each.reference:
            fields["abstract"] = each.item.text
        kind, key = fields.pop("@type", ""), fields.pop("@key", "")
        if not _BIBTEX_KEY.fullmatch(key) or key.lower() in keys:
            key = f"filterd{each.number}"
        keys.add(key.lower())
        body = "".join(
            _bibtex_field(name, value)
            for name, value in fields.items()
            if value and _BIBTEX_KEY.fullmatch(name)
        )
        entries.append(f"@{kind if kind.isalpha() else 'misc'}{{{key},\n{body}}}\n")
    return "\n".join(entries)


def _as_reference(each: Exported) -> dict[str, str]:
    byline = each.item.author or ""
    return {
        "author": "\n".join([f"{{{byline}}}"] if byline and byline == each.source else names_in(byline)),
        "howpublished": each.source,
        "date": each.date,
        "urldate": each.saved.date().isoformat(),
    }


def _bibtex_field(name: str, value: str) -> str:
    written, lines = to_latex(value), value.splitlines()
    if name == "date" and (date := re.fullmatch(r"(\d{4})(?:-(0[1-9]|1[0-2])(?:-\d\d)?)?", value)):
        # Classic styles read only the year and the month.
        month = f"  month = {MONTHS[int(date[2]) - 1]},\n  date = {{{value}}},\n" if date[2] else ""
        return f"  year = {{{date[1]}}},\n{month}"
    if name == "title":
        # The inner braces keep its capitals.
        written = f"{{{written}}}"
    elif name in ("author", "editor"):
        written = " and ".join(map(_bibtex_name, lines))
    elif name == "keywords":
        written = to_latex("; ".join(lines) + ";" if "," in value else ", ".join(lines))
    elif name == "pages":
        written = to_latex(value).replace("-", "--")
    elif name in VERBATIM:
        written = re.sub(r"[{}\\]", lambda found: quote(found[0]), value)
    return f"  {name} = {{{written}}},\n"


def _bibtex_name(name: str) -> str:
    if is_organisation(name):
        return f"{{{to_latex(bare(name))}}}"
    return re.sub(r"(?i)(?<!\S)and(?!\S)", r"{\g<0>}", to_latex(name))


def _bookmarks(items: Iterable[Exported]) -> str:
    lines = (
        f'    <DT><A HREF="{html.escape(each.url)}" ADD_DATE="{each.saved.timestamp():.0f}" '
        f'TAGS="{html.escape(",".join([*each.tags, *each.interests]))}">{html.escape(each.title)}</A>\n'
        for each in items
        if each.url
    )
    return (
        "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n"
        '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">\n'
        f"<TITLE>Bookmarks</TITLE>\n<H1>Saved in filterd</H1>\n<DL><p>\n{''.join(lines)}</DL><p>\n"
    )


FORMATS = {
    "markdown": Format(_markdown, "md", "text/markdown"),
    "csv": Format(_csv, "csv", "text/csv"),
    "bibtex": Format(_bibtex, "bib", "application/x-bibtex"),
    "bookmarks": Format(_bookmarks, "html", "text/html", needs_link=True),
}
