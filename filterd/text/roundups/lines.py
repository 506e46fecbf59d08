"""What a reader sees of a layout: lines of text, how each one opens, and where it links."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from filterd.kit.scripts import UNSPACED

NORMAL_SIZE = 16
DRAWN_RULE = re.compile(r"[\W_]{3,}")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_UNSPACED = re.compile(f"[{UNSPACED}]+")


class Look(NamedTuple):
    """How text is set. The headlines of a roundup share one."""

    size: int = NORMAL_SIZE
    bold: bool = False
    linked: bool = False
    mark: str = ""
    """A heading's tag, or what plain text has in its place."""


class Link(NamedTuple):
    """`start` and `end` bound its words in the line. An address in plain text has none."""

    url: str
    start: int
    end: int


@dataclass
class Line:
    """A paragraph, heading, cell or list item, or as much of one as lies between two line breaks."""

    text: str
    links: list[Link] = field(default_factory=list)
    look: Look = Look()  # noqa: RUF009
    """That of its opening."""
    opening: int = 0
    """How many characters have that look."""
    depth: int = 0
    """That of the innermost element which holds both this line and the one before."""
    after_gap: bool = True
    """False if only a line break parts it from the one before."""
    after_rule: bool = False
    listed: bool = False
    quoted: bool = False
    paid: bool = False
    """Whether a link in it is marked as an advertisement."""
    picture: str = ""
    """Where a picture just before it links."""

    def wording(self, link: Link) -> str:
        """The link's words, unless they only spell out an address."""
        words = self.text[link.start : link.end]
        return "" if _ADDRESS.fullmatch(words) else words

    @cached_property
    def words(self) -> int:
        return 0 if _ADDRESS.fullmatch(self.text) else length(self.text)

    @cached_property
    def prose(self) -> int:
        """Its words, unless it is little but links."""
        linked = sum(link.end - link.start for link in self.links)
        return 0 if linked * 4 > len(self.text) * 3 else self.words


def length(text: str) -> int:
    """In words. Scripts without spaces have about one for every two characters."""
    words = len(text.split())
    return words if text.isascii() else words + sum(map(len, _UNSPACED.findall(text))) // 2
