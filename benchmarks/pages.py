"""Time every view of the page on a copy of a home, such as one that years.py has kept.

python benchmarks/pages.py HOME
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from flask.testing import FlaskClient

from filterd.engine.facade import Filterd
from filterd.web.app import create_app
from filterd.web.warming import Warmer

RUNS = 5


def views(library: Filterd) -> Iterator[str]:
    pick = library.reading.inbox(limit=1)[0]
    interest, feed = library.interests.get(pick.interest), library.feeds.all()[0]
    word = interest.description.split()[0]
    yield from ("/", "/?order=newest", f"/?interest={interest.name}", "/near-misses")
    yield from ("/search", f"/search?q={word}", "/saved", f"/saved?q={word}", "/saved/import", "/history")
    yield from (f"/items/{pick.id}", f"/items/{pick.id}/text")
    yield from ("/interests", "/interests/new", "/interests/suggestions", "/mutes")
    yield from (f"/interests/{interest.id}{part}" for part in ("", "/edit", "/remove", "/questions"))
    yield from ("/sources", f"/sources/{feed.id}", "/apps")
    yield f"/atom/{interest.id}/{library.access.sign('atom', interest.id)}"


def measure(client: FlaskClient, path: str, before: Callable[[], object] | None = None) -> None:
    wall, processor = [], []
    for _ in range(RUNS):
        if before:
            before()
        start, used = time.perf_counter(), time.process_time()
        if (status := client.get(path).status_code) != 200:
            raise SystemExit(f"{path} answered {status}")
        wall.append(1000 * (time.perf_counter() - start))
        processor.append(1000 * (time.process_time() - used))
    print(
        f"{path:28.27}",
        *(f"{each[0]:7.0f}{median(each):8.0f}" for each in (wall, processor)),
        sep="",
        flush=True,
    )


def time_pages(home: Path, clock: Callable[[], float] = time.time) -> None:
    """As the server does, it makes itself ready when it starts, and after each change."""
    with closing(Filterd(home, clock)) as library:
        client, start = (app := create_app(library)).test_client(), time.process_time()
        (warmer := Warmer(app)).idle.wait()
        print(f"Ready after {time.process_time() - start:.1f} s of processor time")
        client.get(f"/?token={library.access.token}")
        with client.session_transaction() as session:
            csrf = session["csrf"]
        print(f"{'ms':28}{'first':>7}{'median':>8}   and in processor time")
        for path in views(library):
            measure(client, path)
        picks = library.reading.inbox(library.reading.inbox(limit=1)[0].interest)
        interest = library.interests.get(picks[0].interest)

        def judge(wait: bool) -> None:
            form = {"csrf": csrf, "part": "yes", "verdict": "relevant", "interest": interest.name}
            client.post(f"/items/{picks.pop().id}", data=form).close()
            warmer.idle.wait(None if wait else 0)

        for wait, heading in ((True, "After a judgment, once its fit has ended:"), (False, "While it runs:")):
            print(heading)
            for path in ("/", f"/interests/{interest.id}/questions"):
                measure(client, path, partial(judge, wait))
        warmer.stop()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("home", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        time_pages(shutil.copytree(options.parse_args().home, Path(scratch, "home")))


if __name__ == "__main__":
    main()
