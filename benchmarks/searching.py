"""Searching a store of 100,000 items, in CPU time.

python benchmarks/searching.py STREAM
"""

import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from workload import parser

from filterd.evaluate.stream import read_stream
from filterd.model import Search
from filterd.store.rows import Encoded
from filterd.store.store import Store

ITEMS = 100_000
QUERIES = (
    *("coffee", "nowhere2", '"of the"', "s*", '"the compa"*', "-the", "-said -the -of -a", "咖啡"),
    *(
        "title:(oil OR gas) -opec",
        "site:7.example.org",
        "sender:nobody@example.org",
        "source:feeds -site:org",
    ),
)


def main() -> None:
    stream = read_stream(parser(__doc__).parse_args().stream)
    with tempfile.TemporaryDirectory() as scratch, closing(Store(Path(scratch, "db"))) as store:
        store.endpoints.ensure("source", "feed", "feed")
        with store.transaction():
            for number, item in enumerate(islice(cycle(stream.items), ITEMS)):
                facets = {"site": [f"{number % 300}.example.org"]}
                numbered = replace(item, id=str(number), facets=facets)
                store.items.add(1, [(numbered, Encoded.of(numbered))], 0)
        store.run("INSERT INTO search (search) VALUES ('delete-all')")
        store.run("VACUUM")
        start, size = time.process_time(), store.value("PRAGMA page_count")
        store.index.rebuild()
        megabytes = (store.value("PRAGMA page_count") - size) * store.value("PRAGMA page_size") / 1e6
        print(f"indexing: {time.process_time() - start:.0f} s, {megabytes:.0f} MB")
        for query in QUERIES:
            start = time.process_time()
            found = store.search.page(Search(query=query), 50)
            print(f"{query}: {len(found)} in {1000 * (time.process_time() - start):.0f} ms")


if __name__ == "__main__":
    main()
