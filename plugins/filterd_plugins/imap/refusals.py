"""Tells a server's refusals apart, and keeps the pause that it asks for."""

import json
import re
from collections.abc import Iterable
from datetime import timedelta

from filterd.api import Context, Unavailable
from filterd.kit.files import write_atomically
from filterd_plugins.mail.mailbox import Refused

# Response codes are those of RFC 5530. Exchange and others send none, so their words count too.
_THROTTLED = re.compile(
    r"throttl|back-?off|rate.?limit|bandwidth|too many (\w+ )?(requests|commands|connections|logins)", re.I
)
_LATER = re.compile(
    r"\[(INUSE|LIMIT|SERVERBUG)\]|unavailable|temporar|try (again|later)|busy|locked|not connected", re.I
)
_GONE = re.compile(r"\[(NONEXISTENT|NOPERM|TRYCREATE)\]|(doesn't|does not) exist", re.I)
_PAUSE = re.compile(r"(?:back-?off time:|(?:retry|again) (?:after|in)) ?(\d{1,9}) ?(milli|ms|s|min)", re.I)
_SECONDS = {"milli": 0.001, "ms": 0.001, "s": 1, "min": 60}
_LONGEST_PAUSE = timedelta(days=1)


def refusal(what: str, error: Exception, names: Iterable[object] = ()) -> Refused | Unavailable:
    """`Unavailable` if the whole account is to wait. Servers repeat `names`, whose words must not count."""
    answer = _answer(error)
    words = answer
    for name in names:
        words = words.replace(name, "") if isinstance(name, str) else words
    text = f"{what}: {answer}"
    if found := _PAUSE.search(words):
        pause = timedelta(seconds=int(found[1]) * _SECONDS[found[2].lower()])
        return Unavailable(text, min(pause, _LONGEST_PAUSE))
    if _THROTTLED.search(words):
        return Unavailable(text)
    return Refused(text, "later" if _LATER.search(words) else "gone" if _GONE.search(words) else "never")


def _answer(error: Exception) -> str:
    """The server's words, without what imaplib and imapclient put around them."""
    line = str(error).partition("\n")[0][:400]
    words = re.sub(r"""^(\w+ failed: |\w+ command error: (BAD )?\[?)?(b['"])?""", "", line)
    return words.rstrip("""'"]. """) + "."


class Pause:
    """Kept in a file, so that it binds every connection to the account, and the next process."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._path = context.folder / "pause.json"

    def begin(self, length: timedelta) -> None:
        times = [self._context.now().timestamp(), length.total_seconds()]
        write_atomically(self._path, json.dumps(times).encode())

    def remaining(self) -> timedelta | None:
        try:
            start, seconds = json.loads(self._path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        passed = self._context.now().timestamp() - start
        if 0 <= passed < seconds:
            return timedelta(seconds=seconds - passed)
        # A clock that is set back must not bring the pause round again.
        self._path.unlink(missing_ok=True)
        return None
