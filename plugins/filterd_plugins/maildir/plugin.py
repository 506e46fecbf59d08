"""The `maildir` source."""

from typing import Literal

from filterd.api import ConfigPath, Context
from filterd_plugins.mail.source import MailConfig, MailSource
from filterd_plugins.maildir.mailbox import MaildirMailbox


class MaildirConfig(MailConfig):
    path: ConfigPath
    """The folder that holds all mail folders, or a single Maildir."""
    layout: Literal["maildir++", "verbatim"] | None = None
    """How new folders are named: .filterd.coffee or filterd/coffee. By default, like the existing ones."""


class MaildirSource(MailSource[MaildirConfig]):
    def __init__(self, config: MaildirConfig, context: Context) -> None:
        super().__init__(config, context, MaildirMailbox(config.path, config.layout, context.state))
