"""Groups items into a few topics by spectral clustering, and chooses their number by modularity.

1. Weigh the terms for grouping: those that many items share, and that an item repeats, count most.
2. Link each item to its nearest neighbours, and place the items by that graph's leading eigenvectors.
3. Run k-means there for each number of groups, and keep the one that cuts the graph best.
4. Move every item to the group whose other members it is most like, or to none.
5. Merge the groups that differ from the rest in the same direction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array, hstack

from filterd.api import Floats, Vectors
from filterd.text.counts import Counts
from filterd.text.weights import meanings

SMALLEST_TOPIC = 4
_TITLE_WEIGHT = 3.0
_MOST_IN_GRAPH = 1500
_NEIGHBOURS = 20
_RESTARTS = 8
# Two groups are merged with one key, but none can be split, so a nearly as good finer grouping wins.
_NEARLY = 0.95
_ALIKE = 0.25
"""The correlation from which two groups are one topic."""
_MEANING_SHARE = 0.25
"""Of two items' similarity, where all have embeddings."""
_TINY = 1e-9

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Topic:
    members: list[int]
    """Places among the items given, the most typical first."""
    terms: list[int]
    """What sets it apart from the other items, strongest first."""


def find_topics(items: Sequence[Counts]) -> list[Topic]:
    """The largest first. The same items give the same topics, and those that fit none are left out."""
    if len(items) < SMALLEST_TOPIC:
        return []
    terms, words = _weighed(items)
    rows = _with_meanings(words, items)
    usable = np.flatnonzero(np.diff(rows.indptr))
    if len(usable) < SMALLEST_TOPIC:
        return []
    chance = np.random.default_rng(0)
    sample = np.sort(chance.permutation(usable)[:_MOST_IN_GRAPH])
    labels = np.full(len(items), -1)
    labels[sample] = _cut(_graph(rows[sample]), _most_topics(len(usable)), chance)
    for _ in range(3):
        labels, _ = _reassigned(rows, labels)
    labels, typicality = _reassigned(rows, _merged(rows, labels))
    topics = []
    for label in np.unique(labels[labels >= 0]):
        inside = labels == label
        members = np.flatnonzero(inside)
        contrast = words.T @ (inside / inside.sum() - ~inside / max((~inside).sum(), 1))
        strongest = np.argsort(-contrast, kind="stable")[: min(200, (contrast > 0).sum())]
        order = np.argsort(-typicality[members], kind="stable")
        topics.append(Topic(members[order].tolist(), terms[strongest].tolist()))
    return sorted(topics, key=lambda topic: -len(topic.members))


