"""Ten times the feeds, and ten times the interests.

    python benchmarks/many.py STREAM

Feeds list four entries each. In the next poll every twentieth feed has a new one.
"""

import tempfile
from contextlib import closing
from pathlib import Path

from workload import Feeds, filterd, make_home, parser

from filterd.evaluate.stream import read_stream


def main() -> None:
    stream = read_stream(parser(__doc__).parse_args().stream)
    for count, interests in ((300, 15), (3000, 15), (3000, 150)):
        with tempfile.TemporaryDirectory() as scratch, closing(Feeds(stream, count, entries=4)) as feeds:
            home = make_home(Path(scratch, "home"), stream, feeds.urls, interests)
            costs = {"import": filterd(home, "run", "--once")}
            feeds.publish(range(0, count, 20))
            costs |= {"next poll": filterd(home, "run", "--once"), "inbox": filterd(home, "inbox")}
        figures = (f"{work} {cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for work, cost in costs.items())
        print(f"{count} feeds, {interests} interests:", "; ".join(figures), flush=True)


if __name__ == "__main__":
    main()
