"""Tests one item against a query."""

import re
from collections.abc import Set
from functools import cache, lru_cache, partial

from filterd.api import Item
from filterd.model import names_of_feed, scope_name
from filterd.query import tokens
from filterd.query.syntax import parse
from filterd.query.tree import AllOf, AnyOf, Not, Query, Run, Source, leaves

_PIECE = re.compile(
    rf"{tokens.UNSPACED_LETTER}|(?:(?!{tokens.UNSPACED_LETTER})[^\W_]|[\u0300-\u036f\xad])+(?:\+\+|#)?"
)


def matches(query: str | Query, item: Item, source_names: Set[str]) -> bool:
    """`source_names` are those of its source: `Endpoint.names`, or `Stored.source_names`."""
    column = cache(partial(tokens.column, item))

    def holds(part: Query) -> bool:
        match part:
            case Run():
                return any(_spelled(part) in column(name) for name in part.columns)
            case Source():
                return scope_name(part.name) in names_of_feed(item).union(source_names)
            case Not():
                return not holds(part.part)
            case AllOf():
                return all(map(holds, part.parts))
            case AnyOf():
                return any(map(holds, part.parts))

    return holds(parse(query) if isinstance(query, str) else query)


_words_of = lru_cache(maxsize=20_000)(tokens.words)


def found_words(query: str, item: Item) -> set[str]:
    """The query's words and phrases as the item spells them, to mark them for the reader."""
    runs = [leaf for leaf in leaves(parse(query), negated=False) if isinstance(leaf, Run)]
    found = set()
    for name, text in ("title", item.title), ("text", item.text):
        column = tokens.column(item, name)
        present = [run for run in runs if name in run.columns and _spelled(run) in column]
        pieces = [(word, at) for at in _PIECE.finditer(text if present else "") for word in _words_of(at[0])]
        for run in present:
            as_written = run.tokens[0].startswith(tokens.AS_WRITTEN)
            own = [tokens.AS_WRITTEN + word if as_written else tokens.stem(word) for word, _ in pieces]
            *head, last = run.tokens
            for end in range(len(head), len(own)):
                start = end - len(head)
                if (own[end].startswith(last) if run.prefix else own[end] == last) and own[start:end] == head:
                    found.add(text[pieces[start][1].start() : pieces[end][1].end()])
    return found


def _spelled(run: Run) -> str:
    return f" {' '.join(run.tokens)}{'' if run.prefix else ' '}"
