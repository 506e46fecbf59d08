"""Count what duplicate folding joins in a stream, and what it keeps apart.

    python benchmarks/repeats.py STREAM [--show N]

A stream has no labels for repeats, so this gives two checks that need none, and pairs to read.
"""

import random
import re
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from workload import parser

from filterd.engine.facade import Filterd
from filterd.engine.plugins.cleaning import clean
from filterd.evaluate.stream import read_stream


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--show", type=int, default=0, help="print so many joined pairs whose texts differ")
    arguments = options.parse_args()
    items = [clean(item, time.time()) for item in read_stream(arguments.stream).items]
    with tempfile.TemporaryDirectory() as home, closing(Filterd(Path(home))) as library:
        source = library.store.endpoints.ensure("source", "stream", "feed")
        for start in range(0, len(items), 250):
            library.ingest.add(source, items[start : start + 250])
        stored = {each.id: each for each in library.reading.items()}
    words = {
        number: " ".join(f"{each.item.title} {each.item.text}".lower().split())
        for number, each in stored.items()
    }
    joined = [(each.story, each.id) for each in stored.values() if each.story != each.id]
    inexact = [pair for pair in joined if words[pair[0]] != words[pair[1]]]
    print(
        f"{len(joined)} of {len(stored)} items joined an earlier one; {len(inexact)} of those differ from it"
    )

    copies, templates = defaultdict(list), defaultdict(dict)
    for number, each in stored.items():
        if len(each.item.text.split()) >= 12:
            copies[words[number]].append(each.story)
            form = re.sub(r"[\d.,]+|\b[A-Z]\w+", "", " ".join(each.item.text.split()))
            templates[form][tuple(re.findall(r"\d+", each.item.text))] = each.story
    for name, groups in (
        ("exact repeats", copies.values()),
        ("same form, other figures", map(dict.values, templates.values())),
    ):
        sizes = [(len(group), len(set(group))) for group in groups]
        later, together = sum(size - 1 for size, _ in sizes), sum(size - stories for size, stories in sizes)
        print(f"{name}: {together} of {later} joined")
    for pair in random.Random(0).sample(inexact, min(arguments.show, len(inexact))):
        print("", *(words[number][:200] for number in pair), sep="\n")


if __name__ == "__main__":
    main()
