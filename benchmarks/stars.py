"""Importing many stars, in each format, and making interests of them.

    python benchmarks/stars.py STREAM [--entries 20000]

The stream's items come round again under other addresses.
"""

import json
import resource
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

from workload import as_html, filterd, parser

from filterd.api import Item
from filterd.evaluate.stream import read_stream
from filterd.formats.latex import to_latex


def files(items: Sequence[Item]) -> dict[str, str]:
    entries = [
        {
            "title": escape(item.title),
            "alternate": [{"href": item.url}],
            "content": {"content": as_html(item)},
        }
        for item in items
    ]
    return {
        "bookmarks": "".join(f'<DT><A HREF="{item.url}">{escape(item.title)}</A>\n' for item in items),
        "bibtex": "".join(
            f"@article{{k{number},\n title = {{{to_latex(item.title)}}},\n url = {{{item.url}}},\n"
            f" abstract = {{{to_latex(item.text)}}},\n}}\n"
            for number, item in enumerate(items)
        ),
        "ris": "".join(
            f"TY  - JOUR\nTI  - {item.title}\nUR  - {item.url}\nAB  - {' '.join(item.text.split())}\nER  - \n"
            for item in items
        ),
        "starred.json": json.dumps({"items": entries}),
    }


def report(name: str, home: Path, *arguments: object) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cost = filterd(home, *arguments)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(
        f"{name:24}{cost.seconds:6.1f} s, {used:5.1f} s of processor time, {cost.megabytes:4.0f} MB",
        flush=True,
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--entries", type=int, default=20_000)
    arguments = options.parse_args()
    stream = read_stream(arguments.stream).items
    items = [
        replace(stream[n % len(stream)], url=f"https://example.org/{n}") for n in range(arguments.entries)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in files(items).items():
            home, file = Path(scratch, f"home-{name}"), Path(scratch, name)
            file.write_text(text)
            report(name, home, "saved", "import", file)
        report("the same again", home, "saved", "import", file)
        report("suggest", home, "interest", "suggest")
        report("suggest and accept all", home, "interest", "suggest", "--yes")


if __name__ == "__main__":
    main()
