"""The part of an item that says what it is about."""

from dataclasses import replace

from filterd.api import Item


def topical(item: Item) -> Item:
    """The item as the analyser should see it."""
    text = item.topic_text or item.text
    return replace(item, text="" if text == item.title else text)
