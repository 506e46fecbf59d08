"""What the page remembers between requests, until it stops. The cookie is too small for it."""

import hashlib
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Generic, TypeVar

from flask import current_app, make_response, request, session
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

T = TypeVar("T")

_KEPT = 100
_REPEAT_SECONDS = 30
_lock = threading.Lock()


class Recent(Generic[T]):
    """Values by key, of which each application keeps those last used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, key: Hashable) -> T | None:
        return self._values().get(key)

    def keep(self, key: Hashable, value: T) -> T:
        """The value that the key has already, or else this one."""
        with _lock:
            values = self._values()
            values[key] = values.pop(key, value)
            if len(values) > _KEPT:
                del values[next(iter(values))]
            return values[key]

    def _values(self) -> dict[Hashable, T]:
        values: dict[Hashable, T] = current_app.extensions.setdefault(f"recent {self._name}", {})
        return values


@dataclass
class _Submission:
    lock: threading.Lock = field(default_factory=threading.Lock)
    answer: tuple[bytes, int, list[tuple[str, str]]] | None = None
    flashes: list[tuple[str, str]] = field(default_factory=list)
    answered: float = 0


_submissions: Recent[_Submission] = Recent("submissions")


def once(view: Callable[..., ResponseReturnValue]) -> Callable[..., ResponseReturnValue]:
    """A form that is sent twice, as by a double click, acts once, and both get the same answer."""

    @wraps(view)
    def guarded(**arguments: Any) -> ResponseReturnValue:
        if "once" not in request.form:
            return view(**arguments)
        sent = ascii(
            (request.path, list(request.form.lists()), [each.filename for each in request.files.values()])
        )
        first = _submissions.keep(hashlib.sha256(sent.encode()).digest(), _Submission())
        with first.lock:
            if first.answer and time.monotonic() - first.answered < _REPEAT_SECONDS:
                # The browser drops the first answer, and with it the cookie that held the notices.
                session["_flashes"] = first.flashes
                return Response(*first.answer)
            response = make_response(view(**arguments))
            if response.status_code < 400:
                first.answer = response.get_data(), response.status_code, list(response.headers)
                first.flashes, first.answered = list(session.get("_flashes", [])), time.monotonic()
            return response

    return guarded
