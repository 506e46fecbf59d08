"""Where the config and the data live, and who is running on them."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filterd.api import FilterdError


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
    def runner_lock(self) -> Iterator[None]:
        """Held by the one process that fetches and delivers. The kernel drops it when that process dies."""
        self.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(self._lock, os.O_CREAT | os.O_RDWR, 0o600), "r+") as file:  # noqa: PTH123
            # `runner` holds the lock for an instant while it looks, so one refusal proves nothing.
            for _ in range(5):
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.02)
            else:
                raise AlreadyRunning(
                    f"filterd is already running on {self.data_folder} (process {file.read() or '?'}). "
                    "Stop it first; other commands work beside it."
                )
            file.truncate()
            file.write(str(os.getpid()))
            file.flush()
            yield

    def runner(self) -> int | None:
        """The process that holds the runner's lock, if any."""
        if not self._lock.exists():
            return None
        with self._lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0)
        return None

    @property
    def _lock(self) -> Path:
        return self.data_folder / "runner.lock"
