"""What time it is by the clock that dates a mailbox's arrivals, which need not agree with this machine's."""

from contextlib import suppress

from filterd_plugins.mail.mailbox import Mailbox, Refused

_NEWEST = 2


def server_time(mailbox: Mailbox, folder: str, local: float) -> float:
    """Errs on the early side, so that no mail which is still to come can look old.

    No command asks a server for the time, but what arrives later than all of the account's mail is new.
    """
    arrivals: list[float] = []
    hints: list[float] = []
    with suppress(Refused):
        for each in mailbox.folders():
            if each.name == folder or each.role in ("sent", "archive", "all"):
                status = mailbox.open(each.name)
                hints += [status.past] if status.past else []
                newest = mailbox.newest(status.next_uid, _NEWEST)
                arrivals += [letter.arrived for letter in mailbox.letters(newest)]
        # Either kind of date can be anything, so it takes both to show that this machine's clock is behind.
        if arrivals and hints and (agreed := min(max(arrivals), max(hints))) > local:
            return agreed
        return min(local, max(arrivals + hints, default=local))
    return local
