"""An interest's description, ready to be held against items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats, Item, Matches
from filterd.model import Part
from filterd.text.analysis import Analyser
from filterd.text.authors import keys_of_name
from filterd.text.counts import Counts
from filterd.text.description import only_excludes, read
from filterd.text.phrases import Phrase, Sequences
from filterd.text.terms import AUTHOR, term_number

RECENT_ITEMS = 4000
"""A description is read in the light of so many."""
_HALF_WAY = 1.5
"""So many mentions take a word half-way to its full weight."""
_ENOUGH_WORDS = 4
_ABSENT_WORD, _ABSENT_PAIRS = 0.05, 0.25
"""What is left of a match that lacks them, so that something comes nearest even where nothing has all."""


def read_among(description: str, recent: Sequences, analyser: Analyser) -> list[Part]:
    return read(
        description, lambda text: int((recent.mentions(analyser.phrase(text)) > 0).sum()), analyser.languages
    )


@dataclass(frozen=True)
class Pattern:
    """One `Part`, as numbers."""

    phrase: Phrase
    name: tuple[int, ...]
    """The keys of the author that it asks for or, if it asks for none, of the name that its words may be."""
    needs_author: bool

    @classmethod
    def of(cls, part: Part, analyser: Analyser) -> Self:
        could_be_name = " " in part.words and (part.words.istitle() or part.words.count(" ") == 1)
        keys = keys_of_name(part.author or part.words * could_be_name)
        name = tuple(term_number(key, AUTHOR) for key in sorted(keys))
        return cls(analyser.phrase(part.words), name, bool(part.author))

    def named(self, items: Sequences) -> NDArray[np.bool_]:
        """The items that meet it by their author alone."""
        return items.by_author(() if self.needs_author and self.phrase else self.name)

    def possible(self, items: Sequences) -> NDArray[np.bool_]:
        return items.by_author(self.name) if self.needs_author else np.ones(len(items), bool)

    def mentions(self, items: Sequences) -> Floats:
        return items.mentions(self.phrase) * self.possible(items)

    def found(self, items: Sequences) -> Floats:
        """Like `mentions`, but the author counts too, and so do a phrase's words where they stand apart."""
        apart = np.all([items.mentions((word,)) for word in self.phrase or [0]], axis=0)
        return np.asarray(
            np.maximum(self.mentions(items), apart * self.possible(items) / 2 + 2 * self.named(items))
        )

    def words(self, items: Sequences) -> Floats:
        """A geometric mean, since the user said every word: a rare one cannot make up for a common one."""
        if not self.phrase:
            return np.zeros(len(items))
        shares = [_saturated(items.mentions((word,), any_form=True)) for word in dict.fromkeys(self.phrase)]
        return np.asarray(np.exp(np.log(np.array(shares) + _ABSENT_WORD).mean(axis=0)) * self.possible(items))

    def coverage(self, items: Sequences) -> Floats:
        words = set(self.phrase)
        found = sum((items.mentions((word,), any_form=True) > 0 for word in words), np.zeros(len(items)))
        return np.minimum(found / max(min(len(words), _ENOUGH_WORDS), 1), 1)

    def pairs(self, items: Sequences) -> Floats:
        pairs: list[Phrase] = [*pairwise(self.phrase)] or [self.phrase]
        return np.asarray(
            np.mean([_saturated(items.mentions(pair, any_form=True)) for pair in pairs], axis=0)
        )


@dataclass(frozen=True)
class Subject:
    text: str
    """The words that say what is sought."""
    counts: Counts
    sought: Sequence[Pattern] = ()
    examples: Sequence[Pattern] = ()
    excluded: Sequence[Pattern] = ()
    everything: bool = False
    """All is wanted but what is sought: the learner then looks for what to leave out."""
    barred_terms: Sequence[int] = ()
    """Those that only an exclusion has. Excluded items help to learn the subject, so these would count in favour."""

    @classmethod
    def of(cls, parts: Sequence[Part], analyser: Analyser, *, everything: bool = False) -> Self:
        everything = everything or Part("everything") in parts
        wanted, examples, excluded = (
            [part for part in parts if part.kind == kind] for kind in ("wanted", "example", "excluded")
        )
        if not everything and only_excludes(parts):
            # No such description is taken any more. One that is stored meant its words, as in "no code tools".
            wanted, excluded = excluded, []
        groups = (excluded, [], excluded) if everything else (wanted, examples, excluded)
        # Alternatives that share words must not multiply them.
        words = dict.fromkeys(word for part in [*groups[0], *groups[1]] for word in part.words.split())
        text = " ".join(words)
        sought, instances, ruled_out = ([Pattern.of(part, analyser) for part in group] for group in groups)
        unwanted = " ".join(part.words for part in excluded)
        counts, others = analyser.count_all([Item(id="", text=text), Item(id="", text=unwanted)])
        barred = np.setdiff1d(others.terms, counts.terms).tolist()
        return cls(text, counts, sought, instances, ruled_out, everything, barred)

    def with_meaning(self, embedding: NDArray[np.int8] | None) -> Self:
        return replace(self, counts=replace(self.counts, meaning=embedding))

    def matches(self, items: Sequences) -> Matches:
        nothing = np.zeros(len(items))
        words = np.max([nothing, *(each.words(items) for each in self.sought)], axis=0)
        pairs = np.max([nothing, *(each.pairs(items) for each in [*self.sought, *self.examples])], axis=0)
        return Matches(
            mentions=sum((each.mentions(items) for each in self.sought), nothing),
            closeness=words * (_ABSENT_PAIRS + pairs),
            coverage=np.max([nothing, *(each.coverage(items) for each in self.sought)], axis=0),
            by_author=np.any([nothing, *(each.named(items) for each in self.sought)], axis=0),
            allowed=nothing + 1 if self.everything else self.allowed(items),
        )

    def allowed(self, items: Sequences) -> Floats:
        """The share of its probability that each item keeps. One mention of what is excluded leaves a quarter."""
        allowed = 1 / (1 + sum((each.found(items) for each in self.excluded), np.zeros(len(items)))) ** 2
        if self.sought and not self.everything:
            allowed *= np.any([each.possible(items) for each in self.sought], axis=0)
        return allowed


def _saturated(mentions: Floats) -> Floats:
    return mentions / (mentions + _HALF_WAY)
