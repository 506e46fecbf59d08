"""Takes random steps on a real mailbox, as a user, a bad server and bad luck would, and checks what filterd does.

To cover a new kind of filing, add a `Kind`. To add a step, write a method of `Model` and give it a weight.
"""

import imaplib
import random
import re
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta

from filterd.engine.facade import Filterd
from filterd.store.deliveries import Deliveries
from filterd.store.endpoints import Endpoints
from support.crashes import killed_at
from support.dovecot import PASSWORD
from support.mail import Account, letter
from support.news import Story

INTERESTS = {"coffee": "filterd/coffee", "space": "filterd/space"}
REJECTED = "filterd/Not interested"
HOUR, YEAR = 3600, 365 * 86400


@dataclass(frozen=True)
class Kind:
    sink: dict
    moves: bool
    """Whether the original leaves the inbox."""
    target: Callable = INTERESTS.get
    """The folder for mail on a topic, or None."""
    folders: tuple = ()
    """Any that it makes besides the interests' and Not interested."""


KINDS = {
    "copy": Kind({"mail": "copy"}, moves=False),
    "move": Kind({"mail": "move"}, moves=True),
    "later": Kind(
        {"mail": "move", "rest": "Later"}, True, lambda topic: INTERESTS.get(topic, "Later"), ("Later",)
    ),
    "leave": Kind({"mail": "leave", "rest": "Later"}, True, {"weather": "Later"}.get, ("Later",)),
}

WEIGHTS = {
    "run": 24,
    "deliver": 14,
    "deliver_twin": 5,
    "reply": 5,
    "publish": 3,
    "move": 12,
    "copy": 2,
    "star": 5,
    "read": 4,
    "delete": 4,
    "mark_deleted": 1,
    "refuse": 5,
    "relent": 5,
    "kill": 4,
    "step_clock": 2,
    "undo": 4,
    "reject": 2,
    "back_up": 2,
    "restore": 1,
    "copy_back": 1,
    "renumber": 1,
}
_COMMANDS = (
    "FETCH",
    "SEARCH",
    "SEARCH HEADER",
    "COPY|MOVE",
    "STORE",
    "EXPUNGE",
    "APPEND",
    "EXAMINE|SELECT",
    "LIST",
    ".",
)
_ANSWERS = (
    "NO [UNAVAILABLE] Try later",
    "NO [SERVERBUG] Oops",
    "NO [OVERQUOTA] Full",
    "NO No",
    "BAD Request is throttled. Suggested Backoff Time: 1 milliseconds",
    None,
)
"""None carries the command out, and hangs up."""
_WRITING = {"APPEND", "COPY", "MOVE", "STORE", "EXPUNGE"}
_KILL_POINTS = [
    (imaplib.IMAP4, "_simple_command", lambda client, *words: any(word in _WRITING for word in words[:2])),
    (Deliveries, "set_journal", None),
    (Deliveries, "set_state", None),
    (Endpoints, "set_state", None),
]


@dataclass(frozen=True)
class Copy:
    folder: str
    uid: int
    title: str
    route: str
    """Twins differ in this, unless they are the same to the byte."""
    flags: frozenset

    @property
    def message(self):
        return self.title, self.route


@dataclass
class History:
    """Of all the messages with one title."""

    topic: str
    thread: list = field(default_factory=list)
    """The histories of a message and its reply, which share this list."""
    deliveries: int = 0
    touched: bool = False
    """The user has done something to it in the mailbox."""
    recalled: bool = False
    """Its filing was undone, or it was rejected by a command."""
    in_doubt: bool = False
    """The database has been put back since it came."""
    of_unclear_origin: bool = False
    """It came while the user took mail out of another folder, so filterd may have to leave it in the inbox."""
    visited: set = field(default_factory=set)
    taken_out: bool = False
    put_in: bool = False
    dragged: bool = False
    rejected: bool = False
    may_teach: set = field(default_factory=set)
    must_teach: tuple | None = None


