"""The polite HTTP client that plugins share."""

import http
import socket
import ssl
import string
import threading
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, unquote, urljoin

import urllib3
from urllib3.connection import HTTPConnection
from urllib3.util import Url, parse_url

from filterd.api import FilterdError, Gone, Response, Throttled, Unavailable
from filterd.kit.dates import mail_date
from filterd.kit.urls import is_web, service_of, without_secrets
from filterd.system.config import Fetch
from filterd.system.cpu_lock import CPU_LOCK
from filterd.system.pacing import BRIEF_PAUSE, SHORT_WAIT, Pacer
from filterd.system.sockets import Deadline, Resolver, permitted_addresses, resolve

MAX_REDIRECTS = 10
_LONGEST_PAUSE = 2 * 86400
# A host that refuses so often in a row, or for so long, is no longer just waited for: the user should know.
_MOST_REFUSALS, _LONGEST_WAIT = 4, 6 * 3600
# By these Cloudflare, Amazon and Vercel mark a page that tests for a browser.
_CHALLENGES = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
# The only headers that follow a redirect to another site: any other may be a credential.
_HARMLESS = {"accept", "accept-language", "user-agent", "if-none-match", "if-modified-since"}


class HttpClient:
    def __init__(
        self,
        limits: Fetch,
        pacer: Pacer,
        clock: Callable[[], float] = time.time,
        resolver: Resolver = resolve,
    ) -> None:
        self._limits = limits
        self._pacer = pacer
        self._clock = clock
        self._resolver = resolver
        self._lock = threading.Lock()
        self._tls: ssl.SSLContext | None = None
        self._slots: dict[str, threading.Semaphore] = defaultdict(
            lambda: threading.Semaphore(limits.per_host)
        )
        self._connections = threading.Semaphore(limits.workers)
        self._proxies = urllib.request.getproxies()
        self._headers = {"user-agent": f"filterd/{version('filterd')}", "accept-encoding": "gzip, deflate"}

    def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        found_at: str | None = None,
        allow: Sequence[int] = (),
    ) -> Response:
        """A GET that its host puts off for a short while is sent again."""
        target, waited = _parse(url), 0.0
        trusted_host = _host(target if found_at is None else _parse(found_at) if is_web(found_at) else Url())
        sent = {name.lower(): value for name, value in (headers or {}).items()}
        with self._lock:
            slot = self._slots[service := service_of(url)]
        with CPU_LOCK.released(), slot:
            while True:
                with self._pacer.turn(service, gap=method == "GET"):
                    began = self._clock()
                    response = self._in_time(method, target, sent, body, trusted_host)
                    if not (error := self._refusal(response, allow, began)):
                        return response
                if not (isinstance(error, Throttled) and error.retry_after and method == "GET"):
                    raise error
                if (waited := waited + error.retry_after.total_seconds()) > SHORT_WAIT:
                    raise error

    def _in_time(
        self, method: str, target: Url, headers: dict[str, str], body: bytes | None, trusted_host: str
    ) -> Response:
        seconds = self._limits.deadline.total_seconds()
        late = Unavailable(f"{target.host} did not finish in {seconds:g} seconds (fetch.deadline).")
        with self._connections, Deadline(seconds) as deadline:
            try:
                response = self._follow(method, target, headers, body, trusted_host, deadline)
            except (urllib3.exceptions.HTTPError, OSError, UnicodeError) as error:
                raise (late if deadline.passed else _explain(error, _host(target))) from None
            # A cut connection can look like the end of the body.
            if deadline.passed:
                raise late
        return response

    def _follow(
        self,
        method: str,
        target: Url,
        headers: dict[str, str],
        body: bytes | None,
        trusted_host: str,
        deadline: Deadline,
    ) -> Response:
        statuses: list[int] = []
        while len(statuses) <= MAX_REDIRECTS:
            headers = headers | _basic_auth(target)
            target = target._replace(auth=None)
            status, answer, content = self._send(method, target, headers, body, trusted_host, deadline)
            # To anything but a GET, 303 says that the request was taken and where its result can be seen.
            taken = status == 303 and method not in ("GET", "HEAD")
            if taken or status not in (301, 302, 303, 307, 308) or "location" not in answer:
                permanent = bool(statuses) and set(statuses) <= {301, 308}
                return Response(
                    url=target.url, status=status, headers=answer, body=content, moved_permanently=permanent
                )
            following = _redirected(target, answer["location"])
            if method != "GET" and (status < 307 or not _same_site(target, following)):
                raise FilterdError(
                    f"The address has moved to {without_secrets(following.url)}. Use that one."
                )
            if not _same_site(target, following):
                headers = {name: value for name, value in headers.items() if name in _HARMLESS}
            if (service := service_of(following.url)) != service_of(target.url):
                self._pacer.take(service)
            statuses.append(status)
            target = following
        raise FilterdError(f"Gave up after {MAX_REDIRECTS} redirects.")

    def _send(
        self,
        method: str,
        target: Url,
        headers: dict[str, str],
        body: bytes | None,
        trusted_host: str,
        deadline: Deadline,
    ) -> tuple[int, dict[str, str], bytes]:
        options: dict[str, Any] = {"ssl_context": self._tls_context()} if target.scheme == "https" else {}
        manager: urllib3.PoolManager
        if proxy := self._proxy(target):
            # Behind a proxy this machine may be unable to resolve public names at all.
            with suppress(socket.gaierror):
                permitted_addresses(_host(target), trusted_host, self._resolver)
            addresses = self._resolver(_host(proxy))
            manager = urllib3.ProxyManager(proxy.url, proxy_headers=_basic_auth(proxy, "proxy-"), **options)
        else:
            addresses = permitted_addresses(_host(target), trusted_host, self._resolver)
            manager = urllib3.PoolManager(**options)
        with manager:
            pool = manager.connection_from_url(target.url)
            pool.ConnectionCls = _pinned(pool.ConnectionCls, addresses, deadline)
            answer = manager.urlopen(
                method,
                target.url,
                headers=self._headers | headers,
                body=body,
                redirect=False,
                retries=False,
                preload_content=False,
                timeout=None,
            )
            with answer:
                content = self._read(answer) if answer.status < 300 or answer.status >= 400 else b""
            return answer.status, {name.lower(): value for name, value in answer.headers.items()}, content

    def _read(self, answer: urllib3.BaseHTTPResponse) -> bytes:
        limit = self._limits.max_megabytes * 1_000_000
        too_large = FilterdError(
            f"The answer is larger than {self._limits.max_megabytes:g} MB (fetch.max_megabytes)."
        )
        if (answer.length_remaining or 0) > limit:
            raise too_large
        content = bytearray()
        for chunk in answer.stream(65536):
            content += chunk
            if len(content) > limit:
                raise too_large
        return bytes(content)

    def _refusal(self, response: Response, allow: Sequence[int], began: float) -> FilterdError | None:
        service = service_of(response.url)
        if any(response.headers.get(name, "").lower() in ("challenge", "captcha") for name in _CHALLENGES):
            return Unavailable(
                "The site answered with a browser challenge, which no feed reader can pass. "
                "Ask its owner to exempt this address from the protection against bots."
            )
        if response.status < 400 or response.status in allow:
            self._pacer.answered(service)
            return None
        phrase = next((known.phrase for known in http.HTTPStatus if known == response.status), "")
        message = f"The server answered {response.status} {phrase}".strip()
        pause = self._retry_after(response.headers)
        if response.status == 429 or (pause is not None and pause <= BRIEF_PAUSE):
            pause, refusals = self._pacer.refused(service, pause, began)
            if refusals < _MOST_REFUSALS and pause <= _LONGEST_WAIT:
                return Throttled(f"{message}.", timedelta(seconds=pause))
            return Unavailable(f"{message}.", timedelta(seconds=pause))
        match response.status:
            case 410:
                return Gone(f"{message}. If there is a new address, use that.")
            case 401:
                message += ". Check the credentials"
            case 403:
                message += ". Either the credentials are wrong or missing, or it turns programs away"
            case 404:
                message += ". Check the address"
            case status if status < 500 and status != 408:
                return FilterdError(f"{message}.")
        return Unavailable(f"{message}.", None if pause is None else timedelta(seconds=pause))

    def _retry_after(self, headers: Mapping[str, str]) -> float | None:
        value = headers.get("retry-after", "")
        if value.strip().isdecimal():
            return min(float(value), _LONGEST_PAUSE)
        if (until := mail_date(value)) is None:
            return None
        # By the server's own clock, which need not agree with ours.
        now = date.timestamp() if (date := mail_date(headers.get("date", ""))) else self._clock()
        return min(max(until.timestamp() - now, 0), _LONGEST_PAUSE)

    def _proxy(self, target: Url) -> Url | None:
        proxy = self._proxies.get(target.scheme or "") or self._proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(target.netloc or ""):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not is_web(proxy):
            raise Unavailable(
                f"The environment names the proxy {without_secrets(proxy)}, but filterd can use only an HTTP proxy. "
                f"Set {target.scheme}_proxy to one, or list this host in no_proxy."
            )
        return _parse(proxy)

    def _tls_context(self) -> ssl.SSLContext:
        with self._lock:
            self._tls = self._tls or ssl.create_default_context()
            return self._tls


