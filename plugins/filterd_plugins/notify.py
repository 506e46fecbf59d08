"""The `notify` sink: push and chat messages through Apprise."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import Field

from filterd.api import Config, ConfigPath, Duration, Notice, Obsolete, Pick, Sink, Unavailable
from filterd.kit.extras import require_extra

require_extra("notify", "apprise")

_MOST_LISTED = 10
_MARKUP = 16
"""Room for what Apprise puts around a title."""


class NotifyConfig(Config):
    url: str | None = Field(default=None, repr=False)
    """An Apprise address. Most hold a secret, which the next three keep out of the config."""
    url_command: str | None = None
    url_file: ConfigPath | None = None
    url_credential: str | None = None
    above: float = Field(default=0.8, ge=0, le=1)
    """The least probability that is worth an interruption."""
    gather: Duration = timedelta(minutes=10)
    """How long a pick waits for others to share its message."""
    mail: bool = False
    """Send the subjects of mail too."""


class NotifySink(Sink[NotifyConfig]):
    batch_size = 1000

    def ready(self, waiting_since: datetime) -> bool:
        return abs(self.context.now() - waiting_since) >= self.config.gather

    def deliver(self, picks: Sequence[Pick]) -> None:
        if not (sent := sorted(filter(self._wanted, picks), key=lambda pick: -pick.probability)):
            raise Obsolete("none is worth an interruption")
        interests = ", ".join(dict.fromkeys(pick.interest for pick in sent))
        self._send(f"{len(sent)} new for {interests}", partial(_listing, sent))

    def preview(self, pick: Pick) -> str:
        return "notify" if self._wanted(pick) else "leave out"

    def announce(self, notice: Notice) -> bool:
        self._send(_inert(notice.title), partial(_shortened, _inert(notice.text)))
        return True

    def check(self) -> Iterator[str]:
        yield f"Apprise will send to {self._service()[0].service_name}."

    def _wanted(self, pick: Pick) -> bool:
        return pick.probability >= self.config.above and (self.config.mail or not pick.item.private)

    def _service(self) -> Any:
        from apprise import Apprise

        service = Apprise()
        if not service.add(self.config.url or self.context.secret("url")):
            raise Unavailable("Apprise does not understand the address. Try it with the apprise command.")
        return service

    def _send(self, title: str, body_within: Callable[[int], str]) -> None:
        """Apprise knows how much each service takes, but by default sends a longer message anyway."""
        service = self._service()
        limits = service[0]
        title = _shortened(title, min(limits.title_maxlen or limits.body_maxlen, limits.body_maxlen // 4))
        # Some services count the title with the body.
        body = body_within(limits.body_maxlen - _size(title) - _MARKUP)
        if not service.notify(title=title, body=body, body_format="text"):
            raise Unavailable("The service did not take the message. Try the address with `apprise -v`.")


def _listing(picks: Sequence[Pick], room: int) -> str:
    """The best picks that fit, and how many are left. A link is given whole or not at all."""

    def rest(listed: int) -> str:
        return f"\n\nAnd {len(picks) - listed} more in filterd's inbox." if listed < len(picks) else ""

    entries: list[str] = []
    share = room - _size(rest(1))
    for pick in picks[:_MOST_LISTED]:
        link = f"\n{pick.item.url}" if pick.item.url and _size(pick.item.url) < 0.8 * share else ""
        entry = _shortened(_inert(pick.item.headline[:200]), share - _size(link)) + link
        if entries and _size("\n\n".join([*entries, entry]) + rest(len(entries) + 1)) > room:
            break
        entries.append(entry)
    return "\n\n".join(entries) + rest(len(entries))


def _size(text: str) -> int:
    """In bytes, which is the strictest of the ways that services count."""
    return len(text.encode())


def _shortened(text: str, room: int) -> str:
    return text if _size(text) <= room else text.encode()[: max(room - 3, 0)].decode(errors="ignore") + "…"


def _inert(text: str) -> str:
    """Chat services act on @everyone, <!channel> and [text](link). A zero-width space leaves them as text."""
    return re.sub(r"[@<\]]", "\\g<0>\u200b", text)
