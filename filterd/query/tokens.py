"""What a query sees of an item: four columns of tokens.

A text column has its words in order, as stems, and after them its symbols and the words that stemming changed,
which prefixes need. The column `keys` has each value that `site:`, `sender:`, `list:` and `tag:` find the item by.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from filterd.api import Item
from filterd.kit.memo import Memo
from filterd.kit.scripts import UNSPACED

VERSION = f"2 {Stemmer.version()} {unicodedata.unidata_version}"
"""Changes whenever an item's tokens may."""
COLUMNS = "title", "text", "author", "keys"
FACETS = "site", "sender", "list", "tag"
AS_WRITTEN = "·"
"""Starts a token that is a word before stemming. Like every mark here it is not ASCII, so the index keeps it."""
LONGEST_WORD = 64
UNSPACED_LETTER = f"[{UNSPACED}\uac00-\ud7af\U00020000-\U0003ffff]"
"""Korean has spaces, but glues particles to its nouns."""

_LANGUAGE_NAME = re.compile(r"\+\+(?<=[a-z]\+\+)(?![a-z+])|#(?<=(?<![a-z0-9])[a-z]#)(?![a-z0-9])")
_SIGNS = {"++": "⧺", "#": "♯"}
# Accents, Hebrew and Arabic vowel points, and variation selectors. Other scripts' marks are letters.
_OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]"
)
_RESPELLED = {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "й": "й", "\u02bc": "'"}
_stemmer, _stemming = Stemmer.Stemmer("english", 0), threading.Lock()


def words(text: str) -> list[str]:
    """Without case or accents. In a script without spaces each character is one, so any run of them is a phrase."""
    if "#" in (text := _normal(text)) or "++" in text:
        text = _LANGUAGE_NAME.sub(lambda sign: f"{_SIGNS[sign[0]]} ", text)
    return text.translate(_SPACED).split()


def symbols(text: str) -> list[str]:
    """Emoji and the signs of currencies, each once."""
    if text.isascii():
        return ["$"] if "$" in text else []
    return sorted(each for each in set(text) if unicodedata.category(each) in ("So", "Sc"))


def stem(word: str) -> str:
    return _STEMS[word]


def key(facet: str, value: str) -> str:
    """One token, whatever the value holds. A prefix of the value gives a prefix of it."""
    # With another accent, an address is somebody else's.
    folded = _normal(value).translate(_BARE) if facet == "tag" else _normal(value)
    return f"{facet}§{folded.encode(errors='replace').hex()}"


def columns(item: Item) -> list[str]:
    return [column(item, name) for name in COLUMNS]


def column(item: Item, name: str) -> str:
    """Its tokens, with a space on both sides of each."""
    if name == "keys":
        return f" {' '.join(key(facet, each) for facet in FACETS for each in _names(item, facet))} "
    # A name has no stem: Williams is not William.
    return _text_column(getattr(item, name) or "", name != "author")


@lru_cache(maxsize=64)
def _text_column(text: str, stemmed: bool) -> str:
    written = words(text)
    tokens = list(map(_STEMS.__getitem__, written)) if stemmed else [word[:LONGEST_WORD] for word in written]
    changed = [AS_WRITTEN + word[:LONGEST_WORD] for word in set(written).difference(tokens)]
    return f" {' '.join([*tokens, *changed, *symbols(text)])} "


def _names(item: Item, facet: str) -> Iterator[str]:
    """A domain stands for everything under it, and a list also goes by its first labels."""
    for value in item.facets.get(facet, ()):
        if facet == "tag":
            yield value.removeprefix("#")
            continue
        labels = (value.replace("@", ".") if facet == "list" else value.rpartition("@")[2]).split(".")
        yield value
        yield from (".".join(labels[start:]) for start in range(len(labels)))
        if facet == "list":
            yield from (".".join(labels[:stop]) for stop in range(1, len(labels)))


def _normal(text: str) -> str:
    # NFKC would glue the letters TM to the word before.
    return (
        text.lower() if text.isascii() else unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()
    )


def _bare(code: int) -> str:
    character = chr(code)
    if unicodedata.category(character) == "Cf":
        return " " if character == "\u200b" else ""
    unmarked = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFD", character))
    return _RESPELLED.get(character) or _RESPELLED.get(unmarked) or unicodedata.normalize("NFC", unmarked)


def _spaced(code: int) -> str:
    bare = _bare(code)
    if not all(unicodedata.category(each)[0] in "LMN" or each in _SIGNS.values() for each in bare):
        return " "
    return f" {bare} " if re.match(UNSPACED_LETTER, bare) else bare


def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word[:LONGEST_WORD]))


_BARE, _SPACED, _STEMS = Memo(_bare), Memo(_spaced), Memo(_stem)
