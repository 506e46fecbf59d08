"""Reading a file within a limit, and writing one so that no reader sees half of it and no other is lost."""

import itertools
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

PARTIAL = ".filterd-"
"""Starts the name of a file that is being written."""
_PART = 1 << 20


def read_within(file: IO[bytes], limit: int) -> bytes | None:
    """None if it is longer, which is found out in little memory, also for a pipe that never ends."""
    with suppress(OSError):
        if os.fstat(file.fileno()).st_size > limit:
            return None
    with tempfile.SpooledTemporaryFile(20 * _PART) as spool:
        while part := file.read(_PART):
            if spool.tell() + len(part) > limit:
                return None
            spool.write(part)
        spool.seek(0)
        return spool.read()


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    make_folder(path.parent, 0o700 if mode == 0o600 else 0o755)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL)
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def make_folder(folder: Path, mode: int) -> list[Path]:
    """Returns it and those above it, as far as they were missing. They get `mode`, whatever the umask."""
    missing = [each for each in (*reversed(folder.parents), folder) if not each.exists()]
    for each in missing:
        each.mkdir(mode, exist_ok=True)
        # Only where needed, as it would clear an inherited setgid bit.
        if each.stat().st_mode & mode != mode:
            each.chmod(mode)
    return missing


def move_aside(path: Path) -> Path:
    """Renames a file to the first free one of NAME.1, NAME.2 and so on, which it returns."""
    names = (Path(f"{path}.{number}") for number in itertools.count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    move_with_log(path, aside)
    return aside


def move_with_log(path: Path, target: Path) -> None:
    """SQLite may hold a database's latest changes in files beside it."""
    for suffix in ("-shm", "-wal", ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.replace(f"{target}{suffix}")
