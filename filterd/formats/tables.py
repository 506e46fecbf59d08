"""CSV, as read-later services, bookmark managers and reference managers export it. Columns are known by their names."""

import ast
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from filterd.api import UsageError
from filterd.formats.dates import moment, partial_date, start_of
from filterd.formats.entries import Entry, Skipped, imported, refuse_too_many
from filterd.formats.names import names_in
from filterd.formats.references import plain, reference
from filterd.kit.urls import is_web

# By what they hold, best first, in lower case and with letters only.
_COLUMNS = {
    "title": "title articletitle documenttitle itemtitle name",
    "url": "url link href address originalurl",
    "saved": "savedat saveddate datesaved saved timeadded dateadded addedat added created createdat creationdate timestamp",
    "date": "published publishedat publisheddate publicationdate date",
    "year": "publicationyear year",
    "abstract": "abstractnote abstract excerpt description summary selection",
    "note": "note notes",
    "html": "content",
    "tags": "tags documenttags manualtags labels keywords authorkeywords",
    "more tags": "automatictags",
    "folder": "folder",
    "author": "author authors",
    "editor": "editor",
    "source": "source",
    "journal": "publicationtitle journal journalbook sourcetitle",
    "@type": "itemtype",
    "number": "issue journalissue",
    "volume": "volume journalvolume",
    "doi": "doi itemdoi",
    "pages": "pages pagestart startpage firstpage",
    "last page": "pageend endpage lastpage",
    "address": "place",
    **{name: name for name in ("pmid", "isbn", "issn", "publisher", "citation", "location")},
}
_OF_A_REFERENCE = ("journal", "doi", "pmid", "volume", "pages", "year", "@type")
_AS_THEY_ARE = ("url", "doi", "pmid", "volume", "number", "pages", "last page", "isbn", "issn")
_TYPES = {
    "book": "book",
    "booksection": "incollection",
    "conferencepaper": "inproceedings",
    "thesis": "phdthesis",
    "report": "techreport",
}
_STATES = {"unread", "archive", "starred", "unsorted"}
_NO_VALUE = {"", "-", "–", "0", "n/a", "#n/a", "na", "nan", "null", "none"}
_LINES_ABOVE_HEADER = 20
_IN_FIGURES = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_TIME = re.compile(r"(?<![\d+-])(\d\d?):(\d\d)(?::(\d\d))?\s*([ap]m)?", re.IGNORECASE)
# A date that a spreadsheet shows as a number of days.
_SERIAL = re.compile(r"[2-5]\d{4}(?:\.\d+)?")
_SPREADSHEETS_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
# The apostrophe that keeps a spreadsheet from taking text for a formula.
_GUARD = re.compile(r"(?:^|(?<=;))'(?=\s*\"*[-=+@＝＋－＠])")
# PubMed has these only as in "Lancet. 2019 Apr 6;98(15):e15223."
_CITATION = re.compile(r"\. (\d{4}[^;:.]{0,20})(?:;([^(:.]{0,20})(?:\(([^()]{0,20})\))?)?(?::([^.]{0,30}))?")

Row = Mapping[str, str]

# wallabag puts a whole article in a cell.
csv.field_size_limit(2**31 - 1)


def read_table(text: str) -> list[Entry] | None:
    """None for text of another kind."""
    for above, line in enumerate(text[:100_000].split("\n")[:_LINES_ABOVE_HEADER]):
        for delimiter in ",;\t|":
            header = list(map(_key, line.split(delimiter)))
            known = _columns(header).keys()
            if known & {"url", "title", "doi"} and (len(known) > 1 or (header == ["url"] and not above)):
                return _entries(text.split("\n", above)[-1], delimiter, above)
    return None


