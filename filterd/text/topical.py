"""The part of an item that says what it is about."""

from dataclasses import replace

from filterd.api import Item

_SET_ASIDE = "§§ "
"""Marks such a title. No word is in it, so that no rule can match it."""


def topical(item: Item) -> Item:
    """The item as the analyser should see it."""
    text = item.topic_text or item.text
    if has_remainder(item):
        return replace(item, title="", text=text)
    text = "" if text == item.title else text
    return item if text == item.text else replace(item, text=text)


def with_remainder(roundup: Item, remainder: str) -> Item:
    """A roundup is about what its clippings leave. Its title speaks of them, so that is set aside as boilerplate."""
    return replace(roundup, topic_text=remainder, boilerplate=f"{_SET_ASIDE}{roundup.title}")


def has_remainder(item: Item) -> bool:
    return item.boilerplate.startswith(_SET_ASIDE)
