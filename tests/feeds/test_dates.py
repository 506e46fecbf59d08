"""Dates as feeds really write them are read whole, or not at all."""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from filterd_plugins.feed.parser import parse


def feed(dates, language=""):
    items = "".join(
        f"<item><title>{at}</title><pubDate>{date}</pubDate></item>" for at, date in enumerate(dates)
    )
    return f'<rss version="2.0"><channel><language>{language}</language>{items}</channel></rss>'.encode()


def read(*dates, language=""):
    entries = parse(feed(dates, language), None).entries
    return [each.published and f"{each.published:%Y-%m-%d %H:%M}" for each in entries]


STRICT = [
    "Tue, 17 Mar 2026 15:30:00 +0100",
    "Di, 17 Mar 2026 15:30:00 MEZ",
    "Tue, 17 Mar 26 09:30 EST",
    "Tue,17 Mar 2026 14:30:00 GMT",
    "Tue, 17 Mar 2026 14:30:00 +0000 (UTC)",
    "Tue Mar 17 2026 15:30:00 GMT+0100 (Central European Standard Time)",
    "March 17, 2026 2:30 p.m.",
    "2026-03-17T15:30:00.123+01:00",
    "2026-03-17T14:30Z",
    "20260317T143000Z",
    "2026-03-17 15:30:00.120418 +0100 CET",
    "2026-03-17 14:30:00 +0000 UTC",
    "2026-03-17 23:30:00 JST",
    "2026-3-17 9:30:00 -0500",
    "2026/03/17 14:30",
    "2026.03.17. 14:30",
    "2026. 3. 17. 14:30",
    "2026年3月17日 14:30",
    "2026年03月17日(火) 14:30",
    "火, 17 3月 2026 23:30:00 +0900",
    "Tue, 2026-03-17 14:30",
    "17.03.2026, 14:30",
    "17-03-26 14:30",
    "3/17/2026 2:30:00 PM",
    "Tue, 03/17/2026 - 14:30",
    "1773757800",
]
LOOSE = [
    "Di, 17 Mär 2026 15:30:00 +0100",
    "Di., 17 März 2026 15:30:00 MEZ",
    "Di, 17 Mrz 2026 15:30:00 +0100",
    "17. März 2026, 14:30 Uhr",
    "mar., 17 mars 2026 15:30:00 +0100",
    "mardi 17 mars 2026 à 14h30",
    "martes, 17 de marzo de 2026 14:30",
    "di, 17 mrt 2026 15:30:00 +0100",
    "Вт, 17 мар 2026 17:30:00 +0300",
    "17 марта 2026 г., 14:30",
    "17 marca 2026 14:30",
    "2026. március 17. 14:30",
    "2026년 3월 17일 오후 2:30",
    "2026年3月17日 14時30分",
    "2026年3月17日 下午2:30",
    "週二, 17 三月 2026 22:30:00 +0800",
    "Tue Mar 17 14:30:00 UTC 2026",
    "Tue Mar 17 15:30:00 +0100 2026",
    "March 17th, 2026 2:30pm",
    "2026 Mar 17 14:30",
    "2026-03-17 09:30:00 EST",
    "20260317143000",
    "14:30 17/03/2026",
]


@pytest.mark.parametrize("date", STRICT + LOOSE)
def test_one_moment_in_many_forms(date):
    assert read(date) == ["2026-03-17 14:30"]


def test_the_library_is_loaded_only_when_the_strict_formats_fail():
    code = (
        "import sys; from filterd_plugins.feed.source import parse\n"
        f"for body in {[feed([*STRICT, 'unknown', '2026']), feed(LOOSE[:1])]}:\n"
        "    parse(body, None); print('dateparser' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]


@pytest.mark.parametrize(
    "date",
    [
        "2026",
        "2026-03",
        "März 2026",
        "March 2026 14:30",
        "17 Mar 14:30:00 +0100",
        "17. März",
        "14:30",
        "yesterday",
    ]
    + [
        "3 days ago",
        "2026-02-30",
        "31/31/2026",
        "0000-00-00 00:00:00",
        "Spring 2026",
        "03/2026",
        "2026-13-01",
    ],
)
def test_no_part_is_made_up(date):
    assert read(date) == [None]


@pytest.mark.parametrize(
    ("dates", "language", "first"),
    [
        (["04/08/2026", "21/07/2026"], "en-us", "2026-08-04"),
        (["04/08/2026", "03/21/2026"], "de", "2026-04-08"),
        (["02/08/2026", "11/07/2026", "03/07/2026"], "en-us", "2026-08-02"),
        (["04/08/2026"], "en-US", "2026-04-08"),
        (["04/08/2026"], "en_GB", "2026-08-04"),
        (["04/08/2026"], "fr", "2026-08-04"),
        (["04.08.2026"], "en", "2026-08-04"),
        (["04.08.2026"], "", "2026-08-04"),
        (["04/08/2026", "03/08/2026"], "", "2026-08-04"),
        (["08/08/2026"], "", "2026-08-08"),
        (["04/08/2026"], "", None),
        (["17 listopada 2026"], "pl", "2026-11-17"),
        (["17 listopada 2026"], "hr-HR", "2026-10-17"),
        (["17 Okt 2026"], "no such language", "2026-10-17"),
    ],
)
def test_day_and_month_go_by_the_other_entries_and_the_language(dates, language, first):
    assert read(*dates, language=language)[0] == (first and f"{first} 00:00")


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", "%m-%d-%Y %H:%M"])
def test_a_fortnight_of_entries_needs_no_language(form):
    dice = random.Random(form)
    for _ in range(20):
        last = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=dice.randrange(500_000))
        moments = [last - timedelta(days=day) for day in range(0, 14, dice.randint(1, 3))]
        assert read(*(f"{each:{form}}" for each in moments)) == [f"{each:%Y-%m-%d %H:%M}" for each in moments]


def test_atom_and_json_feed_name_their_language():
    atom = '<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="it"><entry><updated>4/8/2026</updated></entry></feed>'
    as_json = json.dumps({"language": "it", "items": [{"content_text": "a", "date_published": "4/8/2026"}]})
    for body in (atom, as_json):
        assert parse(body.encode(), None).entries[0].published == datetime(2026, 8, 4, tzinfo=UTC)


@pytest.mark.parametrize("language", ["", "de", "en-GB", "en-US"])
def test_a_weekday_tells_the_day_from_the_month(language):
    assert read("Tue, 08/04/2026 - 14:30", language=language) == ["2026-08-04 14:30"]
    assert read("Wednesday 08/04/2026", "07/04/2026", language=language) == [
        "2026-04-08 00:00",
        "2026-04-07 00:00",
    ]


@pytest.mark.parametrize("language", ["ja", "ko-KR", "zh-CN", "hu"])
def test_a_short_year_comes_first_where_the_language_puts_it_first(language):
    assert read("26/08/04 09:15", "26.07.30", language=language) == ["2026-08-04 09:15", "2026-07-30 00:00"]


def test_a_weekday_may_be_numbered():
    assert read("T3, 04 Thg 8 2026 10:00:00 +0700", language="vi") == ["2026-08-04 03:00"]
