"""BibTeX and RIS, as reference managers and publishers write them."""

import logging
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from urllib.parse import quote, unquote

import rispy
from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names

from filterd.formats.entries import Imported, Skipped, imported, refuse_too_many
from filterd.formats.latex import from_latex
from filterd.kit.urls import is_web

_BIBTEX_START = re.compile(r"^[^\S\n]*+@[a-z]+\s*[{(][^\n=]*(?:,|=|$)", re.IGNORECASE | re.MULTILINE)
_BIBTEX_ENTRY = re.compile(r"@(?!(?:string|comment|preamble)\b)\w++[ \t]*+[{(]", re.IGNORECASE)
_COMMENTED_LINE = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_MARK = re.compile(r'\\.|[{}"#]|\s\w++\s*+=')
_RIS_START = re.compile(r"^(?=[ \t]*TY {1,2}-(?: |$))", re.IGNORECASE | re.MULTILINE)
_RIS_ENTRY = re.compile(r"^[ \t]*+TY[^\S\n]{1,2}[-–—](?!\S)", re.IGNORECASE | re.MULTILINE)
_RIS_LINE = re.compile(r"\s*([A-Z][A-Z0-9](?= -)|[A-Za-z][A-Za-z0-9](?=  -)) {1,2}-(?: (.*))?$")
# As a web page or a word processor leaves it.
_RIS_TYPESET_TAG = re.compile(r"^([A-Z][A-Z0-9])[^\S\n]{1,2}[-–—](?:[^\S\n]|$)", re.MULTILINE)
_RIS_TAGS = "TY UK TI T1 CT BT AB N2 AU A1 KW UR L2 DO DA PY Y1 Y2 T2 JF JO JA"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_ADDRESS = re.compile(r"https?://[^\s{}]+", re.IGNORECASE)

# What these libraries cannot read is reported entry by entry.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.ERROR)


def read_bibtex(text: str) -> list[Imported | Skipped] | None:
    """None for text of another kind."""
    if not _BIBTEX_START.search(text):
        return None
    refuse_too_many(_BIBTEX_ENTRY.finditer(text := _without_comments(text)))
    entries: list[Imported | Skipped] = []
    strings: dict[str, str] = {}
    # The parser's own clean-up passes over entries whose key is repeated, which merged libraries are full of.
    for block in parse_string(text, parse_stack=[]).blocks:
        place = f"line {(block.start_line or 0) + 1}"
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        if isinstance(block, model.String):
            strings[block.key.lower()] = _value(block.value, strings)
        elif isinstance(block, model.Entry) and not any(_runs_on(each.value) for each in block.fields):
            fields = {each.key.lower(): _value(each.value, strings) for each in reversed(block.fields)}
            entries.append(_bibtex_entry(fields, place))
        elif isinstance(block, model.Entry | model.ParsingFailedBlock):
            entries.append(Skipped(place, "a brace, quote, comma or key is missing"))
    return entries or None


def _without_comments(text: str) -> str:
    """A wrapped abstract may have a line that starts with %, so only lines of markup are dropped."""
    return _COMMENTED_LINE.sub(
        lambda line: "" if re.match(r"[\s%]*(@|}\s*$|\w+\s*=)", line[0]) else line[0], text
    )


def _bare_marks(source: str) -> Iterator[re.Match[str]]:
    """The marks of a field's value that stand outside its braces and quotes."""
    depth, quoted = 0, False
    for mark in _MARK.finditer(source):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        quoted ^= mark[0] == '"' and not depth
        if not depth and not quoted:
            yield mark


def _runs_on(source: str) -> bool:
    """Where a comma is missing, the parser takes the next field for more of this one."""
    return "=" in source and any(
        mark[0].endswith("=") and mark[0][0].isspace() for mark in _bare_marks(source)
    )


def _value(source: str, strings: Mapping[str, str]) -> str:
    """A field's parts, joined by # in the file, without their braces or quotes."""
    parts, start = [], 0
    for mark in _bare_marks(source) if "#" in source else ():
        if mark[0] == "#":
            parts.append(source[start : mark.start()].strip())
            start = mark.end()
    parts.append(source[start:].strip())
    return "".join(part[1:-1] if part[:1] in '{"' else strings.get(part.lower(), part) for part in parts)[
        :100_000
    ]


