"""Time the default embedding model, on one core.

    python benchmarks/embed.py STREAM

It needs the `semantic` extra, and downloads the model once.
"""

import time
from pathlib import Path

from workload import parser

from filterd.evaluate.stream import read_stream
from filterd.system.config import DEFAULT_MODEL
from filterd.system.embedding import Embedder

ITEMS = 1000


def main() -> None:
    items = read_stream(parser(__doc__).parse_args().stream).items[:ITEMS]
    embedder = Embedder(DEFAULT_MODEL, Path.cwd())
    start = time.perf_counter()
    for item in items:
        embedder.embed(item)
    print(f"{len(items) / (time.perf_counter() - start):.0f} items a second")


if __name__ == "__main__":
    main()