def _pinned(base: Any, addresses: list[str], deadline: Deadline) -> Any:
    """A connection class that uses the addresses already checked, since a second look-up could differ."""

    def new_conn(self: HTTPConnection) -> socket.socket:
        return deadline.connect(addresses, self.port)

    def connect(self: HTTPConnection) -> None:
        base.connect(self)
        # `_new_conn` is private to urllib3. If a new version passes it by, nothing may be sent.
        if not deadline.has_connected:
            self.close()
            raise FilterdError(
                f"filterd cannot check addresses with urllib3 {version('urllib3')}. Upgrade filterd."
            )

    return type(base.__name__, (base,), {"_new_conn": new_conn, "connect": connect})


def _redirected(origin: Url, location: str) -> Url:
    """Headers are read as Latin-1, but an address in one is UTF-8, or else bytes to be kept as they are."""
    raw = location.encode("latin-1")
    try:
        location = raw.decode()
    except UnicodeDecodeError:
        location = quote(raw, safe=string.punctuation)
    with suppress(ValueError):
        location = urljoin(origin.url, location)
    return _parse(location)


def _parse(url: str) -> Url:
    with suppress(ValueError):
        if is_web(url):
            return parse_url(url)
    raise FilterdError(f"{without_secrets(url)[:200]} is not an http or https address.")


