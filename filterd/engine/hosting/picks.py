"""Stored decisions as the `Pick` values that sinks get."""

from datetime import UTC, datetime
from typing import Any

from filterd.api import Pick
from filterd.engine.core import Core
from filterd.host.config import SinkSection
from filterd.kit.urls import without_secrets
from filterd.model import Delivery, Interest, Stored


class Journal:
    """A delivery's notes. With no delivery they last only as long as the object."""

    def __init__(self, core: Core, delivery: Delivery | None) -> None:
        self._deliveries = core.store.deliveries
        self._number = delivery.id if delivery else None
        self._notes = dict(delivery.journal) if delivery else {}

    def get(self, key: str) -> Any:
        return self._notes.get(key)

    def set(self, key: str, value: Any) -> None:
        self._notes[key] = value
        if self._number is not None:
            self._deliveries.set_journal(self._number, self._notes)


def item_of_ref(core: Core, ref: str) -> int | None:
    """A ref carries this store's identity, so that another store's messages cannot judge our items."""
    number, _, identity = ref.partition(".")
    return int(number) if identity == core.store.meta("identity") and number.isdecimal() else None


def make_pick(
    core: Core,
    stored: Stored,
    interests: list[Interest],
    probability: float,
    delivery: Delivery | None = None,
) -> Pick:
    from filterd.engine.scoring.explaining import one_line_why

    ref = f"{stored.id}.{core.store.meta('identity')}"
    others = {other.source_title for other in core.store.items.same_story(stored) if not other.item.private}
    return Pick(
        key=f"{delivery.id if delivery else 0}-{ref}",
        ref=ref,
        number=stored.id,
        item=stored.item,
        source=without_secrets(stored.source_name),
        source_title=without_secrets(stored.source_title),
        interests=[interest.name for interest in interests],
        probability=probability,
        why=one_line_why(core, stored, interests[0], probability) if interests else "",
        picked=datetime.fromtimestamp(delivery.created if delivery else stored.arrived, UTC),
        also=sorted(map(without_secrets, others - {stored.source_title})),
        personal_mail=bool(interests) and interests[0].options.personal_mail,
        journal=Journal(core, delivery),
    )


def near_misses(core: Core, scope: SinkSection | None, since: float, limit: int) -> list[Pick]:
    core.catch_up()
    store = core.store
    interests = {interest.name: interest for interest in store.interests.all()}
    wanted = {name.casefold() for name in scope.interests} if scope else set()
    found: dict[int, Pick] = {}
    for entry in store.decisions.entries(since=since, picked=False, limit=20 * limit):
        if len(found) == limit:
            break
        stored = core.item(entry.id)
        in_scope = store.endpoints.get(stored.source).is_among(scope.sources if scope else ())
        picked_elsewhere = any(decision.picked for decision in store.decisions.of_story(stored.story))
        if in_scope and not picked_elsewhere and (not wanted or entry.interest.casefold() in wanted):
            found.setdefault(
                entry.id, make_pick(core, stored, [interests[entry.interest]], entry.probability)
            )
    return list(found.values())
