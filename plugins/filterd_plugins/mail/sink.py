"""The `imap` and `maildir` sinks: a folder per interest."""

import email.utils
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from filterd.api import Config, Duration, FilterdError, Notice, Obsolete, Pick, Sink, State, UsageError
from filterd.kit import mail
from filterd_plugins.mail.compose import notice_message, pick_message
from filterd_plugins.mail.filing import Filing
from filterd_plugins.mail.folders import Folders
from filterd_plugins.mail.keywords import tag_for
from filterd_plugins.mail.mailbox import OWN, Letter, Mailbox
from filterd_plugins.mail.source import MailSource
from filterd_plugins.mail.trail import Trail

_GONE = "you have moved or deleted it"
_REFERENCES_CHECKED = 10


class SinkConfig(Config):
    account: str
    """The source whose mailbox gets the folders."""
    mail: Literal["copy", "move", "tag"] = "copy"
    move_above: float = Field(default=0.5, ge=0, le=1)
    folder: str = Field(default="filterd", pattern=r"^[^/*%.\x00-\x1f][^*%\x00-\x1f]*$")
    """The parent of the interests' folders."""
    expire_feed_items: Duration | None = None
    """Remove filterd's own copies of feed items after this long, unless they are starred."""
    images: bool = True


class MailSink(Sink[SinkConfig]):
    @property
    def _account(self) -> MailSource[Any]:
        account = self.context.account()
        if not isinstance(account, MailSource):
            raise UsageError(f"The source {self.config.account} is not an IMAP account or a Maildir.")
        return account

    @property
    def _mailbox(self) -> Mailbox:
        return self._account.mailbox

    @property
    def _state(self) -> State:
        """The account's, since its watcher must know filterd's own actions for what they are."""
        return self._account.context.state

    @property
    def _folders(self) -> Folders:
        return Folders(self._mailbox, self._state, self.config.folder, self.context.interests())

    def maintain(self) -> None:
        with self._mailbox.session():
            self._folders.arrange()
            if self.config.expire_feed_items:
                self._folders.expire((self.context.now() - self.config.expire_feed_items).timestamp())

    def deliver(self, picks: Sequence[Pick]) -> None:
        with self._mailbox.session():
            for pick in picks:
                place, folder = self._folders.ensure(pick.interest)
                if pick.item.private:
                    self._file(pick, place, folder)
                else:
                    self._append(pick, place, folder)

    def preview(self, pick: Pick) -> str:
        with self._mailbox.session():
            action = self._choose(pick) if pick.item.private else "add"
            target = tag_for(pick.interest) if action == "tag" else self._folders.name_for(pick.interest)
        return f"{action} {'as' if action == 'tag' else 'to'} {target}"

    def announce(self, notice: Notice) -> bool:
        """Notices go into filterd's parent folder, never among the user's mail."""
        with self._mailbox.session():
            folder = self._folders.ensure_parent()
            self._mailbox.open(folder)
            if not self._mailbox.with_header(mail.OWN_HEADER, notice.key):
                self._mailbox.append(folder, notice_message(notice, self.context.now()))
        return True

    def take_back(self, pick: Pick) -> None:
        journal, origin = pick.journal, pick.journal.get("origin")
        filing = Filing(self._mailbox, journal, pick.item.id, origin["hint"], step="returned")
        with self._mailbox.session():
            if journal.get("action") == "tag":
                if letter := filing.locate(origin, writable=True):
                    self._mailbox.set_keyword(letter.uid, journal.get("to"), False)
                return
            folder = self._folders.existing(journal.get("place")) or journal.get("to")
            # With an epoch that matches none, the message is searched for.
            filed = {"folder": folder, "epoch": None}
            if not filing.begun and not filing.locate(filed):
                raise FilterdError(f"It is no longer in {folder}.")
            if not (self._mailbox.can_remove or (self._mailbox.can_move and journal.get("action") == "move")):
                raise FilterdError(
                    "The server cannot remove a single message safely (no UIDPLUS). Do it by hand."
                )
            trail = Trail.load(self._state, pick.item.id)
            trail.moved = False
            trail.save(self._state, pick.item.id)
            original = None if filing.begun else filing.locate({**origin, "epoch": None})
            if original is None:
                # The copy may be the only one left, so it goes back instead of away.
                filing.transfer(filed, origin["folder"], move=True)
            elif (copy := filing.locate(filed, writable=True)) and copy.size == original.size:
                self._mailbox.remove(copy.uid)

    def check(self) -> Iterator[str]:
        with self._mailbox.session():
            yield f"Picks go to folders such as {self._mailbox.folder_name(self.config.folder, 'NAME')}."
            if self.config.mail == "tag":
                self._mailbox.require_keywords(self._account.config.folders[0])
            if self.config.mail == "move" and not (self._mailbox.can_move or self._mailbox.can_remove):
                yield "The server has neither MOVE nor UIDPLUS, so mail is copied instead of moved."
            if self.config.expire_feed_items and not self._mailbox.can_remove:
                yield "The server has no UIDPLUS, so feed items cannot expire."

    def _append(self, pick: Pick, place: str, folder: str) -> None:
        key = OWN + pick.ref
        filing = Filing(self._mailbox, pick.journal, key, [mail.OWN_HEADER, pick.ref])
        if not Trail.load(self._state, key).filed and not filing.arrived(folder):
            filing.begin(folder)
            self._expect(key, place)
            self._mailbox.append(folder, pick_message(pick, images=self.config.images))

    def _file(self, pick: Pick, place: str, folder: str) -> None:
        journal, key = pick.journal, pick.item.id
        if journal.get("action") is None:
            action = self._choose(pick)
            journal.set("origin", dict(pick.item.location))
            journal.set("place", place)
            journal.set("from", pick.item.location["folder"])
            journal.set("to", tag_for(pick.interest) if action == "tag" else folder)
            journal.set("action", action)
        action, origin = journal.get("action"), journal.get("origin")
        filing = Filing(self._mailbox, journal, key, origin["hint"])
        if action == "tag":
            if (letter := filing.locate(origin, writable=True)) is None:
                raise Obsolete(_GONE)
            self._mailbox.set_keyword(letter.uid, journal.get("to"), True)
            return
        trail = Trail.load(self._state, key)
        if not filing.arrived(folder) and (trail.filed or set(trail.places) - {place}):
            raise Obsolete(_GONE)
        self._expect(key, place)
        if not filing.transfer(origin, folder, move=action == "move"):
            trail.save(self._state, key)
            raise Obsolete(_GONE)
        trail = Trail.load(self._state, key)
        trail.filed, trail.moved = True, action == "move"
        trail.save(self._state, key)

    def _expect(self, key: str, place: str) -> None:
        trail = Trail.load(self._state, key)
        trail.places, trail.home = sorted({*trail.places, place}), int(place)
        trail.appended = key.startswith(OWN)
        trail.save(self._state, key)

    def _choose(self, pick: Pick) -> str:
        """What to do with picked mail. Raises Obsolete, with the reason, if nothing."""
        location = pick.item.location
        if pick.source != self.config.account or not location:
            raise Obsolete("it is another account's mail")
        if Trail.load(self._state, pick.item.id).places:
            raise Obsolete("you have filed it yourself")
        letter = Filing(self._mailbox, pick.journal, pick.item.id, location["hint"]).locate(location)
        if letter is None:
            raise Obsolete(_GONE)
        if self.config.mail != "move":
            return self.config.mail
        if pick.probability < self.config.move_above:
            raise Obsolete(f"it is under move_above ({self.config.move_above:.0%})")
        if not mail.is_bulk(letter.message) and not pick.personal_mail:
            raise Obsolete("it is personal mail")
        if self._answers_the_user(letter, location["folder"]):
            raise Obsolete("it replies to your own mail")
        return "move" if self._mailbox.can_move or self._mailbox.can_remove else "copy"

    def _answers_the_user(self, letter: Letter, folder: str) -> bool:
        references = mail.replies_to(letter.message)
        if not references:
            return False
        own = self._account.addresses
        if not mail.is_bulk(letter.message) or own & _addresses(letter, "to", "cc"):
            return True
        # The user's own post is among their sent mail, or came back to them through the list.
        sent = [each.name for each in self._mailbox.folders() if each.role == "sent"]
        for name in [*sent, *([folder] if own else [])]:
            self._mailbox.open(name)
            for reference in {*references[:_REFERENCES_CHECKED], references[-1]}:
                uids = self._mailbox.with_header("message-id", reference)
                if uids and (
                    name in sent
                    or any(own & _addresses(each, "from") for each in self._mailbox.letters(uids[:5]))
                ):
                    return True
        return False


def _addresses(letter: Letter, *headers: str) -> set[str]:
    values = [value for name in headers if (value := mail.raw_header(letter.message, name))]
    return {address.lower() for _, address in email.utils.getaddresses(values)}
