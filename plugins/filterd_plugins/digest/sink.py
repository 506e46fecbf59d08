"""The `digest` sink."""

import hashlib
import smtplib
import ssl
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from email.message import EmailMessage
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from filterd.api import Config, ConfigPath, FilterdError, Notice, Pick, Sink, Unavailable, UsageError
from filterd.kit.mail import own_message
from filterd_plugins.digest.layout import Section, as_html, as_text
from filterd_plugins.imap.plugin import ImapSource
from filterd_plugins.imap.tls import tls_context, untrusted

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Address = Annotated[str, Field(pattern=r"^[\w.+'-]+@[\w.-]+$")]
_TIMEOUT = 30
_SENDERS_NAMED = 5


class DigestConfig(Config):
    to: Address
    sender: Address | None = None
    """By default, the same as `to`."""
    host: str
    port: int = Field(default=587, ge=1, le=65535)
    security: Literal["tls", "starttls", "none"] | None = None
    """By default TLS on port 465, and STARTTLS on any other. "none" is only for this machine."""
    ca_file: ConfigPath | None = None
    account: str | None = None
    """An IMAP source whose login serves here too, by password or OAuth2."""
    mail: bool | None = None
    """Include the mail of all accounts, or of none. By default no account's mail goes to or through another."""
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
        if self.account and (
            self.user or self.password_command or self.password_file or self.password_credential
        ):
            raise ValueError("account brings its own login, so leave out user and the password")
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
        count = len(_one_per_thread(picks))
        title = f"{count} pick{'' if count == 1 else 's'}: {interests}"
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
        ranked = _one_per_thread(sorted(picks, key=lambda pick: -pick.probability))
        messages = Counter(pick.thread for pick in picks if pick.thread)
        for interest in dict.fromkeys(pick.interest for pick in ranked):
            own = [pick for pick in ranked if pick.interest == interest]
            more = (
                [f"{rest} more: filterd inbox {interest}"]
                if (rest := len(own[config.per_interest :]))
                else []
            )
            sections.append(Section(interest, own[: config.per_interest], more, messages=messages))
        period = timedelta(days=1 if config.every == "day" else 7)
        if question := self.context.question() if config.near_misses else None:
            hint = f"filterd mark relevant|irrelevant {question.number} --interest {question.interest}"
            sections.append(Section(f"One question: is this for {question.interest}?", [question], [hint]))
        misses = self.context.near_misses(self.context.now() - period, config.near_misses)
        if misses := [each for each in misses if not question or each.number != question.number]:
            hint = "Wanted one of these? filterd mark relevant ID --interest NAME"
            sections.append(Section("Near misses", misses, [hint], excerpts=False))
        if later := self.context.left_for_later(self.context.now() - period):
            sections.append(Section("Left for later", notes=_by_sender(later)))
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
            tls = tls_context(config.ca_file)
            server = (
                smtplib.SMTP_SSL(config.host, config.port, timeout=_TIMEOUT, context=tls)
                if security == "tls"
                else smtplib.SMTP(config.host, config.port, timeout=_TIMEOUT)
            )
            with closing(server):
                if security == "starttls":
                    server.starttls(context=tls)
                self._log_in(server)
                yield server
        except smtplib.SMTPAuthenticationError as error:
            raise self._refused_login(error) from None
        except ssl.SSLCertVerificationError as error:
            raise untrusted(config.host, config.ca_file, error) from None
        except UnicodeEncodeError:
            raise FilterdError(
                "The SMTP user, password and addresses must be ASCII. Use an app password."
            ) from None
        except OSError as error:
            # The server has seen this message and will never take it, though it may take a part of it.
            final = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
            kind = FilterdError if final else Unavailable
            raise kind(f"Sending through {config.host}:{config.port} failed: {error}") from None

    @property
    def _account(self) -> ImapSource | None:
        if not self.config.account:
            return None
        if not isinstance(account := self.context.account(), ImapSource):
            raise UsageError(f"The source {self.config.account} is not an IMAP account, so it has no login.")
        return account

    def _log_in(self, server: smtplib.SMTP) -> None:
        if (account := self._account) is None:
            if self.config.user:
                server.login(self.config.user, self.context.secret("password"))
        elif not account.config.uses_tokens:
            server.login(account.config.user, account.secret(False))
        else:
            try:
                _show_token(server, account.config.user, account.secret(False))
            except smtplib.SMTPAuthenticationError:
                _show_token(server, account.config.user, account.secret(True))

    def _refused_login(self, error: smtplib.SMTPAuthenticationError) -> FilterdError:
        """Only a 4xx answer passes. Retrying a wrong password quickly gets an account locked."""
        account = self._account
        refused = (
            f"{self.config.host} refused the login of {account.config.user if account else self.config.user}"
        )
        if error.smtp_code < 500:
            return Unavailable(f"{refused} for now ({error.smtp_code}).")
        if not account or not account.config.uses_tokens:
            return FilterdError(f"{refused}. Check the password.")
        if (oauth := account.config.oauth) and oauth.provider == "outlook" and not oauth.send:
            return FilterdError(
                f"{refused}. Set send = true in its oauth table, and run: filterd login {self.config.account}"
            )
        return FilterdError(f"{refused}. Check that the account and its token are allowed to send mail.")


def _one_per_thread(picks: Sequence[Pick]) -> list[Pick]:
    first: dict[object, Pick] = {}
    for pick in picks:
        first.setdefault(pick.thread or pick.key, pick)
    return list(first.values())


def _by_sender(counts: Mapping[str, int]) -> list[str]:
    lines = [f"{count} from {sender or 'no address'}" for sender, count in counts.items()]
    if len(others := list(counts.values())[_SENDERS_NAMED:]) > 1:
        lines[_SENDERS_NAMED:] = [f"{sum(others)} from {len(others)} others: filterd senders"]
    return lines


def _show_token(server: smtplib.SMTP, user: str, token: str) -> None:
    server.ehlo_or_helo_if_needed()
    # A challenge carries the reason for a refusal, and wants an empty answer.
    proof = f"user={user}\x01auth=Bearer {token}\x01\x01"
    server.auth("XOAUTH2", lambda challenge=None: proof if challenge is None else "")
