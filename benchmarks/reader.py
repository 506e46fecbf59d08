"""A first sync with a feed reader over loopback, and then one with nothing new.

    python benchmarks/reader.py STREAM

The reader is the tests' imitation of Miniflux, in this process. Half of its entries are read, and one in twenty is starred.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import tomlkit
import workload

from filterd.engine.facade import Filterd
from filterd.evaluate.stream import Stream, read_stream

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.news import Story
from support.readers import PASSWORD, STATE, USER, Miniflux
from support.web import WebServer

FEEDS = 300


def fill(reader: Miniflux, stream: Stream, count: int) -> None:
    for number in range(count):
        item = stream.items[number % len(stream.items)]
        story = Story(item.title, workload.as_html(item), None, f"https://example.org/{number}")
        reader.publish(story, feed=f"Feed {number % FEEDS}")
    for entry in list(reader.entries.values())[::20]:
        entry.marks.add(f"{STATE}starred")
    for entry in list(reader.entries.values())[: count // 2]:
        entry.marks.add(f"{STATE}read")


def main() -> None:
    parser = workload.parser(__doc__)
    parser.add_argument("--entries", type=int, default=20_000)
    arguments = parser.parse_args()
    stream = read_stream(arguments.stream)
    with tempfile.TemporaryDirectory() as scratch, closing(WebServer()) as web:
        fill(reader := Miniflux(web), stream, arguments.entries)
        workload.make_home(home := Path(scratch, "home"), stream)
        (home / "password").write_text(PASSWORD)
        source = {"type": "greader", "url": reader.url, "user": USER, "password_file": "password"}
        sink = {"type": "greader", "account": "reader", "rest": "read"}
        (home / "config.toml").write_text(
            tomlkit.dumps({"sources": {"reader": source}, "sinks": {"marks": sink}})
        )
        for name in ("first sync", "nothing new"):
            reader.requests.clear()
            start, before = time.perf_counter(), _children_time()
            subprocess.run(
                [workload.FILTERD, "--home", home, "run", "--once"], check=True, capture_output=True
            )
            wall, used = time.perf_counter() - start, _children_time() - before
            with closing(Filterd(home)) as library:
                stored = (
                    f"{library.store.items.total()} items, {len(library.store.states.saved_items())} saved"
                )
            print(
                f"{name:12}{wall:6.1f} s, {used:5.1f} s of processor time, {len(reader.requests)} requests; {stored}"
            )


def _children_time() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    main()
