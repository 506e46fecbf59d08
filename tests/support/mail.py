"""The user's side of a mailbox: what their mail app would do."""

import email
import email.policy
import ssl
import uuid
from email.message import EmailMessage

from imapclient import IMAPClient

from support.dovecot import PASSWORD
from support.imap_proxy import ImapProxy
from support.news import Story


def story(title):
    return Story(title, title, title, None)


def letter(title, body=None, **headers):
    """A message as bytes, with its headers as given. Two with one title are twins."""
    fields = {"From": "desk@news.example.org", "List-Id": "<news.example.org>", "Subject": title} | headers
    fields["Message-ID"] = f"<{title.replace(' ', '.').replace(':', '')}@example.org>"
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in fields.items()]
    return "\r\n".join([*lines, "", body or title, ""]).encode()


def message(story, *, bulk=True, **headers):
    built = EmailMessage()
    fields = {
        "From": "Newsdesk <desk@news.example.org>",
        "To": "reader@example.org",
        "Subject": story.title,
        "Date": email.utils.formatdate(),
        "Message-ID": f"<{uuid.uuid4().hex}@example.org>",
        "List-Id": "<daily.news.example.org>" if bulk else None,
    }
    for name, value in (fields | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        if value is not None:
            built[name] = value
    built.set_content(story.text)
    return built


class Account:
    def __init__(self, server, app):
        self.server, self.app = server, app
        self.user = server.new_user()
        self.proxy = ImapProxy(server)
        self.ca_file = server.certificates / "ca.pem"
        (app.home / "password").write_text(PASSWORD + "\n")
        self.reconnect()

    def reconnect(self):
        tls = ssl.create_default_context(cafile=self.ca_file)
        self.client = IMAPClient("127.0.0.1", self.server.tls_port, ssl_context=tls)
        self.client.login(self.user, PASSWORD)

    def source(self, **options):
        base = {"type": "imap", "host": "127.0.0.1", "port": self.proxy.port, "user": self.user}
        base |= {"ca_file": str(self.ca_file), "password_file": "password"}
        return {key: value for key, value in (base | options).items() if value is not None}

    def configure(self, mail=None, source=None, **sink):
        sinks = {"folders": {"type": "imap", "account": "mail", "mail": mail, **sink}} if mail else {}
        self.app.configure(sources={"mail": self.source(**source or {})}, sinks=sinks)

    def name(self, folder):
        return (
            folder if folder == "INBOX" else self.server.prefix + folder.replace("/", self.server.separator)
        )

    def receive(self, *stories, folder="INBOX", flags=(), at=None, **headers):
        for each in stories:
            raw = each if isinstance(each, bytes) else message(each, **headers).as_bytes()
            self.client.append(self.name(folder), raw, flags, at)

    def contents(self, folder="INBOX"):
        """(UID, subject, flags, message) of each."""
        self.client.select_folder(self.name(folder))
        found = []
        for uid, data in sorted(
            self.client.fetch(self.client.search("ALL"), ["FLAGS", "BODY.PEEK[]"]).items()
        ):
            # A running daemon may remove its trial message between the search and the fetch.
            if data[b"BODY[]"] is None:
                continue
            parsed = email.message_from_bytes(data[b"BODY[]"], policy=email.policy.default)
            flags = sorted(flag.decode() for flag in data[b"FLAGS"] if flag != b"\\Recent")
            found.append((uid, str(parsed["subject"]), flags, parsed))
        return found

    def subjects(self, folder="INBOX"):
        return [subject for _, subject, _, _ in self.contents(folder)]

    def flags(self, story, folder="INBOX"):
        return next(flags for _, subject, flags, _ in self.contents(folder) if subject == story.title)

    def everything(self):
        """Subjects and flags, by folder."""
        names = [name for flags, _, name in self.client.list_folders() if b"\\Noselect" not in flags]
        plain = [name.removeprefix(self.server.prefix).replace(self.server.separator, "/") for name in names]
        return {
            name: sorted((subject, flags) for _, subject, flags, _ in self.contents(name)) for name in plain
        }

    def uid(self, story, folder):
        return next(uid for uid, subject, _, _ in self.contents(folder) if subject == story.title)

    def flag(self, story, flag="\\Flagged", folder="INBOX"):
        self.client.add_flags([self.uid(story, folder)], [flag])

    def unflag(self, story, flag="\\Flagged", folder="INBOX"):
        self.client.remove_flags([self.uid(story, folder)], [flag])

    def copy(self, story, source, target):
        self.client.copy([self.uid(story, source)], self.name(target))

    def delete(self, story, folder):
        uid = self.uid(story, folder)
        self.client.add_flags([uid], ["\\Deleted"])
        self.client.expunge([uid])

    def move(self, story, source, target):
        self.copy(story, source, target)
        self.delete(story, source)

    def renumber(self, folder):
        self.client.logout()
        self.server.renumber(self.user, self.name(folder))
        self.reconnect()

    def close(self):
        self.proxy.close()
        self.client.shutdown()
