"""Keeps the embeddings in step with the config. Without a working model, filterd goes on with words."""

import logging
import threading
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from filterd.api import FilterdError, Item
from filterd.model import Clock
from filterd.store.notices import CORE
from filterd.store.store import Store
from filterd.system.config import Semantic
from filterd.system.embedding import Embedder
from filterd.system.home import Home
from filterd.text.topical import topical

log = logging.getLogger(__name__)

_RECENT = 3000
_PART = 100
_RETRY_SECONDS = 3600


class Embeddings:
    def __init__(self, store: Store, clock: Clock, semantic: Semantic | None, home: Home) -> None:
        self._store = store
        self._clock = clock
        self._home = home
        self._wanted = semantic.model if semantic and semantic.enabled else ""
        self._lock = threading.Lock()
        self._loaded: Embedder | None = None
        self._failed: float | None = None

    @property
    def in_use(self) -> str:
        """The model, or nothing. It comes into use once the items that profiles rest on are embedded."""
        return str(self._store.meta("meaning"))

    def of_new(self, item: Item) -> NDArray[np.int8] | None:
        embedder = self._embedder() if self.in_use and self.in_use == self._wanted else None
        return embedder.embed(item) if embedder else None

    def of_description(self, text: str) -> NDArray[np.int8] | None:
        if not (text and (model := self.in_use)):
            return None
        if data := self._store.meanings.of_description(model, text):
            return np.frombuffer(data, np.int8)
        if (meaning := self.of_new(Item(id="", text=text))) is not None:
            self._store.meanings.add_description(model, text, meaning.tobytes())
        return meaning

    def drop_unwanted(self) -> None:
        if self.in_use != self._wanted:
            self._use("")

    def catch_up(self, needed: Callable[[], set[int]], should_stop: Callable[[], bool]) -> None:
        """Embed those of the newest and the `needed` items that have no embedding yet. Resumes after a stop."""
        self.drop_unwanted()
        if not (model := self._wanted):
            self._store.notices.set(CORE, "semantic", None, self._clock())
            return
        recent = {number for number, _ in self._store.items.newest(_RECENT)}
        missing = self._store.meanings.missing(model, recent | needed())
        if (self.in_use and not missing) or not (embedder := self._embedder()):
            return
        if len(missing) > _PART:
            log.warning("Embedding %d stored items, once", len(missing))
        for start in range(0, len(missing), _PART):
            if should_stop():
                return
            items = self._store.items.many(missing[start : start + _PART])
            embedded = {
                number: embedder.embed(topical(each.item)).tobytes() for number, each in items.items()
            }
            with self._store.transaction(durable=False):
                self._store.meanings.add(model, embedded)
        self._use(model)

    def _use(self, model: str) -> None:
        if model or self.in_use:
            with self._store.transaction(durable=False):
                self._store.set_meta("meaning", model)
                self._store.counts.outdate_profiles()

    def _embedder(self) -> Embedder | None:
        home, trouble = self._home, None
        with self._lock:
            if self._loaded or (self._failed and time.monotonic() - self._failed < _RETRY_SECONDS):
                return self._loaded
            try:
                # The service's sandbox can write only to the data folder.
                self._loaded = Embedder(self._wanted, home.config_folder, home.data_folder / "models")
            except FilterdError as error:
                self._failed, trouble = time.monotonic(), f"Picks rest on words alone for now. {error}"
                log.warning("%s", trouble)
                self._use("")
            self._store.notices.set(CORE, "semantic", trouble, self._clock())
            return self._loaded
