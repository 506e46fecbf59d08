"""Stores files and mail folders that the user gives as examples."""

import hashlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from filterd.api import HasFolders, Item, UsageError
from filterd.engine.core import Core
from filterd.engine.cycle.ingest import ingest
from filterd.engine.hosting.cleaning import clean
from filterd.engine.hosting.context import Instances
from filterd.kit import mail
from filterd.model import Endpoint

MOST_FOLDER_EXAMPLES = 300
_MAX_FILE = 10_000_000


def from_file(core: Core, path: Path) -> int:
    """A text, HTML or .eml file."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE + 1)
    except OSError as error:
        raise UsageError(f"{path} is neither an item's ID nor a readable file: {error.strerror}.") from None
    if len(data) > _MAX_FILE:
        raise UsageError(f"{path} is larger than {_MAX_FILE // 1_000_000} MB. Give an excerpt.")
    item = clean(_read(path, data), core.clock())
    if not item.text:
        raise UsageError(f"{path} holds no text.")
    with core.store.transaction():
        files = core.store.endpoints.ensure("source", "(examples)", "file")
        core.store.endpoints.update(files.id, active=False)
    return _store(core, files, [item])[0]


def from_folder(core: Core, where: str) -> list[int]:
    """`where` is ACCOUNT:FOLDER."""
    account, _, folder = where.partition(":")
    if not folder:
        raise UsageError("Name the folder as ACCOUNT:FOLDER, such as mail:Receipts.")
    source = core.source(account)
    with closing(Instances(core, keep_state=False)) as instances:
        plugin = instances.get(source).plugin
        if not isinstance(plugin, HasFolders):
            raise UsageError(f"The source {account} has no folders.")
        items = [clean(item, core.clock()) for item in plugin.newest_in(folder, MOST_FOLDER_EXAMPLES)]
    if not items:
        raise UsageError(f"The folder {folder} has no messages to learn from.")
    return _store(core, source, items)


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


def _store(core: Core, source: Endpoint, items: Iterable[Item]) -> list[int]:
    # Examples are all on one subject, so counting them would make its words look common.
    old = [replace(item, backlog=True) for item in items]
    core.store.items.readmit(source.id, [item.id for item in old])
    ingest(core, source, old, counted=False)
    return list(core.store.items.many(core.store.items.seen(source.id, [item.id for item in old]).values()))
