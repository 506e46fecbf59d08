"""Simulated readers, who turn a stream's labels into judgments of what was delivered."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Reader:
    examples: int = 0
    """How many of the backlog's relevant items they give at the start."""
    judges_relevant: float
    judges_irrelevant: float
    visits_every: int = 50
    """They judge after this many items have arrived."""

    def judges(self, relevant: bool, *, seed: int, interest: str, item: str) -> bool:
        """The coin depends on nothing that a learner does, so all learners meet the same reader."""
        toss = hashlib.blake2b(ascii((seed, interest, item)).encode(), digest_size=6).digest()
        return int.from_bytes(toss) / 2**48 < (self.judges_relevant if relevant else self.judges_irrelevant)


READERS = {
    "trec": Reader(examples=3, judges_relevant=1, judges_irrelevant=1, visits_every=1),
    "lazy": Reader(judges_relevant=0.5, judges_irrelevant=0.2),
    "stars": Reader(judges_relevant=0.5, judges_irrelevant=0),
    "seldom": Reader(judges_relevant=0.1, judges_irrelevant=0.01),
    "silent": Reader(judges_relevant=0, judges_irrelevant=0),
}
