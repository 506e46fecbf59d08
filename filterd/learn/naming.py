"""A topic's strongest terms as words and phrases that a person would write."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import stop_words

from filterd.api import Item
from filterd.text.analysis import Analyser
from filterd.text.terms import PIECE
from filterd.text.words import split

MOST_READ = 60
"""More of a topic's items than this add nothing to its description."""
_KEYWORDS = 6
_FEWEST_HOLDERS = 0.15


def keywords(
    terms: Sequence[int], items: Sequence[Item], analyser: Analyser, languages: Sequence[str]
) -> list[str]:
    """Strongest first, each in its commonest spelling. Two words that mostly go together make a phrase."""
    spellings: dict[int, Counter[str]] = defaultdict(Counter)
    uses: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    wanted = {term for term in terms if not term & PIECE}
    # The published stop lists hold vague words, but also "computer" and "interest": the titles tell which.
    in_titles = Counter(word for item in items for word in set(split(item.title)))
    listed = (word for code in {"en", *languages} for word in stop_words.safe_get_stop_words(code))
    vague = {word for word in listed if in_titles[word] < 2 * _FEWEST_HOLDERS * len(items)}
    for item in items:
        for term, word in analyser.words(item).items():
            if term in wanted and word not in vague and _is_readable(word):
                spellings[term][word] += 1
        for words in (split(item.title), split(item.text)):
            uses.update(words)
            pairs.update(pairwise(words))
    ranked = [term for term in terms if term in spellings]
    shared = [term for term in ranked if spellings[term].total() >= _FEWEST_HOLDERS * len(items)]
    left = list(dict.fromkeys(spellings[term].most_common(1)[0][0] for term in shared or ranked))
    found: list[str] = []
    while left and len(found) < _KEYWORDS:
        word = left.pop(0)
        phrases = [pair for other in left for pair in ((word, other), (other, word))]
        phrase = max(phrases, key=pairs.__getitem__, default=("", ""))
        is_phrase = pairs[phrase] > max(uses[word] / 2, 1)
        found.append(" ".join(phrase) if is_phrase else word)
        left = [other for other in left if not (is_phrase and other in phrase)]
    return found


def _is_readable(word: str) -> bool:
    """Not a figure, a lone letter or a facet."""
    return ":" not in word and not word[0].isdigit() and (len(word) > 1 or not word.isascii())