def _key(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _columns(header: Sequence[str]) -> dict[str, int]:
    places = {
        name: [header.index(alias) for alias in aliases.split() if alias in header]
        for name, aliases in _COLUMNS.items()
    }
    return {name: found[0] for name, found in places.items() if found}


def _rows(text: str, delimiter: str, above: int) -> Iterator[tuple[str, list[str] | None]]:
    """Those that are not blank, each with its place. None is one that cannot be read."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first = above + reader.line_num + 1
        try:
            if any(cells := [cell.strip() for cell in next(reader)]):
                yield f"line {first}", cells
        except csv.Error:
            last = above + reader.line_num
            yield f"line {first}" if last == first else f"lines {first} to {last}", None
        except StopIteration:
            return


def _entries(text: str, delimiter: str, above: int) -> list[Entry]:
    body = _rows(text, delimiter, above)
    place, names = next(body)
    if names is None:
        raise UsageError(f"A quotation mark is missing or out of place in the header, at {place}.")
    refuse_too_many(body)
    header = list(map(_key, names))
    columns = _columns(header)
    # Without a date of its own, a list of links means by "date" when they were saved.
    if "date" in header and columns.keys().isdisjoint(("saved", "author", *_OF_A_REFERENCE)):
        columns["saved"] = columns.pop("date")
    rows: dict[str, Row] = {}
    skipped: list[Entry] = []
    for place, cells in _rows(text, delimiter, above):
        if cells is None:
            skipped.append(Skipped(place, "a quotation mark is missing or out of place"))
        elif any(cells[len(header) :]):
            skipped.append(
                Skipped(place, f"it has more cells than the header: quote text that holds {delimiter!r}")
            )
        # Files that were joined repeat the header.
        elif not all(_key(cell) == name for cell, name in zip(cells, header, strict=False)):
            rows[place] = {name: _GUARD.sub("", "".join(cells[at : at + 1])) for name, at in columns.items()}
    # These columns are wallabag's, which writes the day first.
    day_first = {"mimetype", "creationdate"} <= set(header) or _is_day_first(rows)
    tags = "".join(row.get("tags", "") for row in rows.values())
    separator = next((each for each in "|;" if each in tags), "," if "journal" not in columns else ";")
    return [*(_entry(row, place, separator, day_first) for place, row in rows.items()), *skipped]


def _is_day_first(rows: Mapping[str, Row]) -> bool:
    dates = [
        (place, int(found[1]), int(found[3]), found)
        for place, row in rows.items()
        for name in ("saved", "date")
        if (found := _IN_FIGURES.match(row.get(name, "")))
    ]
    day_first = any(one > 12 or found[2] == "." for _, one, _, found in dates)
    if day_first == any(other > 12 for _, _, other, _ in dates):
        for place, one, other, found in dates:
            if one != other and max(one, other) <= 12:
                raise UsageError(
                    f"In {place}, {found[0]} may have the day or the month first, and the other dates do not settle it. "
                    "Write the dates as YYYY-MM-DD, or import the file as it was exported."
                )
    return day_first


def _moment(cell: str, day_first: bool) -> datetime | None:
    """As services write it, or as a spreadsheet has written it again."""
    if _SERIAL.fullmatch(cell):
        return _SPREADSHEETS_DAY_ZERO + timedelta(days=float(cell))
    if unix := re.fullmatch(r"(\d{9,16}|\d{1,3}(?:[,.'\s]\d{3}){2,5})(?:[.,]\d+)?", cell):
        return moment(re.sub(r"\D", "", unix[1]))
    if re.match(r"\d{4}-\d\d-\d\d", cell) and (exact := moment(cell)):
        return exact
    day, time = start_of(_date(cell, day_first)), _TIME.search(cell)
    if not (day and time):
        return day
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    return day + timedelta(hours=hour, minutes=int(time[2]), seconds=int(time[3] or 0))


def _date(cell: str, day_first: bool) -> str:
    if _SERIAL.fullmatch(cell):
        return f"{_moment(cell, day_first):%Y-%m-%d}"
    # A spreadsheet shortens the year of "7-Mar-19".
    cell = re.sub(r"^(\d\d?-[A-Za-z]{3}-)(?=\d\d\b)", r"\g<1>20", cell)
    if not (found := _IN_FIGURES.match(cell)):
        return partial_date(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", cell))
    one, other = int(found[1]), int(found[3])
    day, month = (one, other) if one > 12 or (day_first and other <= 12) else (other, one)
    year = found[4] if len(found[4]) == 4 else f"{19 if found[4] > '68' else 20}{found[4]}"
    return partial_date(f"{year}-{month}-{day}")


def _tags(cell: str, separator: str) -> list[str]:
    """Instapaper writes a list as JSON does, and Readwise as Python does."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            listed = ast.literal_eval(cell[:10_000].replace("\\/", "/"))
            # JSON writes an emoji as two escapes.
            return [str(tag).encode("utf-16", "surrogatepass").decode("utf-16") for tag in listed]
        return cell[1:-1].split(",")
    return cell.split(separator)


def _entry(row: Row, place: str, separator: str, day_first: bool) -> Entry:
    def cell(name: str) -> str:
        return row.get(name, "")

    if cell("location").lower() == "feed":
        return Skipped(cell("title") or place, "it is in Readwise's feed, and was never saved")
    saved, published = (_moment(cell(name), day_first) for name in ("saved", "date"))
    if not saved and cell("saved").lower() not in _NO_VALUE:
        return Skipped(place, f"its date, {cell('saved')[:40]}, cannot be read: write it as YYYY-MM-DD")
    folders = (name for name in cell("folder").split(" / ") if name.lower() not in _STATES)
    tags = [*_tags(cell("tags"), separator), *cell("more tags").split(";"), *folders]
    date = _date(cell("date"), day_first)
    # Only a reference can hold a date that lacks its day.
    if any(map(cell, _OF_A_REFERENCE)) or 0 < len(date) < len("YYYY-MM-DD"):
        fields = _reference_fields(row, date)
        return reference(place, fields | {"keywords": "\n".join(filter(None, map(plain, tags)))}, saved)
    if not (is_web(cell("url")) or saved or cell("author")):
        return Skipped(cell("title") or place, "it has no web address")
    return imported(
        place,
        title=cell("title"),
        url=cell("url"),
        text="" if cell("html") else "\n\n".join(filter(None, [cell("abstract"), cell("note")])),
        html=cell("html"),
        author=cell("author"),
        tags=tags,
        published=published,
        saved=saved,
        publication=cell("source"),
        is_bookmark=not published,
    )


def _reference_fields(row: Row, date: str) -> dict[str, str]:
    fields = {name: re.sub(r"^(\d+)\.0$", r"\1", row.get(name, "")) for name in _AS_THEY_ARE}
    if (last := fields.pop("last page")) and fields["pages"].isalnum():
        fields["pages"] += f"-{last}"
    fields |= {
        name: plain(row.get(name, "")) for name in ("title", "abstract", "note", "publisher", "address")
    }
    fields |= {name: "\n".join(names_in(plain(row.get(name, "")))) for name in ("author", "editor")}
    if cited := _CITATION.search(row.get("citation", "")):
        date, fields["volume"], fields["number"], fields["pages"] = cited.groups("")
    container = plain(row.get("journal", ""))
    kind = _TYPES.get(_key(row.get("@type", "")), "article" if container else "misc")
    return fields | {
        "@type": kind,
        "booktitle" if kind.startswith("in") else "journal": container,
        "date": partial_date(date, row.get("year", "")),
    }
