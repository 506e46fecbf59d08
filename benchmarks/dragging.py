"""Replay real list mail day by day, with a reader who only drags and stars, and see what the inbox is left with.

python benchmarks/dragging.py list-mail.tar.xz [--maildir] [--list]

Invented personal mail and newsletters with no list headers are mixed in. The replay ends where the archive's daily
mail does. The rules in `labelled` say what the reader wants; they are model-written.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from types import SimpleNamespace

import tomlkit
from later import INTERESTS, OWNER, read_archive

from filterd.engine.facade import Filterd
from filterd.kit import mail, mime
from filterd.store.senders import sender_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.dovecot import Dovecot, make_certificates
from support.dragging import ImapBox, Mail, MaildirBox, invented, live
from support.mail import Account

FIRST_DAY, LAST_DAY = date(2002, 7, 10), date(2002, 8, 23)
ON_TOPIC = re.compile(r"spam|razor|bayes|\brpm|\bapt\b|wireless|wi-?fi|802\.11", re.IGNORECASE)
PERSONAL = re.compile(
    r"burk@|quinlan@|abcusa88@|hito@|mailer-daemon@|weather@|nic@|slashnull\.org|taint\.org|netnoteinc\.com"
)
"""Of the senders with no list headers: people, the owner's own machines, and alerts."""


def labelled(raw: bytes, own_ids: set[str]) -> Mail:
    header = mail.parse_header(raw)
    sender, replies_to = mail.raw_header(header, "from").lower(), mail.replies_to(header)
    if not mail.is_bulk(header):
        return Mail(raw, "personal" if replies_to or PERSONAL.search(sender) else "unwanted")
    if any(address in sender for address in OWNER) or own_ids.intersection(replies_to):
        own_ids.add(mail.raw_header(header, "message-id"))
        return Mail(raw, "wanted")
    liked = bool(ON_TOPIC.search(f"{mime.header(header, 'subject')} {mail.raw_header(header, 'list-id')}"))
    return Mail(raw, "wanted" if liked else "unwanted", liked)


def by_day(archive: Path) -> list[list[Mail]]:
    real, own_ids, dice = defaultdict(list), set(), random.Random(0)
    for raw in read_archive(archive):
        published = mail.to_item(mail.parse_header(raw), "").published
        real[max(published.date() if published else FIRST_DAY, FIRST_DAY)].append(labelled(raw, own_ids))
    days = [FIRST_DAY + timedelta(count) for count in range((LAST_DAY - FIRST_DAY).days + 1)]
    print(f"{sum(len(real[day]) for day in days)} real messages in {len(days)} days")
    return [real[day] + invented(datetime.combine(day, time(12), UTC), OWNER[0], dice) for day in days]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--maildir", action="store_true", help="in place of Dovecot")
    parser.add_argument("--list", action="store_true", help="name the last week's unwanted mail")
    arguments = parser.parse_args()
    days = by_day(arguments.archive)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        home = Path(scratch)
        if arguments.maildir:
            box = MaildirBox(home / "Mail")
        else:
            make_certificates(home)
            stack.callback((server := Dovecot(home)).stop)
            box = ImapBox(stack.enter_context(closing(Account(server, SimpleNamespace(home=home)))))
        sink = {"type": box.source["type"], "account": "mail", "mail": "leave", "rest": "Later"}
        config = {"sources": {"mail": box.source | {"addresses": OWNER}}, "sinks": {"folders": sink}}
        (home / "config.toml").write_text(tomlkit.dumps(config))
        filterd = stack.enter_context(closing(Filterd(home)))
        for name, description in INTERESTS.items():
            filterd.interests.add(name, description)
        outcome = live(filterd, box, days)
        print(f"{sum(map(len, days))} messages, {outcome.drags} drags, {outcome.stars} stars")
        print(f"{outcome.personal_gone} of {outcome.personal} personal messages left the inbox")
        for name, span in (("first", slice(7)), ("last", slice(-7, None))):
            week, came = outcome.week(span), [each.kind for day in days[span] for each in day]
            print(
                f"{name} week: {week['unwanted']} of the {week.total()} in the inbox are unwanted "
                f"({week['unwanted'] / week.total():.1%}); {came.count('unwanted')} unwanted came; "
                f"{week['wanted']} of {came.count('wanted')} wanted list messages stayed"
            )
        dragged: set[str] = set()
        known = 0
        for number, day in enumerate(outcome.stayed, -len(days)):
            items = [mail.to_item(mail.parse_header(each.raw), "") for each in day if each.kind == "unwanted"]
            for item in items if number >= -7 else ():
                known += sender_of(item) in dragged
                if arguments.list:
                    print(f"  {item.author}: {item.title}")
            dragged |= set(map(sender_of, items))
        print(f"{known} of the last week's unwanted are from a sender that had been dragged before")


if __name__ == "__main__":
    main()
