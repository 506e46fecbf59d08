"""Reads a description: what is wanted, what is excluded, and by whom. Pure.

The text is cut into clauses, each clause into a list, and each entry of the list becomes a `Part`. Where no
structure is found, the whole text is one part.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from filterd.model import Part, PartKind
from filterd.text.connectives import CONNECTIVES, Connectives

Frequency = Callable[[str], int]
"""How many items of the stream have a phrase."""

_TOKEN = regex.compile(
    r"""["“„«「]([^"“”„«»「」]+)["”“»」]      # a quotation
    | \b(?:[cdjlmns]|qu)'(?=\w)             # l'or
    | (?:\p{L}\.){2,} | \b(?:\p{Lu}|z|St|Dr|Mrs?|Ms|Prof|vs|bzw)\.
    | \.?\w+(?:[-.'&/@]\w+)*[+\#]*
    | [.!?;:,()&/。、–—] | (?<!\S)-(?=\S)""",
    regex.VERBOSE,
)
_SIGNS = {
    sign: frozenset([role])
    for role, signs in {
        "stop": ".!?;。",
        "comma": ",、",
        "examples": ":–—",
        "excludes": "-",
        "bracket": "()",
    }.items()
    for sign in signs
}
# In Japanese a particle counts only between words of another script: in hiragana it is part of a word.
_UNSPACED_ENTRY = regex.compile(
    r"((?<!\p{Hiragana})[とや](?!\p{Hiragana})|(?<![\p{Hiragana}共饱温缓总参给])[和与](?![\p{Hiragana}平谐歌食国])|"
    + "|".join(
        sorted(
            (
                entry
                for code in ("ja", "zh")
                for (entry,) in CONNECTIVES[code].roles
                if entry not in "とや和与/"
            ),
            key=len,
            reverse=True,
        )
    )
    + ")"
)
_BETWEEN_ENTRIES = "comma", "both", "either"
_IN_NAMES = {"excludes", "common"}
_LONGEST_ENTRY = 5
_MOST_PARTS = 40
_UNEVEN = 4
"""Entries that differ by so many words are no list, but the pieces of a sentence."""
_OFTEN = 1 / 3


class _Token(NamedTuple):
    text: str
    roles: frozenset[str] = frozenset()

    def is_a(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


_Words = list[_Token]


def read(description: str, frequency: Frequency, languages: Sequence[str] = ("en",)) -> list[Part]:
    """The parts, of which one wanted one is enough. `frequency` settles what the words alone leave open.

    They may all be exclusions, and then it is open whether the rest is wanted: "no sports" or "no code tools".
    """
    text = unicodedata.normalize("NFKC", description).replace("’", "'").replace(" - ", ":")
    text = _UNSPACED_ENTRY.sub(r" \1 ", text)
    codes = sorted(CONNECTIVES, key=lambda code: code not in languages)
    tokens = max((_tokens(text, CONNECTIVES[code], code in languages) for code in codes), key=_recognised)
    parts = [part for kind, clause in _clauses(tokens) for part in _parts(kind, clause, frequency)]
    if not 0 < len(parts) <= _MOST_PARTS:
        return [Part("wanted", description)] if description.strip() else []
    if only_excludes(parts) and any(token.is_a("all") for token in tokens[:3]):
        parts.insert(0, Part("everything"))
    return list(dict.fromkeys(parts))


def only_excludes(parts: Sequence[Part]) -> bool:
    return bool(parts) and all(part.kind in ("excluded", "example") for part in parts)


def _tokens(text: str, connectives: Connectives, configured: bool) -> _Words:
    matches = list(_TOKEN.finditer(text))
    tokens: _Words = []
    words = [match[0].lower() for match in matches]
    place = 0
    while place < len(words):
        entries = (tuple(words[place : place + size]) for size in range(_LONGEST_ENTRY, 0, -1))
        entry = next((each for each in entries if each in connectives.roles), (words[place],))
        token = _Token(" ".join(each[1] or each[0] for each in matches[place : place + len(entry)]))
        roles = _SIGNS.get(token.text) or connectives.roles.get(entry, frozenset())
        # A capital in mid-sentence marks a name, as in "Doctors Without Borders".
        is_name = (
            place > 0
            and words[place - 1] not in _SIGNS
            and token.text.istitle()
            and entry[0][:2] not in ("i", "i'")
        )
        follows_but = bool(tokens) and tokens[-1].is_a("but")
        tokens.append(
            token if is_name and roles <= _IN_NAMES and not follows_but else token._replace(roles=roles)
        )
        place += len(entry)
    # A lone letter does not show a language: "big o notation" is not Spanish.
    known = [token.text for token in tokens if token.roles]
    if not configured and all(len(word) == 1 and word.isascii() and word.isalpha() for word in known):
        return [_Token(token.text) for token in tokens]
    return tokens


def _recognised(tokens: _Words) -> int:
    return sum(len(token.text.split()) for token in tokens if token.roles)


def _asides_last(tokens: _Words) -> _Words:
    """What stands in brackets becomes examples, after the sentence that it interrupted."""
    main: _Words = []
    asides: _Words = []
    inside = False
    for token in [*tokens, _Token(".", _SIGNS["."])]:
        if token.is_a("bracket"):
            inside = token.text == "("
            asides += [_Token(":", _SIGNS[":"])] * inside
        elif token.is_a("stop"):
            main, asides, inside = [*main, *asides, token], [], False
        else:
            (asides if inside else main).append(token)
    return main


def _clauses(tokens: _Words) -> Iterator[tuple[PartKind, _Words]]:
    kind: PartKind = "wanted"
    clause: _Words = []
    for token in _asides_last(tokens):
        after_comma = bool(clause) and clause[-1].is_a("comma")
        following: PartKind | None = None
        if (
            token.is_a("stop")
            or (kind == "excluded" and token.is_a("but") and _trimmed(clause))
            or (kind == "excluded" and after_comma and token.is_a("speaker") and not token.is_a("excludes"))
        ):
            following = "wanted"
        elif token.is_a("excludes") or (token.is_a("but") and clause and clause[-1].is_a("all")):
            following = "excluded"
        elif token.is_a("excludes_last"):
            start = max((at for at, each in enumerate(clause) if each.is_a("comma", "but")), default=0)
            yield "excluded", clause[start:]
            clause, following = clause[:start], "wanted"
        elif token.is_a("examples") and kind != "excluded":
            following = "example" if _trimmed(clause) or kind == "example" else "wanted"
        if following is None:
            clause.append(token)
            continue
        yield kind, clause
        # In "I don't want golf" the first words both exclude and make filler of the next.
        kind, clause = following, [_Token("", frozenset(["speaker"]))] * token.is_a("speaker")


def _parts(kind: PartKind, clause: _Words, frequency: Frequency) -> list[Part]:
    others, subject, names = _split_at_authors(clause)
    phrases = _alternatives(_trimmed(subject), frequency) or [""]
    return [
        *(Part(kind, words) for words in _alternatives(_trimmed(others), frequency) if words),
        *(Part(kind, words, _joined(name)) for words in phrases for name in _entries(names) if _joined(name)),
    ]


def _split_at_authors(clause: _Words) -> tuple[_Words, _Words, _Words]:
    """What anyone may write about, what certain authors should write about, and their names.

    "Papers by Jane Smith on coral" names an author, but "pollination by bees" and "noticias de Brasil" do not.
    """
    for place, token in enumerate(clause[:-1]):
        if token.is_a("by") and (not place or clause[place - 1].is_a("padding", "filler")):
            rest = clause[place + 1 :]
            end = next((at for at, each in enumerate(rest) if each.is_a("opens", "prepositions")), len(rest))
            if "by" in token.text.lower() or (end > 1 and all(each.text.istitle() for each in rest[:2])):
                gaps = [at for at, each in enumerate(clause[:place]) if each.is_a(*_BETWEEN_ENTRIES)]
                start = gaps[-1] if gaps and not _trimmed(clause[gaps[-1] : place]) else 0
                return clause[:start], [*_trimmed(clause[start:place]), *rest[end + 1 :]], rest[:end]
    return clause, [], []


def _alternatives(clause: _Words, frequency: Frequency) -> list[str]:
    entries = _entries(clause)
    if len(entries) < 2 or any(token.is_a("between") for token in clause[1:]):
        return [_joined(clause)] if entries else []
    first, last = entries[0], entries[-1]
    marks = [[at for at, token in enumerate(entry) if token.is_a("prepositions")] for entry in entries]
    lead, tail = first[: marks[0][-1] + 1] if marks[0] else [], last[marks[-1][0] :] if marks[-1] else []
    if bool(lead) == bool(tail) or any(marks[1:-1]):
        lead = tail = []
    first, last = first[len(lead) :] or first, last[: len(last) - len(tail)] or last
    entries = [first, *entries[1:-1], last]
    if max(map(len, entries)) - min(map(len, entries)) >= _UNEVEN:
        return [_joined(clause)]
    is_pair = len(entries) == 2 and any(token.is_a("both") for token in clause)

    def is_set_phrase(entry: _Words) -> bool:
        rarest = min(frequency(token.text) for token in entry if not token.roles and len(token.text) > 2)
        return frequency(_joined(entry)) > _OFTEN * rarest

    def completed(entry: _Words) -> _Words:
        """In "coffee prices and exports" the exports are of coffee, but "palm oil and wheat" has no palm wheat."""
        for model, longer in (first, [*first[: -len(entry)], *entry]), (last, [*entry, last[-1]]):
            if len(entry) < len(model) and any(not token.roles and len(token.text) > 2 for token in model):
                occurs = frequency(_joined(longer)) > _OFTEN * frequency(_joined(model))
                if occurs or (is_pair and model is first and not is_set_phrase(model)):
                    return longer
        return entry

    return [_joined([*lead, *completed(entry), *tail]) for entry in entries if entry]


def _entries(clause: _Words) -> list[_Words]:
    runs = groupby(clause, lambda token: token.is_a(*_BETWEEN_ENTRIES))
    return [entry for is_gap, run in runs if not is_gap and (entry := _trimmed(list(run)))]


def _trimmed(words: _Words) -> _Words:
    """Without the filler at either end. "News about tin" loses two words, and "news agencies" none."""
    start, speaking = 0, False
    for place, token in enumerate(words):
        following = words[place + 1 : place + 2]
        if (
            token.is_a("opens")
            or (speaking and token.is_a("wants", "prepositions"))
            or (place == start and token.is_a("articles", "but", *_BETWEEN_ENTRIES))
        ):
            start = place + 1
        # No table has every word of "keep me posted on", "I am curious about" and "what is happening with".
        elif not token.is_a("speaker", "filler", "padding", "articles") and not (
            place
            and words[place - 1].is_a("speaker")
            and following
            and following[0].is_a("opens", "prepositions")
        ):
            break
        speaking |= token.is_a("speaker")
    end = len(words)
    while end > start and words[end - 1].is_a("padding", "but", *_BETWEEN_ENTRIES):
        end -= 1
    return words[start:end] if not all(token.roles - {"wants"} for token in words[start:end]) else []


def _joined(words: _Words) -> str:
    return " ".join(token.text for token in words).replace(" ,", ",").replace("' ", "'").strip()
