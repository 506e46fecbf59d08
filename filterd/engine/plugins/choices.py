"""What moving a message to Later, or back, says about its sender's next ones.

The latest move counts for its own kind of mail. A kind that was never moved stays if any other was taken back.
"""

from filterd.model import Stored
from filterd.store.choices import Choice, Origin, Place
from filterd.store.senders import Header
from filterd.store.store import Store
from filterd.text.kinds import Shape, are_apart, overlap

_COMPARED = 20


def choice_for(store: Store, stored: Stored) -> Choice | None:
    """The one that decides for this message. One for its sender comes before one for its list."""
    if not (header := store.senders.header(stored.id)):
        return None
    own = store.choices.of(stored.source, header.sender)
    kept = [each for each in own if each.place == "inbox"]
    otherwise = next(reversed(kept or store.choices.of(stored.source, header.list)), None)
    if own == kept:
        return otherwise
    shape, rest = _shapes(store, stored, header, own)
    alike = [each for each in reversed(own) if not (each.example and are_apart(shape, each.example, rest))]
    return max(
        alike, key=lambda each: overlap(shape, each.example) if each.example else -1, default=otherwise
    )


def learn_from_move(store: Store, stored: Stored, place: Place, now: float) -> None:
    """The user has moved it from the inbox to Later, or back."""
    store.marks.remove("returned" if place == "later" else "dragged", stored.item.id)
    store.marks.add("dragged" if place == "later" else "returned", [stored.item.id], stored.source)
    if not (header := store.senders.header(stored.id)):
        return
    if place == "later" and header.envelope.is_reply and not header.envelope.bulk:
        # Putting off an answer says nothing about the person who gave it.
        return
    whole_list = header.list if store.senders.is_shared(header.list) else None
    if header.list and (store.choices.of(stored.source, header.list) or (whole_list and place == "later")):
        choose(store, stored.source, header.list, place, "move", now)
    if not header.sender:
        return
    own = store.choices.of(stored.source, header.sender)
    shape, rest = _shapes(store, stored, header, own)
    store.choices.remove(
        each
        for each in own
        if each.place != place and not (each.example and are_apart(shape, each.example, rest))
    )
    store.marks.remove("kept", header.sender)
    if place == "inbox" or not whole_list:
        store.choices.add(
            Choice(
                source=stored.source, sender=header.sender, place=place, origin="move", at=now, example=shape
            )
        )


def choose(store: Store, source: int, sender: str, place: Place | None, origin: Origin, now: float) -> None:
    """For all kinds of mail. With no place, it is as if the user had never chosen."""
    store.choices.remove(store.choices.of(source, sender))
    store.marks.remove("kept", sender)
    if place:
        store.choices.add(Choice(source=source, sender=sender, place=place, origin=origin, at=now))


def _shapes(store: Store, stored: Stored, header: Header, choices: list[Choice]) -> tuple[Shape, list[Shape]]:
    """That of the message, and those of its sender's other mail."""
    shapes = store.senders.shapes([stored.id, *store.senders.newest_from(header.sender, _COMPARED)])
    return shapes.pop(stored.id), [*shapes.values(), *(each.example for each in choices if each.example)]
