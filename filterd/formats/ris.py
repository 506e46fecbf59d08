"""RIS, and PubMed's .nbib (MEDLINE). Both give a record as lines of a tag, a dash and a value."""

import re
from collections.abc import Iterator

from filterd.formats.dates import partial_date, start_of
from filterd.formats.entries import Entry, refuse_too_many
from filterd.formats.names import one_name
from filterd.formats.references import plain, reference

# Publishers vary the spaces, and a web page or a word processor the dash.
_RIS_LINE = re.compile(r"\s*+([A-Z][A-Z0-9]|(?i:[a-z][a-z0-9])(?=\s\s))\s{1,4}[-–—](?:\s(.*)|$)")
_RIS_START = re.compile(r"^[^\S\n]*+TY[^\S\n]{1,4}[-–—](?!\S)", re.IGNORECASE | re.MULTILINE)
_MEDLINE_LINE = re.compile(r"\s{0,5}(?=.{4}[-–—]|[A-Z]+\s+[-–—])([A-Za-z]{2,4})\s*[-–—](?:\s(.*)|$)")
_MEDLINE_START = re.compile(r"^[^\S\n]*+PMID[^\S\n]?[-–—][^\S\n]*+(?=\d)", re.IGNORECASE | re.MULTILINE)
_TYPES = {
    "article": "JOUR JFULL EJOUR MGZN NEWS INPR",
    "book": "BOOK EBOOK EDBOOK",
    "incollection": "CHAP ECHAP",
    "inproceedings": "CONF CPAPER",
    "phdthesis": "THES",
    "techreport": "RPRT",
    "unpublished": "UNPB",
}
_CONTAINERS = {"book": "series", "incollection": "booktitle", "inproceedings": "booktitle"}
_PUBLISHERS = {"phdthesis": "school", "techreport": "institution"}
_RIS_FIELDS = {
    "title": "TI T1 CT BT",
    "abstract": "AB N2",
    "volume": "VL",
    "number": "IS",
    "edition": "ET",
    "series": "T3",
    "address": "CY",
    "language": "LA",
    "note": "N1",
}
_MEDLINE_FIELDS = {
    "title": "TI BTI TT",
    "abstract": "AB OAB",
    "journal": "JT TA",
    "booktitle": "BTI",
    "volume": "VI",
    "number": "IP",
    "pages": "PG",
    "publisher": "PB",
    "language": "LA",
    "pmid": "PMID",
    "pmcid": "PMC",
}


class _Record(list[tuple[str, str]]):
    """Tags and their values, in the file's order."""

    def every(self, tags: str) -> list[str]:
        return [value for tag, value in self if value and tag in tags.split()]

    def first(self, tags: str) -> str:
        """All that stands under the first of the tags that has a value."""
        return next(filter(None, (" ".join(self.every(tag)) for tag in tags.split())), "")


def read_ris(text: str) -> list[Entry] | None:
    """None for text of another kind."""
    # EndNote puts each further keyword on a line without a tag.
    records = _records(text, _RIS_START, _RIS_LINE, listed=("KW", "AU", "A1"))
    return [_ris_entry(record, place) for place, record in records] or None


def read_medline(text: str) -> list[Entry] | None:
    """None for text of another kind."""
    records = _records(text, _MEDLINE_START, _MEDLINE_LINE)
    return [_medline_entry(record, place) for place, record in records] or None


def _records(
    text: str, start: re.Pattern[str], tagged: re.Pattern[str], listed: tuple[str, ...] = ()
) -> Iterator[tuple[str, _Record]]:
    """A record lasts until the next starts, since its closing line is often missing."""
    refuse_too_many(start.finditer(text))
    starts = [found.start() for found in start.finditer(text)]
    number = 1
    for before, begin, end in zip([0, *starts], starts, [*starts[1:], None], strict=False):
        number += text.count("\n", before, begin)
        values: list[tuple[str, list[str]]] = []
        for line in text[begin:end].split("\n"):
            if found := tagged.match(line):
                values.append((found[1].upper(), [found[2] or ""]))
            elif values and values[-1][0] in listed:
                values.append((values[-1][0], [line]))
            elif values:
                values[-1][1].append(line)
        yield f"line {number}", _Record((tag, " ".join(" ".join(lines).split())) for tag, lines in values)


def _ris_entry(record: _Record, place: str) -> Entry:
    first, every = record.first, record.every
    kind = next((kind for kind, names in _TYPES.items() if first("TY").upper() in names.split()), "misc")
    # EndNote puts only the month and day under DA.
    day = first("DA") if partial_date(first("DA")) else f"{partial_date(first('PY Y1'))[:4]} {first('DA')}"
    container = _CONTAINERS.get(kind, "journal")
    fields = {name: plain(first(tags)) for name, tags in _RIS_FIELDS.items()}
    fields[container] = plain(
        first("T2 JF JO JA J2" if kind == "book" else "T2 JF BT JO JA J2")
    ) or fields.get(container, "")
    fields |= {
        "@type": kind,
        "@key": first("ID"),
        "author": "\n".join(one_name(plain(name)) for name in every("AU A1")),
        "editor": "\n".join(one_name(plain(name)) for name in every("ED A2")),
        "date": partial_date(day, first("Y1"), first("PY")),
        "pages": "-".join(filter(None, [first("SP"), first("EP")])),
        "keywords": "\n".join(filter(None, map(plain, ";".join(every("KW")).split(";")))),
        "url": first("UR L2"),
        "doi": first("DO"),
        "issn" if container == "journal" else "isbn": first("SN"),
        _PUBLISHERS.get(kind, "publisher"): plain(first("PB")),
    }
    return reference(place, fields, start_of(partial_date(first("Y2"))))


def _medline_entry(record: _Record, place: str) -> Entry:
    first, every = record.first, record.every

    def names(full: str, short: str, corporate: str = "") -> str:
        personal = full if every(full) else short
        listed = ((tag, plain(name)) for tag, name in record if name and tag in (personal, corporate))
        return "\n".join(f"{{{name}}}" if tag == corporate else one_name(name) for tag, name in listed)

    def identifier(kind: str) -> str:
        return next((value.split()[0] for value in every("LID AID") if value.lower().endswith(kind)), "")

    # A heading of MeSH has a star if it is a main one, and qualifiers after slashes.
    headings = (each.partition("/")[0] for each in every("MH"))
    fields = {name: plain(first(tags)) for name, tags in _MEDLINE_FIELDS.items()} | {
        "@type": "article" if not first("BTI") else "incollection" if first("TI") else "book",
        "author": names("FAU", "AU", "CN"),
        "editor": names("FED", "ED"),
        "date": partial_date(first("DP")),
        "keywords": "\n".join(plain(each).lstrip("*") for each in [*every("OT"), *headings]),
        "doi": identifier("[doi]"),
        "issn": first("IS").partition(" ")[0],
    }
    return reference(place, fields)
