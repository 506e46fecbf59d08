"""What the user removed for good: a log beside the database, which a restore plays over the backup.

It is a file, so that it outlasts a damaged database. A line is a random ID and a digest of what was removed.
A database notes the ID of the last line that it has seen.
"""

import hashlib
import os
import secrets
from pathlib import Path
from typing import Literal

from filterd.kit.urls import without_secrets
from filterd.model import AppLogin, Endpoint
from filterd.store.database import Database
from filterd.store.endpoints import Endpoints
from filterd.store.erasing import erase
from filterd.store.logins import AppLogins
from filterd.store.substitutes import Substitutes

FEED_PASSWORDS = "feed-passwords"
"""The folder of those that were typed into the page."""
LOGIN = frozenset({"user", "headers", "password_file", "password_command", "password_credential"})
_Kind = Literal["login", "feed", "items", "source"]


class Removals:
    def __init__(self, db: Database, data_folder: Path) -> None:
        self._db = db
        self._path = data_folder / "removals"
        self._passwords = data_folder / FEED_PASSWORDS

    def remove_login(self, login: AppLogin) -> None:
        with self._db.transaction():
            AppLogins(self._db).remove(login.id)
            self._note("login", login.password_hash)

    def remove_feed(self, feed: Endpoint) -> None:
        """A backup brings a feed back, unless it had a login."""
        with self._db.transaction():
            self._retire(feed)
            if not LOGIN.isdisjoint(feed.options or ()):
                self._note("feed", feed.name)
        self.drop_password(feed)

    def drop_password(self, feed: Endpoint) -> None:
        """Only a file that the page made."""
        file = Path((feed.options or {}).get("password_file", ""))
        if file.parent == self._passwords:
            file.unlink(missing_ok=True)

    def forget(self, source: Endpoint) -> int:
        """Returns how many items went."""
        with self._db.transaction():
            gone = self._erase(source, removed=not source.active)
            self._note("items" if source.active else "source", source.name)
        if not source.active:
            self.drop_password(source)
        return gone

    def follow_token(self, token: str) -> None:
        """The logins end with the page's token that they were made under."""
        if self._db.meta("token") == (digest := self._digest("token", token)):
            return
        with self._db.transaction():
            if self._db.meta("token") not in (None, "", digest):
                for login in AppLogins(self._db).all():
                    self.remove_login(login)
            self._db.set_meta("token", digest)
            self._path.touch(0o600)

    def replay(self) -> list[str]:
        """Repeats on a backup what was removed after it was taken. Returns what that was."""
        if not self._path.exists():
            # No token has ever been here, so none was deleted: the backup has come to a new machine.
            self._db.set_meta("token", "")
            return []
        log = dict(line.partition(" ")[::2] for line in self._path.read_text("ascii", "replace").splitlines())
        ids, last = list(log), self._db.meta("removal")
        later = {log[each] for each in (ids[ids.index(last) + 1 :] if last in log else ids)}
        repeated = []
        for login in (logins := AppLogins(self._db)).all():
            if self._digest("login", login.password_hash) in later:
                logins.remove(login.id)
                repeated.append(f"the login {login.name}")
        for source in Endpoints(self._db).every("source"):
            kinds = {kind for kind in ("feed", "items", "source") if self._digest(kind, source.name) in later}
            if "feed" in kinds:
                self._retire(source)
            if kinds - {"feed"}:
                self._erase(source, removed="source" in kinds)
            if kinds:
                what = "the feed" if kinds == {"feed"} else "what was stored from"
                repeated.append(without_secrets(f"{what} {source.label}"))
        self._db.set_meta("removal", ids[-1] if ids else "")
        return repeated

    def _retire(self, feed: Endpoint) -> None:
        Endpoints(self._db).update(feed.id, active=False, options={"url": feed.name})

    def _erase(self, source: Endpoint, *, removed: bool) -> int:
        gone = erase(self._db, source.name, removed=removed)
        Substitutes(self._db).take_over()
        return gone

    def _note(self, kind: _Kind, name: str) -> None:
        number = secrets.token_hex(8)
        with open(self._path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(f"{number} {self._digest(kind, name)}\n")
            file.flush()
            os.fsync(file.fileno())
        self._db.set_meta("removal", number)

    def _digest(self, kind: str, name: str) -> str:
        """Another home's backup may have a source of the same name, so the identity is part of it."""
        return hashlib.blake2b(
            ascii((self._db.meta("identity"), kind, name)).encode(), digest_size=16
        ).hexdigest()
