"""Waits for the server to announce a change, on a connection of its own."""

import ssl
from contextlib import suppress
from typing import Any

from filterd_plugins.imap.connection import TIMEOUT, Connection

_RENEW_SECONDS = 240
_CHANGES = (b"EXISTS", b"EXPUNGE", b"FETCH")


class Idler:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._next_uid: int | None = None

    def wait(self, folder: str) -> bool:
        """False if the server has no IDLE."""
        with self._connection.session():
            client = self._connection.client
            if not self._connection.has("IDLE"):
                self._connection.close()
                return False
            while True:
                # Mail that came while nobody was idling is never announced.
                earlier, self._next_uid = (
                    self._next_uid,
                    client.select_folder(folder, readonly=True).get(b"UIDNEXT"),
                )
                if earlier != self._next_uid:
                    return True
                client.idle()
                early = _buffered_line(client)
                responses = [early.split()[1:]] if early else client.idle_check(_RENEW_SECONDS)
                # On a closed connection idle_check returns at once with nothing. This is what raises.
                responses += client.idle_done()[1]
                if any(part in _CHANGES for response in responses for part in response[:2]):
                    return True

    def close(self) -> None:
        self._connection.drop()


def _buffered_line(client: Any) -> bytes:
    """Takes a line that came with the server's go-ahead: it sits in imaplib's buffer, unseen by idle_check."""
    client.socket().setblocking(False)
    try:
        with suppress(ssl.SSLWantReadError, BlockingIOError):
            return bytes(client._imap.readline())
        return b""
    finally:
        client.socket().settimeout(TIMEOUT)
