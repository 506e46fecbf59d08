"""The Flask application and its views."""

import logging

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from filterd.api import FilterdError, UsageError
from filterd.engine.facade import Filterd
from filterd.formats.opml import MAX_OPML
from filterd.system.plugin_loader import describe
from filterd.web import (
    assets,
    conversations,
    feeds,
    guard,
    interests,
    items,
    judging,
    lists,
    logins,
    mutes,
    questions,
    reader_api,
    remedies,
    saved,
    senders,
    signed,
    sources,
    suggestions,
    templating,
)
from filterd.web.messages import for_the_page

log = logging.getLogger(__name__)

_READING = lists, saved, items, conversations, judging, remedies, signed
_MANAGING = interests, mutes, questions, suggestions, sources, feeds, senders, logins


def create_app(filterd: Filterd) -> Flask:
    app = Flask(__name__)
    app.extensions["filterd"] = filterd
    app.config.update(MAX_CONTENT_LENGTH=MAX_OPML + 100_000)
    templating.equip(app.jinja_env)
    guard.protect(app, filterd)
    for module in (assets, *_READING, *_MANAGING):
        app.register_blueprint(module.views)
    app.register_error_handler(Exception, _error_page)
    reader_api.mount(app)
    return app


def _error_page(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or ""
    elif isinstance(error, FilterdError):
        status, text = 400 if isinstance(error, UsageError) else 500, for_the_page(error)[:1000]
    else:
        log.error("A page failed: %s", for_the_page(describe(error)))
        log.debug("The cause", exc_info=error)
        status, text = 500, "The page failed. filterd's log says why."
    return render_template("error.html", status=status, text=text), status
