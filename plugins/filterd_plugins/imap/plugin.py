"""The `imap` source."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property, partial

from filterd.api import Context, UsageError
from filterd_plugins.imap.config import ImapConfig
from filterd_plugins.imap.connection import Connection
from filterd_plugins.imap.idle import Idler
from filterd_plugins.imap.mailbox import ImapMailbox
from filterd_plugins.imap.oauth import Tokens
from filterd_plugins.imap.refusals import Pause
from filterd_plugins.mail.source import MailSource


class ImapSource(MailSource[ImapConfig]):
    def __init__(self, config: ImapConfig, context: Context) -> None:
        self._connection = partial(Connection, config, self.secret, Pause(context))
        super().__init__(config, context, ImapMailbox(self._connection()))
        self._idler = Idler(self._connection())
        self.daily_bytes = config.backlog_megabytes_per_day * 1_000_000

    @property
    def addresses(self) -> set[str]:
        return super().addresses | ({self.config.user.lower()} if "@" in self.config.user else set())

    def wait(self) -> bool:
        return bool(self.config.folders) and self._idler.wait(self.config.folders[0])

    def close(self) -> None:
        super().close()
        self._idler.close()

    def login(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None:
        self._tokens.login(say, ask)

    def check(self) -> Iterator[str]:
        with closing(self._connection()) as connection, connection.session():
            yield f"Logged in to {self.config.host} as {self.config.user}."
            yield from connection.limitations()
        yield from super().check()

    def secret(self, refused: bool) -> str:
        """The password or access token. `refused` says that a server has just turned the last one down."""
        if self.config.oauth:
            return self._tokens.access_token(renew=refused)
        return self.context.secret("token" if self.config.token_command else "password")

    @cached_property
    def _tokens(self) -> Tokens:
        if self.config.oauth is None:
            raise UsageError(
                f"{self.context.name} needs no login: it has no [sources.{self.context.name}.oauth] table."
            )
        return Tokens(self.config.oauth, self.context, self.config.user)
