"""A feed as read from any of its formats."""

from dataclasses import dataclass
from datetime import timedelta

from filterd.api import FilterdError, Item


class NotAFeed(FilterdError):
    pass


@dataclass(frozen=True)
class Document:
    title: str
    entries: list[Item]
    """Their `id` is the feed's own, which may be empty, repeated or fickle."""
    update_period: timedelta | None = None
    cut_off: bool = False
