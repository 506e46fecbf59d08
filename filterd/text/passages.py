"""The passage of a text to show in a preview."""

import re
from collections import Counter, deque
from collections.abc import Sequence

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
_WORD_START = r"\b"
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
    # A word stands for its longer forms too, as it does in the profile.
    pattern = "|".join(f"({'' if _UNSPACED.match(word) else _WORD_START}{re.escape(word)})" for word in words)
    window: deque[re.Match[str]] = deque()
    present: Counter[int | None] = Counter()
    most = first = last = 0
    for found in re.finditer(pattern, text, re.IGNORECASE):
        window.append(found)
        present[found.lastindex] += 1
        while found.end() - window[0].start() > _REACH and len(window) > 1:
            present -= Counter([window.popleft().lastindex])
        if len(present) > most:
            most, first, last = len(present), window[0].start(), found.end()
    if not most or last <= _REACH:
        return 0
    earliest = max(min(last - _REACH, first - 40), 0)
    breaks = [found.end() for found in _SENTENCE_BREAK.finditer(text, earliest, first)]
    return breaks[-1] if breaks else text.find(" ", earliest, first) + 1 or first
