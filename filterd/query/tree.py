"""What a query is made of, and what a word or a field's value stands for."""

from dataclasses import dataclass

from filterd.kit.urls import site_of
from filterd.query import tokens

FIELDS = "title", "author", *tokens.FACETS, "source"


@dataclass(frozen=True)
class Run:
    """Tokens that follow one another in one of the columns."""

    columns: tuple[str, ...]
    tokens: tuple[str, ...]
    prefix: bool = False
    """The last token may go on."""


@dataclass(frozen=True)
class Source:
    """A source, a folder of feeds, or "feeds"."""

    name: str


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Query", ...]


Query = Run | Source | Not | AllOf | AnyOf


def term(field: str | None, value: str, *, prefix: bool = False) -> Query | None:
    """None if the value is only punctuation. With no field, it is looked for in the title, text and author."""
    if field == "source":
        return Source(value.strip()) if value.strip() else None
    if field in tokens.FACETS:
        name = _facet_value(field, " ".join(value.split()))
        return Run(("keys",), (tokens.key(field, name),), prefix) if name else None
    columns = (field,) if field else ("title", "text", "author")
    if not (written := tuple(word[: tokens.LONGEST_WORD] for word in tokens.words(value))):
        symbols = tuple(Run(columns, (symbol,)) for symbol in tokens.symbols(value))
        return AllOf(symbols) if symbols else None
    runs = [Run(("author",), written, prefix)] if "author" in columns else []
    if stemmed := tuple(name for name in columns if name != "author"):
        *head, last = map(tokens.stem, written)
        runs.append(Run(stemmed, (*head, written[-1] if prefix else last), prefix))
        if prefix:
            # A stem may be shorter than the prefix. The words as written are there too, but not in order.
            shorter = (Run(stemmed, (*head, written[-1][:stop])) for stop in range(1, len(written[-1])))
            as_written = Run(stemmed, (tokens.AS_WRITTEN + written[-1],), prefix)
            in_place = AnyOf((Run(stemmed, (*head, last)), *shorter))
            runs_on: Query = AllOf((as_written, in_place)) if head else as_written
            return AnyOf((*runs, runs_on))
    return AnyOf(tuple(runs))


def leaves(query: Query, *, negated: bool = True) -> list[Run | Source]:
    """Without `negated`, only those that an item may be found by."""
    if isinstance(query, Not):
        return leaves(query.part) if negated else []
    if isinstance(query, AllOf | AnyOf):
        return [leaf for part in query.parts for leaf in leaves(part, negated=negated)]
    return [query]


def _facet_value(field: str, value: str) -> str:
    """People paste an address in angle brackets, a whole URL for a site, and a list's address for its ID."""
    if field == "tag":
        return value.removeprefix("#")
    value = value.strip("<>").removeprefix("@")
    if field == "site":
        return site_of(value if "://" in value else f"//{value}") or value
    return value.replace("@", ".") if field == "list" else value
