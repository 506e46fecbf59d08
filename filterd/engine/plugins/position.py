"""How far a plugin has come. It is stored in one transaction with what the plugin gave on the way there."""

from collections.abc import Mapping
from dataclasses import dataclass

from filterd.api import Cursor, FilterdError
from filterd.model import Endpoint
from filterd.store.endpoints import Endpoints


class Abandoned(FilterdError):
    """Raised into a plugin that the host has given up on, so that it changes nothing more."""


@dataclass(frozen=True)
class Position:
    endpoint: Endpoint
    """As it stood before this step."""
    state: Mapping[str, str | None]
    """The changes to the plugin's state."""
    cursor: Cursor | None = None
    backlog_read: bool = False

    def save(self, endpoints: Endpoints) -> None:
        before = self.endpoint
        if self.cursor is not None:
            now = endpoints.get(before.id)
            if (now.name, now.cursor) != (before.name, before.cursor):
                raise Abandoned("A command has changed the source meanwhile.")
            endpoints.update(
                before.id, cursor=self.cursor, backlog_read=now.backlog_read or self.backlog_read
            )
        if self.state:
            endpoints.set_state(before.id, self.state)
