"""Reads a query, by recursive descent.

    query  = either {["AND"] either}
    either = unit {"OR" unit}
    unit   = ("-" | "NOT" | field ":") unit | "(" query ")" | phrase ["*"] | word ["*"]

As in web and mail search, OR binds more tightly than standing side by side: `a b OR c` is `a (b OR c)`.
"""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache
from typing import NoReturn

from filterd.api import UsageError
from filterd.query.tree import FIELDS, AllOf, AnyOf, Not, Query, term

LONGEST = 1000
DEEPEST = 10

_SHOWN = 35
# Phones and word processors put typographic quotes and dashes in place of the ones that were typed.
_QUOTES = '"“”„‟«»「」\uff02'
_OPENING, _CLOSING = "(\uff08", ")\uff09"
_IN_WORD = rf"[^\s{_QUOTES}{_OPENING}{_CLOSING}]"
_PIECE = re.compile(
    rf"""(?P<phrase>"[^"]*"\*?|[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]\*?) | (?P<quote>[{_QUOTES}])
    | (?P<open>[{_OPENING}]) | (?P<close>[{_CLOSING}])
    | (?P<OR>OR(?!{_IN_WORD})) | (?P<AND>AND(?!{_IN_WORD}))
    | (?P<minus>NOT(?!{_IN_WORD})|(?<![^\s:{_OPENING}])[-\u2212\u2013](?=[^\s-]))
    | (?P<field>(?i:{"|".join(FIELDS)}):(?!:)|(?<!:)[A-Za-z]+:(?=[^\W\d]|[{_QUOTES}{_OPENING}]))
    | (?P<word>{_IN_WORD}+) | (?P<end>\Z)""",
    re.VERBOSE,
)


class QueryError(UsageError):
    """Its message is the reason, and then two lines that point at the place."""

    def __init__(self, reason: str, text: str, place: int) -> None:
        self.reason = f"The query is broken at character {place + 1}: {reason}"
        before, after = (
            "".join(each if each.isprintable() else " " for each in part)
            for part in (text[:place], text[place : place + _SHOWN])
        )
        self.before = before if place <= _SHOWN else f"…{before[-_SHOWN:]}"
        self.after = after if place + _SHOWN >= len(text) else f"{after}…"
        indent = " " * sum(map(_width, self.before))
        super().__init__(f"{self.reason}\n  {self.before}{self.after}\n  {indent}^")


@lru_cache(maxsize=512)
def parse(text: str) -> Query:
    if len(text) > LONGEST:
        raise QueryError(f"a query has at most {LONGEST} characters.", text, LONGEST)
    return _Parser(text).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._pieces = _PIECE.finditer(text)
        self._next = next(self._pieces)

    def whole(self) -> Query:
        query = self._all(None, 0)
        if self._next.lastgroup == "close":
            self._fail("this bracket was never opened.", self._next)
        return query or self._fail("there is no word to look for.", None)

    def _all(self, field: str | None, depth: int) -> Query | None:
        """Punctuation that stands alone is passed over, as in a pasted title."""
        parts: list[Query | None] = []
        while self._next.lastgroup not in ("close", "end"):
            if parts and self._next.lastgroup == "AND":
                parts.append(self._either(field, depth, self._take()))
            elif part := self._either(field, depth, None):
                parts.append(part)
        found = tuple(filter(None, parts))
        return AllOf(found) if len(found) > 1 else next(iter(found), None)

    def _either(self, field: str | None, depth: int, after: re.Match[str] | None) -> Query | None:
        if not (first := self._operand(field, depth, after) if after else self._unit(field, depth)):
            return None
        parts = [first]
        while self._next.lastgroup == "OR":
            parts.append(self._operand(field, depth, self._take()))
        return AnyOf(tuple(parts)) if len(parts) > 1 else first

    def _operand(self, field: str | None, depth: int, after: re.Match[str]) -> Query:
        missing = self._next.lastgroup in ("close", "end", "OR", "AND")
        operand = None if missing else self._unit(field, depth)
        return operand or self._fail(f"{after[0]} needs a word after it.", after)

    def _unit(self, field: str | None, depth: int) -> Query | None:
        piece = self._take()
        if depth >= DEEPEST and piece.lastgroup in ("open", "minus", "field"):
            self._fail(f"brackets, fields and minus signs nest at most {DEEPEST} deep.", piece)
        match piece.lastgroup:
            case "minus":
                return Not(self._operand(field, depth + 1, piece))
            case "field":
                return self._operand(self._field(piece, field), depth + 1, piece)
            case "open":
                inner = self._all(field, depth + 1)
                if self._next.lastgroup != "close":
                    self._fail("this bracket is never closed.", piece)
                self._take()
                return inner or self._fail("these brackets hold no word.", piece)
            case "quote":
                self._fail("this quote is never closed.", piece)
            case "OR" | "AND":
                self._fail(f"{piece[0]} needs a word before it.", piece)
        value, prefix = piece[0].rstrip("*"), piece[0].endswith("*")
        if piece.lastgroup == "phrase":
            value = value[1:-1]
            value, prefix = value.rstrip("*"), prefix or value.endswith("*")
        elif "*" in value:
            self._fail("a * can only end a word.", piece, value.index("*"))
        if prefix and field == "source":
            self._fail("source: takes a whole name.", piece, len(piece[0]) - 1)
        return term(field, value, prefix=prefix)

    def _field(self, piece: re.Match[str], outer: str | None) -> str:
        name = piece[0][:-1].lower()
        if outer:
            self._fail(f"{outer}: cannot hold another field. Put its value in quotes.", piece)
        if name not in FIELDS:
            near = get_close_matches(name, FIELDS, 1)
            hint = f"Did you mean {near[0]}:?" if near else f"The fields are {', '.join(FIELDS)}."
            self._fail(f"there is no field {piece[0]} {hint} If it is a word, put it in quotes.", piece)
        if self._next.start() > piece.end():
            self._fail(f"{piece[0]} needs its value straight after it, with no space.", piece)
        return name

    def _take(self) -> re.Match[str]:
        piece, self._next = self._next, next(self._pieces)
        return piece

    def _fail(self, reason: str, piece: re.Match[str] | None, offset: int = 0) -> NoReturn:
        raise QueryError(reason, self._text, piece.start() + offset if piece else 0)


def _width(character: str) -> int:
    """In a terminal."""
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
