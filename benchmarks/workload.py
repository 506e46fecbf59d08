"""What the speed benchmarks share: feeds on loopback hosts, homes, and timing."""

import argparse
import asyncio
import email.utils
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import median
from typing import Any

from filterd.api import Item
from filterd.engine.facade import Filterd
from filterd.evaluate.stream import Stream

FILTERD = Path(sys.executable).with_name("filterd")
HOSTS, DELAY = 50, 0.05
RUNS = 3
# As in an ordinary installation: bytecode is cached, and loopback needs no proxy.
_ENVIRONMENT = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    made.add_argument("stream", type=Path, help="gives the text and the interests")
    return made


def as_html(item: Item) -> str:
    return "".join(f"<p>{escape(' '.join(part.split()))}</p>" for part in item.text.split("\n    "))


class Feeds:
    """Served by another process, with ETags. Each feed lists a window of the stream's items."""

    def __init__(self, stream: Stream, count: int, entries: int = 40) -> None:
        self._items, self._entries = stream.items, entries
        self._positions = multiprocessing.Array("i", count, lock=False)
        self._listeners = [socket.create_server((f"127.0.0.{2 + host}", 0)) for host in range(HOSTS)]
        addresses = [listener.getsockname() for listener in self._listeners]
        self.urls = ["http://{}:{}/{}".format(*addresses[feed % HOSTS], feed) for feed in range(count)]
        self._documents = {(feed, 0): self._document(feed, 0) for feed in range(count)}
        self._process = multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(self._serve()), daemon=True
        )
        self._process.start()

    def publish(self, feeds: Sequence[int]) -> None:
        """One new entry in each."""
        for feed in feeds:
            self._positions[feed % len(self.urls)] += 1

    def rewind(self) -> None:
        self._positions[:] = [0] * len(self.urls)

    def close(self) -> None:
        self._process.kill()
        for listener in self._listeners:
            listener.close()

    def _document(self, feed: int, position: int) -> bytes:
        entries = []
        for place in reversed(range(position, position + self._entries)):
            number = place * len(self.urls) + feed
            item = self._items[number % len(self._items)]
            date = email.utils.formatdate(time.time() // 86400 * 86400 - 86400 + 60 * place)
            entries.append(
                f"<item><title>{escape(item.title)}</title><link>https://example.org/{feed}/{number}</link>"
                f"<guid>urn:entry:{number}</guid><pubDate>{date}</pubDate>"
                f"<description>{escape(as_html(item))}</description></item>"
            )
        text = f"<rss version='2.0'><channel><title>Feed {feed}</title>{''.join(entries)}</channel></rss>"
        legal = text.translate(dict.fromkeys(range(32)))
        return f"<?xml version='1.0' encoding='utf-8'?>{legal}".encode()

    async def _serve(self) -> None:
        servers = [await asyncio.start_server(self._answer, sock=each) for each in self._listeners]
        await servers[0].serve_forever()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = await reader.readuntil(b"\r\n\r\n")
        await asyncio.sleep(DELAY)
        feed = int(request.split()[1][1:])
        position = self._positions[feed]
        tag = f'"{feed}-{position}"'
        unchanged = tag.encode() in request
        body = b"" if unchanged else self._documents.get((feed, position)) or self._document(feed, position)
        writer.write(
            f"HTTP/1.1 {'304 Not Modified' if unchanged else '200 OK'}\r\nETag: {tag}\r\nConnection: close\r\n"
            f"Content-Type: application/rss+xml\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        await writer.drain()
        writer.close()


def make_home(
    home: Path,
    stream: Stream,
    urls: Sequence[str] = (),
    interests: int = 15,
    config: str = "",
    **options: Any,
) -> Path:
    """With the stream's interests, taken again under other names if it has too few."""
    home.mkdir(parents=True)
    (home / "config.toml").write_text(config)
    described = list(stream.interests.items())
    with closing(Filterd(home)) as library:
        adopt = library.feeds.adopter()
        for url in urls:
            adopt(url, options, None, None)
        for number in range(interests):
            label, description = described[number % len(described)]
            library.interests.add(label if number < len(described) else f"{label}{number}", description, {})
    return home


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run(*command: object, given: bytes = b"", statuses: Sequence[int] = (0,)) -> Cost:
    """GNU time stands between, since a child of this large process would inherit its peak memory."""
    start = time.perf_counter()
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)], input=given, capture_output=True, env=_ENVIRONMENT
    )
    seconds = time.perf_counter() - start
    if result.returncode not in statuses:
        sys.exit(f"{command} failed: {result.stderr.decode()}")
    return Cost(seconds, int(result.stderr.split()[-1]) * 1024 / 1e6)


def filterd(home: Path, *arguments: object) -> Cost:
    return run(FILTERD, "--home", home, *arguments)


def query(home: Path, *arguments: str) -> Any:
    return json.loads(subprocess.check_output([FILTERD, "--home", home, *arguments, "--json"]))


def alternate(contenders: Mapping[str, Callable[[int], Mapping[str, Cost]]], runs: int = RUNS) -> None:
    """Prints the medians, by piece of work and contender."""
    costs: dict[tuple[str, str], list[Cost]] = {}
    for turn in range(runs):
        for name, contender in contenders.items():
            for work, cost in contender(turn).items():
                costs.setdefault((work, name), []).append(cost)
    for (work, name), each in sorted(costs.items()):
        seconds, megabytes = median(cost.seconds for cost in each), median(cost.megabytes for cost in each)
        print(f"{work:20}{name:14}{seconds:8.3f} s{megabytes:7.0f} MB", flush=True)


@contextmanager
def daemon(home: Path) -> Iterator[subprocess.Popen[bytes]]:
    with (home / "log").open("w") as log:
        process = subprocess.Popen([FILTERD, "--home", home, "run"], stderr=log, env=_ENVIRONMENT)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()
