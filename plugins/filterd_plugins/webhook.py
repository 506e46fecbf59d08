"""The `webhook` sink: one POST of JSON for each pick."""

from collections.abc import Sequence

from pydantic import Field

from filterd.api import Config, ConfigPath, Notice, Pick, Sink
from filterd_plugins.payload import notice_json, pick_json


class WebhookConfig(Config):
    url: str = Field(pattern=r"^https?://\S+$")
    token_command: str | None = None
    """Prints a bearer token."""
    token_file: ConfigPath | None = None
    token_credential: str | None = None
    mail: bool = False
    """Send mail too."""
    notices: bool = False
    """Also send word of failing sources."""


class WebhookSink(Sink[WebhookConfig]):
    def deliver(self, picks: Sequence[Pick]) -> None:
        for pick in picks:
            self._post(pick.key, pick_json(pick))

    def preview(self, pick: Pick) -> str:
        return "post"

    def announce(self, notice: Notice) -> bool:
        if self.config.notices:
            self._post(notice.key, notice_json(notice))
        return self.config.notices

    def _post(self, key: str, body: bytes) -> None:
        config = self.config
        headers = {"content-type": "application/json", "idempotency-key": key}
        if config.token_command or config.token_file or config.token_credential:
            headers["authorization"] = f"Bearer {self.context.secret('token')}"
        self.context.http.request("POST", config.url, headers=headers, body=body)
