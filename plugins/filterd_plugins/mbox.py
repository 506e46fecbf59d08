"""The `mbox` source. It only reads."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO

from filterd.api import Config, ConfigPath, Cursor, FilterdError, Item, Source
from filterd.kit import mail
from filterd_plugins.mail.mailbox import fingerprint
from filterd_plugins.mail.parsing import read_messages

_SLICE = 5000
_AT_ONCE = 100
_MAX_READ = 2_000_000


class MboxConfig(Config):
    path: ConfigPath


class _Mbox:
    """The standard library's reader would hold each line whole, however long."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._spans: list[list[int]] = []
        position, begins_line = 0, True
        for line in iter(partial(file.readline, _MAX_READ), b""):
            position += len(line)
            if begins_line and line.startswith(b"From "):
                self._spans.append([position, position])
            elif self._spans:
                # A blank line at its end only separates it from the next.
                self._spans[-1][1] = position - (line == b"\n")
            begins_line = line.endswith(b"\n")

    def __len__(self) -> int:
        return len(self._spans)

    def read(self, position: int) -> tuple[str, bytes]:
        """A message's key and its start."""
        start, end = self._spans[position]
        self._file.seek(start)
        raw = self._file.read(min(end - start, _MAX_READ))
        return fingerprint(mail.parse_header(raw), *mail.split(raw)), raw


class MboxSource(Source[MboxConfig]):
    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        path = self.config.path
        try:
            facts = path.stat()
            with path.open("rb") as file:
                if file.read(5) not in (b"From ", b""):
                    raise FilterdError(f"{path} is not an mbox file: it does not start with “From ”.")
        except OSError as error:
            raise FilterdError(f"Cannot read {path}: {error.strerror}.") from None
        version = [facts.st_size, facts.st_mtime_ns]
        if (cursor.get("version") == version and not cursor["below"]) or Path(f"{path}.lock").exists():
            return
        with path.open("rb") as file:
            count = len(box := _Mbox(file))
            known, below = cursor.get("count", count), min(cursor.get("below", count), count)
            if "last" in cursor and known and (known > count or box.read(known - 1)[0] != cursor["last"]):
                # A mail program has removed messages, so the rest have shifted forward by an unknown amount.
                known = below
            yield from self._items(box, range(known, count), backlog=False)
            rest = max(below - _SLICE, 0)
            yield from self._items(box, range(below - 1, rest - 1, -1), backlog=True)
            cursor.update(
                version=version, count=count, below=rest, last=box.read(count - 1)[0] if count else None
            )
        self.context.progress(count - rest, count)
        if rest:
            self.context.poll_again(timedelta(0))

    def _items(self, box: _Mbox, positions: range, *, backlog: bool) -> Iterator[Item]:
        for start in range(0, len(positions), _AT_ONCE):
            read = (box.read(position) for position in positions[start : start + _AT_ONCE])
            messages = [
                (raw, key, None)
                for key, raw in read
                if not self.context.recall(key) and mail.OWN_HEADER not in mail.parse_header(raw)
            ]
            yield from (replace(item, backlog=backlog) for item in read_messages(self.context, messages))
