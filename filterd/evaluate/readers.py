"""Simulated readers, who turn a stream's labels into responses to what was delivered."""

import hashlib
from dataclasses import dataclass
from typing import Literal, Self

from filterd.api import UsageError

Response = Literal["judges", "opens", "passes"]


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Each rate is a share of all the relevant picks, or of all the irrelevant ones."""

    examples: int = 0
    """How many of the backlog's relevant items they give at the start."""
    judges_relevant: float
    judges_irrelevant: float
    opens_relevant: float = 0
    opens_irrelevant: float = 0
    visits_every: int = 50
    """They read after this many items have arrived."""

    @classmethod
    def parse(cls, rates: str) -> Self:
        try:
            star, reject, open_relevant, open_irrelevant = shares = [float(each) for each in rates.split(",")]
            if not all(0 <= share <= 1 for share in shares):
                raise ValueError
        except ValueError:
            raise UsageError(
                "--rates takes four shares from 0 to 1: STAR,REJECT,OPEN_RELEVANT,OPEN_IRRELEVANT, "
                f"as in 0.1,0,0.6,0.1. It was given {rates!r}."
            ) from None
        return cls(
            judges_relevant=star,
            judges_irrelevant=reject,
            opens_relevant=open_relevant,
            opens_irrelevant=open_irrelevant,
        )

    def response(self, relevant: bool, *, seed: int, interest: str, item: str) -> Response:
        """One toss decides, so the judged picks are among the opened ones as far as the rates allow.

        It depends on nothing that a learner does, so all learners meet the same reader.
        """
        digest = hashlib.blake2b(ascii((seed, interest, item)).encode(), digest_size=6).digest()
        toss = int.from_bytes(digest) / 2**48
        if toss < (self.judges_relevant if relevant else self.judges_irrelevant):
            return "judges"
        return "opens" if toss < (self.opens_relevant if relevant else self.opens_irrelevant) else "passes"


READERS = {
    "trec": Reader(examples=3, judges_relevant=1, judges_irrelevant=1, visits_every=1),
    "lazy": Reader(judges_relevant=0.5, judges_irrelevant=0.2),
    "stars": Reader(judges_relevant=0.5, judges_irrelevant=0),
    "seldom": Reader(judges_relevant=0.1, judges_irrelevant=0.01),
    "reads": Reader(judges_relevant=0.1, judges_irrelevant=0, opens_relevant=0.6, opens_irrelevant=0.1),
    "silent": Reader(judges_relevant=0, judges_irrelevant=0),
}
