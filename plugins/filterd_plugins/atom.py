"""The `atom` sink: a feed file for each interest."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from filterd.api import Config, ConfigPath, Pick, Sink
from filterd.kit import atom
from filterd.kit.files import PARTIAL, write_atomically


class AtomConfig(Config):
    path: ConfigPath
    """The folder that gets INTEREST.atom."""
    entries: int = Field(default=100, ge=1, le=1000)
    """How many picks a feed keeps."""
    mail: bool = False
    """Include mail. The files are then readable only by you."""


class AtomSink(Sink[AtomConfig]):
    batch_size = 200
    per_interest = True

    def deliver(self, picks: Sequence[Pick]) -> None:
        for number, name in self.context.interests().items():
            if fresh := [pick for pick in reversed(picks) if name in pick.interests]:
                self._write(number, name, fresh)

    def retract(self, pick: Pick) -> None:
        for number, name in self.context.interests().items():
            if name in pick.interests:
                self._write(number, name, [], dropping=[pick])

    def maintain(self) -> None:
        for number, name in self.context.interests().items():
            path = self.config.path / f"{name}.atom"
            if self._saved(number).get("name") != name or not path.exists() or self._has_stray_mail(path):
                self._write(number, name, [])

    def preview(self, pick: Pick) -> str:
        return f"add to {pick.interest}.atom"

    def forget(self, refs: Sequence[str]) -> None:
        """The file of an interest that was removed is still there, so every file is looked at."""
        for left_by_a_kill in self.config.path.glob(f"{PARTIAL}*"):
            left_by_a_kill.unlink(missing_ok=True)
        for path in self.config.path.glob("*.atom"):
            written = path.read_text("utf-8", "replace")
            if (kept := atom.erased(written, refs)) != written:
                write_atomically(path, kept.encode(), path.stat().st_mode & 0o777)

    def _has_stray_mail(self, path: Path) -> bool:
        """From before `mail` was turned off."""
        return not self.config.mail and atom.MAIL in path.read_text("utf-8", "replace")

    def _saved(self, number: int) -> dict[str, Any]:
        return self.context.state.get(str(number)) or {"id": uuid.uuid4().hex}

    def _write(self, number: int, name: str, picks: Sequence[Pick], dropping: Sequence[Pick] = ()) -> None:
        saved, path = self._saved(number), self.config.path / f"{name}.atom"
        earlier = self.config.path / f"{saved.get('name', name)}.atom"
        written = next(
            (
                each.read_text("utf-8", "replace")
                for each in (earlier, path)
                if "name" in saved and each.exists()
            ),
            "",
        )
        entries = [atom.entry(pick, self.context.links(pick)) for pick in picks]
        entries += atom.entries_in(written, mail=self.config.mail, without=[*picks, *dropping])
        feed = atom.feed(saved["id"], name, entries[: self.config.entries], self.context.now())
        write_atomically(path, feed, 0o600 if self.config.mail else 0o644)
        if earlier.stem not in self.context.interests().values():
            earlier.unlink(missing_ok=True)
        self.context.state.set(str(number), saved | {"name": name})