def _most_topics(items: int) -> int:
    """As many as one cares to look through, which for a large collection is more."""
    return min(int(np.clip(items // 40, 8, 20)), items // SMALLEST_TOPIC)


def _weighed(items: Sequence[Counts]) -> tuple[NDArray[np.uint32], Vectors]:
    rows = np.repeat(np.arange(len(items)), [len(item.terms) for item in items])
    frequency = 1 + np.log(np.concatenate([_TITLE_WEIGHT * item.title + item.body for item in items]))
    terms, columns, holders = np.unique(
        np.concatenate([item.terms for item in items]), return_inverse=True, return_counts=True
    )
    idf = np.log((len(items) + 1) / holders)
    # Plain IDF favours the words of one thread or story, which then form a group of their own.
    support = (holders - 1) / (holders + 2)
    # A text repeats the words that it is about (Church and Gale's burstiness).
    burstiness = np.bincount(columns, frequency) / holders
    weights = frequency * (idf * support * burstiness)[columns]
    weights = weights / np.maximum(np.sqrt(np.bincount(rows, weights**2)), _TINY)[rows]
    matrix = csr_array((weights, (rows, columns)), shape=(len(items), len(terms)))
    matrix.eliminate_zeros()
    return terms, matrix


def _with_meanings(words: Vectors, items: Sequence[Counts]) -> Vectors:
    if any(item.meaning is None for item in items):
        return words
    centred = meanings(items, meanings(items).mean(axis=0))
    parts = [words * np.sqrt(1 - _MEANING_SHARE), csr_array(centred * np.sqrt(_MEANING_SHARE), dtype=float)]
    return csr_array(hstack(parts))


def _graph(rows: Vectors) -> Floats:
    similarity = np.maximum((rows @ rows.T).toarray(), 0)
    np.fill_diagonal(similarity, 0)
    neighbours = int(np.clip(len(similarity) // 5, SMALLEST_TOPIC - 1, _NEIGHBOURS))
    # Long texts resemble everything. Local scaling keeps them from being everyone's neighbour.
    scale = np.sqrt(np.sort(similarity)[:, -neighbours:].mean(axis=1) + _TINY)
    similarity /= np.outer(scale, scale)
    similarity[similarity < np.sort(similarity)[:, [-neighbours]]] = 0
    return np.asarray(similarity + similarity.T)


def _cut(graph: Floats, most: int, chance: np.random.Generator) -> Labels:
    degree = np.sqrt(graph.sum(axis=1) + _TINY)
    size = len(graph)
    values, vectors = eigh(
        graph / np.outer(degree, degree), subset_by_index=(max(size - 2 * most, 0), size - 1)
    )
    # Two steps of a random walk: weak eigenvectors fade out instead of being cut off.
    points = _unit(vectors * np.maximum(values, 0) ** 2)
    cuts = [np.zeros(size, np.intp)]
    for groups in range(2, most + 1):
        tries = (_k_means(points, groups, chance) for _ in range(_RESTARTS))
        cuts.append(max(tries, key=lambda labels: _modularity(graph, labels)))
    scores = np.array([_modularity(graph, labels) for labels in cuts])
    return cuts[max(np.flatnonzero(scores > _NEARLY * scores.max() + _TINY), default=0)]


def _k_means(points: Floats, groups: int, chance: np.random.Generator) -> Labels:
    """On the sphere, seeded as in k-means++."""
    centres = points[[chance.integers(len(points))]]
    while len(centres) < groups:
        distance = np.maximum(1 - (points @ centres.T).max(axis=1), _TINY)
        centres = np.vstack([centres, points[chance.choice(len(points), p=distance / distance.sum())]])
    labels = np.full(len(points), -1)
    for _ in range(30):
        earlier, labels = labels, (points @ centres.T).argmax(axis=1)
        if (labels == earlier).all():
            break
        centres = _unit(_membership(labels).T @ points)
    return labels


def _modularity(graph: Floats, labels: Labels) -> float:
    """The share of the links that stay inside a group, less what chance would give."""
    member = _membership(labels)
    between = member.T @ graph @ member
    between /= max(between.sum(), _TINY)
    return float(between.trace() - (between.sum(axis=1) ** 2).sum())


def _reassigned(rows: Vectors, labels: Labels) -> tuple[Labels, Floats]:
    """Each item's nearest group, and its cosine with that group's centre. No item votes for itself."""
    member = _membership(labels)
    sums: Floats = np.asarray(rows.T @ member)
    own = member * _squares(rows)[:, None]
    products = rows @ sums
    cosines = (products - own) / np.sqrt(
        np.maximum((sums**2).sum(axis=0) - 2 * member * products + own, _TINY)
    )
    nearest, best = cosines.argmax(axis=1), cosines.max(axis=1)
    fits = best > 1e-6
    fits &= np.bincount(nearest, fits)[nearest] >= SMALLEST_TOPIC
    return np.where(fits, nearest, -1), best


def _merged(rows: Vectors, labels: Labels) -> Labels:
    """Modularity cuts up any large topic. Its parts are told by their centres' correlation."""
    squares = _squares(rows)
    while True:
        member = _membership(labels)
        sizes, sums = member.sum(axis=0), rows.T @ member
        # The mean similarity of two different items, by their groups.
        totals = sums.T @ sums - np.diag(squares @ member)
        pairs = np.outer(sizes, sizes) - np.diag(sizes)
        excess = np.where(pairs, totals / np.maximum(pairs, 1) - totals.sum() / max(pairs.sum(), 1), 0)
        spread = np.sqrt(np.maximum(excess.diagonal(), _TINY))
        correlation = np.triu(excess / np.outer(spread, spread), 1)
        first, second = np.unravel_index(correlation.argmax(), correlation.shape)
        if correlation[first, second] < _ALIKE:
            return labels
        labels = np.where(labels == second, first, labels)


def _membership(labels: Labels) -> Floats:
    return np.asarray(labels[:, None] == np.arange(max(labels.max(), 0) + 1), float)


def _squares(rows: Vectors) -> Floats:
    return np.asarray(rows.power(2) @ np.ones(rows.shape[1]))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY))
