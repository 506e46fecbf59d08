"""Replay real list mail and newsletters through Dovecot with Later on, and see what is left in the inbox.

python benchmarks/later.py list-mail.tar.xz [--mail move|leave]

The messages arrive by date, fifty to a poll, in an empty mailbox. Nobody reads or judges.
"""

import argparse
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import tomlkit

from filterd.engine.facade import Filterd
from filterd.kit import mail

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.dovecot import Dovecot, make_certificates
from support.mail import Account

INTERESTS = {
    "spam": "spam filtering: SpamAssassin rules, Razor and Bayesian filters",
    "packaging": "building RPM packages and apt repositories",
    "wireless": "wireless networks: wi-fi, 802.11 cards and access points",
}
OWNER = ["jm@jmason.org", "yyyy@spamassassin.taint.org", "yyyy@netnoteinc.com"]
"""The addresses of the mailbox that the archive was collected in."""
AT_ONCE = 50


def read_archive(path: Path) -> list[bytes]:
    with tarfile.open(path) as archive:
        files = [file.read() for member in archive if (file := archive.extractfile(member))]
    raws = [raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw for raw in files]
    dates = [mail.to_item(mail.parse_header(raw), "").published for raw in raws]
    return [
        raw for _, raw in sorted(zip((date.timestamp() if date else 0 for date in dates), raws, strict=True))
    ]


def folders_by_key(account: Account) -> dict[str, str]:
    """As the server has them."""
    found = {}
    for flags, _, name in account.client.list_folders():
        if b"\\Noselect" not in flags and account.client.select_folder(name, readonly=True)[b"EXISTS"]:
            for data in account.client.fetch(account.client.search("ALL"), ["BODY.PEEK[]"]).values():
                header, body = mail.split(data[b"BODY[]"])
                if mail.OWN_HEADER not in (message := mail.parse_header(header)):
                    found[mail.fingerprint(message, body)] = name
    return found


def report(filterd: Filterd, folders: dict[str, str]) -> None:
    reasons: Counter[str] = Counter()
    threads, unguarded = defaultdict(set), defaultdict(set)
    sizes: Counter[int] = Counter()
    for stored in (each for each in filterd.reading.items() if each.thread):
        folder, reason = folders[stored.item.id], filterd.senders.place_of(stored).guard
        if folder == "INBOX":
            picked = filterd.judging.pickers(stored)
            reasons[reason or ("it or its thread was picked" if picked else "none")] += 1
        sizes[stored.thread] += 1
        threads[stored.thread].add(folder)
        if not (reason and folder == "INBOX"):
            unguarded[stored.thread].add(folder)
    for name, count in Counter(folders.values()).most_common():
        print(f"{count:5} in {name}")
    for reason, count in reasons.most_common():
        print(f"{count:5} in the inbox because {reason}")
    print(f"{sum(size > 1 for size in sizes.values()):5} threads of several messages")
    print(f"{sum(len(each) > 1 for each in threads.values()):5} of them split")
    print(f"{sum(len(each) > 1 for each in unguarded.values()):5} of them split other than by a guard")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--mail", default="move", choices=["move", "leave"])
    arguments = parser.parse_args()
    messages = read_archive(arguments.archive)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        make_certificates(home)
        server = Dovecot(home)
        try:
            with closing(Account(server, SimpleNamespace(home=home))) as account:
                sink = {"type": "imap", "account": "mail", "mail": arguments.mail, "rest": "Later"}
                config = {"sources": {"mail": account.source(addresses=OWNER)}, "sinks": {"folders": sink}}
                (home / "config.toml").write_text(tomlkit.dumps(config))
                with closing(Filterd(home)) as filterd:
                    for name, description in INTERESTS.items():
                        filterd.interests.add(name, description)
                    filterd.run_once()
                    for start in range(0, len(messages), AT_ONCE):
                        account.receive(*messages[start : start + AT_ONCE])
                        filterd.run_once()
                    filterd.run_once()
                    status = filterd.status()
                    print(*filter(None, [each.error for each in (*status.sources, *status.sinks)]), sep="\n")
                    print(f"{len(messages):5} messages, {len(filterd.judging.in_force())} judgments")
                    report(filterd, folders_by_key(account))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
