"""The random steps of `Model` in a whole household: a second account, every sink, `file` and `forget`.

Each message bears the marker of its account. After every step, no marker is anywhere that its account does not own,
and no guarded message has left its inbox.
"""

import email
import email.policy
import functools
import logging
import mailbox
from contextlib import suppress
from datetime import timedelta

from filterd.api import FilterdError
from filterd.web.app import create_app
from support import roundups
from support.mail import letter
from support.mail_model import INTERESTS, WEIGHTS, Model

MARKERS = {"mail": "zqhome", "work": "zqwork"}
AT_WORK = "me@work.example"
GUARDS = ["reply", "correspondent", "star", "named", "automatic", "code", "invitation"]
MORE_WEIGHTS = {
    "guarded": 14,
    "rescue": 6,
    "newsletter": 10,
    "drag": 10,
    "deliver_at_work": 6,
    "roundup": 4,
    "file": 3,
    "forget": 2,
    "restore": 2,
    "next_day": 3,
}


@functools.lru_cache(10_000)
def readable(raw):
    """With its encodings undone, which would hide a marker."""
    message = email.message_from_bytes(raw, policy=email.policy.default)
    parts = [part.get_payload(decode=True) or b"" for part in message.walk()]
    return f"{message['subject']} {message['from']} {b' '.join([raw, *parts]).decode(errors='replace')}"


class Imap:
    def __init__(self, world):
        # Cyrus's logins are no addresses.
        self._world, user = world, world.account.user
        self.address = user if "@" in user else f"{user}@example.org"

    def put(self, folder, raw, starred=False):
        flags = "(\\Flagged)" if starred else None
        assert self._world.imap.append(self._name(folder), flags, None, raw)[0] == "OK"

    def rescue(self, title):
        imap = self._world.imap
        imap.select(self._name("Junk"))
        (uid,) = imap.uid("SEARCH", "SUBJECT", f'"{title}"')[1][0].split()
        assert imap.uid("MOVE", uid, "INBOX")[0] == "OK"
        self._world.shuffled = True

    def drag(self, pattern, source, target):
        imap = self._world.imap
        if "Later" not in self._world.folders or imap.select(self._name(source))[0] != "OK":
            return False
        uids = imap.uid("SEARCH", "UNDELETED", "SUBJECT", f'"{pattern}"')[1][0].split()
        assert not uids or imap.uid("MOVE", uids[0], self._name(target))[0] == "OK"
        return bool(uids)

    def messages(self, folder):
        imap = self._world.imap
        status, (size,) = imap.select(self._name(folder), readonly=True)
        found = imap.uid("FETCH", "1:*", "(FLAGS BODY.PEEK[])")[1] if status == "OK" and int(size) else ()
        return [each[1] for each in found if isinstance(each, tuple) and b"\\Deleted" not in each[0]]

    def everything(self):
        return [raw for folder in (*self._world.folders, "filterd") for raw in self.messages(folder)]

    def _name(self, folder):
        return f'"{self._world.account.name(folder)}"'


class Maildir:
    address = AT_WORK

    def __init__(self, root):
        self.root, self._inbox = root, mailbox.Maildir(root)
        self._folders = {name: self._inbox.add_folder(name) for name in ("Envoyés", "Archive", "Junk")}
        self._folders |= {"INBOX": self._inbox, "Sent": self._folders["Envoyés"]}

    def put(self, folder, raw, starred=False):
        message = mailbox.MaildirMessage(raw)
        message.set_subdir("cur")
        message.set_flags("F" * starred)
        self._folders[folder].add(message)

    def messages(self, folder):
        assert folder == "INBOX"
        return [file.read_bytes() for part in ("new", "cur") for file in (self.root / part).iterdir()]

    def drag(self, pattern, source, target):
        folders = {"INBOX": self.root, "Later": self.root / ".Later"}
        files = [file for part in ("new", "cur") for file in sorted(folders[source].glob(f"{part}/*"))]
        if file := next(
            (each for each in files if f"Subject: {pattern}".encode() in each.read_bytes()), None
        ):
            file.rename(folders[target] / file.parent.name / file.name)
        return bool(file)

    def everything(self):
        return [file.read_bytes() for file in self.root.rglob("*") if file.is_file()]


