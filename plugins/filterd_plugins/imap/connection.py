"""A verified, logged-in connection that comes back by itself."""

import imaplib
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import LoginError, ProtocolError

from filterd.api import FilterdError, Unavailable
from filterd_plugins.imap.config import ImapConfig
from filterd_plugins.imap.refusals import Pause, refusal
from filterd_plugins.imap.tls import tls_context, untrusted
from filterd_plugins.mail.mailbox import Refused

TIMEOUT = 30
_QUICK_TIMEOUT = 5
LOST = (imaplib.IMAP4.abort, OSError, ProtocolError)
"""After one of these the connection is unusable. Catch them before `REFUSED`, which includes some."""
REFUSED = imaplib.IMAP4.error


class Connection:
    def __init__(self, config: ImapConfig, secret: Callable[[bool], str], pause: Pause) -> None:
        """`secret` is told whether the server has just refused what it gave last."""
        self._config = config
        self._secret = secret
        self._pause = pause
        self.client: Any = None

    @contextmanager
    def session(self) -> Iterator[None]:
        if remaining := self._pause.remaining():
            raise Unavailable(
                f"{self._config.host} has asked for a pause, and filterd is keeping it.", remaining
            )
        try:
            with self._connected():
                yield
        except Refused as error:
            raise (Unavailable(str(error)) if error.kind == "later" else error) from None
        except Unavailable as error:
            if error.retry_after:
                self._pause.begin(error.retry_after)
            raise

    def ask(self, what: str, command: str, *arguments: Any, **options: Any) -> Any:
        """Call a method of the client. `what` begins the message if the server refuses."""
        try:
            return getattr(self.client, command)(*arguments, **options)
        except imaplib.IMAP4.readonly:
            # imaplib turns every command down until a folder is opened in the mode that the server grants.
            self.ask(what, "select_folder", "INBOX", readonly=True)
            raise Refused(f"{what}: It is read-only.") from None
        except imaplib.IMAP4.abort:
            raise
        except (REFUSED, ValueError, RecursionError) as error:
            # An answer that cannot be parsed has been read to its end, so the connection is still in step.
            raise refusal(what, error, arguments) from None

    def reconnect(self) -> None:
        self.drop()
        self.client = self._connect()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        host = self._config.host
        try:
            if not self._alive():
                self.client = self._connect()
            yield
        except ssl.SSLCertVerificationError as error:
            raise untrusted(host, self._config.ca_file, error) from None
        except socket.gaierror:
            raise Unavailable(f"Cannot find the host {host}. Check its name and the network.") from None
        except LOST as error:
            self.drop()
            if getattr(error, "reason", "") == "WRONG_VERSION_NUMBER":
                raise FilterdError(
                    f'Port {self._config.port} does not speak TLS. Try security = "starttls".'
                ) from None
            reason = getattr(error, "strerror", None) or error
            asked = refusal(host, error)
            raise Unavailable(
                f"The connection to {host}:{self._config.port} failed: {reason}.",
                asked.retry_after if isinstance(asked, Unavailable) else None,
            ) from None
        except REFUSED as error:
            raise refusal(f"{host} refused", error) from None

    def has(self, capability: str) -> bool:
        return bool(self.client.has_capability(capability))

    @property
    def message_limit(self) -> int | None:
        """The most messages that one command may concern (RFC 9738)."""
        limits = (
            each.partition(b"=")[2]
            for each in self.client.capabilities()
            if each.startswith(b"MESSAGELIMIT=")
        )
        return next((int(limit) for limit in limits if limit.isdigit()), None)

    def limitations(self) -> Iterator[str]:
        if not self.has("IDLE"):
            yield "The server has no IDLE, so new mail is noticed within a minute instead of at once."
        if not self.has("MOVE"):
            yield "The server has no MOVE" + (
                ", so a move is a copy that is checked before the original goes."
                if self.has("UIDPLUS")
                else " and no UIDPLUS, so mail can be copied but never moved."
            )
        if self.message_limit:
            yield (
                "The server may show only the newest part of a large folder. "
                "Mail beyond that is not read, and its stars are not seen."
            )
        if not self.has_keywords("INBOX"):
            yield "The server keeps no keywords: judge with stars and folders."

    def has_keywords(self, folder: str) -> bool:
        # Only a read-write SELECT tells. A server that says nothing keeps every flag.
        selected = self.ask(f"Cannot open the folder {folder}", "select_folder", folder)
        return b"\\*" in selected.get(b"PERMANENTFLAGS", [b"\\*"])

    def close(self) -> None:
        if self.client:
            with suppress(*LOST, REFUSED):
                self.client.socket().settimeout(1)
                self.client.logout()
        self.drop()

    def drop(self) -> None:
        client, self.client = self.client, None
        if client:
            # Shutting the socket first wakes a thread that is waiting on it.
            with suppress(OSError):
                client.socket().shutdown(socket.SHUT_RDWR)
            with suppress(*LOST):
                client.shutdown()

    def _alive(self) -> bool:
        """A connection that has died in a suspend or behind a NAT gives no sign of it."""
        if self.client:
            try:
                self.client.socket().settimeout(_QUICK_TIMEOUT)
                self.ask(f"{self._config.host} refused", "noop")
            except (*LOST, Refused):
                self.drop()
            finally:
                if self.client:
                    self.client.socket().settimeout(TIMEOUT)
        return self.client is not None

    def _connect(self) -> Any:
        config = self._config
        tls = tls_context(config.ca_file)
        secret = self._secret(False)
        upgrade = (config.security or ("starttls" if config.port == 143 else "tls")) == "starttls"
        client = IMAPClient(config.host, config.port, ssl=not upgrade, ssl_context=tls, timeout=TIMEOUT)
        client.normalise_times = False
        try:
            # imapclient sends a command's line end by itself, which would wait for the server's delayed ACK.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if upgrade:
                if not client.has_capability("STARTTLS"):
                    raise FilterdError(
                        f"{config.host} does not offer STARTTLS, and filterd never logs in without TLS."
                    )
                client.starttls(tls)
            self._log_in(client, secret)
            if client.has_capability("CONDSTORE") and client.has_capability("ENABLE"):
                client.enable("CONDSTORE")
        except BaseException:
            with suppress(*LOST):
                client.shutdown()
            raise
        return client

    def _log_in(self, client: Any, secret: str) -> None:
        config = self._config
        try:
            if config.uses_tokens:
                try:
                    client.oauth2_login(config.user, secret)
                except LoginError:
                    client.oauth2_login(config.user, secret := self._secret(True))
            elif (config.user + secret).isascii() and not client.has_capability("LOGINDISABLED"):
                client.login(config.user, secret)
            else:
                client.plain_login(config.user, secret)
        except LoginError as error:
            answer = str(error).replace(secret, "***").removeprefix("b'").rstrip("'.")
            mend = (
                "Run `filterd login`"
                if config.oauth
                else "Check the token"
                if config.token_command
                else "Check the password"
            )
            refused = refusal(f"{config.host} refused the login of {config.user}", Exception(answer))
            if isinstance(refused, Unavailable):
                raise refused from None
            # Only the code is believed here: servers also tell those with a wrong password to try again.
            if any(sign in answer for sign in ("[UNAVAILABLE]", "[LIMIT]", "[INUSE]", "socket error")):
                raise Unavailable(str(refused)) from None
            raise FilterdError(f"{refused} {mend}.") from None
