"""The logins of feed apps."""

from filterd.model import AppLogin
from filterd.store.database import Queries


class AppLogins(Queries):
    def all(self) -> list[AppLogin]:
        return self._db.records(AppLogin, "SELECT * FROM app_logins ORDER BY id")

    def add(self, name: str, password_hash: str, mail: bool, now: float) -> None:
        self._db.run(
            "INSERT INTO app_logins (name, password_hash, mail, created) VALUES (?, ?, ?, ?)",
            [name, password_hash, mail, now],
        )

    def remove(self, number: int) -> None:
        self._db.run("DELETE FROM app_logins WHERE id = ?", [number])

    def note_use(self, number: int, now: float) -> None:
        with self._db.transaction(durable=False):
            self._db.run("UPDATE app_logins SET used = ? WHERE id = ?", [now, number])
