"""The `notify` sink: push and chat messages through Apprise."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import Field

from filterd.api import Config, ConfigPath, Duration, Notice, Obsolete, Pick, Postponed, Sink, Unavailable
from filterd.kit.extras import require_extra

require_extra("notify", "apprise")

_REFUSED = "{} did not take the message. Try the address with `apprise -v`."
_MOST_LISTED = 10
_MARKUP = 16
"""Room for what Apprise puts around a title."""


class NotifyConfig(Config):
    url: str | None = Field(default=None, repr=False)
    """One or more Apprise addresses. Most hold a secret, which the next three keep out of the config."""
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
        """The journal names the services that have a pick, so that one that is down repeats no other's push."""
        if not (wanted := sorted(filter(self._wanted, picks), key=lambda pick: -pick.probability)):
            raise Obsolete("none is worth an interruption")
        services, down = self._services(), []
        for service in services:
            name = hashlib.blake2b(service.url().encode(), digest_size=8).hexdigest()
            if not (owed := [pick for pick in wanted if not pick.journal.get(name)]):
                continue
            interests = ", ".join(dict.fromkeys(pick.interest for pick in owed))
            if not _send(service, f"{len(owed)} new for {interests}", partial(_listing, owed)):
                down.append(str(service.service_name))
            elif len(services) > 1:
                for pick in owed:
                    pick.journal.set(name, True)
        if down:
            raise (Postponed if len(down) < len(services) else Unavailable)(_REFUSED.format(", ".join(down)))

    def preview(self, pick: Pick) -> str:
        return "notify" if self._wanted(pick) else "leave out"

    def announce(self, notice: Notice) -> bool:
        """The user has been told once any service has it."""
        title, text = _inert(notice.title), partial(_shortened, _inert(notice.text))
        if not sum(_send(service, title, text) for service in self._services()):
            raise Unavailable(_REFUSED.format("The service"))
        return True

    def check(self) -> Iterator[str]:
        for service in self._services():
            yield f"Apprise will send to {service.service_name}."

    def _wanted(self, pick: Pick) -> bool:
        return pick.probability >= self.config.above

    def _services(self) -> list[Any]:
        services = _apprise()
        if not services.add(self.config.url or self.context.secret("url")):
            raise Unavailable("Apprise does not understand the address. Try it with the apprise command.")
        return list(services)


def _apprise(service: Any = None) -> Any:
    from apprise import Apprise  # An extra, and too slow to import for a mere check of the config.

    return Apprise(service)


def _send(service: Any, title: str, body_within: Callable[[int], str]) -> bool:
    """Apprise knows how much each service takes, but by default sends a longer message anyway."""
    title = _shortened(title, min(service.title_maxlen or service.body_maxlen, service.body_maxlen // 4))
    # Some services count the title with the body.
    body = body_within(service.body_maxlen - _size(title) - _MARKUP)
    return bool(_apprise(service).notify(title=title, body=body, body_format="text"))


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
