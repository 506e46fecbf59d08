"""Grow a store day by day, and compare a year with a tenth of that.

    python benchmarks/years.py STREAM [--days 365] [--keep FOLDER]

A day brings 1,000 items from 300 feeds and about 14 judgments, for 15 interests, with retention as by default.
The stream's items come round again with other figures and names, so that they are no repeats.
"""

import random
import re
import shutil
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from pages import time_pages
from workload import Cost, Feeds, alternate, as_html, filterd, make_home, parser, query

from filterd.api import Item
from filterd.engine.facade import Filterd
from filterd.engine.plugins.cleaning import clean
from filterd.evaluate.stream import Stream, read_stream
from filterd.model import DAY
from filterd_plugins.feed.identity import Traits

FEEDS, ITEMS_A_DAY, JUDGMENTS_A_DAY = 300, 1000, 13.7
_DIGITS = re.compile(r"\d+")


def fresh_item(stream: Stream, number: int) -> Item:
    item, dice = stream.items[number % len(stream.items)], random.Random(number)
    text = _DIGITS.sub(lambda found: str(dice.randrange(10 ** len(found[0]))), item.text)
    name = "".join(dice.choices("abcdefghiklmnoprstuvw", k=7)).capitalize()
    item = replace(item, text=f"{name} {text}", url=f"https://example.org/old/{number}", backlog=False)
    return replace(item, id=Traits.of(replace(item, id=str(number))).id, html=as_html(item))


def grow(home: Path, stream: Stream, days: int) -> None:
    """Through the engine itself, with one batch a day. The last day is today."""
    now = time.time() - days * DAY
    with closing(Filterd(home, lambda: now)) as library:
        feeds = library.store.endpoints.feeds()
        for day in range(days):
            now += DAY
            numbers = range(day * ITEMS_A_DAY, (day + 1) * ITEMS_A_DAY)
            items = [clean(fresh_item(stream, number), now) for number in numbers]
            feed = feeds[day % len(feeds)]
            library.ingest.add(feed, items)
            # The marks by which the feed plugin knows an entry again.
            marks = {key: f'["{item.id}"]' for item in items for key in Traits.parse(item.id).keys}
            library.store.endpoints.set_state(feed.id, marks)
            due = round((day + 1) * JUDGMENTS_A_DAY) - round(day * JUDGMENTS_A_DAY)
            picks = library.store.decisions.entries(since=now - 1)
            for pick in random.Random(day).sample(picks, min(due, len(picks))):
                relevant = pick.interest in stream.labels[(pick.id - 1) % len(stream.items)]
                library.judging.mark([pick.id], relevant, pick.interest)
            library.pruner.prune_daily()
        judgments = len(library.judging.in_force())
    size = (home / "filterd.db").stat().st_size / 1e6
    print(f"{days} days: {query(home, 'status')['items']} items kept, {judgments} judgments, {size:.0f} MB")


def move_feeds(home: Path, feeds: Feeds) -> None:
    """The servers' ports differ from run to run."""
    with closing(Filterd(home)) as library:
        for feed, url in zip(library.store.endpoints.feeds(), feeds.urls, strict=True):
            library.feeds.edit(feed.name, {"url": url})


def costs(home: Path, feeds: Feeds, turn: int) -> dict[str, Cost]:
    filterd(home, "run", "--once")
    feeds.publish(range(15))
    measured = {"cycle": filterd(home, "run", "--once"), "inbox": filterd(home, "inbox")}
    pick = query(home, "inbox")[turn]["id"]
    measured |= {"why": filterd(home, "why", pick), "mark": filterd(home, "mark", "relevant", pick)}
    return measured | {"inbox after mark": filterd(home, "inbox")}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--days", type=int, default=365)
    options.add_argument("--keep", type=Path, help="keep the grown homes there, to measure them again")
    arguments = options.parse_args()
    stream = read_stream(arguments.stream)
    with tempfile.TemporaryDirectory() as scratch, closing(Feeds(stream, FEEDS, entries=4)) as feeds:
        homes = {days: Path(scratch, str(days)) for days in (arguments.days // 10, arguments.days)}
        for days, home in homes.items():
            grown = Path(arguments.keep or scratch, f"{days}-days")
            if not grown.exists():
                grow(make_home(grown, stream, feeds.urls), stream, days)
            move_feeds(shutil.copytree(grown, home), feeds)
        alternate({f"{days} days": partial(costs, home, feeds) for days, home in homes.items()}, runs=9)
        time_pages(homes[arguments.days])


if __name__ == "__main__":
    main()
