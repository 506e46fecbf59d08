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
from filterd_plugins.imap.tls import tls_context, untrusted

TIMEOUT = 30
_QUICK_TIMEOUT = 5
LOST = (imaplib.IMAP4.abort, OSError, ProtocolError)
"""After one of these the connection is unusable. Catch them before `REFUSED`, which includes some."""
REFUSED = imaplib.IMAP4.error


class Connection:
    def __init__(self, config: ImapConfig, secret: Callable[[bool], str]) -> None:
        """`secret` is told whether the server has just refused what it gave last."""
        self._config = config
        self._secret = secret
        self.client: Any = None

    @contextmanager
    def session(self) -> Iterator[None]:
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
            raise Unavailable(f"The connection to {host}:{self._config.port} failed: {reason}.") from None
        except REFUSED as error:
            busy = any(code in str(error) for code in ("[UNAVAILABLE]", "[INUSE]", "[LIMIT]", "[OVERQUOTA]"))
            raise (Unavailable if busy else FilterdError)(f"{host} refused: {error}") from None

    def has(self, capability: str) -> bool:
        return bool(self.client.has_capability(capability))

    def limitations(self) -> Iterator[str]:
        if not self.has("IDLE"):
            yield "The server has no IDLE, so new mail is noticed within a minute instead of at once."
        if not self.has("MOVE"):
            yield "The server has no MOVE" + (
                ", so a move is a copy that is checked before the original goes."
                if self.has("UIDPLUS")
                else " and no UIDPLUS, so mail can be copied but never moved."
            )
        if not self.has_keywords("INBOX"):
            yield "The server keeps no keywords: judge with stars and folders."

    def has_keywords(self, folder: str) -> bool:
        # Only a read-write SELECT tells. A server that says nothing keeps every flag.
        return b"\\*" in self.client.select_folder(folder).get(b"PERMANENTFLAGS", [b"\\*"])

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
                self.client.noop()
                self.client.socket().settimeout(TIMEOUT)
            except (*LOST, REFUSED):
                self.drop()
        return self.client is not None

    def _connect(self) -> Any:
        config = self._config
        tls = tls_context(config.ca_file)
        secret = self._secret(False)
        upgrade = (config.security or ("starttls" if config.port == 143 else "tls")) == "starttls"
        client = IMAPClient(config.host, config.port, ssl=not upgrade, ssl_context=tls, timeout=TIMEOUT)
        client.normalise_times = False
        try:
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
            kind = Unavailable if "[UNAVAILABLE]" in answer or "socket error" in answer else FilterdError
            raise kind(f"{config.host} refused the login of {config.user}: {answer}. {mend}.") from None