def _host(url: Url) -> str:
    return (url.host or "").strip("[]")


def _same_site(first: Url, second: Url) -> bool:
    upgrade = (first.scheme, second.scheme) == ("http", "https") and not first.port and not second.port
    return first.host == second.host and (
        upgrade or (first.scheme, first.port) == (second.scheme, second.port)
    )


def _basic_auth(url: Url, prefix: str = "") -> dict[str, str]:
    if not url.auth:
        return {}
    made = urllib3.make_headers(basic_auth=unquote(url.auth).encode().decode("latin-1"))
    return {f"{prefix}authorization": made["authorization"]}


def _explain(error: BaseException, host: str) -> FilterdError:
    while causes := [cause for cause in error.args if isinstance(cause, BaseException)]:
        error = causes[0]
    match error:
        case socket.gaierror() | UnicodeError():
            return Unavailable(f"Cannot find the host {host}. Check the address and the network.")
        case ssl.SSLCertVerificationError():
            return Unavailable(f"The certificate of {host} is not trusted: {error.verify_message}.")
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER" | "RECORD_LAYER_FAILURE"):
            return Unavailable(f"{host} does not speak https on that port. Check the address.")
        case ssl.SSLError(reason=str(reason)):
            return Unavailable(
                f"No secure connection to {host} could be made: {reason.lower().replace('_', ' ')}."
            )
        case OSError(strerror=str(reason)):
            return Unavailable(f"Cannot reach {host}: {reason}.")
    return Unavailable(f"The connection to {host} failed: {without_secrets(str(error)) or 'no answer'}.")
