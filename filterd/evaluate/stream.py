"""Reading a labelled stream: a folder with `stream.json` and `items.jsonl.gz`."""

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filterd.api import Item, UsageError
from filterd.kit.files import read_within

_LONGEST = 20_000_000


@dataclass(frozen=True, kw_only=True)
class Stream:
    name: str
    items: Sequence[Item]
    """In order of arrival."""
    labels: Sequence[frozenset[str]]
    """The interests that each item is relevant to."""
    backlog: int
    interests: Mapping[str, str]
    """The description of each label that is replayed."""
    splits: Sequence[str | None] = ()


def read_stream(folder: Path) -> Stream:
    backlog, interests = _settings(folder / "stream.json")
    path = folder / "items.jsonl.gz"
    if not path.exists() and (folder / "items.jsonl").exists():
        path = folder / "items.jsonl"
    items: list[Item] = []
    labels: list[frozenset[str]] = []
    splits: list[str | None] = []
    first_lines: dict[str, int] = {}
    for number, line in _lines(path):
        try:
            item, its_labels, split = _item(line)
            if first_lines.setdefault(item.id, number) != number:
                raise ValueError(f"the id {item.id!r} was already used on line {first_lines[item.id]}")
        except ValueError as error:
            raise UsageError(f"{path}, line {number}: {error}.") from None
        items.append(item)
        labels.append(its_labels)
        splits.append(split)
    if backlog >= len(items):
        raise UsageError(
            f"{path} holds {len(items)} items and the backlog is {backlog}, which leaves none to decide. "
            'Lower "backlog" in stream.json.'
        )
    return Stream(
        name=folder.resolve().name,
        items=items,
        labels=labels,
        backlog=backlog,
        interests=interests,
        splits=splits,
    )


def _settings(path: Path) -> tuple[int, dict[str, str]]:
    try:
        with path.open("rb") as file:
            if (data := read_within(file, _LONGEST)) is None:
                raise UsageError(f"{path} is larger than {_LONGEST // 10**6} MB.")
        settings = json.loads(data)
    except OSError as error:
        raise _unreadable(path, error) from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except (UnicodeDecodeError, RecursionError):
        raise UsageError(f"{path} is not JSON in UTF-8.") from None
    if not isinstance(settings, dict):
        raise UsageError(f'{path} must hold an object with "backlog" and "interests".')
    backlog, interests = settings.get("backlog"), settings.get("interests")
    if type(backlog) is not int or backlog < 0:
        raise UsageError(f'{path}: "backlog" must be a count of items, 0 or more.')
    if not (isinstance(interests, dict) and interests and _all_text(list(interests.values()))):
        raise UsageError(f'{path}: "interests" must map at least one label to its description.')
    return backlog, interests


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    number = 0
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, _LONGEST + 1), b""), 1):
                if len(line) > _LONGEST:
                    raise UsageError(f"{path}, line {number}: it is longer than {_LONGEST // 10**6} MB.")
                if line.strip():
                    yield number, line
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{path}, line {number + 1}: the file is damaged or not gzip ({error}).") from None
    except OSError as error:
        raise _unreadable(path, error) from None


def _item(line: bytes) -> tuple[Item, frozenset[str], str | None]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"this is not JSON ({error.msg})") from None
    except (UnicodeDecodeError, RecursionError):
        raise ValueError("this is not JSON in UTF-8") from None
    if not isinstance(record, dict):
        raise ValueError("each line must be a JSON object")
    if type(record.get("id")) not in (str, int):
        raise ValueError('"id" must be given, as text or a whole number')
    for key in ("title", "text"):
        if not isinstance(record.get(key), str):
            raise ValueError(f'"{key}" must be given, as text')
    if not _all_text(record.get("labels")):
        raise ValueError('"labels" must be given, as a list of names')
    for key in ("author", "split"):
        if not isinstance(record.get(key), str | None):
            raise ValueError(f'"{key}" must be text')
    item = Item(id=str(record["id"]), title=record["title"], text=record["text"], author=record.get("author"))
    return item, frozenset(record["labels"]), record.get("split")


def _all_text(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _unreadable(path: Path, error: OSError) -> UsageError:
    return UsageError(
        f"Cannot read {path}: {error.strerror}. A stream is a folder with stream.json and items.jsonl.gz."
    )
