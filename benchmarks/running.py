"""Watch the daemon, with 300 feeds, a mailbox on Dovecot and 15 interests.

python benchmarks/running.py STREAM rest       memory after the first import, and idle CPU
python benchmarks/running.py STREAM cycles     memory over 1,000 two-second cycles, each with news
python benchmarks/running.py STREAM mailbox    polling and filing with 80,000 messages, without CONDSTORE
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import psutil
import tomlkit
from workload import Feeds, daemon, make_home, parser, query

from filterd.engine.facade import Filterd
from filterd.engine.plugins.jobs import Job
from filterd.engine.scoring.rules import parse_rule
from filterd.evaluate.stream import Stream, read_stream

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.dovecot import Dovecot, make_certificates
from support.mail import Account, message

FEEDS, CYCLES, MESSAGES = 300, 1000, 80_000
HELPERS = 2
"""The processes of the pool's library, which stay."""


@contextmanager
def mailbox(scratch: Path, **options: object) -> Iterator[tuple[Account, str]]:
    """An account, and the config for it."""
    make_certificates(scratch)
    server = Dovecot(scratch, "IMAP4rev1 UIDPLUS MOVE IDLE NAMESPACE LITERAL+", storage="maildir")
    try:
        with closing(Account(server, SimpleNamespace(home=scratch))) as account:
            source = account.source(port=server.tls_port, password_file="../password", **options)
            sink = {"type": "imap", "account": "mail"}
            yield account, tomlkit.dumps({"sources": {"mail": source}, "sinks": {"folders": sink}})
    finally:
        server.stop()


def letter(stream: Stream, number: int) -> bytes:
    item = stream.items[number % len(stream.items)]
    return message(SimpleNamespace(title=" ".join(item.title.split()), text=item.text)).as_bytes()


def usage(process: int) -> tuple[float, float, float]:
    """Resident and peak megabytes, and CPU seconds. The worker processes are not counted."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    resident, peak = (int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "VmHWM"))
    ticks = Path(f"/proc/{process}/stat").read_text().split()[13:15]
    return resident, peak, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def in_all(process: int) -> tuple[float, float]:
    """Megabytes with its child processes: the sum of their resident sets, and with each shared page counted once."""
    parent, sizes = psutil.Process(process), []
    for each in [parent, *parent.children()]:
        with suppress(psutil.Error):
            sizes.append(each.memory_full_info())
    return sum(each.rss for each in sizes) / 1e6, sum(each.pss for each in sizes) / 1e6


def wait_for(condition: Callable[[], object], pause: float) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > 600:
            sys.exit("It never happened.")
        time.sleep(pause)
    return time.perf_counter() - start


def rest(stream: Stream, scratch: Path) -> None:
    with closing(Feeds(stream, FEEDS)) as feeds, mailbox(scratch) as (account, config):
        account.receive(*(letter(stream, -number) for number in range(500)))
        with daemon(home := make_home(scratch / "home", stream, feeds.urls, config=config)) as process:
            samples: list[tuple[float, float]] = []
            # The first import and the first fits are over once no worker has been left for ten seconds.
            busy = time.monotonic() + 10
            while time.monotonic() < busy + 10:
                samples.append(in_all(process.pid))
                if len(psutil.Process(process.pid).children()) > HELPERS:
                    busy = time.monotonic()
                time.sleep(0.1)
            assert all(feed["succeeded"] for feed in query(home, "feed", "list"))
            before = usage(process.pid)[2]
            time.sleep(120)
            resident, peak, after = usage(process.pid)
            left = in_all(process.pid)
    line = "{}: {:.0f} MB; with its children {:.0f} MB, or {:.0f} MB with shared pages counted once"
    print(line.format("At rest", resident, *left))
    print(line.format("At peak", peak, *map(max, zip(*samples, strict=True))))
    print(f"{(after - before) / 120:.2%} of a core when idle")


def cycles(stream: Stream, scratch: Path) -> None:
    with closing(Feeds(stream, FEEDS)) as feeds, mailbox(scratch, interval="1s") as (account, config):
        home = make_home(scratch / "home", stream, feeds.urls, config=config, interval="60s")
        with daemon(home) as process:
            for cycle in range(1, CYCLES + 1):
                feeds.publish([cycle])
                account.receive(letter(stream, -cycle))
                time.sleep(2)
                if not cycle % 100:
                    print(
                        "cycle {}: {:.0f} MB, peak {:.0f} MB".format(cycle, *usage(process.pid)), flush=True
                    )


def large_mailbox(stream: Stream, scratch: Path) -> None:
    with mailbox(scratch, backlog_megabytes_per_day=0) as (account, config):
        account.client.select_folder("INBOX")
        folder, owner = account.server.root / "homes" / account.user / "mail/cur", account.server.owner
        for number in range(MESSAGES):
            path = folder / f"{1_600_000_000 + number}.old:2,{'FS' if number % 100 == 0 else 'S'}"
            path.write_text(f"Message-ID: <{number}@example.org>\nSubject: Old {number}\n\nOld text.\n")
            os.chown(path, owner.pw_uid, owner.pw_gid)
        assert account.client.select_folder("INBOX")[b"EXISTS"] == MESSAGES
        home = make_home(scratch / "home", stream, config=config)
        with closing(Filterd(home)) as library, closing((work := library.work()).instances):
            library.interests.add("all", "", {"rules": [parse_rule("always", "sender:example.org")]})
            library.run_once()
            seconds = []
            for _ in range(6):
                start = time.perf_counter()
                work.poll(library.catalog.source("mail"), Job(60), feedback=True)
                seconds.append(time.perf_counter() - start)
        print(f"idle poll: {median(seconds[1:]):.3f} s; with a new login, {seconds[0]:.3f} s")
        with daemon(home):
            time.sleep(5)
            seconds = []
            for number in range(1, 6):
                account.receive(letter(stream, number))
                filed = partial(holds, account, "filterd/all", number)
                seconds.append(wait_for(filed, 0.05))
                time.sleep(2)
        print(f"new mail is filed after {median(seconds):.2f} s; at most {max(seconds):.2f} s")


def holds(account: Account, folder: str, count: int) -> bool:
    return account.client.folder_status(folder, ["MESSAGES"])[b"MESSAGES"] >= count


def main() -> None:
    parts = {"rest": rest, "cycles": cycles, "mailbox": large_mailbox}
    options = parser(__doc__)
    options.add_argument("part", choices=parts)
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](read_stream(arguments.stream), Path(scratch))


if __name__ == "__main__":
    main()
