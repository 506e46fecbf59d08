from typing import Literal, Self

from pydantic import Field, model_validator

from filterd.api import Config, ConfigPath
from filterd_plugins.mail.source import MailConfig

_GOOGLE = {
    # Google's device flow does not cover mail, so its code comes back through a pasted address.
    "authorize_url": "https://accounts.google.com/o/oauth2/v2/auth",
    "token_url": "https://oauth2.googleapis.com/token",
    "scope": "https://mail.google.com/",
}


def _microsoft(tenant: object, send: object) -> dict[str, str]:
    base = f"https://login.microsoftonline.com/{tenant or 'common'}/oauth2/v2.0"
    rights = ["IMAP.AccessAsUser.All", *(["SMTP.Send"] if send else [])]
    return {
        "authorize_url": f"{base}/authorize",
        "device_url": f"{base}/devicecode",
        "token_url": f"{base}/token",
        "scope": "".join(f"https://outlook.office.com/{right} " for right in rights) + "offline_access",
    }


class OAuthConfig(Config):
    provider: Literal["gmail", "outlook"] | None = None
    client_id: str
    client_secret: str | None = Field(default=None, repr=False)
    tenant: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]*$")
    """A Microsoft 365 organisation's domain or ID."""
    send: bool = False
    """Also ask Microsoft for the right to send, which a digest needs."""
    flow: Literal["browser", "device"] | None = None
    """Whether the user pastes an address back, or enters a code."""
    authorize_url: str | None = None
    device_url: str | None = None
    token_url: str
    scope: str

    @model_validator(mode="before")
    @classmethod
    def _fill_in_provider(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        if values.get("provider") == "outlook":
            # Organisations block the device flow by default. Personal accounts allow it.
            flow = "browser" if values.get("tenant") or values.get("authorize_url") else "device"
            return _microsoft(values.get("tenant"), values.get("send")) | {"flow": flow} | values
        return _GOOGLE | values if values.get("provider") == "gmail" else values


class ImapConfig(MailConfig):
    host: str = Field(min_length=1)
    port: int = Field(default=993, ge=1, le=65535)
    security: Literal["tls", "starttls"] | None = None
    """By default STARTTLS on port 143, and TLS on any other."""
    ca_file: ConfigPath | None = None
    user: str
    password_command: str | None = None
    password_file: ConfigPath | None = None
    password_credential: str | None = None
    token_command: str | None = None
    """Prints an OAuth2 access token."""
    oauth: OAuthConfig | None = None
    backlog_megabytes_per_day: float = Field(default=500, ge=0)

    @property
    def uses_tokens(self) -> bool:
        return bool(self.oauth or self.token_command)

    @model_validator(mode="after")
    def _one_way_to_log_in(self) -> Self:
        ways = ("password_command", "password_file", "password_credential", "token_command", "oauth")
        if sum(getattr(self, way) is not None for way in ways) != 1:
            raise ValueError(f"set exactly one of {', '.join(ways)}")
        return self
