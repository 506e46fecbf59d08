"""Removes old, unstarred messages that filterd itself wrote."""

from filterd.api import Context
from filterd_plugins.mail.authorship import acting
from filterd_plugins.mail.finding import Finder
from filterd_plugins.mail.mailbox import OWN, STAR, Mailbox
from filterd_plugins.mail.removal import remove
from filterd_plugins.mail.scanning import load_tracked
from filterd_plugins.mail.trail import Trail, where

_MOST_EXPIRED = 200


def expire(mailbox: Mailbox, account: Context, place: str, folder: str, before: float) -> None:
    """A message must be that old both by the server's clock and by filterd's."""
    state, name = account.state, where(folder, place)
    old = [
        (uid, each.key)
        for uid, each in load_tracked(state, name).items()
        if each.key and each.key.startswith(OWN) and each.arrived < before and not each.marks
        if (trail := Trail.load(state, each.key)).appended and trail.written < before
    ]
    for uid, key in old[:_MOST_EXPIRED]:
        found = Finder(mailbox, key).at({"folder": folder, "epoch": state.get(name)["epoch"], "uid": uid})
        if found and STAR not in found.letter.flags:
            with acting(account, key) as trail:
                trail.expect(away_from=name)
            remove(mailbox, state, found)
