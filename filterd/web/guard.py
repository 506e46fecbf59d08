"""Who may ask, and what a browser may do with the answer. The page holds private mail."""

import hmac
import ipaddress
import secrets
from datetime import timedelta
from urllib.parse import urlencode

from flask import Flask, Response, abort, redirect, request, session
from flask.sessions import SecureCookieSessionInterface
from werkzeug.wrappers import Response as AnyResponse

from filterd.engine.facade import Filterd
from filterd.kit.urls import host_of
from filterd.system.config import Web
from filterd.web.common import library

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; manifest-src 'self'; "
    # Items' own images and players are taken out. Those that the page puts in fetch nothing until they are asked to.
    "media-src https: http:; img-src 'self' https: http:"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers would send our own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
}


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        """Behind a TLS proxy the request itself arrives in the clear."""
        public = library().access.public_url or ""
        return public.startswith("https:") and _host() == host_of(public)


def protect(app: Flask, filterd: Filterd) -> None:
    # This notes the token, so that deleting it ends the logins that an earlier release made too.
    filterd.access.logins()
    app.secret_key = filterd.access.sign("session")
    app.session_interface = _Sessions()
    app.config.update(
        # Cookies ignore the port, so two homes on one machine need two names.
        SESSION_COOKIE_NAME=f"filterd-{filterd.access.sign('cookie')[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        # An answer that sent the cookie again could bring back notices that a later one had used up.
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=365),
    )
    app.before_request(_check)
    app.after_request(_add_headers)


def _check() -> AnyResponse | None:
    if not _is_our_host(_host()):
        abort(403, "filterd does not answer to this host name. Behind a proxy, set web.public_url.")
    reads = request.method in ("GET", "HEAD")
    own_origins = f"http://{request.host}", library().access.public_url
    if not reads and request.headers.get("Origin", own_origins[0]) not in own_origins:
        abort(403, "This request came from another site.")
    if request.endpoint == "static" or request.blueprint in ("assets", "signed"):
        return None
    if reads and "token" in request.args:
        return _log_in()
    if "csrf" not in session:
        abort(401, "Open the link that “filterd web” prints, or paste its token here.")
    if not reads and not _same(request.form.get("csrf", ""), session["csrf"]):
        abort(403, "This form is out of date. Reload the page and try again.")
    return None


def _log_in() -> AnyResponse:
    if not _same(request.args["token"].strip().rpartition("token=")[2], library().access.token):
        abort(401, "That token is wrong. “filterd web” prints the right one.")
    session.permanent = True
    session.setdefault("csrf", secrets.token_urlsafe(16))
    # Redirecting takes the token out of the address bar.
    query = urlencode({name: value for name, value in request.args.items() if name != "token"})
    return redirect((request.path if request.endpoint else "/") + (query and f"?{query}"), 303)


def _host() -> str:
    return host_of(f"//{request.host}")


def _is_our_host(host: str) -> bool:
    """A hostile site can point a name of its own at this machine, but not a bare address."""
    bound = (library().settings.web or Web()).host
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return bool(host) and host in ("localhost", bound.lower(), host_of(library().access.public_url))
    return (
        address.is_loopback
        or bound in (host, "0.0.0.0", "::")
        or host == host_of(library().access.public_url)
    )


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers.setdefault("Cache-Control", "no-store")
    return response
