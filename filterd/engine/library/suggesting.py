"""Interests suggested by the saved items that no interest covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from filterd.api import UsageError
from filterd.engine.library.interests import Interests
from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.learn.naming import MOST_READ, keywords
from filterd.learn.topics import Topic, find_topics
from filterd.store.store import Store
from filterd.text.counts import Counts
from filterd.text.topical import topical

_SAMPLE_TITLES = 3
_MOST_GROUPED = 20_000
_SCORED_AT_ONCE = 2000


@dataclass(frozen=True)
class Suggestion:
    name: str
    description: str
    items: Sequence[int]
    """The most typical first."""
    titles: Sequence[str]


@dataclass
class Suggestions:
    _store: Store
    _languages: Sequence[str]
    _vocabulary: Vocabulary
    _profiles: Profiles
    _interests: Interests

    def find(self, numbers: Sequence[int] | None = None) -> list[Suggestion]:
        """Among those items, or by default the saved ones. The largest topic comes first. Nothing is stored."""
        counts = self._uncovered(
            sorted(self._store.states.saved_items() if numbers is None else set(numbers))
        )
        found: list[Suggestion] = []
        for topic in find_topics(list(counts.values())):
            found.append(self._described(topic, list(counts), {each.name for each in found}))
        return found

    def _uncovered(self, numbers: Sequence[int]) -> dict[int, Counts]:
        """Those that no interest was taught with, and that none would pick."""
        store, interests = self._store, self._store.interests.all()
        judged = {
            verdict.item
            for each in interests
            for verdict in store.judgments.of_interest(each.id)
            if verdict.relevant
        }
        left = [number for number in numbers if number not in judged][-_MOST_GROUPED:]
        uncovered: dict[int, Counts] = {}
        for start in range(0, len(left), _SCORED_AT_ONCE):
            part = store.counts.of(left[start : start + _SCORED_AT_ONCE])
            uncovered |= part
            scores = self._profiles.scores(interests, part) if interests else {}
            for number in part:
                if any(scores[each.id][number] > each.threshold for each in interests):
                    del uncovered[number]
        return uncovered

    def _described(self, topic: Topic, numbers: Sequence[int], taken: set[str]) -> Suggestion:
        members = [numbers[place] for place in topic.members]
        stored = self._store.items.many(members[:MOST_READ])
        typical = [stored[number].item for number in members if number in stored]
        words = keywords(topic.terms, list(map(topical, typical)), self._vocabulary.analyser, self._languages)
        titles = list(dict.fromkeys(item.headline for item in typical))[:_SAMPLE_TITLES]
        name = next(name for name in _names(words) if name not in taken and self._is_free(name))
        return Suggestion(name, ", ".join(words), members, titles)

    def _is_free(self, name: str) -> bool:
        try:
            return self._interests.free_name(name) == name
        except UsageError:
            return False


def _names(words: Sequence[str]) -> Iterator[str]:
    """Without spaces, so that commands need no quotes."""
    slugs = [word.replace(" ", "-") for word in words]
    yield from slugs[:1]
    yield from (f"{slugs[0]}-{slug}" for slug in slugs[1:])
    yield from (f"topic-{number}" for number in count(1))
