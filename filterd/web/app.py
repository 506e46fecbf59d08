"""The Flask application: its views, and what its templates can use."""

import logging
from urllib.parse import urlsplit

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from filterd.api import FilterdError, UsageError
from filterd.engine.facade import Filterd
from filterd.engine.library.opml import MAX_OPML
from filterd.host.plugins import describe
from filterd.kit.urls import without_secrets
from filterd.web import guard, interests, judging, reading, signed, sources
from filterd.wording import ago, count

log = logging.getLogger(__name__)


def create_app(filterd: Filterd) -> Flask:
    app = Flask(__name__)
    app.extensions["filterd"] = filterd
    app.config.update(MAX_CONTENT_LENGTH=MAX_OPML + 100_000)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        ago=ago,
        counted=count,
        percent="{:.0%}".format,
        without_secrets=without_secrets,
        site=lambda url: urlsplit(url).hostname,
    )
    guard.protect(app, filterd)
    for module in (reading, judging, interests, sources, signed):
        app.register_blueprint(module.views)
    app.register_error_handler(Exception, _error_page)
    return app


def _error_page(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or ""
    else:
        status, text = 400 if isinstance(error, UsageError) else 500, without_secrets(describe(error))
        if not isinstance(error, FilterdError):
            log.error("A page failed: %s", text)
            log.debug("The cause", exc_info=error)
            text = "The page failed. filterd's log says why."
    return render_template("error.html", status=status, text=text), status
