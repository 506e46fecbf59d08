"""The web page's token, and what is signed with it. Deleting its file revokes them all."""

import hmac
import secrets
from collections.abc import Callable
from pathlib import Path

from filterd.api import Pick
from filterd.engine.plugins.picks import item_check
from filterd.kit.files import write_atomically
from filterd.model import DAY, AppLogin, Clock
from filterd.store.notices import CORE
from filterd.store.removals import Removals
from filterd.store.store import Store
from filterd.system.config import Web

LINK_DAYS = 90


class Access:
    def __init__(self, store: Store, clock: Clock, web: Web | None, data_folder: Path) -> None:
        self._store = store
        self._clock = clock
        self._web = web
        self._token_file = data_folder / "web-token"
        self._removals = Removals(store, data_folder)

    @property
    def token(self) -> str:
        """Read each time, so that no process goes on signing with one that was deleted."""
        if not (token := self._stored_token()):
            # The transaction keeps two processes from each making one.
            with self._store.transaction(durable=False):
                if not (token := self._stored_token()):
                    write_atomically(self._token_file, (token := secrets.token_urlsafe(24)).encode())
        return token

    def logins(self) -> list[AppLogin]:
        """Those of feed apps, which end with the token."""
        self._removals.follow_token(self.token)
        return self._store.app_logins.all()

    def revoke(self, login: AppLogin) -> None:
        self._removals.remove_login(login)

    def _stored_token(self) -> str:
        return self._token_file.read_text().strip() if self._token_file.exists() else ""

    def sign(self, *facts: object) -> str:
        return self._signer()(*facts)

    def is_signed(self, signature: str, *facts: object) -> bool:
        return hmac.compare_digest(signature.encode(errors="replace"), self.sign(*facts).encode())

    def is_link(self, signature: str, item: int, *facts: object) -> bool:
        return item < 2**63 and any(
            self.is_signed(signature, _kind_of_link(login), item, *facts, *item_check(self._store, item))
            for login in (None, *self.logins())
        )

    def has_passed(self, last_day: int) -> bool:
        return self._clock() // DAY > last_day

    @property
    def public_url(self) -> str | None:
        web = self._web
        return web.public_url.rstrip("/") if web and web.public_url else None

    @property
    def daemon_port(self) -> int | None:
        """Where the last daemon to start served the page."""
        return self._store.meta("web port") or None

    def note_serving(self, port: int | None, trouble: str | None) -> None:
        """For the daemon to say where it serves the page, or why it cannot."""
        self._store.notices.set(CORE, "web", trouble, self._clock())
        self._store.set_meta("web port", port or 0)

    def local_url(self, port: int | None = None) -> str:
        """The page's address on this machine."""
        web = self._web or Web()
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(web.host, web.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{port or web.port or self.daemon_port or 0}"

    def judging_links(self, pick: Pick) -> dict[str, str]:
        """There are none without a public address."""
        return self.linker(self.public_url)(pick) if self.public_url else {}

    def keeping_link(self, item: int) -> str | None:
        """It keeps that message's sender in the inbox."""
        facts = item, "keep", int(self._clock() // DAY) + LINK_DAYS
        key = self.sign(_kind_of_link(None), *facts, *item_check(self._store, item))
        return self.public_url and f"{self.public_url}/keep/{item}/{facts[-1]}/{key}"

    def linker(self, base: str, login: AppLogin | None = None) -> Callable[[Pick], dict[str, str]]:
        """Makes the judging links of many picks, under that address."""
        numbers, sign = {name: key for key, name in self._store.interests.names().items()}, self._signer()

        def links(pick: Pick) -> dict[str, str]:
            if not pick.interests or pick.interest not in numbers:
                return {}
            last_day, made = int(pick.picked.timestamp() // DAY) + LINK_DAYS, {}
            check = item_check(self._store, pick.number, pick.item.id)
            for verdict in ("relevant", "irrelevant"):
                facts = pick.number, numbers[pick.interest], verdict, last_day
                made[verdict.capitalize()] = "/".join(
                    map(str, (base, "link", *facts, sign(_kind_of_link(login), *facts, *check)))
                )
            return made

        return links

    def _signer(self) -> Callable[..., str]:
        # Item numbers mean something else in another store.
        key, identity = self.token.encode(), self._store.meta("identity")
        return lambda *facts: hmac.digest(key, ascii((identity, *facts)).encode(), "sha256").hex()[:32]


def _kind_of_link(login: AppLogin | None) -> str:
    """The links in an app's articles end with its login."""
    return f"link {login.password_hash}" if login else "link"
