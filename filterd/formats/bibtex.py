"""Reads BibTeX and biblatex, as reference managers and publishers write them."""

import logging
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names

from filterd.formats.dates import partial_date, start_of
from filterd.formats.entries import Entry, Skipped, refuse_too_many
from filterd.formats.latex import from_latex, to_latex
from filterd.formats.references import plain, reference

_START = re.compile(r"^[^\S\n]*+@[a-z]+\s*[{(][^\n=]*(?:,|=|$)", re.IGNORECASE | re.MULTILINE)
_ENTRY = re.compile(r"@(?!(?:string|comment|preamble)\b)\w++[ \t]*+[{(]", re.IGNORECASE)
_COMMENTED_LINE = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_MARK = re.compile(r'\\.|[{}"#]|\s\w++\s*+=')
_LONGEST_VALUE = 200_000
VERBATIM = ("url", "doi", "eprint", "crossref")
# BibDesk, JabRef and Zotero.
_SAVED = ("date-added", "creationdate", "timestamp", "urldate")
# Parts of the date, and what means something only to the program that wrote the file.
_NOT_KEPT = re.compile(
    r"year|month|day|date-.*|(?:creation|modification)date|timestamp|owner|file|local-url|bdsk-.*"
)

# What these libraries cannot read is reported entry by entry.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.ERROR)


def read_bibtex(text: str) -> list[Entry] | None:
    """None for text of another kind."""
    if not _START.search(text):
        return None
    refuse_too_many(_ENTRY.finditer(text := _without_comments(text)))
    entries: list[Entry] = []
    strings: dict[str, str] = {}
    # The parser's own clean-up passes over entries whose key is repeated, which merged libraries are full of.
    for block in parse_string(text, parse_stack=[]).blocks:
        place = f"line {(block.start_line or 0) + 1}"
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        if isinstance(block, model.String):
            strings[block.key.lower()] = _value(block.value, strings)
        elif isinstance(block, model.Entry) and not any(map(_runs_on, block.fields)):
            fields: dict[str, str] = {}
            for each in block.fields:
                fields.setdefault(each.key.lower(), _value(each.value, strings))
            entries.append(_entry(fields | {"@type": block.entry_type.lower(), "@key": block.key}, place))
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


def _runs_on(field: model.Field) -> bool:
    """Where a comma is missing, the parser takes the next field for more of this one, or stray words for its name."""
    marks = _bare_marks(field.value) if "=" in field.value else ()
    return "\n" in field.key or any(mark[0].endswith("=") and mark[0][0].isspace() for mark in marks)


def _value(source: str, strings: Mapping[str, str]) -> str:
    """A field's parts, joined by # in the file, without their braces or quotes."""
    parts, start = [], 0
    for mark in _bare_marks(source) if "#" in source else ():
        if mark[0] == "#":
            parts.append(source[start : mark.start()].strip())
            start = mark.end()
    parts.append(source[start:].strip())
    values = (part[1:-1] if part[:1] in '{"' else strings.get(part.lower(), part) for part in parts)
    return "".join(values)[:_LONGEST_VALUE]


def _entry(source: Mapping[str, str], place: str) -> Entry:
    fields = {name: _field(name, value) for name, value in source.items() if not _NOT_KEPT.fullmatch(name)}
    in_parts = from_latex(" ".join(source.get(name, "") for name in ("year", "month", "day")))
    fields["date"] = partial_date(source.get("date", ""), in_parts)
    if not fields["date"]:
        # Such as "in press".
        fields["year"] = from_latex(source.get("year", ""))
    fields["journal"] = fields.get("journal") or fields.pop("journaltitle", "")
    saved = next(filter(None, (partial_date(source.get(name, "")) for name in _SAVED)), "")
    return reference(place, fields, start_of(saved))


def _field(name: str, source: str) -> str:
    if name in ("author", "editor"):
        names = split_multiple_persons_names(re.sub(r"\s(?:AND|and)\s", " and ", source))
        return "\n".join(filter(None, map(_name, names)))
    if name == "keywords":
        return "\n".join(
            filter(None, map(str.strip, (text := _text(source)).split(";" if ";" in text else ",")))
        )
    if name in VERBATIM or name.startswith("@"):
        return _verbatim(source)
    # An address in a note keeps its tildes and double hyphens.
    return _text(
        re.sub(r"(?<=\\url\{)[^\s{}]+|^https?://[^\s{}]+$", lambda url: to_latex(_verbatim(url[0])), source)
    )


def _verbatim(source: str) -> str:
    return " ".join(re.sub(r"\\([_%&#~$])|\\url|[{}]", r"\1", source).split())


def _text(source: str) -> str:
    # The empty group says that "&amp;" is meant as it stands. A noncharacter holds its place.
    return plain(from_latex(source.replace(r"\&{}", "\ufdd0"))).replace("\ufdd0", "&")


def _name(source: str) -> str:
    """Braces hold together an organisation's name, or a surname of several words."""
    depths = list(accumulate((character == "{") - (character == "}") for character in source))
    last_group = max((at + 1 for at, depth in enumerate(depths[:-1]) if not depth), default=0)
    if source.endswith("}") and not last_group:
        return f"{{{_text(source)}}}"
    given, surname = _text(source[:last_group]), _text(source[last_group:])
    return f"{surname}, {given}" if " " in surname and "," not in given else _text(source)
