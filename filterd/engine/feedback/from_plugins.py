"""Passes on what plugins say that the user did."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, get_args

from filterd.api import Feedback, FilterdError, Gesture, GestureKind, Item, Sent, Survey
from filterd.engine.feedback.recorder import Recorder, Report
from filterd.engine.ingest.threads import note_sent, note_survey
from filterd.engine.plugins.cleaning import clean_all
from filterd.engine.plugins.instances import Instance
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.picks import Picks
from filterd.engine.plugins.position import Position
from filterd.model import Clock, Endpoint
from filterd.store.store import Store

if TYPE_CHECKING:
    from filterd.engine.ingest.ingest import Ingest

_MOST_FEEDBACK = 10_000
_MOST_COMPARED = 5


@dataclass
class PluginFeedback:
    _store: Store
    _clock: Clock
    _picks: Picks
    _ingest: Callable[[], Ingest]
    _recorder: Recorder

    def take(self, endpoint: Endpoint, instance: Instance, job: Job) -> None:
        """It is stored together with the plugin's note that it has been reported."""
        state = instance.context.held_state
        state.hold()
        try:
            with job.in_plugin():
                given = list(itertools.islice(instance.plugin.feedback(), _MOST_FEEDBACK + 1))
            if len(given) > _MOST_FEEDBACK or not all(map(_is_sound, given)):
                raise FilterdError(
                    f"Its feedback was not a list of at most {_MOST_FEEDBACK} Feedback, Gesture, Sent and Survey values."
                )
            self._follow(note_sent(self._store, endpoint, [each for each in given if isinstance(each, Sent)]))
            for survey in (each for each in given if isinstance(each, Survey)):
                note_survey(self._store, endpoint, survey)
            given = [each for each in given if not isinstance(each, Sent | Survey)]
            self._store_unknown_items(endpoint, given)
            reports = self._reports(endpoint, given)
            self._star_threads(reports)
            state.accept()
            self._recorder.report(reports, position=Position(endpoint, state.take()))
        finally:
            state.release()

    def _star_threads(self, reports: list[Report]) -> None:
        """A star on unpicked mail may only mean "to do". It judges nothing, but the replies are wanted."""
        stars = [each for each in reports if each.origin == "star" and each.picks_only]
        items = self._store.items.many(each.item for each in stars)
        for report in stars:
            if (stored := items.get(report.item)) is None or stored.thread is None:
                continue
            if report.kind == "withdraw":
                self._store.threads.star(stored.thread, False)
            elif not self._recorder.pickers(stored):
                self._store.threads.star(stored.thread, True)
                self._follow([stored.thread])

    def _follow(self, threads: list[int]) -> None:
        """A thread that the user joined is followed for the interest that its first fitting message belongs to."""
        members = {thread: list(self._store.threads.members(thread))[:_MOST_COMPARED] for thread in threads}
        items = self._store.items.many(number for numbers in members.values() for number in numbers)
        interests = self._recorder.interests_for(list(items.values())) if items else {}
        for thread, numbers in members.items():
            if interest := next(filter(None, map(interests.get, numbers)), None):
                self._store.threads.follow_for(thread, interest.id)

    def _store_unknown_items(self, endpoint: Endpoint, given: list[Feedback | Gesture]) -> None:
        yielded = [
            each.item
            for each in given
            if not isinstance(each.item, str) and not (isinstance(each, Feedback) and each.picks_only)
        ]
        if items := [replace(item, backlog=True) for item in clean_all(yielded, self._clock())]:
            # After a restore or a reset, a plugin reports again what the user did before they erased it.
            self._store.items.readmit(endpoint.id, [item.id for item in items], forgotten_too=False)
            self._ingest().add(endpoint, items)

    def _reports(self, endpoint: Endpoint, given: list[Feedback | Gesture]) -> list[Report]:
        """What names an item or an interest that is not there is left out."""
        keys = [each.item if isinstance(each.item, str) else each.item.id for each in given]
        seen = self._store.items.seen(endpoint.id, keys)
        interests = {each.name.casefold(): each for each in self._store.interests.all()}
        reports = []
        for key, each in zip(keys, given, strict=True):
            if not (number := self._picks.item_of(key) or seen.get(key)):
                continue
            if isinstance(each, Gesture):
                reports.append(Report(number, each.kind))
            elif (interest := interests.get((each.interest or "").casefold())) or each.interest is None:
                judging = Report(number, "withdraw", each.origin, interest, each.picks_only)
                if each.relevant is not None:
                    judging = replace(judging, kind="relevant" if each.relevant else "irrelevant")
                reports.append(judging)
        return reports


def _is_sound(value: object) -> bool:
    if isinstance(value, Gesture):
        return isinstance(value.item, str | Item) and value.kind in get_args(GestureKind)
    if isinstance(value, Sent):
        return all(isinstance(each, str) for each in (value.subject, *value.thread_ids, *value.recipients))
    if isinstance(value, Survey):
        names = itertools.chain(value.returned, value.addresses, value.stars, *value.stars.values())
        return value.unseen in ("some", "much", None) and all(isinstance(each, str) for each in names)
    return isinstance(value, Feedback)