class Model:
    weights = WEIGHTS
    noun = "mail"
    """In the subject, the text and the sender of each message."""

    def __init__(self, server, app, kind, seed):
        self.app, self.kind, self.random = app, KINDS[kind], random.Random(seed)
        self.chance = random.Random(seed)
        """The proxy's own, since it draws on another thread."""
        self.account = Account(server, app)
        self.log = []
        self._started = time.time()
        self.histories = {}
        self.stories = [Story("Old news", "Nothing much.", "old", "https://news.example.org/old")]
        self.removable, self.doubles = Counter(), Counter()
        """By message, the most and the fewest copies that filterd's own additions can account for."""
        self.marked_deleted = set()
        self.hidden = set()
        """The folder and UID of each message that anyone has marked as deleted."""
        self.refusing = False
        self.copies = []
        self.unseen, self.shuffled = [], False
        """Since the last whole look: the histories of what has come, and whether another folder lost mail."""
        self._filterd = self._runner = None
        self.folders = [
            "INBOX",
            "Archive",
            "Junk",
            "Trash",
            *INTERESTS.values(),
            REJECTED,
            *self.kind.folders,
        ]
        self._configure()
        for name in INTERESTS:
            app("interest", "add", name, name, "--learner", "keyword")
        app("feed", "add", app.publish(self.stories))
        self._connect()
        self.run()

    def close(self):
        self._stop()
        self.imap.shutdown()
        self.account.close()

    def play(self, steps):
        try:
            for name in self.random.choices(list(self.weights), list(self.weights.values()), k=steps):
                self.log.append(name)
                getattr(self, name)()
                self._after_step()
            self._settle()
        except AssertionError as error:
            error.add_note("\n".join(["After these steps:", *self.log, *map(str, self.copies)]))
            raise

    # The senders

    def deliver(self):
        title = self._new_title(self.noun)
        self._arrive(title, "first")

    def deliver_twin(self):
        if titles := [title for title, each in self.histories.items() if each.deliveries][-3:]:
            title, route = self.random.choice(titles), self.random.choice(["first", "other", "a-longer-one"])
            # No program can tell a second delivery that is the same to the byte from a move to the inbox.
            self.histories[title].put_in |= (
                any(each.message == (title, route) for each in self.copies) or route == "first"
            )
            self._arrive(title, route)

    def reply(self):
        """It may be on an interest's topic where the first message was not, and so take that one along."""
        if titles := [
            title for title, each in self.histories.items() if each.deliveries and len(each.thread) == 1
        ][-3:]:
            first = self.histories[title := self.random.choice(titles)]
            topic = first.topic if first.topic in INTERESTS else self.random.choice([*INTERESTS, "weather"])
            self.histories[f"Re: {title}"] = history = History(topic, first.thread)
            first.thread.append(history)
            first.must_teach = None
            self._arrive(f"Re: {title}", "first")

    def publish(self):
        title = self._new_title("article")
        self.log[-1] += f" {title}"
        self.stories.append(Story(title, title, title, f"https://news.example.org/{len(self.stories)}"))
        self.app.publish(self.stories)

    # The user

    def move(self, verb="MOVE"):
        if not (copy := self._touch()):
            return
        history = self.histories[copy.title]
        target = self.random.choice([each for each in self.folders if each != copy.folder])
        self.log[-1] += f" to {target}"
        for interest, folder in INTERESTS.items():
            if target == folder:
                history.may_teach.add((interest, True, "move"))
                elsewhere = {*INTERESTS.values(), REJECTED} - {INTERESTS.get(history.topic)}
                if folder in elsewhere and not history.visited & elsewhere and len(history.thread) == 1:
                    history.must_teach = interest, True, "move"
        history.put_in |= target in ("INBOX", *INTERESTS.values())
        history.dragged |= target == "Later"
        history.taken_out |= verb == "MOVE" and copy.folder in INTERESTS.values()
        if target in (REJECTED, "Junk"):
            history.may_teach |= {(interest, False, "move") for interest in INTERESTS}
        if verb == "COPY" and self.kind.moves and target not in ("Archive", "Junk", "Trash", REJECTED):
            # This is the first half of a move that filterd may have begun, and it may then do the second.
            self.removable[copy.message] += 1
        self._command(copy, verb, f'"{self.account.name(target)}"')

    def copy(self):
        self.move("COPY")

    def star(self):
        if copy := self._touch():
            self.histories[copy.title].may_teach |= {(interest, True, "star") for interest in INTERESTS}
            self._toggle(copy, "\\Flagged")

    def read(self):
        if copy := self._touch():
            self._toggle(copy, "\\Seen")

    def delete(self, expunge=True):
        if not (copy := self._touch()):
            return
        self.histories[copy.title].taken_out |= copy.folder in INTERESTS.values()
        self._command(copy, "STORE", "+FLAGS", "(\\Deleted)")
        if expunge:
            self._command(copy, "EXPUNGE")
        else:
            self.marked_deleted.add((copy.folder, copy.uid))
        self.doubles[copy.message] = max(self.doubles[copy.message] - 1, 0)

    def mark_deleted(self):
        self.delete(expunge=False)

    def undo(self):
        if moves := [each for each in self.filterd.filing.undoable(None, ()) if each.title in self.histories]:
            chosen = self.random.sample(moves, min(len(moves), 2))
            self.filterd.filing.request_undo(chosen)
            for move in chosen:
                self.log[-1] += f" {move.title}"
                self.histories[move.title].recalled = True

    def reject(self):
        picks = [each for each in self._items() if self.histories[each.item.title].topic in INTERESTS]
        if picks:
            stored = self.random.choice(picks[-5:])
            history = self.histories[stored.item.title]
            self.log[-1] += f" {stored.item.title}"
            self.filterd.judging.mark([stored.id], False, history.topic)
            history.may_teach.add((history.topic, False, "command"))
            history.recalled = history.rejected = True

    # The server, and luck

    def refuse(self):
        pattern, answer = self.random.choice(_COMMANDS), self.random.choice(_ANSWERS)
        rate = 0.05 if pattern == "." else self.random.choice([0.2, 1])
        self.log[-1] += f" {pattern} at {rate} with {answer}"

        def struck(command):
            return re.match(f"(UID )?({pattern})", command) and self.chance.random() < rate

        self.relent()
        self.refusing = True
        if answer:
            self.account.proxy.refuse = lambda command: answer if struck(command) else None
        else:
            self.account.proxy.hang_up_after = struck

    def relent(self):
        self.refusing = False
        self.account.proxy.refuse = self.account.proxy.hang_up_after = lambda command: None

    def renumber(self):
        if hasattr(self.account.server, "renumber"):
            folder = self.random.choice(["INBOX", *INTERESTS.values()])
            self.log[-1] += f" {folder}"
            self.imap.logout()
            self.account.server.renumber(self.account.user, self.account.name(folder))
            self._connect()

    def step_clock(self):
        self.app.skew = self.random.choice([0, HOUR, -HOUR, YEAR, -YEAR])
        self.log[-1] += f" {self.app.skew}"

    def back_up(self):
        self.filterd.backups.backup(self.app.home / "backup.db")

    def restore(self):
        self._put_back(lambda backup: self.app("restore", backup))

    def copy_back(self):
        self._put_back(lambda backup: shutil.copy(backup, self.app.home / "filterd.db"))

    # filterd

    def run(self):
        """The process lives on between runs, as a daemon's does, but sits out no back-off."""
        self._runner = self._runner or self.filterd.runner()
        self.filterd.store.run("UPDATE endpoints SET due = 0, held_until = 0")
        self._runner.run_once()
        self._check()
        if not self.refusing:
            self.unseen, self.shuffled = [], False

    def kill(self):
        self.filterd.store.run("UPDATE endpoints SET due = 0, held_until = 0")
        self._stop()
        step = int(self.random.expovariate(1 / 20))
        killed = killed_at(step, self.app.cycle, _KILL_POINTS)
        self.log[-1] += f" at {step}" if killed else " too late"
        # The server may still be working on the last command.
        while self.account.proxy.serving:
            time.sleep(0.002)
        self._check()

    @property
    def filterd(self):
        self._filterd = self._filterd or Filterd(self.app.home, lambda: time.time() + self.app.skew)
        return self._filterd

    # What must hold

    def _after_step(self):
        for history in self.unseen:
            history.of_unclear_origin |= self.shuffled

    def _check(self):
        Model._after_step(self)
        before, hidden, after = self.copies, self.hidden, self._look()
        # A removal that was cut short is called off if the other copy has gone meanwhile.
        before += [each for each in after if (each.folder, each.uid) in hidden]
        had, has = (Counter(each.message for each in copies) for copies in (before, after))
        for message in had | has:
            change, (title, _) = has[message] - had[message], message
            self.removable[message] = min(self.removable[message], max(had[message] - 1, 0)) + change
            self.doubles[message] = max(self.doubles[message] + change, 0)
            if self.refusing and self.histories[title].in_doubt and self.histories[title].touched:
                # A copy that the database has forgotten may lie in a folder that cannot be searched.
                self.doubles[message] = 0
            if self.histories[title].deliveries:
                assert self.removable[message] >= 0, f"{message} was lost"
                assert had[message], f"{message} came back from nowhere"
                self._check_one(
                    *([each for each in copies if each.message == message] for copies in (before, after))
                )
        for title in self.histories:
            doubles = sum(count for (other, _), count in self.doubles.items() if other == title)
            assert doubles <= 1, f"{title} was doubled"
        self._check_record()

    def _check_one(self, before, after):
        assert {each.flags for each in after} <= {each.flags for each in before}, (
            f"flags changed: {before} {after}"
        )
        in_inbox = [sum(each.folder == "INBOX" for each in copies) for copies in (before, after)]
        if not self.kind.moves:
            assert in_inbox[1] >= in_inbox[0], f"{before} left the inbox"
            assert in_inbox[1] == in_inbox[0] or len(before) == 1, f"{after} doubled"
        theirs = [
            {(each.folder, each.uid) for each in copies if each.folder in ("Archive", "Junk", "Trash")}
            for copies in (before, after)
        ]
        assert theirs[0] == theirs[1], f"{before} was touched in a folder of the user's"

    def _check_record(self):
        for title, *judgment in (each for each in self._judgments() if each[0] in self.histories):
            history = self.histories[title]
            moved_on = history.taken_out and history.put_in and judgment[1:] == [False, "move"]
            assert moved_on or tuple(judgment) in history.may_teach, (
                f"{title} was judged {judgment}, not by the user"
            )
        items = {each.id: self.histories[each.item.title] for each in self._items()}
        for number, state in self.filterd.store.states.of(items).items():
            history = items[number]
            handled = any(each.touched or each.recalled for each in history.thread)
            assert handled or not (state.cleared or state.opened), f"item {number} was cleared"
            assert any(each.touched for each in history.thread) or not state.opened, (
                f"item {number} was opened"
            )
        for choice in self.filterd.store.choices.all():
            self._check_choice(choice)
        for move in self.filterd.filing.moves(timedelta(days=36500)):
            if move.undone and move.title in self.histories and not self.histories[move.title].touched:
                assert not any(each.title == move.title and each.folder != "INBOX" for each in self.copies), (
                    move
                )

    def _check_choice(self, choice):
        """A message's sender is named after it, and all are on one list."""
        own = self.histories.get(choice.sender.partition("@")[0].replace(".", " "))
        moved = [
            each.dragged if choice.place == "later" else each.put_in
            for each in (own.thread if own else self.histories.values())
        ]
        assert any(moved), f"{choice} was not the user's doing"

    def _settle(self):
        """Once the faults end, every pick is filed and every lesson learned."""
        self.log.append("the faults end")
        self.relent()
        self._stop()
        for _ in range(3):
            self.run()
        assert self.app.errors() == {}
        assert self.app.json("status")["warnings"] == []
        judgments = self._judgments()
        for title, history in self.histories.items():
            found = Counter(each.folder for each in self.copies if each.title == title)
            if history.must_teach and not history.in_doubt:
                assert (title, *history.must_teach) in judgments, (
                    f"{title} did not teach {history.must_teach}"
                )
            thread = history.thread
            if any(each.touched or each.in_doubt or (each.recalled and len(thread) > 1) for each in thread):
                continue
            if self.kind.moves and found["INBOX"] and any(each.of_unclear_origin for each in thread):
                continue
            topic = thread[-1].topic if self.kind.moves else history.topic
            expected = Counter({"INBOX": history.deliveries})
            target = self.kind.target(topic) if history.deliveries else INTERESTS.get(topic)
            if target and not (history.recalled and not found[target]):
                expected.update({target: 1, "INBOX": -1 if self.kind.moves and history.deliveries else 0})
            allowed = [+expected]
            if "Later" in self.folders and history.deliveries:
                later = +Counter({"INBOX": history.deliveries - 1, "Later": 1})
                # A move to Later, or back, has a say on the whole list. The user may have undone a move.
                if history.rejected or any(each.dragged for each in self.histories.values()):
                    allowed.append(later)
                if any(each.dragged for each in self.histories.values()):
                    allowed.append(Counter({"INBOX": history.deliveries}))
            assert found in allowed, f"{title} is in {found}"
        assert self.hidden == self.marked_deleted or any(each.in_doubt for each in self.histories.values())

    # Plumbing

    def _configure(self):
        self.account.configure(**self.kind.sink)

    def _connect(self):
        self.imap = imaplib.IMAP4("127.0.0.1", self.account.server.port)
        self.imap.login(self.account.user, PASSWORD)

    def _stop(self):
        if self._runner:
            self._runner.stop()
        if self._filterd:
            self._filterd.close()
        self._filterd = self._runner = None

    def _put_back(self, how):
        if (backup := self.app.home / "backup.db").exists():
            self._stop()
            how(backup)
            for history in self.histories.values():
                history.in_doubt = True
            self.shuffled = True
            self.run()

    def _new_title(self, what):
        topic = self.random.choice([*INTERESTS, *INTERESTS, "weather"])
        title = f"{topic} {what} n{len(self.histories)}"
        self.histories[title] = history = History(topic)
        history.thread.append(history)
        return title

    def _arrive(self, title, route):
        self.log[-1] += f" {title} by {route}"
        self.histories[title].deliveries += 1
        self.unseen.append(self.histories[title])
        name = title.removeprefix("Re: ").replace(" ", ".")
        headers = {"Delivered_To": f"{route}@example.org", "From": f"{name}@news.example.org"}
        headers |= {"In_Reply_To": f"<{name}@example.org>"} if title.startswith("Re: ") else {}
        raw = letter(title, f"{title} {self.histories[title].topic}", **headers)
        # A second apart, as deliveries with the same Received headers cannot come closer.
        date = imaplib.Time2Internaldate(self._started + len(self.log))
        assert self.imap.append("INBOX", None, date, raw)[0] == "OK"
        self._look()

    def _touch(self):
        if not self.copies:
            return None
        newest = list(self.histories)[-self.random.choice([3, 100]) :]
        copy = self.random.choice([each for each in self.copies if each.title in newest] or self.copies)
        self.log[-1] += f" {copy.message} in {copy.folder} at {copy.uid}"
        history = self.histories[copy.title]
        history.touched, history.must_teach = True, None
        return copy

    def _toggle(self, copy, flag):
        self._command(copy, "STORE", "-FLAGS" if flag in copy.flags else "+FLAGS", f"({flag})")

    def _command(self, copy, verb, *arguments):
        self.shuffled |= copy.folder != "INBOX" and (verb == "MOVE" or "(\\Deleted)" in arguments)
        assert self.imap.select(f'"{self.account.name(copy.folder)}"')[0] == "OK"
        assert self.imap.uid(verb, str(copy.uid), *arguments)[0] == "OK"
        self._look()

    def _look(self):
        """The copies that a mail app shows."""
        self.copies, self.hidden = [], set()
        for folder in self.folders:
            status, (size,) = self.imap.select(f'"{self.account.name(folder)}"', readonly=True)
            assert status == "OK", folder
            parts = "(FLAGS BODY.PEEK[HEADER.FIELDS (SUBJECT DELIVERED-TO)])"
            for facts, header in (
                each
                for each in (self.imap.uid("FETCH", "1:*", parts)[1] if int(size) else ())
                if isinstance(each, tuple)
            ):
                uid, flags = (
                    int(re.search(rb"UID (\d+)", facts)[1]),
                    {each.decode() for each in imaplib.ParseFlags(facts)},
                )
                fields = defaultdict(str, re.findall(r"([\w-]+): ([^@\r]*)", header.decode()))
                if "\\Deleted" in flags:
                    self.hidden.add((folder, uid))
                elif fields["Subject"] in self.histories:
                    self.histories[fields["Subject"]].visited.add(folder)
                    self.copies.append(
                        Copy(
                            folder,
                            uid,
                            fields["Subject"],
                            fields["Delivered-To"],
                            frozenset(flags - {"\\Recent"}),
                        )
                    )
        assert self.marked_deleted <= self.hidden, (
            "a message that the user had marked was expunged or unmarked"
        )
        return self.copies

    def _items(self):
        store = self.filterd.store
        items = store.items.many(store.column("SELECT id FROM items")).values()
        return [each for each in items if each.item.title in self.histories]

    def _judgments(self):
        return {
            (each.title, each.interest, each.relevant, each.origin)
            for each in self.filterd.store.judgments.in_force()
        }


def play(server, app, kind, seed, steps):
    with closing(Model(server, app, kind, seed)) as model:
        model.play(steps)
        return model.log
