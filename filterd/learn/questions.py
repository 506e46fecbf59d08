"""Which item to ask about. `teach`, a new interest and a replay all choose here."""

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats
from filterd.learn.profile import project
from filterd.text.weights import Weighted

RECENT_ITEMS = 4000
"""Questions are about the newest so many."""
_SHORTLIST = 60
_HOPELESS = 0.01


def by_worth(rows: Weighted, probabilities: Floats, askable: NDArray[np.bool_], known: Weighted) -> list[int]:
    """The places of the rows worth asking about, best first.

    An answer is worth most where it is hardest to foresee, and where nothing like the item is `known`. As a yes
    raises the probabilities and a no lowers them, the questions walk down from the best matches while the
    answers are yes.
    """
    doubt = 4 * probabilities * (1 - probabilities) * (askable & (probabilities > _HOPELESS))
    shortlist = np.argsort(-doubt, kind="stable")[:_SHORTLIST]
    shortlist = shortlist[doubt[shortlist] > 0]
    worth = doubt[shortlist]
    if len(known) and len(shortlist):
        columns = np.unique(known.terms)
        cosines = project(_taken(rows, shortlist), columns) @ project(known, columns).T
        worth *= 1 - np.minimum(cosines.toarray().max(axis=1), 1)
    return list(shortlist[np.argsort(-worth, kind="stable")].tolist())


def _taken(rows: Weighted, places: NDArray[np.intp]) -> Weighted:
    entries = np.concatenate([np.arange(rows.starts[at], rows.starts[at + 1]) for at in places])
    starts = np.append(0, np.cumsum(np.diff(rows.starts)[places]))
    return Weighted(starts, rows.terms[entries], rows.weights[entries], [rows.counts[at] for at in places])
