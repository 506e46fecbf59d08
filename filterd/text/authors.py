"""Keys that let a name be found in a list of authors, however either is written."""

import unicodedata

import regex

_BETWEEN = regex.compile(r"[;&,()<>]|\b(?:and|und|et)\b")
_SURNAME_FIRST = regex.compile(r"(?:^|(?<=;|\band ))\s*([\p{L}'-]+),\s*(\p{L}[^,;]*?)(?=\s*(?:;|\band\b|$))")
_LETTERS, _MARK = regex.compile(r"\p{L}+"), regex.compile(r"\p{M}")
_LONGEST_NAME = 5


def keys_of_authors(authors: str) -> set[str]:
    keys = set()
    for person in _BETWEEN.split(_SURNAME_FIRST.sub(r" \2 \1", authors)) if authors else ():
        if 0 < len(words := _words(person)) <= _LONGEST_NAME:
            keys |= {*words, _pair(words[0], words[-1]), f"{words[0][0]}~{words[-1]}"}
    return keys


def keys_of_name(name: str) -> set[str]:
    """An item that has any of them is by that person. Where either side has only an initial, that is enough."""
    words = _words(name)
    if not 1 < len(words) <= _LONGEST_NAME:
        return set(words) if len(words) == 1 else set()
    first, last = words[0], words[-1]
    return {_pair(first, last), _pair(first[0], last), *([f"{first}~{last}"] if len(first) == 1 else [])}


def _words(name: str) -> list[str]:
    return _LETTERS.findall(_MARK.sub("", unicodedata.normalize("NFKD", name.casefold())))


def _pair(first: str, last: str) -> str:
    return " ".join(sorted([first, last]))
