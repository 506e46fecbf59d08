"""The folder for list and bulk mail that no interest picks. Being there teaches nothing."""

from dataclasses import dataclass

from filterd.api import Context, Obsolete
from filterd_plugins.mail.authorship import restores
from filterd_plugins.mail.finding import Found
from filterd_plugins.mail.mailbox import Mailbox, Refused, role_by_name
from filterd_plugins.mail.scanning import begin_following

LATER = "later"
"""The state key that names the folder."""
_CANNOT_MOVE = "the server has neither MOVE nor UIDPLUS"


@dataclass
class Later:
    _mailbox: Mailbox
    _account: Context
    _wanted: str
    _parent: str
    """That of the interests' folders."""

    @property
    def name(self) -> str:
        """Raises for a folder that has another purpose: servers empty Junk and Trash by themselves."""
        above, _, leaf = self._mailbox.parent_name(self._wanted, copying=False).rpartition("/")
        name = self._mailbox.folder_name(above, leaf)
        roles = {each.role for each in self._mailbox.folders() if each.name.casefold() == name.casefold()}
        if {*roles, role_by_name([leaf])} - {None, "archive"} or leaf.casefold() == self._parent.casefold():
            raise Refused(
                f'rest = "{self._wanted}" names a folder with another purpose. Choose one such as "Later".'
            )
        return name

    def ensure(self) -> str:
        name, state = self.name, self._account.state
        if not self._mailbox.has(name):
            self._mailbox.create(name)
            self._mailbox.subscribe(name)
        if state.get(LATER) != name:
            begin_following(state, name, self._mailbox.open(name), restores(self._account))
            state.set(LATER, name)
        return name

    def admit(self, found: Found, inbox: str) -> None:
        """Raises Obsolete, with the reason, if it cannot go there. `inbox` is the first folder that is read."""
        if found.folder == self.name or not (found.folder == inbox or found.folder.upper() == "INBOX"):
            raise Obsolete("it is not in the inbox")
        if not self._mailbox.can_take_out:
            raise Obsolete(_CANNOT_MOVE)

    def check(self) -> str:
        if not self._mailbox.can_take_out:
            raise Refused(f"Nothing can be moved to {self.name}: {_CANNOT_MOVE}.")
        return f"List and bulk mail that no interest picks goes to {self.name}."
