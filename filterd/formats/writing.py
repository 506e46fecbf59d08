"""Saved items as Markdown, CSV, BibTeX or bookmarks. Whatever a title holds, it stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from filterd.api import Item
from filterd.formats.latex import to_latex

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

    @property
    def date(self) -> datetime:
        return self.item.published or self.saved

    @property
    def url(self) -> str:
        """Without the characters that end an address in one format or another."""
        return re.sub(r'[\s"<>\\^`{|}]', lambda found: quote(found[0]), self.item.url or "")


@dataclass(frozen=True)
class Format:
    write: Callable[[Iterable[Exported]], str]
    suffix: str
    media_type: str


def _markdown(items: Iterable[Exported]) -> str:
    def text(value: str) -> str:
        escaped = re.sub(r"[\\`*_\[\]#|~$]|^[-+]", r"\\\g<0>", html.escape(value, quote=False))
        return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)

    lines = []
    for each in items:
        url = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", each.url)
        title = f"[{text(each.title)}]({url})" if url else text(each.title)
        origin = ", ".join(filter(None, [text(each.source), f"{each.date:%Y-%m-%d}"]))
        lines.append(f"- {title} ({origin})\n")
    return "".join(lines)


def _csv(items: Iterable[Exported]) -> str:
    def text(value: str) -> str:
        # Where spreadsheets split at semicolons, a cell also begins after each of those.
        return _FORMULA.sub("'", _FORMULA_AFTER_SEMICOLON.sub(";'", value))

    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["id", "title", "url", "author", "source", "published", "saved_at", "interests"])
    for each in items:
        item = each.item
        words = map(text, (each.title, item.url or "", item.author or "", each.source))
        dates = (date.isoformat(timespec="seconds") if date else "" for date in (item.published, each.saved))
        writer.writerow([each.number, *words, *dates, text(" ".join(each.interests))])
    return file.getvalue()


def _bibtex(items: Iterable[Exported]) -> str:
    entries = []
    for each in items:
        fields = {
            # The inner braces keep the title's capitals.
            "title": f"{{{to_latex(each.title)}}}",
            "author": " and ".join(filter(None, map(_bibtex_name, (each.item.author or "").split(";")))),
            "howpublished": to_latex(each.source),
            "year": f"{each.date:%Y}",
            "date": f"{each.date:%Y-%m-%d}",
            "url": each.url,
            "urldate": f"{each.saved:%Y-%m-%d}",
            "keywords": to_latex(", ".join(each.interests)),
        }
        body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entries.append(f"@misc{{filterd{each.number},\n{body}}}\n")
    return "\n".join(entries)


def _bibtex_name(name: str) -> str:
    """A feed's byline may be anything, so only a name of the form "Last, First" is left for BibTeX to split."""
    written = to_latex(name)
    is_personal = re.fullmatch(r"[^,]+, [^,]+", written) and " and " not in written.lower()
    return written if is_personal or not written else f"{{{written}}}"


def _bookmarks(items: Iterable[Exported]) -> str:
    lines = (
        f'    <DT><A HREF="{html.escape(each.url)}" ADD_DATE="{each.saved.timestamp():.0f}" '
        f'TAGS="{html.escape(",".join(each.interests))}">{html.escape(each.title)}</A>\n'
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
    "bookmarks": Format(_bookmarks, "html", "text/html"),
}
