"""The `digest` sink."""

import hashlib
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from email.message import EmailMessage
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from filterd.api import Config, ConfigPath, Notice, Pick, Sink, Unavailable
from filterd.kit.mail import own_message
from filterd_plugins.digest.layout import Section, as_html, as_text

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Address = Annotated[str, Field(pattern=r"^[\w.+'-]+@[\w.-]+$")]
_TIMEOUT = 30


class DigestConfig(Config):
    to: Address
    sender: Address | None = None
    """By default, the same as `to`."""
    host: str
    port: int = Field(default=587, ge=1, le=65535)
    security: Literal["tls", "starttls", "none"] | None = None
    """By default TLS on port 465, and STARTTLS on any other. "none" is only for this machine."""
    ca_file: ConfigPath | None = None
    user: str | None = None
    password_command: str | None = None
    password_file: ConfigPath | None = None
    password_credential: str | None = None
    every: Literal["day", "week"] = "day"
    on: Weekday = "monday"
    at: time = time(7)
    per_interest: int = Field(default=10, ge=1)
    near_misses: int = Field(default=3, ge=0, le=50)

    @model_validator(mode="after")
    def _never_in_the_clear(self) -> Self:
        if self.security == "none" and self.host not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError('security = "none" is only for a server on this machine')
        return self


class DigestSink(Sink[DigestConfig]):
    batch_size = 100_000

    def ready(self, waiting_since: datetime) -> bool:
        """Whether an issue has fallen due since the oldest pick began to wait."""
        since = waiting_since.astimezone()
        days = (since.date() + timedelta(days=count) for count in range(8))
        weekday = get_args(Weekday).index(self.config.on)
        issues = (
            datetime.combine(day, self.config.at).astimezone()
            for day in days
            if self.config.every == "day" or day.weekday() == weekday
        )
        return any(since <= issue <= self.context.now() for issue in issues)

    def deliver(self, picks: Sequence[Pick]) -> None:
        sections = self._sections(picks)
        interests = ", ".join(dict.fromkeys(pick.interest for pick in picks))
        title = f"{len(picks)} pick{'' if len(picks) == 1 else 's'}: {interests}"
        key = hashlib.blake2b(" ".join(pick.key for pick in picks).encode(), digest_size=10).hexdigest()
        message = self._message(title, key)
        message.set_content(as_text(sections, self.context.links))
        message.add_alternative(as_html(title, sections, self.context.links), subtype="html")
        with self._server() as server:
            server.send_message(message)

    def preview(self, pick: Pick) -> str:
        return "put in the next digest"

    def announce(self, notice: Notice) -> bool:
        message = self._message(notice.title, notice.key)
        message.set_content(notice.text)
        with self._server() as server:
            server.send_message(message)
        return True

    def check(self) -> Iterator[str]:
        with self._server():
            yield f"{self.config.host} is ready to take mail."

    def _sections(self, picks: Sequence[Pick]) -> list[Section]:
        config, sections = self.config, []
        ranked = sorted(picks, key=lambda pick: -pick.probability)
        for interest in dict.fromkeys(pick.interest for pick in ranked):
            own = [pick for pick in ranked if pick.interest == interest]
            more = (
                [f"{rest} more: filterd inbox {interest}"]
                if (rest := len(own[config.per_interest :]))
                else []
            )
            sections.append(Section(interest, own[: config.per_interest], more))
        period = timedelta(days=1 if config.every == "day" else 7)
        if misses := self.context.near_misses(self.context.now() - period, config.near_misses):
            hint = "Wanted one of these? filterd mark relevant ID --interest NAME"
            sections.append(Section("Near misses", misses, [hint], excerpts=False))
        if troubles := self.context.troubles():
            sections.append(Section("Broken sources", notes=troubles))
        return sections

    def _message(self, subject: str, key: str) -> EmailMessage:
        message = own_message(
            "filterd", subject, key, self.context.now(), self.config.sender or self.config.to
        )
        message["To"] = self.config.to
        return message

    @contextmanager
    def _server(self) -> Iterator[smtplib.SMTP]:
        config = self.config
        security = config.security or ("tls" if config.port == 465 else "starttls")
        try:
            tls = ssl.create_default_context(cafile=config.ca_file)
            server = (
                smtplib.SMTP_SSL(config.host, config.port, timeout=_TIMEOUT, context=tls)
                if security == "tls"
                else smtplib.SMTP(config.host, config.port, timeout=_TIMEOUT)
            )
            with closing(server):
                if security == "starttls":
                    server.starttls(context=tls)
                if config.user:
                    server.login(config.user, self.context.secret("password"))
                yield server
        except smtplib.SMTPAuthenticationError:
            raise Unavailable(
                f"{config.host} refused the login of {config.user}. Check the password."
            ) from None
        except UnicodeEncodeError:
            raise Unavailable(
                "The SMTP user, password and addresses must be ASCII. Use an app password."
            ) from None
        except OSError as error:
            raise Unavailable(f"Sending through {config.host}:{config.port} failed: {error}") from None
