"""CSV exports. The headers are each service's own, and the rows are made up."""

import csv
import io
from datetime import UTC, datetime

import pytest

from filterd.api import UsageError
from filterd.formats.detect import read_saved

TITLE, URL, TAGS = 'Salt, smoke and "time"', "https://larder.example/a,b", ["cooking", "long reads"]
SAVED = datetime(2024, 10, 3, 12, tzinfo=UTC)
UNIX = str(int(SAVED.timestamp()))
EXPORTS = {
    "pocket": {
        "title": TITLE,
        "url": URL,
        "time_added": UNIX,
        "tags": "cooking|long reads",
        "status": "unread",
    },
    "instapaper": {
        "URL": URL,
        "Title": TITLE,
        "Selection": "",
        "Folder": "Unread",
        "Timestamp": UNIX,
        "Tags": '["cooking","long reads"]',
    },
    "raindrop": {
        "id": "1",
        "title": TITLE,
        "note": "Two\nlines",
        "excerpt": "",
        "url": URL,
        "folder": "long reads",
        "tags": "cooking",
        "created": "2024-10-03T12:00:00.000Z",
    },
    "readwise": {
        "Title": TITLE,
        "URL": URL,
        "ID": "01h",
        "Document tags": str(TAGS),
        "Saved date": "2024-10-03 12:00:00+00:00",
        "Location": "later",
    },
    "wallabag": {
        "Title": TITLE,
        "URL": URL,
        "Content": "<p>Cure it.</p>" * 10_000,
        "Tags": "cooking, long reads",
        "MIME Type": "text/html",
        "Creation date": "03/10/2024 12:00:00",
    },
    "zotero": {
        "Key": "AB12",
        "Item Type": "webpage",
        "Publication Year": "",
        "Title": TITLE,
        "Url": URL,
        "Date": "",
        "Date Added": "2024-10-03 12:00:00",
        "Manual Tags": "cooking",
        "Automatic Tags": "long reads",
    },
}


def read(text):
    return read_saved(text.encode())[:2]


@pytest.mark.parametrize("above", ["", "\ufeff", "sep=;\nMy reading, 2024\n\n"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("service", EXPORTS)
def test_each_service_gives_its_dates_and_tags(service, delimiter, above):
    row, file = EXPORTS[service], io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([row, row.values(), [""] * len(row), row])
    [entry], skipped = read(above + file.getvalue())
    assert (entry.item.title, entry.item.url, entry.item.facets) == (TITLE, URL, {"tag": TAGS})
    assert (entry.saved, skipped) == (SAVED, [])


@pytest.mark.parametrize(
    "dates",
    [
        ("03/10/2024 12:00", "25/10/2024"),
        ("10/3/24 12:00 PM", "10/25/24"),
        ("03.10.2024 12:00", ""),
        ("October 3, 2024 12:00", "n/a"),
        ("3-Oct-24 12:00", "0"),
        ("45568.5", ""),
        (f"{int(UNIX):,}", f"{UNIX}000"),
    ],
)
def test_dates_as_a_spreadsheet_leaves_them(dates):
    found, _ = read("url;date\n" + "".join(f"{URL};{date}\n" for date in dates))
    assert (len(found), found[0].saved) == (2, SAVED)


def test_a_date_that_may_be_two_days_is_not_guessed():
    with pytest.raises(UsageError, match=r"line 2, 03/10/2024 .* YYYY-MM-DD"):
        read("url,added\nhttps://a.example,03/10/2024\n")


def test_every_row_is_accounted_for():
    found, skipped = read(
        "Title,URL,Saved date,Location\n"
        "Kept,https://a.example/1\n"
        "Unseen,https://a.example/2,,feed\n"
        "Rounded,https://a.example/3,1.73E+09,new\n"
        "One, two,https://a.example/4,,new\n"
        "Total,5\n"
        '"Open,https://a.example/6\n'
        "Swallowed,https://a.example/7\n"
    )
    assert [entry.item.title for entry in found] == ["Kept"]
    expected = {
        "Unseen": "feed",
        "line 4": "1.73E+09",
        "line 5": "cells",
        "Total": "address",
        "lines 7 to 8": "quot",
    }
    assert {each.entry: expected[each.entry] in each.reason for each in skipped} == dict.fromkeys(
        expected, True
    )
