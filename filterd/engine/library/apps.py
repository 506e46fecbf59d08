"""Logins for feed apps: making them, and telling who is asking."""

import hmac
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from werkzeug.security import check_password_hash, generate_password_hash

from filterd.api import UsageError
from filterd.engine.library.syncing import Syncing
from filterd.engine.plugins.access import Access
from filterd.kit.advice import Advice
from filterd.model import AppLogin, Clock
from filterd.store.database import PassingStoreError
from filterd.store.store import Store
from filterd.system.validation import suggest

# Easy to read off a screen and type on a phone: no capitals, and none of 0, o, 1, l and i.
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_USE_NOTED_EVERY = 600


@dataclass(frozen=True)
class NewLogin:
    url: str
    user: str
    password: str
    """Shown this once: only its hash is stored."""

    @property
    def hints(self) -> dict[str, str]:
        """What to choose, by app."""
        return {
            "NetNewsWire": "Add an account of the kind FreshRSS. The address is its API URL.",
            "Reeder Classic": "Add an account of the kind Reader, or FreshRSS. The address is its server.",
            "Capy Reader": "Add an account of the kind Reader, or FreshRSS. The address is its API URL.",
            "newsboat": f'Put in its config:\nurls-source "feedhq"\nfeedhq-url "{self.url}"\nfeedhq-login "{self.user}"\n'
            f'feedhq-password "{self.password}"\nfeedhq-show-special-feeds no\nfeedhq-flag-star "s"\n'
            "feedhq-min-items 1000",
            "Others": "Choose Google Reader API or FreshRSS.",
        }


@dataclass
class Apps:
    _store: Store
    _clock: Clock
    _access: Access
    syncing: Callable[[AppLogin], Syncing]
    """What a login sees and may do."""

    def all(self) -> list[AppLogin]:
        return self._access.logins()

    def add(self, name: str, mail: bool = False) -> NewLogin:
        """The name is the user name too. Without `mail`, the app sees nothing of any mailbox."""
        if not re.fullmatch(r"\w[\w .@-]{0,49}", name := name.strip()):
            raise UsageError(
                "A login's name has up to 50 letters, digits, spaces, dots and hyphens, such as phone."
            )
        password = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(5))
        password_hash = generate_password_hash(password)
        with self._store.transaction():
            if other := self._named(name):
                raise UsageError(
                    f"There is already a login called {other.name}. For a new password, remove it first."
                )
            self._store.app_logins.add(name, password_hash, mail, self._clock())
        return NewLogin(self._access.public_url or self._access.local_url(), name, password)

    def remove(self, name: str) -> None:
        """The app is locked out at once, and its articles' links judge no more. What it taught stays."""
        if not (login := self._named(name)):
            hint = suggest(name, [each.name for each in self.all()]) or Advice.ADD_LOGIN
            raise UsageError(f"There is no login called {name}.", advice=hint)
        self._access.revoke(login)

    def log_in(self, user: str, password: str) -> str | None:
        """The token for later requests, or None."""
        login = self._named(user)
        # An unknown name takes as long as a wrong password. Phones capitalise a first letter and add a space.
        compared = login or next(iter(self.all()), None)
        typed = password.strip().lower().encode(errors="replace").decode()
        return (
            self.token(login)
            if compared and check_password_hash(compared.password_hash, typed) and login
            else None
        )

    def token(self, login: AppLogin) -> str:
        """It holds no "=", at which NetNewsWire would cut it."""
        return self._access.sign("app", login.id, login.password_hash)

    def holder(self, token: str) -> AppLogin | None:
        given, now = token.strip().encode(errors="replace"), self._clock()
        login = next(
            (each for each in self.all() if hmac.compare_digest(given, self.token(each).encode())), None
        )
        if login and abs(now - (login.used or 0)) > _USE_NOTED_EVERY:
            # A full disk should not keep anyone from reading.
            with suppress(PassingStoreError):
                self._store.app_logins.note_use(login.id, now)
        return login

    def _named(self, name: str) -> AppLogin | None:
        return next((each for each in self.all() if each.name.casefold() == name.strip().casefold()), None)
