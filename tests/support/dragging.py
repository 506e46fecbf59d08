"""Weeks of mail, a poll a day, and a reader who only drags what they do not want to Later and stars what they like."""

import mailbox
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from email.utils import format_datetime, formatdate

from support.mail import letter

_PEOPLE = ["Ann Lee <ann@home.example>", "Bo <bo@work.example>", "Mum <mum@home.example>", "cy@club.example"]
_NEWSLETTERS = {
    "daily@brief.example": 1,
    "offers@shop.example": 2,
    "post@town.example": 3,
    "tips@gym.example": 7,
}
"""With the days between their issues."""
_WORDS = [
    a + b + c for a in "bdgklmnprt" for b in ("a", "ei", "o", "u") for c in ("ma", "ne", "sko", "ti", "lu")
]


@dataclass(frozen=True)
class Mail:
    raw: bytes
    kind: str
    """personal, wanted or unwanted. Codes and receipts count as personal."""
    liked: bool = False


def invented(day, owner, dice):
    """One day's personal mail, and newsletters with no list headers. The shop also sends codes and receipts."""

    def made(kind, sender, title, text, **headers):
        title = f"{title} {dice.choice(_WORDS)} {dice.choice(_WORDS)}"
        raw = letter(title, text, From=sender, To=owner, Date=format_datetime(day), **headers)
        return Mail(re.sub(rb"List-Id: .*\n", b"", raw), kind)

    def prose(words):
        return " ".join(dice.choices(_WORDS, k=words))

    mail = [made("personal", dice.choice(_PEOPLE), "About", prose(dice.randint(5, 80))) for _ in range(3)]
    mail.append(made("personal", f"{dice.choice(_WORDS)}@stranger.example", "Hello", prose(40)))
    for sender, every in _NEWSLETTERS.items():
        if day.toordinal() % every == 0:
            footer = (
                f"You get this from {sender} because you signed up. Read it online, or change your settings."
            )
            mail.append(made("unwanted", sender, "This issue:", f"{prose(120)}\r\n\r\n{footer}"))
    number, shop = dice.randint(100_000, 999_999), "offers@shop.example"
    rare = [
        made("personal", shop, "Karibu", f"Tumia {number} ndani ya dakika kumi."),
        made("personal", shop, "Kiitos", "Pakettisi lähti tänään varastolta ja on perillä huomenna."),
        made("personal", "daily@brief.example", "Re:", prose(120), In_Reply_To="<asked@home.example>"),
    ]
    return mail + rare[day.toordinal() % 5 :][:1]


class ImapBox:
    def __init__(self, account):
        self._client, self.source = account.client, account.source()

    def put(self, raw):
        self._client.append("INBOX", raw)

    def inbox(self):
        self._client.select_folder("INBOX")
        found = self._client.fetch(self._client.search("ALL"), ["BODY.PEEK[HEADER.FIELDS (X-NUMBER)]"])
        return {int(data[b"BODY[HEADER.FIELDS (X-NUMBER)]"].split()[1]): uid for uid, data in found.items()}

    def drag(self, uid):
        self._client.move([uid], "Later")

    def star(self, uid):
        self._client.add_flags([uid], ["\\Flagged"])


class MaildirBox:
    def __init__(self, root):
        self._root, self._box = root, mailbox.Maildir(root)
        self.source = {"type": "maildir", "path": str(root)}

    def put(self, raw):
        self._box.add(raw)

    def inbox(self):
        files = [file for part in ("new", "cur") for file in (self._root / part).iterdir()]
        return {int(file.read_bytes().split(maxsplit=2)[1]): file for file in files}

    def drag(self, file):
        file.rename(self._root / ".Later" / file.parent.name / file.name)

    def star(self, file):
        file.rename(self._root / "cur" / f"{file.name.partition(':')[0]}:2,F")


@dataclass
class Outcome:
    stayed: list[list[Mail]] = field(default_factory=list)
    """By day, the new mail that filterd left in the inbox."""
    personal: int = 0
    personal_gone: int = 0
    drags: int = 0
    stars: int = 0

    def week(self, days):
        return Counter(each.kind for day in self.stayed[days] for each in day)


def live(filterd, box, days):
    outcome, dice, sent, gone = Outcome(), random.Random(0), [], set()
    filterd.run_once()
    for day in days:
        first = len(sent)
        for each in day:
            # A Maildir's message is new if its last server received it just now.
            box.put(f"X-Number: {len(sent)}\r\nReceived: by mx; {formatdate()}\r\n".encode() + each.raw)
            sent.append(each)
        filterd.run_once()
        inbox = box.inbox()
        gone |= {
            number for number, each in enumerate(sent) if each.kind == "personal" and number not in inbox
        }
        new = sorted(number for number in inbox if number >= first)
        outcome.stayed.append([sent[number] for number in new])
        for number in new:
            if sent[number].kind == "unwanted":
                box.drag(inbox[number])
                outcome.drags += 1
            elif sent[number].liked and dice.random() < 0.1:
                box.star(inbox[number])
                outcome.stars += 1
    outcome.personal, outcome.personal_gone = sum(each.kind == "personal" for each in sent), len(gone)
    return outcome