class World(Model):
    weights = WEIGHTS | MORE_WEIGHTS
    noun = MARKERS["mail"]

    def __init__(self, server, app, kind, seed, web, smtp, caplog):
        self.web, self.smtp, self.caplog = web, smtp, caplog
        self.out = app.home.parent
        self.guarded_titles = {name: [] for name in MARKERS}
        self.in_junk = []
        self.moved_to_later = set()
        """The accounts in which the user has dragged the newsletter."""
        self._count = 0
        self._login = self._session = None
        caplog.set_level(logging.INFO, "filterd")
        super().__init__(server, app, kind, seed)

    def _configure(self):
        self.boxes = {"mail": Imap(self), "work": Maildir(self.out / "Work")}
        if not self.account.client.folder_exists(sent := self.account.name("Sent")):
            self.account.client.create_folder(sent)
        hook, push = (self.web.serve(path, b"{}") for path in ("/hook", "/push"))

        def script(name):
            return {
                "type": "command",
                "command": ["sh", "-c", 'cat >> "$0"', str(self.out / name)],
                "notices": True,
            }

        sources = {
            "mail": self.account.source(
                addresses=None if "@" in self.account.user else [self.boxes["mail"].address]
            ),
            "work": {"type": "maildir", "path": str(self.out / "Work"), "addresses": [AT_WORK]},
        }
        sinks = {
            "folders": {"type": "imap", "account": "mail", **self.kind.sink},
            "work folders": {"type": "maildir", "account": "work", "mail": "move", "rest": "Later"},
            "atom": {"type": "atom", "path": str(self.out / "atom")},
            "private atom": {"type": "atom", "path": "atom", "mail": True},
            "digest": {"type": "digest", **self.smtp.options, "to": AT_WORK},
            "push": {"type": "notify", "url": push.replace("http:", "json:"), "above": 0, "gather": "0.001s"},
            "hook": {"type": "webhook", "url": hook, "notices": True},
            "script": script("script") | {"mail": False},
        }
        self.app.configure(sources=sources, sinks=sinks)
        self._login = self.app.json("app", "add", "phone")

    # The senders

    def deliver_at_work(self):
        self.boxes["work"].put("INBOX", letter(self._title("work")))

    def newsletter(self):
        """It has no list headers, so only a drag can send it to Later."""
        title = self._title(account := self.random.choice(list(MARKERS)))
        self.boxes[account].put("INBOX", self._from_shop(account, f"Issue {title}"))

    def _from_shop(self, account, title, **headers):
        fields = {"From": f"{MARKERS[account]}@shop.example", "body": f"{title} at the shop"} | headers
        return letter(title, **fields).replace(b"List-Id: <news.example.org>\r\n", b"")

    def roundup(self):
        """It tells a feed's story too, in words of its own. After a leap of the clock, that is news again."""
        title = self._title(account := self.random.choice(list(MARKERS)))
        public = self.stories[-1]
        told = [
            roundups.Story(
                f"Again: {public.title}", f"As {MARKERS[account]} hears. {roundups.NEWS[0].text}", public.link
            ),
            roundups.Story(
                f"Inside {title}", f"{title}. {roundups.NEWS[1].text}", f"https://a.example/{self._count}"
            ),
        ]
        markup = roundups.cards([*told, *roundups.NEWS[2:5]])["html"]
        self.boxes[account].put(
            "INBOX", letter(f"Weekly {title}", markup, Content_Type="text/html; charset=utf-8")
        )

    def guarded(self, why=None):
        title = self._title(account := self.random.choice(list(MARKERS)))
        box, earlier = self.boxes[account], f"<{self._count}@earlier.example>"
        why = why or self.random.choice(GUARDS)
        self.log[-1] += f" for {why}"
        friend = f"friend{self._count}@example.org"
        if why in ("reply", "correspondent"):
            box.put(
                "Sent",
                f"From: {box.address}\r\nTo: {friend}\r\nMessage-ID: {earlier}\r\n\r\nHello\r\n".encode(),
            )
        if why == "star":
            box.put(
                "Archive", f"List-Id: <a.example>\r\nMessage-ID: {earlier}\r\n\r\nHello\r\n".encode(), True
            )
        headers = {
            "reply": {"In_Reply_To": earlier},
            "correspondent": {"From": friend},
            "star": {"References": earlier},
            "named": {"To": "dev@lists.example", "Cc": box.address.replace("@", "+dev@")},
            "automatic": {"Auto_Submitted": "auto-generated"},
            "code": {"body": f"{title}\r\n\r\n583920"},
            "invitation": {"Content_Type": "text/calendar"},
        }
        from_shop = self.random.random() < 0.5
        box.put(
            "INBOX",
            self._from_shop(account, title, **headers[why]) if from_shop else letter(title, **headers[why]),
        )
        self.guarded_titles[account].append(title)

    # The user

    def rescue(self):
        """Out of Junk, whether or not filterd has seen it there."""
        if not self.in_junk or self.random.random() < 0.3:
            self.in_junk.append(title := self._title("mail"))
            self.boxes["mail"].put("Junk", letter(title))
        if self.random.random() < 0.7:
            self.boxes["mail"].rescue(title := self.in_junk.pop())
            self.log[-1] += f" {title} to the inbox"
            self.guarded_titles["mail"].append(title)

    def drag(self):
        """An issue of the newsletter to Later or, now and then, back."""
        account = self.random.choice(list(MARKERS))
        way = ("INBOX", "Later") if self.random.random() < 0.8 else ("Later", "INBOX")
        if self.boxes[account].drag("Issue", *way):
            self.log[-1] += f" in {account} to {way[1]}"
            self.moved_to_later.add(account)

    def file(self):
        with suppress(FilterdError):
            self.filterd.filing.enqueue(plan := self.filterd.filing.plan(timedelta(days=1000)))
            self.log[-1] += f" {[step.title for step in plan]}"

    def forget(self):
        account = self.random.choice(list(MARKERS))
        self.log[-1] += f" {account}"
        self._stop()
        self.app("forget", account, "--yes")
        for file in self.app.home.rglob("*"):
            if file.is_file() and file.name != "backup.db":
                assert MARKERS[account].encode() not in file.read_bytes(), f"{file} remembers {account}"
        for history in self.histories.values():
            history.in_doubt |= account == "mail"

    def next_day(self):
        self.app.skew += 86400

    # What must hold

    def _after_step(self):
        super()._after_step()
        for account, box in self.boxes.items():
            inbox = b"".join(box.messages("INBOX"))
            for title in self.guarded_titles[account]:
                assert f"Subject: {title}".encode() in inbox, f"{title} has left the inbox"
        for place, (owner, text) in self._outside().items():
            for account, marker in MARKERS.items():
                assert account == owner or marker not in text.lower(), f"{place} has {marker}: {text[-3000:]}"

    def _check_choice(self, choice):
        account = self.filterd.store.endpoints.get(choice.source).name
        if not choice.sender.endswith("@shop.example"):
            super()._check_choice(choice)
        else:
            assert account in self.moved_to_later and MARKERS[account] in choice.sender, choice

    def _outside(self):
        """By place, the account that owns it and all that it holds."""
        files = [*self.out.glob("atom/*"), *self.out.glob("script")]
        places = {name: (name, " ".join(map(readable, box.everything()))) for name, box in self.boxes.items()}
        return places | {
            "the digest": ("work", " ".join(readable(each.as_bytes()) for each in self.smtp.messages)),
            "a push or webhook": (None, " ".join(each.body.decode() for each in self.web.requests)),
            "an Atom file or script": (None, " ".join(file.read_text() for file in files)),
            "a feed app": (None, self._app_list()),
            "the log": (None, self.caplog.text),
        }

    def _app_list(self):
        if self._session is None or self._session[0] is not self.filterd:
            client = create_app(self.filterd).test_client()
            login = {"Email": self._login["user"], "Passwd": self._login["password"]}
            token = client.post("/accounts/ClientLogin", data=login).text.split("=")[-1].strip()
            self._session = self.filterd, client, {"Authorization": f"GoogleLogin auth={token}"}
        _, client, headers = self._session
        answer = client.get("/reader/api/0/stream/contents?n=1000", headers=headers)
        assert answer.status_code == 200
        return answer.text

    def _settle(self):
        """A short run meets every guard too."""
        for why in GUARDS:
            self.guarded(why)
        super()._settle()
        self._after_step()

    def _title(self, account):
        self._count += 1
        title = f"{self.random.choice([*INTERESTS, 'weather'])} {MARKERS[account]} w{self._count}x"
        self.log[-1] += f" {title}"
        return title
