"""The one place where a message is removed."""

from filterd.api import State
from filterd_plugins.mail.finding import Finder, Found
from filterd_plugins.mail.mailbox import Mailbox, Refused
from filterd_plugins.mail.trail import Trail


def remove(mailbox: Mailbox, state: State, doomed: Found, *, keeper: Found | None = None) -> None:
    """Remove a message that filterd wrote, or one that is the same as `keeper`, which stays.

    Both are checked here, against the mailbox as it is now, whatever the caller believes.
    """
    finder = Finder(mailbox, doomed.letter.key)
    if keeper is None:
        # Anyone can put filterd's header on a message. Only its own appends have this note.
        safe = Trail.load(state, doomed.letter.key).appended
    else:
        kept = finder.at(keeper.spot)
        safe = kept is not None and kept.spot != doomed.spot and kept.letter.is_same(doomed.letter)
    if not safe:
        raise Refused(
            f"The message in {doomed.folder} may be the only one of its kind, so it was left alone."
        )
    if present := finder.at(doomed.spot, deleted=True, writable=True):
        mailbox.expunge(present.letter.uid)
