"""Time filterd beside its peers on the same work, as medians of three alternating runs.

    python benchmarks/peers.py STREAM [--mail list-mail.tar.xz]

It needs `reader` and `sgmllib3k` from PyPI, and newsboat, bogofilter and GNU time.
"""

import email.utils
import re
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from workload import FILTERD, Cost, Feeds, alternate, filterd, make_home, parser, query, run

from filterd.evaluate.stream import Stream, read_stream

FEEDS, ENTRIES, NEW, INTERESTS = 300, 40, 15, 15
_READER = """
import reader, sys
with reader.make_reader(sys.argv[1]) as feeds:
    for url in sys.argv[2:]:
        feeds.add_feed(url)
    if not sys.argv[2:]:
        feeds.update_feeds(workers=16, scheduled=False)
"""
_FLOOR = """
import concurrent.futures as futures, sys, urllib.request
from filterd_plugins.feed.parser import parse
def count(body): return len(parse(body, None).entries)
with futures.ProcessPoolExecutor() as cores, futures.ThreadPoolExecutor(16) as threads:
    cores.submit(int).result()
    parsed = list(threads.map(lambda url: cores.submit(count, urllib.request.urlopen(url).read()), sys.argv[2:]))
    assert sum(each.result() for each in parsed) == int(sys.argv[1])
"""
_TYPER = """
import sqlite3, typer
def count(database: str, limit: int = 1) -> None:
    print(sqlite3.connect(database).execute("SELECT id FROM items LIMIT ?", [limit]).fetchall())
typer.run(count)
"""


def compare_feeds(stream: Stream, scratch: Path) -> None:
    def twice(*command: object, database: Path, table: str) -> dict[str, Cost]:
        feeds.rewind()
        first = run(*command)
        feeds.publish(range(NEW))
        costs = {"first import": first, "next poll": run(*command)}
        require_rows(database, table, FEEDS * ENTRIES + NEW)
        return costs

    def ours(turn: int) -> dict[str, Cost]:
        home = make_home(scratch / f"feeds{turn}", stream, feeds.urls)
        return twice(FILTERD, "--home", home, "run", "--once", database=home / "filterd.db", table="items")

    def reader(turn: int) -> dict[str, Cost]:
        run(sys.executable, "-c", _READER, database := scratch / f"reader{turn}.db", *feeds.urls)
        return twice(sys.executable, "-c", _READER, database, database=database, table="entries")

    def newsboat(turn: int) -> dict[str, Cost]:
        (urls := scratch / "urls").write_text("\n".join(feeds.urls))
        (config := scratch / "newsboat").write_text("reload-threads 16\n")
        cache = scratch / f"newsboat{turn}.db"
        command = "env", f"HOME={scratch}", "newsboat", "-u", urls, "-C", config, "-c", cache, "-x", "reload"
        return twice(*command, database=cache, table="rss_item")

    def floor(turn: int) -> dict[str, Cost]:
        """Fetching, and filterd's parser on all cores. Nothing is stored."""
        feeds.rewind()
        return {"first import": run(sys.executable, "-c", _FLOOR, FEEDS * ENTRIES, *feeds.urls)}

    with closing(Feeds(stream, FEEDS, ENTRIES)) as feeds:
        alternate({"filterd": ours, "reader": reader, "newsboat": newsboat, "floor": floor})
    picks = [
        {(each["interest"], each["url"]) for each in query(home, "inbox")} for home in scratch.glob("feeds?")
    ]
    print(f"{len(set.intersection(*picks))} of {len(set.union(*picks))} picks are the same in every import")
    compare_commands(scratch / "feeds0")


def compare_commands(home: Path) -> None:
    picks = query(home, "inbox")

    def ours(turn: int) -> dict[str, Cost]:
        marking = filterd(home, "mark", "relevant", picks[turn]["id"])
        costs = {"mark": marking, "inbox after mark": filterd(home, "inbox")}
        return costs | {"inbox": filterd(home, "inbox"), "status": filterd(home, "status")}

    def typer(turn: int) -> dict[str, Cost]:
        return {"one command": run(sys.executable, "-c", _TYPER, home / "filterd.db")}

    alternate({"filterd": ours, "typer": typer}, runs=9)


def compare_mail(stream: Stream, archive: Path, scratch: Path) -> None:
    """The messages arrive as new mail, so that every one is decided for every interest.

    bogofilter scores whole messages, so filterd is timed both with and without splitting roundups.
    """
    with tarfile.open(archive) as packed:
        packed.extractall(scratch / "messages", filter="data")
    messages = sorted(path for path in (scratch / "messages").rglob("*") if path.is_file())

    def ours(turn: int, split: str) -> dict[str, Cost]:
        maildir = scratch / f"maildir{turn}{split}"
        for part in ("cur", "new", "tmp"):
            (maildir / part).mkdir(parents=True)
        config = f'[sources.mail]\ntype = "maildir"\npath = "{maildir}"\nsplit_roundups = {split}\n'
        filterd(home := make_home(scratch / f"mail{turn}{split}", stream, config=config), "run", "--once")
        for message in messages:
            (maildir / "new" / message.name).write_bytes(delivered_now(message.read_bytes()))
        cost = filterd(home, "run", "--once")
        require_rows(home / "filterd.db", "items WHERE NOT backlog", len(messages))
        return {"mail": cost}

    def bogofilter(turn: int) -> dict[str, Cost]:
        costs = []
        for interest in range(INTERESTS):
            if not (words := scratch / f"words{interest}").exists():
                words.mkdir()
                run("bogofilter", "-d", words, "-s", "-B", *messages[interest::100])
                run("bogofilter", "-d", words, "-n", "-B", *messages[interest + 50 :: 100])
            names = "".join(f"{message}\n" for message in messages).encode()
            costs.append(run("bogofilter", "-d", words, "-b", "-T", given=names, statuses=(0, 1, 2)))
        return {"mail": Cost(sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))}

    whole, split = partial(ours, split="false"), partial(ours, split="true")
    alternate({"filterd": whole, "with stories": split, "bogofilter": bogofilter})


def delivered_now(message: bytes) -> bytes:
    """Without a new Received header, a message of years ago is backlog, and is not decided."""
    received = f"Received: by localhost; {email.utils.formatdate(localtime=True)}\n"
    return received.encode() + re.sub(rb"\AFrom .*\n", b"", message)


def require_rows(database: Path, table: str, expected: int) -> None:
    """A contender that skipped the work must not look fast. A few items are rightly taken for repeats."""
    with closing(sqlite3.connect(database)) as connection:
        if (stored := connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]) < 0.99 * expected:
            sys.exit(f"{database} holds {stored} of {expected} items.")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--mail", type=Path, help="an archive of messages; compares mail instead of feeds")
    arguments = options.parse_args()
    stream = read_stream(arguments.stream)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.mail:
            compare_mail(stream, arguments.mail, Path(scratch))
        else:
            compare_feeds(stream, Path(scratch))


if __name__ == "__main__":
    main()
