"""A feed app's syncs, in NetNewsWire's sequence of requests, over loopback.

    python benchmarks/apps.py HOME

HOME is one that `years.py --keep` has grown. A copy of it is served. Client and server share one process,
so the processor time is that of both.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import urllib3

from filterd.engine.facade import Filterd
from filterd.model import DAY
from filterd.web.server import WebServer

STATE = "user/-/state/com.google/"
FIRST_PICKS, IDS_AT_ONCE, CONTENTS_AT_ONCE = 5000, 1000, 150


class Client:
    def __init__(self, port: int, token: str) -> None:
        self._pool = urllib3.HTTPConnectionPool("127.0.0.1", port)
        self._headers = {"Authorization": f"GoogleLogin auth={token}"}

    def ask(self, path: str, fields: Any = None, method: str = "GET") -> Any:
        form = {"encode_multipart": False} if method == "POST" else {}
        answer = self._pool.request(
            method, f"/reader/api/0/{path}", fields=fields, headers=self._headers, **form
        )
        if answer.status != 200:
            raise SystemExit(f"{path}: {answer.data.decode()}")
        return answer.json()

    def ids(self, stream: str, **filters: object) -> list[str]:
        found, page = [], {"continuation": ""}
        while "continuation" in page:
            query = {"s": STATE + stream, "n": IDS_AT_ONCE, "c": page["continuation"], **filters}
            page = self.ask("stream/items/ids", query)
            found += [each["id"] for each in page["itemRefs"]]
        return found

    def sync(self, since: float) -> str:
        self.ask("tag/list"), self.ask("subscription/list")
        new = self.ids("reading-list", ot=int(since))[:FIRST_PICKS]
        unread, starred = self.ids("reading-list", xt=f"{STATE}read"), self.ids("starred")
        parts = (new[start : start + CONTENTS_AT_ONCE] for start in range(0, len(new), CONTENTS_AT_ONCE))
        fetched = sum(
            len(self.ask("stream/items/contents", [("i", i) for i in part], "POST")["items"])
            for part in parts
        )
        return f"{fetched} fetched, {len(unread)} unread, {len(starred)} starred"


def report(name: str, sync: Callable[[], str], runs: int) -> None:
    costs = []
    for _ in range(runs):
        start, used = time.perf_counter(), time.process_time()
        outcome = sync()
        costs.append((time.perf_counter() - start, time.process_time() - used))
    wall, processor = (1000 * statistics.median(column) for column in zip(*costs, strict=True))
    print(f"{name:24}{wall:6.0f} ms, {processor:6.0f} ms of processor time; {outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(parser.parse_args().home, Path(scratch, "home")))
        with closing(Filterd(home)) as library:
            login, server = library.apps.add("benchmark"), WebServer(library, 0)
            client = Client(server.port, library.apps.log_in(login.user, login.password) or "")
            print(f"{library.store.items.total()} items, {len(client.ids('reading-list'))} picks")
            report("first sync", lambda: client.sync(0), 1)
            report("nothing new, none read", lambda: client.sync(time.time()), 5)
            older = client.ids("reading-list", nt=int(time.time() - 14 * DAY))
            library.judging.report(list(map(int, older)), "clear")
            report("nothing new", lambda: client.sync(time.time()), 5)
            server.stop()


if __name__ == "__main__":
    main()
