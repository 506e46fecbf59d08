"""The engine's messages advise commands and flags. These say what to do on the page instead."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from flask import flash

from filterd.kit.urls import without_secrets
from filterd.web.common import library

_ADVICE = {
    r"Use `filterd interest edit`\.": "Choose another name.",
    r"Add one with `filterd interest add`\.": "Add one under Interests.",
    r"Add one: filterd interest add .*": "Add one under Interests.",
    r", examples \(--like\), --everything or an --always rule\.": " or a rule under “Always pick”.",
    r"Say which you mean with --interest": "Choose one on its card",
    r": filterd feed edit FEED --interval 5m": ". Edit the feed to set one.",
    r" ?(Give longer text with --like|`filterd [^`]+` lists them)\.": "",
    r"the feeds of `filterd feed list`": "your feeds",
    r"Give it to `filterd feed import FILE`": "Import it under Sources",
    r"Give it to `filterd saved import FILE`": "Import it under Saved",
    r"Give it to `filterd feed add FILE`": "Add its address under Sources",
    r"^interval:": "Fetch every:",
    r"\bper_day:": "The daily limit:",
}


def for_the_page(message: object) -> str:
    # A broken query's caret needs a terminal's even columns.
    text = without_secrets(str(message)).removesuffix("^").rstrip()
    for advice, instead in _ADVICE.items():
        text = re.sub(advice, instead, text)
    return text


@contextmanager
def warning_of_loose_ends() -> Iterator[None]:
    """Warns of each interest or sink that the change leaves with a name that matches nothing."""
    before = set(library().outlook.loose_ends())
    yield
    for warning in library().outlook.loose_ends():
        if warning not in before:
            flash(for_the_page(warning), "warning")
