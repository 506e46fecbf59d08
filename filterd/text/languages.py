"""Stop words and stemming."""

import threading
import unicodedata
from collections.abc import Sequence

import regex
import Stemmer
import stop_words

from filterd.api import UsageError

_ENGLISH = {"en", "eng", "english"}
# Published lists hold words such as "computer", "interest" and "system", which may be a whole description.
_FUNCTION_WORDS = """
    a about above after again against all also am an and any are as at be because been before being below
    between both but by can could d did do does doing don down during each few for from further had has have
    having he her here hers him his how i if in into is it its just ll m me more most my no nor not of off on
    once only or other our out over own re s same she should so some such t than that the their them then
    there these they this those through to too under until up ve very was we were what when where which while
    who whom why will with would you your
"""
ENGLISH_FUNCTION_WORDS = set(_FUNCTION_WORDS.split())
# From other languages' lists only short words are taken, for the same reason, and none that names a topic
# in English.
_LONGEST_STOP_WORD = 3
_ENGLISH_TOPICS = {"ai", "art", "car", "die", "era", "eu", "hat", "man", "men", "os", "sea", "un", "war"}
_SCRIPTS = {
    "ru": regex.compile(r"\p{Cyrillic}"),
    "el": regex.compile(r"\p{Greek}"),
    "ar": regex.compile(r"\p{Arabic}"),
    "hi": regex.compile(r"\p{Devanagari}"),
    "hy": regex.compile(r"\p{Armenian}"),
    "ta": regex.compile(r"\p{Tamil}"),
}
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")


class Languages:
    """Every word goes through every stemmer, since a description is too short to tell its language."""

    def __init__(self, codes: Sequence[str]) -> None:
        self._stemmers = [_stemmer(code) for code in codes]
        self._by_script = [(script, _stemmer(code)) for code, script in _SCRIPTS.items() if code not in codes]
        self._lock = threading.Lock()
        self.stop_words = {
            word
            for code in set(codes) - _ENGLISH
            for word in stop_words.safe_get_stop_words(code)
            if len(word) <= _LONGEST_STOP_WORD
        }
        if _ENGLISH.intersection(codes):
            self.stop_words = self.stop_words - _ENGLISH_TOPICS | ENGLISH_FUNCTION_WORDS

    def stem(self, word: str) -> str:
        stemmers = self._stemmers
        if not word.isascii():
            stemmers = stemmers + [stemmer for script, stemmer in self._by_script if script.match(word)]
        with self._lock:
            for stemmer in stemmers:
                word = stemmer.stemWord(word) or word
        if word.isascii():
            return word
        return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold())))


def _stemmer(code: str) -> Stemmer.Stemmer:
    try:
        return Stemmer.Stemmer(code, 0)
    except (KeyError, UnicodeError):
        raise UsageError(
            f"There is no stemmer for the language {code!r}. Use a code such as en or de, "
            "or leave it out: every language works without one."
        ) from None
