"""The `notify` sink: push and chat messages through Apprise."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from pydantic import Field

from filterd.api import Config, ConfigPath, Duration, Notice, Pick, Sink, Unavailable
from filterd.kit.extras import require_extra

require_extra("notify", "apprise")

_MOST_LISTED = 10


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
            return
        lines = [
            f"{_inert(pick.item.title[:200])}\n{pick.item.url or ''}".strip() for pick in sent[:_MOST_LISTED]
        ]
        if len(sent) > _MOST_LISTED:
            lines.append(f"And {len(sent) - _MOST_LISTED} more in filterd's inbox.")
        interests = ", ".join(dict.fromkeys(pick.interest for pick in sent))
        self._send(f"{len(sent)} new for {interests}", "\n\n".join(lines) or "(untitled)")

    def preview(self, pick: Pick) -> str:
        return "notify" if self._wanted(pick) else "leave out"

    def announce(self, notice: Notice) -> bool:
        self._send(_inert(notice.title), _inert(notice.text))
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

    def _send(self, title: str, body: str) -> None:
        if not self._service().notify(title=title, body=body, body_format="text"):
            raise Unavailable("The service did not take the message. Try the address with `apprise -v`.")


def _inert(text: str) -> str:
    """Chat services act on @everyone, <!channel> and [text](link). A zero-width space leaves them as text."""
    return re.sub(r"[@<\]]", "\\g<0>\u200b", text)
