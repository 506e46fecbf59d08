"""Logging in, and the check of every other request."""

import threading
import time

from flask import Blueprint, abort, current_app, g, request
from werkzeug.exceptions import TooManyRequests

from filterd.web.common import library

views = Blueprint("logins", __name__)

_FIRST_WAIT, _LONGEST_WAIT, _FORGIVEN_AFTER = 0.25, 4.0, 600
# Half of the server's threads, so that guessing cannot shut out the page.
_MOST_WAITING = 2


class Throttle:
    """Each failure in a row waits longer for its answer. Behind a proxy all clients look alike, so all share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting = 0
        self._wait = 0.0
        self._last_failure = 0.0

    def admit(self) -> None:
        if self._waiting >= _MOST_WAITING:
            raise TooManyRequests(
                "Too many failed logins. Try again shortly.", retry_after=int(_LONGEST_WAIT)
            )

    def fail(self) -> None:
        with self._lock:
            earlier = self._wait if time.monotonic() - self._last_failure < _FORGIVEN_AFTER else 0
            wait = self._wait = min(2 * earlier or _FIRST_WAIT, _LONGEST_WAIT)
            self._last_failure = time.monotonic()
            self._waiting += 1
        time.sleep(wait)
        with self._lock:
            self._waiting -= 1


@views.route("/accounts/ClientLogin", methods=["GET", "POST"])
def log_in() -> str | dict[str, str]:
    throttle: Throttle = current_app.extensions["throttle"]
    throttle.admit()
    token = library().apps.log_in(request.values.get("Email", ""), request.values.get("Passwd", ""))
    if not token:
        throttle.fail()
        abort(401, "Error=BadAuthentication\nThe user or password is wrong. `filterd app add` makes a login.")
    fields = dict.fromkeys(("SID", "LSID", "Auth"), token)
    if request.values.get("output") == "json":
        return fields
    return "".join(f"{name}={value}\n" for name, value in fields.items())


@views.before_app_request
def require_login() -> None:
    if request.endpoint == "logins.log_in":
        return
    apps = library().apps
    if header := request.headers.get("Authorization"):
        token = header.partition("auth=")[2]
    else:
        # Miniflux lets the write token stand alone. A body too large to read has none.
        fits = (request.content_length or 0) <= (request.max_content_length or 0)
        token = request.form.get("T", "") if fits else ""
    g.login = apps.holder(token) or abort(401, "Log in first. `filterd app add` makes a login.")
    g.syncing = apps.syncing(g.login)
