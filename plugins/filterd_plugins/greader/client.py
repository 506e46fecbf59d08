"""The requests that FreshRSS and Miniflux both serve. None of them can delete or unsubscribe.

Miniflux answers a route that it lacks with 200 and `[]`, so an answer counts only if it has the expected form.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from filterd.api import Context, FilterdError, Response, Unavailable
from filterd_plugins.greader.entries import Entry, Reference, Subscription, Tag, long_id

READ = "user/-/state/com.google/read"
STARRED = "user/-/state/com.google/starred"
EVERYTHING = "user/-/state/com.google/reading-list"
AT_ONCE = 100
"""Entries in one request. PHP takes at most 1,000 fields, and FreshRSS up to 500 kB for each entry's text."""

_FRESHRSS = "/api/greader.php"
# What an address that was copied from the browser or from an app's settings has beyond the server's own.
_BEYOND = re.compile(r"(/i|/api|/unread|/reader/api/0)?/*([?#].*)?$")
_FORM = {"content-type": "application/x-www-form-urlencoded"}
_LARGEST_PAGE = 50_000
_Model = TypeVar("_Model", bound=BaseModel)


class Client:
    def __init__(self, url: str, user: str, context: Context) -> None:
        self._given = _BEYOND.sub("", url, count=1)
        self._user = user
        self._context = context
        self._base = self._session = self._write_token = ""
        self.server_time = 0.0
        """At the latest answer, in whole seconds. Entries are dated by that clock, which need not be ours."""
        self.fault: str | None = None
        """Why the last entry that could not be read was left out."""

    def pages(self, stream: str, *, first: int = _LARGEST_PAGE, **filters: str) -> Iterator[list[str]]:
        """IDs, newest first. If the stream changes meanwhile, one may be skipped or come twice."""
        query, passed = {"s": stream, "n": first, **filters}, set()
        while True:
            answer = self._json("stream/items/ids", "itemRefs", query)
            yield [each.id for each in _all(Reference, answer["itemRefs"])]
            if not (continuation := answer.get("continuation")):
                return
            if (continuation := str(continuation)) in passed:
                raise FilterdError("The reader gives the same page of entries again and again.")
            passed.add(continuation)
            query |= {"c": continuation, "n": _LARGEST_PAGE}

    def ids(self, stream: str, **filters: str) -> list[str]:
        return [each for page in self.pages(stream, first=_LARGEST_PAGE, **filters) for each in page]

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        """In the order given. Those that the reader no longer has are left out."""
        found = {}
        for start in range(0, len(ids), AT_ONCE):
            form = {"i": list(map(long_id, ids[start : start + AT_ONCE]))}
            for given in self._json("stream/items/contents", "items", form, "POST")["items"] or ():
                try:
                    entry = Entry.model_validate(given)
                except ValidationError as error:
                    self.fault = f"An entry is passed over. {_fault(error)}"
                else:
                    found[entry.id] = entry
        return {each: found[each] for each in ids if each in found}

    def subscriptions(self) -> dict[str, Subscription]:
        answer = self._json("subscription/list", "subscriptions", {})
        return {each.id: each for each in _all(Subscription, answer["subscriptions"])}

    def folders(self) -> list[str]:
        tags = _all(Tag, self._json("tag/list", "tags", {})["tags"])
        return [each.name for each in tags if each.type == "folder"]

    def tag(self, ids: Sequence[str], tag: str, *, on: bool) -> bool:
        """False if the server has no such tags for entries."""
        form = {"i": list(map(long_id, ids)), "a" if on else "r": tag}
        answer = self._request("POST", "edit-tag", form, allow=(500,))
        if b"unsupported tag type" in answer.body:
            return False
        if answer.body.strip() != b"OK":
            raise Unavailable(f"The reader answered {answer.status}, and did not confirm the change.")
        return True

    def _json(self, path: str, key: str, fields: dict[str, Any], method: str = "GET") -> dict[str, Any]:
        body = self._request(method, path, fields | {"output": "json"}).body
        with suppress(ValueError, RecursionError):
            answer = json.loads(body.decode("utf-8-sig", "replace"))
            if isinstance(answer, dict) and isinstance(answer.get(key, ""), list | None):
                return answer
        raise Unavailable(f"The reader's answer to {path} is not that of the Google Reader API.")

    def _request(self, method: str, path: str, fields: dict[str, Any], allow: Sequence[int] = ()) -> Response:
        """A session that has expired is renewed once."""
        for _ in range(2):
            if not self._session:
                self._log_in()
            if method == "POST" and not self._write_token:
                # Miniflux goes by this alone in a POST.
                self._write_token = self._request("GET", "token", {}).body.decode(errors="replace").strip()
            url = f"{self._base}/reader/api/0/{path}"
            headers = {"authorization": f"GoogleLogin auth={self._session}"}
            if method == "POST":
                headers, body = headers | _FORM, urlencode(fields | {"T": self._write_token}, True).encode()
            else:
                url, body = f"{url}?{urlencode(fields)}", None
            answer = self._context.http.request(method, url, headers=headers, body=body, allow=(401, *allow))
            if answer.status != 401:
                self.server_time = self._context.now().timestamp() // 1
                with suppress(ValueError):
                    self.server_time = parsedate_to_datetime(answer.headers.get("date", "")).timestamp()
                return answer
            self._session = self._write_token = ""
        raise FilterdError(
            "The reader takes the password, and then refuses the session. "
            "Its web server may be dropping the Authorization header."
        )

    def _log_in(self) -> None:
        """FreshRSS has its API under a path of its own. Where it was found is remembered."""
        state, failure = self._context.state, None
        bases = [self._given, self._given.removesuffix(_FRESHRSS) + _FRESHRSS]
        form = urlencode({"Email": self._user, "Passwd": self._context.secret("password")}).encode()
        for base in dict.fromkeys(reversed(bases) if state.get("under api") else bases):
            try:
                answer = self._context.http.request(
                    "POST", f"{base}/accounts/ClientLogin", headers=_FORM, body=form, allow=range(400, 406)
                )
            except Unavailable as error:
                if base.endswith(_FRESHRSS) and "503" in str(error):
                    error.advice = "FreshRSS does so until “Allow API access” is on, under Authentication."
                raise
            except FilterdError as error:
                failure = failure or error
                continue
            if found := re.search(rb"^Auth=([!-~]+)", answer.body, re.MULTILINE):
                self._base, self._session = base, found[1].decode()
                state.set("under api", base != self._given)
                return
            # FreshRSS says 400 to a name that no user can have.
            if answer.status == 401 or (answer.status == 400 and base.endswith(_FRESHRSS)):
                raise FilterdError(
                    f"The reader refused the user {self._user} or the password. It wants the one for its API: "
                    "see Profile in FreshRSS, or Settings, Integrations, Google Reader in Miniflux."
                )
        raise failure or Unavailable("There is no Google Reader API at that address. Check the option url.")


def _all(model: type[_Model], given: list[object] | None) -> list[_Model]:
    try:
        return list(map(model.model_validate, given or ()))
    except ValidationError as error:
        raise FilterdError(f"A list from the reader cannot be read. {_fault(error)}") from None


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"Its {'.'.join(map(str, first['loc'])) or 'form'} is wrong: {first['msg']}."
