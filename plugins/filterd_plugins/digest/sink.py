"""The `digest` sink."""

import hashlib
import shlex
import smtplib
import ssl
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, time, timedelta
from email.message import EmailMessage
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from filterd.api import Config, ConfigPath, FilterdError, Notice, Pick, Sink, Unavailable, UsageError
from filterd.kit.mail import own_message
from filterd_plugins.digest.layout import Section, as_html, as_text, chance
from filterd_plugins.imap.plugin import ImapSource
from filterd_plugins.imap.tls import tls_context, untrusted

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Address = Annotated[str, Field(pattern=r"^[\w.+'-]+@[\w.-]+$")]
_TIMEOUT = 30
_SENDERS_NAMED = 30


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
        interests = ", ".join(dict.fromkeys(pick.interest for pick in picks))
        count = len(_one_per_thread(picks))
        title = f"{count} pick{'' if count == 1 else 's'}: {interests}"
        self._send(title, " ".join(pick.key for pick in picks), picks)

    def idle(self) -> None:
        """An issue with no picks is sent only to tell what went to Later."""
        now, state = self.context.now(), self.context.state
        issued, since = state.get("issued"), self._reported
        if issued is None or issued > now.timestamp():
            state.set("reported", since.timestamp())
        elif not self.ready(datetime.fromtimestamp(issued, UTC)):
            return
        elif count := sum(self.context.left_for_later(since).values()):
            try:
                self._send(f"No picks, {count} left for later", f"{self.config.to} {since}", [])
            except FilterdError as error:
                # There is no pick to park, and a refused login must not be tried more often than one.
                raise (
                    error if isinstance(error, Unavailable) else Unavailable(str(error), timedelta(hours=1))
                ) from None
        state.set("issued", now.timestamp())

    @property
    def _period(self) -> timedelta:
        return timedelta(days=1 if self.config.every == "day" else 7)

    @property
    def _reported(self) -> datetime:
        """What went to Later before this has been in an issue. A date ahead of the clock is not believed."""
        now, noted = self.context.now(), self.context.state.get("reported")
        return (
            datetime.fromtimestamp(noted, UTC) if noted and noted <= now.timestamp() else now - self._period
        )

    def _send(self, title: str, name: str, picks: Sequence[Pick]) -> None:
        now, sections = self.context.now(), self._sections(picks)
        message = self._message(title, hashlib.blake2b(name.encode(), digest_size=10).hexdigest())
        message.set_content(as_text(sections, self.context.links))
        message.add_alternative(as_html(title, sections, self.context.links), subtype="html")
        with self._server() as server:
            server.send_message(message)
        for key in ("reported", "issued"):
            self.context.state.set(key, now.timestamp())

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
        ranked = _one_per_thread(sorted(picks, key=lambda pick: -chance(pick)))
        messages = Counter(pick.thread for pick in picks if pick.thread)
        for interest in dict.fromkeys(pick.interest for pick in ranked):
            own = [pick for pick in ranked if pick.interest == interest]
            more = (
                [f"{rest} more: filterd inbox {interest}"]
                if (rest := len(own[config.per_interest :]))
                else []
            )
            sections.append(Section(interest, own[: config.per_interest], more, messages=messages))
        listed = set(map(_subject_of, picks))
        question = self.context.question() if config.near_misses else None
        if question and _subject_of(question) not in listed:
            listed.add(_subject_of(question))
            hint = f"filterd mark relevant|irrelevant {question.number} --interest {question.interest}"
            sections.append(Section(f"One question: is this for {question.interest}?", [question], [hint]))
        misses = self.context.near_misses(self.context.now() - self._period, 3 * config.near_misses)
        if misses := _one_per_thread([each for each in misses if _subject_of(each) not in listed]):
            hint = "Wanted one of these? filterd mark relevant ID --interest NAME"
            sections.append(Section("Near misses", misses[: config.near_misses], [hint], excerpts=False))
        if later := self.context.left_for_later(self._reported):
            sections.append(_by_sender(later, self.context.keeping_links(self._reported)))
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


def _subject_of(pick: Pick) -> tuple[bool, int]:
    """Its thread, or else the item itself."""
    return pick.thread is None, pick.thread or pick.number


def _one_per_thread(picks: Sequence[Pick]) -> list[Pick]:
    first: dict[object, Pick] = {}
    for pick in picks:
        first.setdefault(_subject_of(pick), pick)
    return list(first.values())


def _by_sender(counts: Mapping[str, int], links: Mapping[str, str]) -> Section:
    notes, addresses = [], {}
    for sender, count in list(counts.items())[:_SENDERS_NAMED]:
        notes.append(f"{count} from {sender or 'no address'}")
        if sender in links:
            addresses[notes[-1]] = {"Keep in the inbox": links[sender]}
        elif sender:
            notes[-1] += f" · to keep it in the inbox: filterd senders --keep {shlex.quote(sender)}"
    if others := list(counts.values())[_SENDERS_NAMED:]:
        notes.append(f"{sum(others)} from {len(others)} more: filterd senders")
    return Section("Left for later", notes=notes, addresses=addresses)


def _show_token(server: smtplib.SMTP, user: str, token: str) -> None:
    server.ehlo_or_helo_if_needed()
    # A challenge carries the reason for a refusal, and wants an empty answer.
    proof = f"user={user}\x01auth=Bearer {token}\x01\x01"
    server.auth("XOAUTH2", lambda challenge=None: proof if challenge is None else "")
