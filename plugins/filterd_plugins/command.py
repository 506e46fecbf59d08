"""The `command` source and sink: JSON on a program's pipes, never through a shell."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from filterd.api import (
    Config,
    ConfigPath,
    Cursor,
    Duration,
    Enclosure,
    FilterdError,
    Item,
    Notice,
    Pick,
    Sink,
    Source,
    Unavailable,
)
from filterd.kit.waiting import set_alarm
from filterd_plugins.payload import notice_json, pick_json

_LONGEST_LINE = 10_000_000
_TRY_LATER = os.EX_TEMPFAIL


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


class CommandConfig(Config):
    command: Annotated[tuple[str, ...], BeforeValidator(_words), Field(min_length=1)]
    """The program and its arguments."""
    directory: ConfigPath = Field(default=Path(), validate_default=True)
    """Where it runs; by default, the config's folder."""
    time_limit: Duration = timedelta(seconds=60)


class CommandSinkConfig(CommandConfig):
    mail: bool = True
    """Pipe mail too."""
    notices: bool = False
    """Also send word of failing sources."""


class _Line(BaseModel, coerce_numbers_to_str=True, defer_build=True):
    cursor: Cursor | None = None
    id: str | None = None
    title: str | None = None
    text: str | None = None
    html: str | None = None
    url: str | None = None
    author: str | None = None
    published: datetime | None = None
    tags: list[str] = []
    private: bool = False
    enclosures: tuple[Enclosure, ...] = ()
    image: str | None = None
    discussion: str | None = None


class CommandSource(Source[CommandConfig]):
    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        with _running(self.config, json.dumps(cursor).encode() + b"\n") as output:
            for number, raw in enumerate(iter(lambda: output.readline(_LONGEST_LINE), b""), 1):
                if not raw.strip():
                    continue
                line = _parsed(raw, number)
                if line.cursor is not None:
                    cursor.update(line.cursor)
                if key := line.id or line.url:
                    yield Item(
                        id=key,
                        title=line.title or "",
                        text=line.text or "",
                        facets={"tag": line.tags},
                        enclosures=line.enclosures,
                        **line.model_dump(exclude={"cursor", "id", "title", "text", "tags", "enclosures"}),
                    )
                elif line.cursor is None:
                    raise FilterdError(f"Line {number} of the output has no id, url or cursor.")


class CommandSink(Sink[CommandSinkConfig]):
    def deliver(self, picks: Sequence[Pick]) -> None:
        for pick in picks:
            self._send(pick_json(pick))

    def preview(self, pick: Pick) -> str:
        return f"pipe to {self.config.command[0]}"

    def announce(self, notice: Notice) -> bool:
        if self.config.notices:
            self._send(notice_json(notice))
        return self.config.notices

    def _send(self, data: bytes) -> None:
        with _running(self.config, data) as output:
            while output.read(65536):
                pass


def _parsed(raw: bytes, number: int) -> _Line:
    if len(raw) >= _LONGEST_LINE:
        raise FilterdError(f"Line {number} of the output is longer than {_LONGEST_LINE // 10**6} MB.")
    try:
        return _Line.model_validate_json(raw)
    except ValidationError as error:
        finding = error.errors()[0]
        cause = ": ".join([*map(str, finding["loc"]), finding["msg"]])
        raise FilterdError(f"Line {number} of the output is not an item. {cause}.") from None


@contextmanager
def _running(config: CommandConfig, given: bytes) -> Iterator[IO[bytes]]:
    """Gives the program's output. It and its children are gone afterwards."""
    program, *arguments = config.command
    # Files, unlike pipes, cannot fill up and block either side.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [Path(program).expanduser() if program.startswith("~") else program, *arguments],
                cwd=config.directory,
                stdin=stdin,
                env=os.environ,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"Cannot run {program}: {error.strerror}.") from None

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        call_off = set_alarm(config.time_limit.total_seconds(), kill)
        with process:
            try:
                assert process.stdout
                yield process.stdout
                status = process.wait()
            finally:
                call_off()
                kill()
        if status == -signal.SIGKILL:
            raise Unavailable(
                f"{program} was stopped after {config.time_limit.total_seconds():g} seconds (time_limit)."
            )
        if status:
            stderr.seek(max(stderr.seek(0, os.SEEK_END) - 300, 0))
            last_words = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            kind = Unavailable if status == _TRY_LATER else FilterdError
            raise kind(f"{program} failed with status {status}. {last_words}")
