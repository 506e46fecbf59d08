"""The Google Reader API, through which feed apps read and star the picks.

It is an application of its own beside the page: it takes no cookie, so the page's defences against other sites
have nothing to defend here. Where clients differ, it follows Miniflux and FreshRSS.
"""

import logging
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from filterd.api import FilterdError, UsageError
from filterd.kit.urls import without_secrets
from filterd.system.plugin_loader import describe
from filterd.web.reader_api import endpoints, logins, subscriptions
from filterd.web.reader_api.parameters import MOST_ITEMS

log = logging.getLogger(__name__)

_MAX_BODY = 1_000_000
# Apps that are told "FreshRSS" may add this to the address.
_FRESHRSS = "/api/greader.php"


class _Plain(Response):
    default_mimetype = "text/plain"


def mount(page: Flask) -> None:
    """Answer the API's paths beside the page's."""
    api = Flask(__name__, static_folder=None)
    api.response_class = _Plain
    # Shared, since the server replaces the library there when the config changes.
    api.extensions, serve_page = page.extensions, page.wsgi_app
    api.extensions["throttle"] = logins.Throttle()
    api.extensions["added feeds"] = {}
    api.config.update(
        MAX_CONTENT_LENGTH=_MAX_BODY, MAX_FORM_MEMORY_SIZE=_MAX_BODY, MAX_FORM_PARTS=MOST_ITEMS + 100
    )
    api.register_blueprint(logins.views)
    api.register_blueprint(endpoints.views)
    api.register_blueprint(subscriptions.views)
    api.register_error_handler(Exception, _refusal)
    api.after_request(_add_headers)

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # An address typed with a closing slash gives a double one.
        path = "/" + environ.get("PATH_INFO", "").lstrip("/").removeprefix(_FRESHRSS[1:]).lstrip("/")
        if path.startswith(("/accounts/ClientLogin", "/reader/")):
            return api(environ | {"PATH_INFO": path}, start_response)
        return serve_page(environ, start_response)

    page.wsgi_app = dispatch  # type: ignore[method-assign]


def _refusal(error: Exception) -> Response:
    if isinstance(error, RequestEntityTooLarge):
        return _Plain(f"A request has at most {_MAX_BODY:,} bytes and {MOST_ITEMS:,} items.", 413)
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, error.get_headers(), mimetype="text/plain")
    text = without_secrets(describe(error))
    if not isinstance(error, FilterdError):
        log.error("A feed app's request failed: %s", text)
        log.debug("The cause", exc_info=error)
        text = "The request failed. filterd's log says why."
    return _Plain(text, 400 if isinstance(error, UsageError) else 500)


def _add_headers(response: Response) -> Response:
    response.headers.update(
        {
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "Content-Security-Policy": "sandbox",
        }
    )
    if response.status_code == 401:
        response.headers["X-Reader-Google-Bad-Token"] = "true"
    return response
