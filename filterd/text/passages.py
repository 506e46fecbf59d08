"""The passage of a text to show in a preview."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from filterd.kit.scripts import UNSPACED

_LENGTH = 300
SEARCHED = 30_000
_REACH = 200
"""Words must lie this near the start of a passage to show in a preview, which may be cut shorter."""
_SENTENCE_BREAK = re.compile(r"[.!?][\"'”’)]* +|[。！？]|\n\s*\n")
_LAST_WORD = re.compile(r" \S{0,20}$")
_NO_PROSE = re.compile(
    # A quotation with the line that introduces it, a link, and a rule.
    r"^(?:.{0,200}:[ \t]*+\n\s{0,9})?[ \t]{0,3}>.*+|[<(\[]?\b(?:https?://|mailto:)\S*+|[-_=*~#]{4,}+",
    re.MULTILINE,
)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def passage(text: str, words: str) -> str:
    """The opening or, if another part has more of the comma-separated words, that part from the start of a sentence."""
    text = _NO_PROSE.sub("", text[:SEARCHED]).strip()
    start = _best_start(text, words.split(", ")) if len(text) > _LENGTH and words else 0
    shown = " ".join(text[start : start + 4 * _LENGTH].split())
    if len(shown) > _LENGTH:
        shown = _LAST_WORD.sub("", shown[:_LENGTH]) + "…"
    return f"… {shown}" if start else shown


def _best_start(text: str, words: Sequence[str]) -> int:
    window: deque[tuple[int, int, str]] = deque()
    most = first = last = 0
    for start, end, word in sorted(_places(text, words)):
        window.append((start, end, word))
        while end - window[0][0] > _REACH and len(window) > 1:
            window.popleft()
        if (present := len({each for _, _, each in window})) > most:
            most, first, last = present, window[0][0], end
    if not most or last <= _REACH:
        return 0
    earliest = max(min(last - _REACH, first - 40), 0)
    breaks = [found.end() for found in _SENTENCE_BREAK.finditer(text, earliest, first)]
    return breaks[-1] if breaks else text.find(" ", earliest, first) + 1 or first


def _places(text: str, words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """A word stands for its longer forms too, as in the profile. A pattern for each card would be slow to compile."""
    # The dotted capital I is the one letter that grows in lower case.
    text = text.replace("İ", "I").lower()
    for word in filter(None, (each.replace("İ", "I").lower() for each in words)):
        start = -1
        while (start := text.find(word, start + 1)) >= 0:
            if not (start and text[start - 1].isalnum()) or _UNSPACED.match(word):
                yield start, start + len(word), word
