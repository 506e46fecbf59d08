"""Boilerplate is what a source says again in items that are otherwise new: a sponsor's block, a standing preface.

An item's passages are its lines, the labels that open it and the sentences that close it. Each is kept as a
hash, without its figures and the item's own title, so that "The post X appeared first on Y" repeats too.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import groupby
from typing import Self

from filterd.api import Item
from filterd.kit.similarity import tokens

WINDOW = 100
"""How many of a source's latest items are compared."""
_REPEATS = 3
# A short passage, such as a heading or a tag, may well be the topic, unless a good part of all items has it.
_SHORT = 5
_USUAL = 1 / 3
_NEW_ENOUGH, _NEW_ENOUGH_IN_A_THREAD = 0.15, 0.5
_FEWEST_LEFT = 3
_SHORTEST_DISCLAIMER = 100
_EDGE_LINES = 100
_OPENING = 100
_IGNORED = b"0123456789 \t"
_LABEL = re.compile(r"(?<!\S)(?:\S*[:|：]|[-–—]{1,2})(?:\s++)")
_SENTENCE_START = re.compile(r"(?<=[.!?…\]] )(?=\S)")
_CLOSING = 400
_REPLY = re.compile(r"^(?:\w{2,3}: *+)++")


class Passages:
    """Those of one item."""

    def __init__(self, title: str, text: str) -> None:
        self._title = title.strip() if len(title) > 10 else ""
        # Not its lines, which would be a second copy to send between processes.
        self._text = text
        lines = text.split("\n")
        # Of a very long text only the ends are compared.
        inner = range(_EDGE_LINES, len(lines) - _EDGE_LINES)
        self._line_keys = {
            place: self._key("line", line)
            for place, line in enumerate(lines)
            if line.strip() and place not in inner
        }
        self._thread = zlib.crc32(_REPLY.sub("", title.casefold()).encode(errors="replace"))
        self.keys = {self._thread, *self._line_keys.values()}
        self.keys.update(key for _, *both in self._labels(text) for key in both)
        self.keys.update(key for _, key in self._endings(text))

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(item.title, item.topic_text or item.text)

    def are_mostly_new(self, repeats: "Repeats") -> bool:
        """False for a copy, an update or a filled-in form, whose repeated lines are its content."""
        lines = self._text.split("\n")
        lengths = [(len(lines[place]), key) for place, key in self._line_keys.items()]
        new = sum(length for length, key in lengths if not repeats.times(key))
        if repeats.times(self._thread):
            return new > _NEW_ENOUGH_IN_A_THREAD * sum(length for length, _ in lengths)
        # What follows the last new line may be a disclaimer, many times as long as the message above it.
        while lengths and repeats.times(lengths[-1][1]):
            lengths.pop()
        return new > _NEW_ENOUGH * sum(length for length, _ in lengths)

    def split(self, repeats: "Repeats") -> tuple[str, str]:
        """The text without its boilerplate, and the boilerplate. A text that is nothing else stays whole."""
        text = self._text
        if not any(repeats.times(key) >= _REPEATS for key in self.keys):
            return text, ""
        lines = text.split("\n")
        cut = set(self._repeated_lines(lines, repeats))
        opening = self._opening(text, repeats)
        kept, removed, start = [], [], 0
        for place, line in enumerate(lines):
            within = len(line) if place in cut else max(opening - start, 0)
            removed.append(line[:within])
            if not line or line[within:]:
                kept.append(line[within:])
            start += len(line) + 1
        own = "\n".join(kept).strip()
        closing = next((at for at, key in self._endings(own) if repeats.is_usual(key)), len(own))
        own, removed = own[:closing].strip(), [*removed, own[closing:]]
        boilerplate = "\n".join(filter(None, removed))
        # "Thanks" above a disclaimer is a whole message.
        fewest = 1 if text.startswith(own) and len(boilerplate) >= _SHORTEST_DISCLAIMER else _FEWEST_LEFT
        return (own, boilerplate) if tokens(boilerplate) and len(tokens(own[:1000])) >= fewest else (text, "")

    def _repeated_lines(self, lines: list[str], repeats: "Repeats") -> Iterator[int]:
        keys = self._line_keys
        for is_repeated, places in groupby(keys, key=lambda place: repeats.times(keys[place]) >= _REPEATS):
            if is_repeated:
                block = list(places)
                is_long = len(tokens(" ".join(lines[place] for place in block))) >= _SHORT
                yield from (place for place in block if is_long or repeats.is_usual(keys[place]))

    def _opening(self, text: str, repeats: "Repeats") -> int:
        """Where the usual labels end. Once a text has begun in the usual way, a rare word may lie between two."""
        end = 0
        for at, with_all_before, alone in self._labels(text):
            if repeats.is_usual(with_all_before) or (end and repeats.is_usual(alone)):
                end = at
        return end

    def _labels(self, text: str) -> Iterator[tuple[int, int, int]]:
        for found in _LABEL.finditer(text, 0, _OPENING):
            yield found.end(), self._key("opening", text[: found.end()]), self._key("label", found[0])

    def _endings(self, text: str) -> Iterator[tuple[int, int]]:
        """The last line's last sentences, most first."""
        start = max(len(text) - _CLOSING, text.rfind("\n"), 0)
        for found in _SENTENCE_START.finditer(text, start):
            yield found.start(), self._key("closing", text[found.start() :])

    def _key(self, kind: str, passage: str) -> int:
        passage = passage.replace(self._title, "") if self._title else passage
        return zlib.crc32(f"{kind}:{passage}".encode(errors="replace").translate(None, _IGNORED))


class Repeats:
    """In how many of a source's items each passage stood."""

    def __init__(self, items: Iterable[Iterable[int]] = ()) -> None:
        self._times: Counter[int] = Counter()
        self._items = 0
        for keys in items:
            self.add(keys)

    def add(self, keys: Iterable[int]) -> None:
        self._times.update(keys)
        self._items += 1

    def times(self, key: int) -> int:
        return self._times.get(key, 0)

    def is_usual(self, key: int) -> bool:
        return self.times(key) >= max(_REPEATS, _USUAL * self._items)

    def only_established(self) -> "Repeats":
        """Splits any text as this one does, and is small enough to send to another process."""
        fewer = Repeats()
        fewer._times.update({key: times for key, times in self._times.items() if times >= _REPEATS})
        fewer._items = self._items
        return fewer

    def established(self, keys: Iterable[int]) -> Set[int]:
        return {key for key in keys if self.times(key) >= _REPEATS}
