"""Stores files and mail folders that the user gives as examples."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filterd.api import HasFolders, Item, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.ingest import GetIngest
from filterd.engine.plugins.cleaning import clean, clean_all
from filterd.engine.plugins.instances import Borrow
from filterd.kit import mail
from filterd.kit.formats import refuse_other_than
from filterd.kit.urls import is_web
from filterd.model import EXAMPLE_FILES, Clock, Endpoint
from filterd.store.store import Store

MOST_FOLDER_EXAMPLES = 300
_MAX_FILE = 10_000_000


@dataclass
class Examples:
    _store: Store
    _clock: Clock
    _catalog: Catalog
    _borrow: Borrow
    _ingest: GetIngest

    def numbers(self, like: Sequence[str], folders: Sequence[str]) -> list[int]:
        """For a list of items' IDs, their URLs and files, and for folders named ACCOUNT:FOLDER."""
        numbers = [
            self._catalog.item(each).id
            if (each.isdecimal() and len(each) < 16) or is_web(each)
            else self._from_file(Path(each).expanduser())
            for each in like
        ]
        return numbers + [number for folder in folders for number in self._from_folder(folder)]

    def own_folders(
        self, account: str, limit: int, progress: Callable[[int, int], None]
    ) -> dict[str, list[Item]]:
        """The newest messages of each of the user's own folders, oldest first. Nothing is stored."""
        folders = {}
        with self._with_folders(self._catalog.source(account)) as plugin:
            names = plugin.own_folders()
            for done, name in enumerate(names, 1):
                items = clean_all(plugin.newest_in(name, limit), self._clock())
                folders[name] = sorted(
                    items, key=lambda item: item.published.timestamp() if item.published else 0
                )
                progress(done, len(names))
        return folders

    def _from_file(self, path: Path) -> int:
        """A text, HTML or .eml file."""
        try:
            with path.open("rb") as file:
                data = file.read(_MAX_FILE + 1)
        except OSError as error:
            raise UsageError(
                f"{path} is neither an item's ID nor a readable file: {error.strerror}."
            ) from None
        try:
            # A saved message may begin as an mbox does.
            refuse_other_than("mbox" if path.suffix.lower() == ".eml" else "example", data)
        except UsageError as error:
            raise UsageError(f"{path} cannot be an example. {error}") from None
        if len(data) > _MAX_FILE:
            raise UsageError(f"{path} is larger than {_MAX_FILE // 1_000_000} MB. Give an excerpt.")
        item = clean(_read(path, data), self._clock())
        if not item.text:
            raise UsageError(f"{path} holds no text.")
        with self._store.transaction():
            files = self._store.endpoints.ensure("source", EXAMPLE_FILES, "file")
            self._store.endpoints.update(files.id, active=False)
        return self._add(files, [item])[0]

    def _from_folder(self, where: str) -> list[int]:
        account, _, folder = where.partition(":")
        if not folder:
            raise UsageError("Name the folder as ACCOUNT:FOLDER, such as mail:Receipts.")
        source = self._catalog.source(account)
        with self._with_folders(source) as plugin:
            items = clean_all(plugin.newest_in(folder, MOST_FOLDER_EXAMPLES), self._clock())
        if not items:
            raise UsageError(f"The folder {folder} has no messages to learn from.")
        return self._add(source, items)

    @contextmanager
    def _with_folders(self, source: Endpoint) -> Iterator[HasFolders]:
        with self._borrow() as instances:
            plugin = instances.get(source).plugin
            if not isinstance(plugin, HasFolders):
                raise UsageError(f"The source {source.name} has no folders.")
            yield plugin

    def _add(self, source: Endpoint, items: Iterable[Item]) -> list[int]:
        old = {item.id: replace(item, backlog=True) for item in items}
        self._store.items.readmit(source.id, old)
        # Examples are all on one subject, so counting them would make its words look common.
        self._ingest().add(source, list(old.values()), counted=False)
        return list(self._store.items.many(self._store.items.seen(source.id, old).values()))


def _read(path: Path, data: bytes) -> Item:
    key = hashlib.blake2b(data, digest_size=12).hexdigest()
    if path.suffix.lower() == ".eml":
        return mail.to_item(mail.parse_message(data), key)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or text.startswith("%PDF"):
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8 text, HTML or .eml.")
    if path.suffix.lower() in (".html", ".htm"):
        return Item(id=key, title=path.stem, html=text, private=True)
    return Item(id=key, title=path.stem, text=text, private=True)
