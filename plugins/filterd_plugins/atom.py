"""The `atom` sink: a feed file for each interest."""

import uuid
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from filterd.api import Config, ConfigPath, Pick, Sink
from filterd.kit import atom
from filterd.kit.files import write_atomically


class AtomConfig(Config):
    path: ConfigPath
    """The folder that gets INTEREST.atom."""
    entries: int = Field(default=100, ge=1, le=1000)
    """How many picks a feed keeps."""
    mail: bool = False
    """Include mail. The files are then readable only by you."""


class AtomSink(Sink[AtomConfig]):
    batch_size = 200

    def deliver(self, picks: Sequence[Pick]) -> None:
        shown = [pick for pick in picks if self.config.mail or not pick.item.private]
        for number, name in self.context.interests().items():
            if fresh := [pick for pick in reversed(shown) if name in pick.interests]:
                self._write(number, name, fresh)

    def maintain(self) -> None:
        for number, name in self.context.interests().items():
            if self._saved(number).get("name") != name or not (self.config.path / f"{name}.atom").exists():
                self._write(number, name, [])

    def preview(self, pick: Pick) -> str:
        return f"add to {pick.interest}.atom" if self.config.mail or not pick.item.private else "leave out"

    def _saved(self, number: int) -> dict[str, Any]:
        return self.context.state.get(str(number)) or {"id": uuid.uuid4().hex, "entries": []}

    def _write(self, number: int, name: str, picks: Sequence[Pick]) -> None:
        saved = self._saved(number)
        entries = [
            (pick.ref, pick.item.private, atom.entry(pick, self.context.links(pick))) for pick in picks
        ]
        refs = {pick.ref for pick in picks}
        entries += [
            each for each in saved["entries"] if each[0] not in refs and (self.config.mail or not each[1])
        ]
        del entries[self.config.entries :]
        feed = atom.feed(saved["id"], name, (xml for _, _, xml in entries), self.context.now())
        write_atomically(self.config.path / f"{name}.atom", feed, 0o600 if self.config.mail else 0o644)
        if saved.get("name", name) not in self.context.interests().values():
            (self.config.path / f"{saved['name']}.atom").unlink(missing_ok=True)
        self.context.state.set(str(number), saved | {"name": name, "entries": entries})
