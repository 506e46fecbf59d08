"""The `imap` and `maildir` sinks: a folder per interest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal

from pydantic import Field

from filterd.api import (
    Config,
    Context,
    Duration,
    FilterdError,
    Notice,
    Obsolete,
    Pick,
    Postponed,
    Sink,
    UsageError,
)
from filterd_plugins.mail.authorship import shared_folder
from filterd_plugins.mail.compose import notice_message
from filterd_plugins.mail.expiry import expire
from filterd_plugins.mail.filing import Filer
from filterd_plugins.mail.folders import Folders
from filterd_plugins.mail.keywords import tag_for
from filterd_plugins.mail.later import Later
from filterd_plugins.mail.mailbox import OWN, Mailbox, Refused
from filterd_plugins.mail.probe import Probe
from filterd_plugins.mail.source import MailSource
from filterd_plugins.mail.trail import REJECTED, Trail
from filterd_plugins.mail.transfer import is_mail, key_of
from filterd_plugins.mail.undoing import LeftAlone, Undoer
from filterd_plugins.mail.watching import MOVING

_NO_KEYWORDS = 'This mailbox keeps no keywords, so mail = "tag" cannot work. Use "copy" or "move".'
_COPY_MOVES = (
    "On this server a message lives in one folder, so copying it to {folder} would take it out of the inbox. "
    'Set mail = "move", or on Proton leave out `folder`, and filterd uses labels.'
)
_NOTICES_CHECKED = 20
_MOST_POSTPONEMENTS = 8
"""The host backs off further with each, and new picks wait that long too."""


class SinkConfig(Config):
    account: str
    """The source whose mailbox gets the folders."""
    mail: Literal["copy", "move", "tag", "leave"] = "copy"
    rest: str | None = Field(default=None, pattern=r"^[^/*%.\s\x00-\x1f][^/*%\x00-\x1f]*$")
    """The folder for list and bulk mail that no interest picks."""
    keep_in_inbox: tuple[str, ...] = ()
    """Rules such as "sender:bank.example". Mail that matches one is never moved."""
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
    def _shared(self) -> Context:
        """The account's context, since its watcher must know filterd's own actions for what they are."""
        return self._account.context

    @property
    def _folders(self) -> Folders:
        parent = self._mailbox.parent_name(self.config.folder, copying=self.config.mail != "move")
        return Folders(self._mailbox, self._shared, parent, self.context.interests())

    @property
    def _probe(self) -> Probe:
        return Probe(self._mailbox, self._shared.state, self._folders.parent)

    @property
    def _later(self) -> Later:
        if not self.config.rest:
            raise Obsolete("no interest picked it")
        return Later(self._mailbox, self._shared, self.config.rest, self._folders.parent)

    def maintain(self) -> None:
        with self._mailbox.session():
            if (self.config.rest or self.config.mail == "move") and not self._shared.state.get(MOVING):
                self._shared.state.set(MOVING, True)
            folders = self._folders
            troubles = folders.arrange()
            chores: list[Callable[[], object]] = [self._probe.clear_up]
            chores += [self._later.ensure] if self.config.rest else []
            if self.config.expire_feed_items and self._mailbox.can_remove:
                before = self.context.ago(self.config.expire_feed_items).timestamp()
                chores += [
                    partial(expire, self._mailbox, self._shared, *each, before)
                    for each in folders.current().items()
                ]
            for chore in chores:
                try:
                    chore()
                except Refused as refusal:
                    troubles.append(str(refusal))
        self.context.warn("folders", " ".join(list(dict.fromkeys(troubles))[:3]) or None)

    def deliver(self, picks: Sequence[Pick]) -> None:
        for pick in picks:
            with self._handling(pick):
                if is_mail(pick):
                    self._file(pick)
                else:
                    self._write(pick)

    def preview(self, pick: Pick) -> str:
        with self._mailbox.session(filing=True):
            action = self._choose(pick) if is_mail(pick) else "add"
            if not pick.interests:
                return f"move to {self._later.name}"
            folders = self._folders
            target = (
                tag_for(pick.interest)
                if action == "tag"
                else folders.name_for(folders.place_of(pick.interest))
            )
            if action == "copy" and self._probe.known(target):
                raise Obsolete("on this server a copy would move it")
        return f"{action} {'as' if action == 'tag' else 'to'} {target}"

    def announce(self, notice: Notice) -> bool:
        """Notices go into filterd's parent folder, never among the user's mail."""
        with self._mailbox.session(), suppress(Refused):
            folder = self._folders.ensure_parent()
            newest = self._mailbox.newest(self._mailbox.open(folder).next_uid, _NOTICES_CHECKED)
            if all(letter.key != OWN + notice.key for letter in self._mailbox.letters(newest)):
                self._mailbox.append(folder, notice_message(notice, self.context.now()))
            return True
        return False

    def take_back(self, pick: Pick) -> None:
        with self._handling(pick):
            Undoer(self._mailbox, self._shared, pick).undo(self._folders, rejected=False)

    def retract(self, pick: Pick) -> None:
        try:
            with self._handling(pick):
                Undoer(self._mailbox, self._shared, pick).undo(self._folders, rejected=True)
        except LeftAlone as reason:
            raise Obsolete(str(reason)) from None
        if pick.journal.get("refile"):
            with Trail.editing(self._shared.state, key_of(pick)) as trail:
                trail.filed, trail.places = False, [each for each in trail.places if each != str(trail.home)]

    def check(self) -> Iterator[str]:
        with self._mailbox.session():
            example = self._mailbox.folder_name(self._folders.parent, "NAME")
            yield f"Picks go to folders such as {example}."
            if self.config.rest:
                yield self._later.check()
            if self.config.mail == "tag" and not self._mailbox.keeps_keywords(
                self._account.config.folders[0]
            ):
                raise FilterdError(_NO_KEYWORDS)
            if self.config.mail == "copy":
                if moves := self._probe.known(example):
                    raise FilterdError(_COPY_MOVES.format(folder=example))
                if moves is None and self._mailbox.can_remove:
                    yield "Before its first copy, filterd tries with a message of its own that the original stays."
            if self.config.mail == "move" and not self._mailbox.can_take_out:
                yield "The server has neither MOVE nor UIDPLUS, so mail is copied instead of moved."
            if self.config.expire_feed_items and not self._mailbox.can_remove:
                yield "The server has no UIDPLUS, so feed items cannot expire."
            if folder := shared_folder(self._mailbox):
                yield f"Several homes have filed this account. If only this one still does, delete the folder {folder}."

    @contextmanager
    def _handling(self, pick: Pick) -> Iterator[None]:
        """A refusal concerns this pick alone. One that does not pass leaves it parked."""
        state, name = self.context.state, f"postponed:{pick.key}"
        times = state.get(name) or 0
        with self._mailbox.session(filing=True):
            try:
                yield
            except Refused as refusal:
                title = f"“{pick.item.headline[:80]}”"
                if refusal.kind != "later" or times >= _MOST_POSTPONEMENTS:
                    raise FilterdError(f"{title}: {refusal}") from None
                state.set(name, times + 1)
                raise Postponed(f"Item {pick.number}, {title}, has to wait: {refusal}") from None
        if times:
            state.set(name, None)

    def _write(self, pick: Pick) -> None:
        folders = self._folders
        place = folders.place_of(pick.interest)
        Filer(self._mailbox, self._shared, pick).write(
            place, folders.ensure(place), images=self.config.images
        )

    def _file(self, pick: Pick) -> None:
        journal, folders = pick.journal, self._folders
        if journal.get("action") is None:
            self._decide(pick, folders)
        action, place = journal.get("action"), journal.get("place")
        filer = Filer(self._mailbox, self._shared, pick)
        if action == "tag":
            filer.tag()
        else:
            filer.file(place, folders.ensure(place) if place else journal.get("to"), move=action == "move")

    def _decide(self, pick: Pick, folders: Folders) -> None:
        """Write what is to be done into the journal."""
        action = self._choose(pick)
        origin = (pick.journal.get("earlier") or {}).get("origin", pick.item.location)
        if place := folders.place_of(pick.interest) if pick.interests else None:
            target = tag_for(pick.interest) if action == "tag" else folders.ensure(place)
        else:
            target = self._later.ensure()
        if action == "tag" and not self._mailbox.keeps_keywords(origin["folder"]):
            raise FilterdError(_NO_KEYWORDS)
        if action == "copy":
            if self._probe.known(target) is None:
                self._probe.run(
                    target, folders.existing(REJECTED) or folders.ensure_parent(), self.context.now()
                )
            if self._probe.known(target):
                raise FilterdError(_COPY_MOVES.format(folder=target))
        pick.journal.update(
            {"origin": dict(origin), "place": place, "from": origin["folder"], "to": target, "action": action}
        )

    def _choose(self, pick: Pick) -> str:
        """What to do with a message. Raises Obsolete, with the reason, if nothing."""
        if pick.source != self.config.account or not pick.item.location:
            raise Obsolete("it is another account's mail")
        filer = Filer(self._mailbox, self._shared, pick)
        found = filer.unfiled()
        if pick.interests and self.config.mail in ("copy", "tag"):
            return self.config.mail
        filer.obey_guards(found)
        if not pick.interests:
            self._later.admit(found, self._account.config.folders[0])
            return "move"
        if self.config.mail == "leave":
            raise Obsolete("picks stay in the inbox")
        if pick.probability < self.config.move_above:
            raise Obsolete(f"it is under move_above ({self.config.move_above:.0%})")
        return "move" if self._mailbox.can_take_out else "copy"