def _bibtex_entry(fields: Mapping[str, str], place: str) -> Imported | Skipped:
    def first(*names: str) -> str:
        return next((fields[name] for name in names if fields.get(name)), "")

    def verbatim(*names: str) -> str:
        return re.sub(r"\\([_%&#~$])|\\url|[{}]", r"\1", " ".join(fields.get(name, "") for name in names))

    on_arxiv = first("archiveprefix", "eprinttype").lower() == "arxiv" and first("eprint")
    names = split_multiple_persons_names(re.sub(r"\s(?:AND|and)\s", " and ", first("author", "editor")))
    return imported(
        place,
        title=from_latex(first("title", "booktitle")),
        url=_address(verbatim("url"), verbatim("doi"))
        or _address(verbatim("howpublished", "note"), "")
        or (f"https://arxiv.org/abs/{verbatim('eprint')}" if on_arxiv else ""),
        text=from_latex(first("abstract")),
        author="; ".join(map(from_latex, names)),
        tags=re.split(r"[,;]", from_latex(first("keywords"))),
        published=_date(first("date") or from_latex(" ".join(map(first, ("year", "month", "day"))))),
        # BibDesk, JabRef and Zotero.
        saved=_date(first("date-added", "creationdate", "timestamp", "urldate")),
        publication=from_latex(first("journal", "journaltitle", "booktitle")),
    )


class _RisParser(rispy.RisParser):  # type: ignore[misc]
    def parse_line(self, line: str) -> tuple[str | None, str]:
        """Some publishers put one space before the dash."""
        found = _RIS_LINE.match(line)
        return (found[1].upper(), (found[2] or "").strip()) if found else (None, line.strip())


def read_ris(text: str) -> list[Imported | Skipped] | None:
    """None for text of another kind."""
    refuse_too_many(_RIS_ENTRY.finditer(text))
    preamble, *records = _RIS_START.split(_RIS_TYPESET_TAG.sub(r"\1  - ", text))
    tags = _RIS_TAGS.split()
    parser = _RisParser(
        mapping={tag: tag for tag in tags},
        list_tags=tags[1:],
        delimiter_tags_mapping={},
        skip_unknown_tags=True,
    )
    entries, line = [], preamble.count("\n") + 1
    for record in records:
        # The parser would lose a record whose closing line is missing.
        fields = parser.parse(f"TY  - \n{record.partition(chr(10))[2]}\nER  - ")[0]
        entries.append(_ris_entry(fields, f"line {line}"))
        line += record.count("\n")
    return entries or None


def _ris_entry(fields: Mapping[str, list[str]], place: str) -> Imported | Skipped:
    def first(*tags: str) -> list[str]:
        return next((values for tag in tags if (values := list(filter(None, fields.get(tag, []))))), [])

    # EndNote puts only the month and day under DA.
    published = _date(" ".join(first("DA"))) or _date(" ".join(first("PY", "Y1") + first("DA")))
    return imported(
        place,
        title=" ".join(first("TI", "T1", "CT", "BT")),
        url=_address(" ".join(first("UR", "L2")), " ".join(first("DO"))),
        text=" ".join(first("AB", "N2")),
        author="; ".join(first("AU", "A1")),
        tags=(tag for line in first("KW") for tag in line.split(";")),
        published=published,
        saved=_date(" ".join(first("Y2"))),
        publication=" ".join(first("T2", "JF", "JO", "JA")),
    )


def _address(urls: str, doi: str) -> str:
    for url in _ADDRESS.findall(re.sub(r";(?=\s|https?:|$)", " ", urls)):
        if is_web(url):
            return str(url)
    found = _DOI.search(unquote(doi))
    return f"https://doi.org/{quote(found[0], safe='/():;')}" if found else ""


def _date(text: str) -> datetime | None:
    """Year first, then as much as is given of month and day: "2019/03/07/", "2019 mar", "2019.03.07"."""
    found = re.match(
        r"\W*([12]\d{3})(?!\d)\W*(?:(\d{1,2})(?!\d)|([a-z]{3})[a-z]*)?\W*(\d{1,2}(?!\d))?", text.lower()
    )
    if not found:
        return None
    year, day = int(found[1]), int(found[4] or 1)
    month = _MONTHS.index(found[3]) + 1 if found[3] in _MONTHS else int(found[2] or 1)
    try:
        return datetime(year, month, day, tzinfo=UTC)
    except ValueError:
        return datetime(year, 1, 1, tzinfo=UTC)
