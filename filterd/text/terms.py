"""Term numbers. The two lowest bits tell what kind of term it is."""

import zlib
from collections.abc import Sequence

PIECE = 1
"""The first or last letters of a stem."""
IN_TITLE = 2
"""Set only in binary vectors, which keep a title's words apart."""
AUTHOR = 3
"""A key of `authors`. It stands only in an item's sequence."""
MEANING = 0
"""Stands for an item's embedding among the terms that explain its score."""
_VERSION = 2


def analyser_version(languages: Sequence[str]) -> str:
    """Counts made under another version must be made again."""
    return f"{_VERSION}:{','.join(languages)}"


def term_number(term: str, kind: int = 0) -> int:
    # A hash needs no look-up, and among a million terms only one in a thousand shares its number.
    return zlib.crc32(term.encode(errors="replace")) & ~(PIECE | IN_TITLE) | kind
