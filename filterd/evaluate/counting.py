"""A stream's items as the daemon would store them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from filterd.api import Item
from filterd.learn.subject import Subject, read_among
from filterd.system.embedding import Embedder
from filterd.system.processes import cores
from filterd.text.analysis import Analyser
from filterd.text.counts import Counts
from filterd.text.phrases import Sequences
from filterd.text.topical import topical


@dataclass(frozen=True)
class ItemCounter:
    analyser: Analyser = field(default_factory=Analyser)
    embedder: Embedder | None = None

    def count(
        self, items: Sequence[Item], progress: Callable[[int, int], None] = lambda done, total: None
    ) -> list[Counts]:
        items = list(map(topical, items))
        counts = list(map(self.analyser.count, items))
        if self.embedder:
            with ThreadPoolExecutor(cores()) as pool:
                for place, meaning in enumerate(pool.map(self.embedder.embed, items)):
                    if items[place].title or items[place].text:
                        counts[place] = replace(counts[place], meaning=meaning)
                    if place % 50 == 49:
                        progress(place + 1, len(items))
        return counts

    def subject(self, description: str, recent: Sequences) -> Subject:
        parts = read_among(description, recent, self.analyser)
        subject = Subject.of(parts, self.analyser)
        if self.embedder and subject.text:
            return subject.with_meaning(self.embedder.embed(Item(id="", text=subject.text)))
        return subject
