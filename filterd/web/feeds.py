"""Mending, retrying and removing one feed.

The page cannot name a local file or a command, so that its login never opens the rest of the machine.
"""

import secrets
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import FilterdError, UsageError
from filterd.engine.library.feeds import Feed, address_of, parse_headers
from filterd.kit.files import write_atomically
from filterd.kit.urls import host_of, without_secrets
from filterd.model import as_label
from filterd.store.removals import FEED_PASSWORDS
from filterd.web.common import go_back, library
from filterd.web.memory import once
from filterd.web.messages import for_the_page, warning_of_loose_ends

views = Blueprint("feeds", __name__, url_prefix="/sources")

_HIDDEN = "***"
_PASSWORDS = "password_file", "password_command", "password_credential"


@views.route("/<int:number>", methods=["GET", "POST"])
@once
def edit(number: int) -> ResponseReturnValue:
    feeds = library().feeds.all()
    feed, error = _feed_or_404(feeds, number), None
    options = library().feeds.options(feed.url)
    form = _as_form(feed, options)
    if request.method == "POST":
        try:
            with warning_of_loose_ends():
                _save(feed, options, form)
        except FilterdError as refusal:
            form, error = request.form.to_dict(), for_the_page(refusal)
        else:
            flash("Saved.")
            return redirect(url_for(".edit", number=number), 303)
    page = render_template(
        "feed.html",
        feed=feed,
        form=form,
        error=error,
        has_password=any(map(options.get, _PASSWORDS)),
        folders=sorted({each.folder for each in feeds if each.folder}),
    )
    return page, 400 if error else 200


@views.post("/retry")
def retry() -> ResponseReturnValue:
    feeds = library().feeds
    feeds.edit(_feed_or_404(feeds.all(), request.form.get("feed", 0, int)).url, {})
    flash("Trying it again.")
    return go_back(url_for("sources.listing"))


@views.post("/remove")
@once
def remove() -> ResponseReturnValue:
    feeds = library().feeds
    for feed in feeds.all():
        if str(feed.id) == request.form["feed"]:
            with warning_of_loose_ends():
                name = without_secrets(feeds.remove(feed.url).label)[:100]
            flash(f"Removed {name}. Its items and your judgments stay.")
    return redirect(url_for("sources.listing"), 303)


def _feed_or_404(feeds: list[Feed], number: int) -> Feed:
    found = (feed for feed in feeds if feed.id == number)
    return next(found, None) or abort(404, "There is no such feed.")


def _as_form(feed: Feed, options: dict[str, Any]) -> dict[str, str]:
    return {
        "url": without_secrets(feed.url),
        "title": feed.title or "",
        "folder": feed.folder or "",
        "interval": str(options.get("interval", "")),
        "full_text": "yes" if options.get("full_text") else "",
        "split_roundups": "" if options.get("split_roundups") is False else "yes",
        "user": options.get("user", ""),
        "headers": "\n".join(f"{name}: {_HIDDEN}" for name in options.get("headers", {})),
    }


def _save(feed: Feed, options: dict[str, Any], shown: dict[str, str]) -> None:
    form = {name: request.form.get(name, "").strip() for name in shown}
    typed = parse_headers(filter(str.strip, form["headers"].splitlines()))
    earlier = options.get("headers", {})
    changes: dict[str, Any] = {
        "interval": None if form["interval"].lower() in ("", "auto") else form["interval"],
        "full_text": bool(form["full_text"]) or None,
        "split_roundups": None if form["split_roundups"] else False,
        "user": form["user"] or None,
        "headers": {
            name: earlier.get(name, value) if value == _HIDDEN else value for name, value in typed.items()
        },
    }
    if form["url"] != shown["url"]:
        if _HIDDEN in form["url"]:
            raise UsageError(f"{_HIDDEN} stands for a secret that is not shown. Type the whole address.")
        changes["url"] = address_of(form["url"], files=False)
    password = request.form.get("password") or None
    keeps_secrets = _HIDDEN in typed.values() or (form["user"] and not password)
    if keeps_secrets and host_of(changes.get("url", feed.url)) != host_of(feed.url):
        raise UsageError(
            "The password and headers were given for another site. Type them again, or remove them."
        )
    if not form["user"]:
        changes |= dict.fromkeys(_PASSWORDS)
    if bool(form["user"]) != bool(password or (form["user"] and any(map(options.get, _PASSWORDS)))):
        raise UsageError("A login needs both a user and a password.")
    labels = {name: as_label(form[name]) for name in ("title", "folder")}
    file = library().home.data_folder / FEED_PASSWORDS / secrets.token_hex(8)
    if password:
        write_atomically(file, f"{password}\n".encode())
        changes |= dict.fromkeys(_PASSWORDS) | {"password_file": str(file)}
    try:
        library().feeds.edit(feed.url, changes, **labels)
    except FilterdError:
        file.unlink(missing_ok=True)
        raise
