from typing import Literal, Self

from pydantic import Field, model_validator

from filterd.api import Config, ConfigPath
from filterd_plugins.mail.source import MailConfig

_MICROSOFT = "https://login.microsoftonline.com/common/oauth2/v2.0"
_PROVIDERS = {
    # Google's device flow does not cover mail, so its code comes back through a pasted address.
    "gmail": {
        "authorize_url": "https://accounts.google.com/o/oauth2/v2/auth",
        "token_url": "https://oauth2.googleapis.com/token",
        "scope": "https://mail.google.com/",
    },
    "outlook": {
        "device_url": f"{_MICROSOFT}/devicecode",
        "token_url": f"{_MICROSOFT}/token",
        "scope": "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    },
}


class OAuthConfig(Config):
    provider: Literal["gmail", "outlook"] | None = None
    client_id: str
    client_secret: str | None = Field(default=None, repr=False)
    authorize_url: str | None = None
    device_url: str | None = None
    token_url: str
    scope: str

    @model_validator(mode="before")
    @classmethod
    def _fill_in_provider(cls, values: object) -> object:
        if isinstance(values, dict):
            return _PROVIDERS.get(str(values.get("provider")), {}) | values
        return values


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

    @model_validator(mode="after")
    def _one_way_to_log_in(self) -> Self:
        ways = ("password_command", "password_file", "password_credential", "token_command", "oauth")
        if sum(getattr(self, way) is not None for way in ways) != 1:
            raise ValueError(f"set exactly one of {', '.join(ways)}")
        return self
