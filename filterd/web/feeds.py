"""Mending, retrying and removing one feed.

The page cannot name a local file or a command, so that its login never opens the rest of the machine.
"""

import re
import secrets
from collections import defaultdict
from functools import partial
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import FilterdError, UsageError
from filterd.engine.library.feeds import Feed, address_of, parse_headers
from filterd.kit.files import write_atomically
from filterd.kit.urls import host_of, without_secrets
from filterd.model import as_label
from filterd.store.removals import FEED_PASSWORDS, LOGIN
from filterd.web import forms, steps
from filterd.web.common import go_back, library
from filterd.web.forms import Form
from filterd.web.memory import once
from filterd.web.messages import warning_of_loose_ends
from filterd.web.steps import Step, isolated

views = Blueprint("feeds", __name__, url_prefix="/sources")

_HIDDEN = "***"
_SECRET_PART = re.compile(r"(?<=://)[^/]+@|(?<=[?&])[^&]+")
_PASSWORDS = "password_file", "password_command", "password_credential"


@views.route("/<int:number>", methods=["GET", "POST"])
@once
def edit(number: int) -> ResponseReturnValue:
    feeds = library().feeds.all()
    feed, error = _feed_or_404(feeds, number), None
    options = library().feeds.options(number)
    form = shown = _as_form(feed, options)
    if request.method == "POST":
        form, clash = forms.submitted(shown)
        try:
            if clash:
                raise clash
            return steps.take(partial(_save, number, shown, form, request.form.get("password")))
        except FilterdError as refusal:
            error = refusal
    page = render_template(
        "feed.html",
        feed=feed,
        form=form,
        shown=shown,
        error=error,
        has_password=any(map(options.get, _PASSWORDS)),
        folders=sorted({each.folder for each in feeds if each.folder}),
    )
    return page, 400 if error else 200


@views.post("/retry")
def retry() -> ResponseReturnValue:
    feeds = library().feeds
    feeds.edit(_feed_or_404(feeds.all(), request.form.get("feed", 0, int)).id, {})
    flash("Trying it again.")
    return go_back(url_for("sources.listing"))


@views.post("/remove")
@once
def remove() -> ResponseReturnValue:
    number, view = request.form.get("feed", type=int), url_for("sources.listing")
    if number not in [feed.id for feed in library().feeds.all()]:
        return redirect(view, 303)

    def action() -> Step:
        with warning_of_loose_ends():
            feed = library().feeds.remove(number or 0)
        options = {key: value for key, value in (feed.options or {}).items() if key not in LOGIN}
        name = isolated(without_secrets(feed.label)[:100])
        lost = ", and forgot its login" if options != feed.options else ""
        text = f"removed {name}{lost}. Its items and your judgments stay."
        return Step(
            text, lambda: library().feeds.add(feed.name, options, check=False), after=view, before=view
        )

    return steps.take(action)


def _feed_or_404(feeds: list[Feed], number: int) -> Feed:
    found = (feed for feed in feeds if feed.id == number)
    return next(found, None) or abort(404, "There is no such feed.")


def _as_form(feed: Feed, options: dict[str, Any]) -> Form:
    return {
        "url": without_secrets(feed.url),
        "title": feed.title or "",
        "folder": feed.folder or "",
        "interval": str(options.get("interval", "")),
        "full_text": "yes" if options.get("full_text") else "",
        "split_roundups": "" if options.get("split_roundups") is False else "yes",
        "user": options.get("user", ""),
        "headers": [f"{name}: {_HIDDEN}" for name in options.get("headers", {})],
    }


def _save(number: int, shown: Form, typed: Form, password: str | None) -> Step:
    feeds = library().feeds
    feed, options = _feed_or_404(feeds.all(), number), feeds.options(number)
    form = forms.merged(_as_form(feed, options), shown, typed)
    changes = _changes(feed, options, form, password)
    file = library().home.data_folder / FEED_PASSWORDS / secrets.token_hex(8)
    if password:
        write_atomically(file, f"{password}\n".encode())
        changes |= dict.fromkeys(_PASSWORDS) | {"password_file": str(file)}
    labels = {name: as_label(form[name]) for name in ("title", "folder") if form[name] != shown[name]}
    try:
        with warning_of_loose_ends():
            give_back = feeds.edit(number, changes, check=True, **labels)
    except FilterdError:
        file.unlink(missing_ok=True)
        raise
    earlier = {name: options.get(name) for name, value in changes.items() if value != options.get(name)}

    def undo() -> None:
        if earlier.get("password_file"):
            raise UsageError("The earlier password was not kept, so that change cannot be taken back.")
        library().feeds.edit(number, earlier, **{name: getattr(feed, name) for name in labels})
        if give_back:
            give_back()

    view, name = url_for("feeds.edit", number=number), form["title"] or without_secrets(form["url"])
    return Step(f"saved {isolated(name[:100])}", undo, after=view, before=view)


def _changes(feed: Feed, options: dict[str, Any], form: Form, password: str | None) -> dict[str, Any]:
    typed, earlier = parse_headers(form["headers"]), options.get("headers", {})
    headers = {name: earlier.get(name, value) if value == _HIDDEN else value for name, value in typed.items()}
    changes: dict[str, Any] = {
        "interval": None if form["interval"].lower() in ("", "auto") else form["interval"],
        "full_text": bool(form["full_text"]) or None,
        "split_roundups": None if form["split_roundups"] else False,
        "user": form["user"] or None,
        "headers": headers or None,
    }
    if form["url"] != without_secrets(feed.url):
        changes["url"] = _with_secrets(address_of(form["url"], files=False), feed.url)
    keeps_secrets = _HIDDEN in form["url"] or _HIDDEN in typed.values() or (form["user"] and not password)
    if keeps_secrets and host_of(changes.get("url", feed.url)) != host_of(feed.url):
        raise UsageError(
            f"The password and what {_HIDDEN} stands for were given for another site. Type them again, or remove them.",
            field="url",
        )
    if not form["user"]:
        changes |= dict.fromkeys(_PASSWORDS)
    if bool(form["user"]) != bool(password or (form["user"] and any(map(options.get, _PASSWORDS)))):
        raise UsageError("A login needs both a user and a password.", field="user")
    return changes


def _with_secrets(typed: str, earlier: str) -> str:
    """Each part that is as the form showed it has the value that it stood for."""
    hidden = defaultdict(list)
    for part in _SECRET_PART.findall(earlier):
        hidden[
            without_secrets(f"://{part}")[3:] if part.endswith("@") else without_secrets(f"/?{part}")[2:]
        ].append(part)

    def put_back(part: re.Match[str]) -> str:
        return hidden[part[0]].pop(0) if _HIDDEN in part[0] and hidden[part[0]] else part[0]

    if _HIDDEN in (url := _SECRET_PART.sub(put_back, typed)):
        raise UsageError(
            f"{_HIDDEN} keeps a value only under the name that it had. Type the new one.", field="url"
        )
    return url
