"""Measure how many of a roundup's stories are found, and how often a single topic is split.

    python benchmarks/roundups.py SAMPLES [--show]

SAMPLES holds list-mail.tar.xz (SpamAssassin's easy_ham_2 and hard_ham) and a folder of feeds. The labels in
roundup_labels.json are model-labelled: for each story, a hash of up to three words of its headline. A story is found
if the title of one clipping has those words, and no other story has claimed that clipping.
"""

import argparse
import hashlib
import json
import re
import sys
import tarfile
import time
from pathlib import Path

from filterd.api import Item
from filterd.kit import mail
from filterd.text.roundups import split
from filterd_plugins.feed.source import parse

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import roundups as written


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("samples", type=Path)
    options.add_argument("--show", action="store_true", help="name each message with a miss or a split")
    arguments = options.parse_args()
    messages = read_messages(arguments.samples / "list-mail.tar.xz")
    labels = json.loads(Path(__file__).with_name("roundup_labels.json").read_text())
    for name, part in labels.items():
        issues = [(messages[key], stories) for key, stories in part["roundups"].items()]
        report_roundups(f"real, {name}", issues, arguments.show)
        report_singles(f"real, {name}", [messages[key] for key in part["single"]], arguments.show)
    issues = []
    for seed, layout in enumerate(written.ROUNDUPS):
        stories = written.some(seed)
        item = written.as_item(written.message(f"The Weekly Letter #{seed}", **layout(stories)))
        issues.append((item, [label(story.title) for story in stories]))
    report_roundups("written", issues, arguments.show)
    singles = [written.as_item(written.message(title, **body)) for title, body in written.SINGLES.values()]
    report_singles("written", singles, arguments.show)
    # These have no labels, and a few are roundups: read the ones that are named.
    report_singles("all list mail", [item for key, item in messages.items() if "easy" in key], True)
    feeds = sorted((arguments.samples / "feeds").iterdir())
    entries = [entry for feed in feeds for entry in parse(feed.read_bytes(), None).entries]
    report_singles("all feed entries", entries, True)


def read_messages(archive: Path) -> dict[str, Item]:
    messages = {}
    with tarfile.open(archive) as members:
        for member in members:
            if member.isfile() and (found := re.search(r"\w+/\d{5}", member.name)):
                raw = members.extractfile(member).read()
                messages[found[0]] = mail.to_item(mail.parse_message(raw), found[0])
    return messages


def clippings_of(item: Item) -> list[Item]:
    return found.clippings if (found := split(item)) else []


def label(headline: str) -> str:
    opening = " ".join(re.findall(r"\w+", headline.casefold())[:3])
    return hashlib.blake2b(opening.encode(), digest_size=4).hexdigest()


def labels_in(title: str) -> set[str]:
    words = re.findall(r"\w+", title)
    return {label(" ".join(words[start : start + size])) for start in range(len(words)) for size in (1, 2, 3)}


def report_roundups(name: str, issues: list[tuple[Item, list[str]]], show: bool) -> None:
    found = whole = others = 0
    for item, stories in issues:
        unclaimed = [labels_in(clipping.title) for clipping in clippings_of(item)]
        whole += not unclaimed
        hits = 0
        for story in stories:
            if match := next((each for each in unclaimed if story in each), None):
                unclaimed.remove(match)
                hits += 1
        found, others = found + hits, others + len(unclaimed)
        if show and hits < len(stories):
            print(f"    {item.id}: {hits} of {len(stories)}")
    total = sum(len(stories) for _, stories in issues)
    print(
        f"{name}: {found} of {total} stories found ({found / total:.0%}) in {len(issues)} roundups; "
        f"{whole} left whole, {others} other clippings"
    )


def report_singles(name: str, items: list[Item], show: bool) -> None:
    started = time.process_time()
    parted = [item for item in items if split(item)]
    each = (time.process_time() - started) / len(items)
    print(f"{name}: {len(parted)} of {len(items)} split, {each * 1000:.2f} ms of CPU each")
    for item in parted if show else ():
        print(f"    {item.title}")


if __name__ == "__main__":
    main()
