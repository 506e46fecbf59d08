"""Cutting text into words, in any script."""

import re
import unicodedata

import regex

_MAX_CHARACTERS = 20_000
# Korean has spaces, but glues particles to its nouns, so it gains from the same treatment.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
IDEOGRAPH = regex.compile(r"\p{Han}")
_INITIALS = r"(?:[a-z]\.){2,}"
_LANGUAGE_NAME = r"[a-z](?:\+\+|\#)(?!\w)"
_WORD = rf"{_INITIALS}|{_LANGUAGE_NAME}|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
_WORD_OR_RUN = regex.compile(f"({_WORD})|([{_UNSPACED}]+)", regex.V1)
_ASCII_WORD = re.compile(rf"{_INITIALS}|{_LANGUAGE_NAME}|[a-z0-9]+")
_INNER_INITIAL = re.compile(r"\.[a-z]\.")
_ASCII_GAPS = "".join(chr(code) if chr(code).isalnum() else " " for code in range(128))
_INVISIBLE = regex.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]")


def split(text: str) -> list[str]:
    """Lower-case words, in order. Scripts without spaces give pairs of characters, and single ideographs."""
    text = text[:_MAX_CHARACTERS]
    if text.isascii():
        text = text.lower()
        # Most texts have neither initials nor a language's name, and then no pattern is needed.
        is_plain = "++" not in text and "#" not in text and not _INNER_INITIAL.search(text)
        return text.translate(_ASCII_GAPS).split() if is_plain else _ASCII_WORD.findall(text)
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).lower().replace("ß", "ss")
    words: list[str] = []
    for word, run in _WORD_OR_RUN.findall(text):
        words += [word] if word else (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        if len(run) > 1:
            words += IDEOGRAPH.findall(run)
    return words
