"""Labels picks in the reader and, if asked to, marks the other new entries read.

A delivery's journal holds `labels`, which filterd added, and `read`, if it marked the entry. Undoing reverses those
and nothing else. `action`, `from` and `to` say the same for `filterd moves`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from filterd.api import Config, Obsolete, Pick, Sink, UsageError
from filterd_plugins.greader.client import AT_ONCE
from filterd_plugins.greader.entries import Entry
from filterd_plugins.greader.source import ReaderSource

_LABEL = "user/-/label/"


class ReaderSinkConfig(Config):
    account: str
    """The greader source whose entries are marked."""
    rest: Literal["read"] | None = None
    """Mark new entries that no interest picks as read."""


class ReaderSink(Sink[ReaderSinkConfig]):
    """Labels picks in FreshRSS, and can mark all else as read, there or in Miniflux."""

    batch_size = AT_ONCE
    per_interest = True
    in_place = True
    _has_labels = True
    """Until the server shows otherwise. No request says so in advance."""

    @cached_property
    def _source(self) -> ReaderSource:
        if not isinstance(source := self.context.account(), ReaderSource):
            raise UsageError(f"The account {self.config.account} is not a source of the type greader.")
        return source

    def check(self) -> Iterator[str]:
        self._source.client.folders()
        rest = "are marked read" if self.config.rest else "stay as they are"
        yield f"Picks get their interest as a label, if the reader has labels. Other new entries {rest}."

    def preview(self, pick: Pick) -> str:
        if pick.interests:
            return f"label {', '.join(pick.interests)}" + " and mark unread" * bool(pick.journal.get("read"))
        if pick.item.id in self._source.noted("starred") | self._source.noted("kept"):
            raise Obsolete("you starred it, or marked it unread")
        if pick.item.id not in self._source.noted("unread"):
            raise Obsolete("you have read it")
        return "mark read"

    def deliver(self, picks: Sequence[Pick]) -> None:
        entries = self._source.client.entries([pick.item.id for pick in picks])
        present = [pick for pick in picks if pick.item.id in entries]
        picked = [pick for pick in present if pick.interests]
        # These were picked after all.
        if risen := [pick for pick in picked if pick.journal.get("read")]:
            self._source.mark([pick.item.id for pick in risen], read=False)
            for pick in risen:
                _record(pick, read=False)
        if picked and self._has_labels:
            self._label(picked, entries)
        self._mark_read([pick for pick in present if not pick.interests], entries)

    def take_back(self, pick: Pick) -> None:
        if pick.journal.get("read"):
            self._source.mark([pick.item.id], read=False)
        self._unlabel(pick)

    def retract(self, pick: Pick) -> None:
        if not pick.journal.get("labels"):
            raise Obsolete("it has no label")
        self._unlabel(pick)

    def _unlabel(self, pick: Pick) -> None:
        for label in pick.journal.get("labels") or ():
            self._source.client.tag([pick.item.id], _LABEL + label, on=False)

    def _label(self, picks: Sequence[Pick], entries: Mapping[str, Entry]) -> None:
        client, lacking = self._source.client, defaultdict(list)
        # FreshRSS says OK to a label with a folder's name, and drops it.
        folders = set(map(str.casefold, client.folders()))
        for pick in picks:
            names = [f"{name} (filterd)" if name.casefold() in folders else name for name in pick.interests]
            if labels := [name for name in names if not entries[pick.item.id].has_label(name)]:
                _record(pick, labels=list(dict.fromkeys([*(pick.journal.get("labels") or ()), *labels])))
            for label in labels:
                lacking[label].append(pick.item.id)
        if not lacking:
            return
        # Miniflux refuses labels, and other servers ignore them.
        self._has_labels = all(client.tag(ids, _LABEL + label, on=True) for label, ids in lacking.items())
        if self._has_labels:
            after = client.entries([ids[0] for ids in lacking.values()]).values()
            self._has_labels = any(each.has_label(label) for each in after for label in lacking) or not after
        for pick in () if self._has_labels else picks:
            _record(pick, labels=[])
        idle = 'This reader has no labels for entries, so picks do not show there. Set rest = "read".'
        self.context.warn("labels", None if self._has_labels or self.config.rest else idle)

    def _mark_read(self, picks: Sequence[Pick], entries: Mapping[str, Entry]) -> None:
        # After a crash, an unread entry of the last request was either never marked or is the user's again.
        # One request marks all or none, so it is repeated only if there are several and all are unread.
        sent = [entries[each] for each in self.context.state.get("last marked") or () if each in entries]
        spared = self._source.noted("kept")
        if len(sent) == 1 or any(each.is_read for each in sent):
            spared |= {each.id for each in sent}
        ids = []
        for pick in picks:
            if not (entry := entries[pick.item.id]).is_read:
                _record(pick, read=(wanted := not entry.is_starred and entry.id not in spared))
                ids += [entry.id] * wanted
        if ids:
            self.context.state.set("last marked", ids)
            self._source.mark(ids, read=True)


def _record(pick: Pick, **steps: Any) -> None:
    notes = {key: pick.journal.get(key) for key in ("labels", "read")} | steps
    if notes["read"]:
        notes |= {"action": "mark", "from": "unread", "to": "read"}
    else:
        notes |= {
            "action": "label" if notes["labels"] else None,
            "from": "",
            "to": ", ".join(notes["labels"] or ()),
        }
    pick.journal.update(notes)
