"""Saving a form changes only what the user changed in it. What was changed elsewhere while it was open stays."""

import json
from typing import Any

from flask import request
from werkzeug.datastructures import MultiDict

from filterd.api import UsageError

Form = dict[str, Any]
"""Each field is a text, or a list: of ticked boxes, or of lines."""


def read(given: MultiDict[str, str], like: Form) -> Form:
    return {
        name: [line.strip() for each in given.getlist(name) for line in each.split("\n") if line.strip()]
        if isinstance(value, list)
        else given.get(name, "").strip()
        for name, value in like.items()
    }


def submitted(current: Form) -> tuple[Form, UsageError | None]:
    """With the question to ask, if a text was changed both here and elsewhere."""
    try:
        shown = read(MultiDict(dict(json.loads(request.form["shown"]))), current)
    except (KeyError, ValueError, TypeError, AttributeError):
        shown = current
    form = merged(current, shown, read(request.form, current))
    for name, value in current.items():
        if isinstance(value, str) and value not in (shown[name], form[name]):
            changed = f"This was changed elsewhere to “{value}” while the form was open."
            return form, UsageError(f"{changed} Save again to replace that with yours.", field=name)
    return form, None


def merged(current: Form, before: Form, after: Form) -> Form:
    """The current form, with whatever changed from `before` to `after`."""

    def field(now: Any, old: Any, new: Any) -> Any:
        if isinstance(now, list):
            kept = [each for each in new if each in now or each not in old]
            return list(dict.fromkeys([*kept, *(each for each in now if each not in old)]))
        return now if new == old else new

    return {name: field(now, before[name], after[name]) for name, now in current.items()}
