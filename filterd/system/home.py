"""Where the config and the data live, and who is running on them."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from filterd.api import FilterdError

_RUNNER, _ALONE, _FALLBACK = "runner.lock", "alone.lock", "stand-in.lock"
_FALLBACK_TIMEOUT = 15


class AlreadyRunning(FilterdError):
    pass


@dataclass(frozen=True)
class Home:
    config_folder: Path
    data_folder: Path

    @classmethod
    def locate(cls, folder: Path | str | None = None) -> Self:
        if chosen := folder or os.environ.get("FILTERD_HOME"):
            path = Path(chosen).expanduser().absolute()
            return cls(path, path)
        return cls.under(Path.home(), os.environ.get("XDG_CONFIG_HOME"), os.environ.get("XDG_DATA_HOME"))

    @classmethod
    def under(cls, user_home: Path, config: str | None = None, data: str | None = None) -> Self:
        """The XDG folders."""
        return cls(
            user_home / (config or ".config") / "filterd", user_home / (data or ".local/share") / "filterd"
        )

    @property
    def config(self) -> Path:
        return self.config_folder / "config.toml"

    @property
    def plugins(self) -> Path:
        return self.config_folder / "plugins"

    @property
    def database(self) -> Path:
        return self.data_folder / "filterd.db"

    @contextmanager
    def runner_lock(self, timeout: float = 0.1) -> Iterator[None]:
        """Held by the one process that fetches and delivers. The kernel drops it when that process dies."""
        with self._open(_RUNNER) as file:
            # `runner` holds the lock for an instant while it looks, so one refusal proves nothing.
            end = time.monotonic() + timeout
            while not _take(file, fcntl.LOCK_EX):
                if time.monotonic() > end:
                    raise AlreadyRunning(
                        f"filterd is already running on {self.data_folder} (process {file.read() or '?'}). "
                        "Stop it first; other commands work beside it."
                    )
                time.sleep(0.02)
            file.truncate()
            file.write(str(os.getpid()))
            file.flush()
            # The page's fallback fetcher sees this lock and stops. One that is suspended must not hold up the mail.
            end = time.monotonic() + _FALLBACK_TIMEOUT
            while self._holder(_FALLBACK) is not None and time.monotonic() < end:
                time.sleep(0.02)
            yield

    @contextmanager
    def fallback_lock(self) -> Iterator[bool]:
        """True for the one process that may fetch feeds while there is no runner. It must let go when one comes."""
        with self._open(_FALLBACK) as file:
            yield _take(file, fcntl.LOCK_EX) and self.runner() is None

    def runner(self) -> int | None:
        """The process that holds the runner's lock, if any."""
        return None if (holder := self._holder(_RUNNER)) is None else int(holder or 0)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Have the daemon stand aside, or wait for a single run to end."""
        with self._open(_ALONE) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            with self.runner_lock(timeout=120):
                yield

    def is_wanted_alone(self) -> bool:
        return self._holder(_ALONE) is not None

    def _open(self, lock: str) -> TextIO:
        self.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.fdopen(os.open(self.data_folder / lock, os.O_CREAT | os.O_RDWR, 0o600), "r+")

    def _holder(self, lock: str) -> str | None:
        if not (self.data_folder / lock).exists():
            return None
        with (self.data_folder / lock).open() as file:
            return None if _take(file, fcntl.LOCK_SH) else file.read()


def _take(file: TextIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
