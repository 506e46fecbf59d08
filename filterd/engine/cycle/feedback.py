"""Turns what plugins report into judgments."""

import itertools
import logging
from dataclasses import replace

from filterd.api import Feedback, FilterdError
from filterd.engine.core import Core
from filterd.engine.hosting.cleaning import clean
from filterd.engine.hosting.context import Instance
from filterd.engine.hosting.jobs import Job
from filterd.engine.hosting.picks import item_of_ref
from filterd.engine.library.judging import Judging, summarise
from filterd.model import Endpoint, Interest, Stored

log = logging.getLogger(__name__)

_MOST_FEEDBACK = 10_000


def take_feedback(core: Core, endpoint: Endpoint, instance: Instance, job: Job) -> None:
    """The judgments and the plugin's note that it has reported them are stored together, or not at all."""
    state = instance.context.held_state
    state.hold()
    try:
        with job.in_plugin():
            reports = list(itertools.islice(instance.plugin.feedback(), _MOST_FEEDBACK + 1))
        if len(reports) > _MOST_FEEDBACK or not all(isinstance(report, Feedback) for report in reports):
            raise FilterdError(f"Its feedback was not a list of at most {_MOST_FEEDBACK} Feedback values.")
        _store_unknown_items(core, endpoint, reports)
        state.accept()
        with core.store.transaction(durable=bool(reports)):
            for _, gesture in itertools.groupby(reports, key=lambda report: (_key(report), report.origin)):
                _judge(core, endpoint, instance, list(gesture))
            state.flush()
    finally:
        state.release()
    if reports:
        core.profiles.refresh(core.store.interests.all())


def _key(report: Feedback) -> str:
    return report.item if isinstance(report.item, str) else report.item.id


def _store_unknown_items(core: Core, endpoint: Endpoint, reports: list[Feedback]) -> None:
    items = [
        replace(clean(report.item, core.clock()), backlog=True)
        for report in reports
        if not isinstance(report.item, str) and not report.picks_only
    ]
    if items:
        from filterd.engine.cycle.ingest import ingest

        core.store.items.readmit(endpoint.id, [item.id for item in items])
        ingest(core, endpoint, items)


def _judge(core: Core, endpoint: Endpoint, instance: Instance, gesture: list[Feedback]) -> None:
    """One gesture, such as a move between two interests, is one act for `undo`."""
    store, key, origin = core.store, _key(gesture[0]), gesture[0].origin
    stored = store.items.get(item_of_ref(core, key) or store.items.seen(endpoint.id, [key]).get(key, 0))
    if stored is None:
        return
    in_force = {verdict.interest: verdict for verdict in store.judgments.of_story(stored.story)}
    judgments: list[tuple[Stored, Interest, bool]] = []
    for report in gesture:
        if report.relevant is None:
            for verdict in in_force.values():
                if verdict.origin == origin:
                    store.judgments.undo(verdict.act, core.clock())
                    log.info("Took back the %s on item %d", origin, stored.id)
        elif interest := _interest(core, instance, stored, report):
            earlier = in_force.get(interest.id)
            if not earlier or (earlier.relevant, earlier.origin) != (report.relevant, origin):
                judgments.append((stored, interest, bool(report.relevant)))
    if judgments:
        rows = [(item.id, interest.id, relevant) for item, interest, relevant in judgments]
        store.judgments.record(rows, origin, summarise(judgments), core.clock())
        log.info("Judged item %d by %s", stored.id, origin)


def _interest(core: Core, instance: Instance, stored: Stored, report: Feedback) -> Interest | None:
    interests = core.store.interests.all()
    if report.interest is not None:
        return next((each for each in interests if each.name.casefold() == report.interest.casefold()), None)
    if pickers := Judging(core).pickers(stored):
        return pickers[0]
    if report.picks_only:
        return None
    if len(interests) > 1:
        instance.context.warn(
            f"unclear {stored.id}",
            f"Item {stored.id} was judged by {report.origin}, but no interest picked it. Say which is meant: "
            f"filterd mark {'relevant' if report.relevant else 'irrelevant'} {stored.id} --interest NAME",
        )
    return interests[0] if len(interests) == 1 else None
