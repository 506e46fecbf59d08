"""Errors in the page's words: its labels for fields, and its own way out where the commands advise one."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import flash

from filterd.api import FilterdError, UsageError
from filterd.kit.advice import Advice
from filterd.kit.urls import without_secrets
from filterd.system.validation import Invalid
from filterd.web.common import library

_ADVICE: dict[str, str] = {
    Advice.ADD_INTEREST: "Add one under Interests.",
    Advice.EDIT_INTEREST: "Choose another name.",
    Advice.NAME_INTEREST: "Choose one on its card.",
    Advice.DESCRIBE_INTEREST: "A rule under “Always pick” will do.",
    Advice.GIVE_EXAMPLES: "",
    Advice.LIST_ITEMS: "",
    Advice.LIST_FEEDS: "",
    Advice.ADD_FEED: "Add its address under Sources.",
    Advice.IMPORT_FEEDS: "Import it under Sources.",
    Advice.IMPORT_SAVED: "Import it under Saved.",
    Advice.ADD_LOGIN: "",
}
_LABELS = {
    "always": "Always pick",
    "eagerness": "Eagerness",
    "interval": "Fetch every",
    "must": "Must match",
    "never": "Never pick",
    "per_day": "The daily limit",
    "value": "A rule",
}


def for_the_page(message: FilterdError | str) -> str:
    """A text that was stored, such as a feed's last error, only loses its secrets."""
    if isinstance(message, Invalid):
        message = " ".join(_LABELS.get(key, key) + rest for key, rest in message.findings)
    elif isinstance(message, FilterdError):
        message = f"{message.reason} {_ADVICE.get(message.advice, message.advice)}".strip()
    return without_secrets(message)


@contextmanager
def checking(field: str) -> Iterator[None]:
    """Whatever is refused inside is this field's fault, and says so."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{_LABELS[field]}: {for_the_page(error)}", field=field) from None


@contextmanager
def warning_of_loose_ends() -> Iterator[None]:
    """Warns of each interest or sink that the change leaves with a name that matches nothing."""
    before = set(library().forecasts.loose_ends())
    yield
    for warning in library().forecasts.loose_ends():
        if warning not in before:
            flash(for_the_page(warning), "warning")
