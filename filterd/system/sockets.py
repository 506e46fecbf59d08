"""Connections that end at a deadline, and that an outside URL cannot point at a private address."""

import ipaddress
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from filterd.api import FilterdError
from filterd.kit.waiting import set_alarm

Resolver = Callable[[str], list[str]]


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def permitted_addresses(host: str, trusted_host: str, resolver: Resolver) -> list[str]:
    """The host's addresses. A private one is refused unless the host that the user gave is there too."""
    addresses = resolver(host)
    private = {address for address in addresses if not _is_public(address)}
    if private and host != trusted_host:
        with suppress(OSError, UnicodeError):
            private -= set(resolver(trusted_host) if trusted_host else [])
        if private.issuperset(addresses):
            raise FilterdError(
                f"Refused to follow a link to {host}, a private address. "
                "If you trust it, add that address itself."
            )
        return [address for address in addresses if address not in private]
    return addresses


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = address in ipaddress.ip_network("64:ff9b::/96")
        inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if translated else None
        address = address.ipv4_mapped or address.sixtofour or inner or address
    return address.is_global and not address.is_multicast


class Deadline:
    """Cuts its sockets when time is up. A timeout per read would let a dripping server go on for ever."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.passed = False
        self._handles: list[socket.socket] = []

    def __enter__(self) -> Self:
        self._call_off = set_alarm(self._seconds, self._cut)
        return self

    def __exit__(self, *error: object) -> None:
        self._call_off()
        for handle in self._handles:
            handle.close()

    @property
    def has_connected(self) -> bool:
        return bool(self._handles)

    def connect(self, addresses: list[str], port: int) -> socket.socket:
        failure: OSError = TimeoutError()
        for address in addresses:
            if self.passed:
                break
            try:
                # A dead first address must leave time for the second.
                connection = socket.create_connection((address, port), min(self._seconds, 10))
            except OSError as error:
                failure = error
                continue
            connection.settimeout(None)
            # TLS takes the socket over, so keep a second handle on it.
            self._handles.append(connection.dup())
            if self.passed:
                self._cut()
            return connection
        raise failure

    def _cut(self) -> None:
        self.passed = True
        for handle in self._handles:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)
