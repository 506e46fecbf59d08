"""The analyser that the stored counts were made with, and counting again when the config's differs."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from filterd.store.store import Store
from filterd.text.terms import analyser_version
from filterd.text.topical import topical

if TYPE_CHECKING:
    from filterd.text.analysis import Analyser

log = logging.getLogger(__name__)

_PART = 500


@lru_cache(maxsize=2)
def analyser_for(languages: tuple[str, ...]) -> Analyser:
    from filterd.text.analysis import Analyser

    return Analyser(languages)


class Vocabulary:
    def __init__(self, store: Store, languages: tuple[str, ...]) -> None:
        self._store = store
        self._languages = languages

    @property
    def languages(self) -> tuple[str, ...]:
        """Those of the stored counts. Only `follow_config` moves them on."""
        stored = self._store.meta("languages")
        return tuple(json.loads(stored)) if stored else self._languages

    @property
    def analyser(self) -> Analyser:
        return analyser_for(self.languages)

    def check(self) -> None:
        """Raises UsageError for a language that is not known."""
        analyser_for(self._languages)

    def pin(self) -> None:
        """Note the languages along with the first counts."""
        if self._store.meta("languages") is None:
            self._store.set_meta("languages", json.dumps(self._languages))

    def follow_config(self, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
        """Count the items again if the languages or the analyser have changed. Resumes after a crash."""
        if self._store.meta("analyser") != analyser_version(self._languages):
            with self._store.transaction():
                self._store.set_meta("languages", json.dumps(self._languages))
                self._store.set_meta("analyser", "")
            self._recount(progress)

    def follow_version(self) -> None:
        """After an upgrade, so that no profile is fitted on counts that an earlier analyser made."""
        if self._store.meta("analyser") not in (None, "", analyser_version(self.languages)):
            self._recount(lambda done, total: None)

    def _recount(self, progress: Callable[[int, int], None]) -> None:
        store, analyser = self._store, self.analyser
        after = 0
        while numbers := store.counts.stale(analyser.version, after, _PART):
            if not after:
                log.warning("Counting the words of all items again, for the new languages or version")
            items = store.items.many(numbers)
            fresh = dict(
                zip(items, analyser.count_all([topical(each.item) for each in items.values()]), strict=True)
            )
            with store.transaction(durable=False):
                store.counts.replace(fresh, analyser.version)
            after = numbers[-1]
            progress(after, store.items.last())
        store.set_meta("analyser", analyser.version)
