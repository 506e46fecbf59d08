"""Fuzzes the code that reads outside text. An exception fails, and so does too much time or memory.

    uv run --with atheris python fuzz/readers.py message|feed|markup|prose|roundup|description|query [libFuzzer's options]

A cost that grows with the square shows only in a long input, which a fuzzer seldom builds. So in some inputs
a piece, chosen by their hash, is repeated.
"""

import sys
import tempfile
import time
import zlib
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

with atheris.instrument_imports(include=["filterd", "filterd_plugins"]):
    from support import misread, roundups
    from support.costly import READERS

REPEATED_BYTES = 60_000
CPU_SECONDS = 4
MEGABYTES = 500
WORDS = [
    *("\n", "\n\n", "> ", "-- \n", "-" * 30, "_" * 32, "-----Original Message-----", "Forwarded message"),
    *("From: ", "Subject: ", "Reply-To: ", "List-Id: ", "Date: ", " via ", "=?utf-8?q?", "=?gbk?b?", "?="),
    *("Content-Type: ", "multipart/digest; boundary=b", "--b\n", "message/rfc822", "text/html", "; charset="),
    *("; format=flowed", "Content-Transfer-Encoding: base64", "https://a.example/?url=", "aHR0cHM6"),
    *(" or ", " and ", " not ", " but ", " by ", " for ", " about ", " such as ", " OR ", "title:", "list:"),
    *("<![CDATA[", "]]>", "<!--", "<!DOCTYPE a [", '<!ENTITY e "', "&e;", "&#", "&lt;", ' xml:base="'),
    *(
        f"<{slash}{name}>"
        for slash in ("", "/")
        for name in (
            *(
                "p",
                "pre",
                "b",
                "font",
                "table",
                "a",
                "item",
                "entry",
                "title",
                "link",
                "author",
                "name",
                "source",
            ),
            *(
                "image",
                "content",
                "category",
                "enclosure",
                "m:content",
                "m:thumbnail",
                "itunes:owner",
                "dc:creator",
            ),
        )
    ),
]
SEEDS = {
    "message": [
        *misread.MESSAGES.values(),
        b"Content-Type: multipart/alternative; boundary=b\n\n--b\n\nplain\n--b\nContent-Type: text/html\n\n<p>a\n--b--",
    ],
    "feed": [
        *misread.feeds().values(),
        b'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="a"/><content type="xhtml"><div>b</div>'
        b"</content><author><name>c</name></author></entry></feed>",
        b'{"items": [{"id": 1, "url": "a", "content_html": "<p>b", "attachments": [{"url": "c"}]}]}',
    ],
    "roundup": [
        roundups.cards(roundups.NEWS[:4])["html"].encode(),
        b"* One\n\nText.\n\nhttps://a.example/1\n\n" * 4,
    ],
    "description": [
        b'I want papers by A. Okoye on "tin" (e.g. ore), gold or silver prices, but not cans. Nothing on lead!',
        "le blé, l'orge ou le maïs, sauf 米は除く".encode(),
    ],
    "query": [b'(tin OR "palm oil") -can* title:ore author:"A Okoye" site:a.example source:feeds'],
    "markup": [b'<p dir="rtl"><font size=1><a href="x">a</a><pre>b\n</pre><img alt="c d"><div hidden>'],
    "prose": [
        b"Ann wrote:\n> a\n\nb\n-- \nc\n\nFrom: d\nSent: e\nTo: f\n\nhttps://a.example/?url=https://b.example"
    ],
}


def read_in_time(data):
    head = zlib.crc32(data).to_bytes(4)
    # Few are made long, since long ones are slow to try.
    if head[0] < 4 and data:
        start = head[1] * len(data) // 256
        piece = data[start : start + 1 + head[2] % 40]
        data = data[:start] + piece * (REPEATED_BYTES // len(piece)) + data[start:]
    started = time.process_time()
    READERS[name](data)
    if (spent := time.process_time() - started) > CPU_SECONDS:
        raise TimeoutError(f"{len(data)} bytes took {spent:.1f} s")


name, *options = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    (corpus := Path(folder, "corpus")).mkdir()
    for number, seed in enumerate(SEEDS[name]):
        (corpus / str(number)).write_bytes(seed)
    words = Path(folder, "words")
    words.write_text(
        "".join('"{}"\n'.format("".join(f"\\x{byte:02x}" for byte in word.encode())) for word in WORDS)
    )
    limits = [f"-rss_limit_mb={MEGABYTES}", "-timeout=120", "-max_len=2000", "-max_total_time=60"]
    atheris.Setup([sys.argv[0], str(corpus), f"-dict={words}", *limits, *options], read_in_time)
    atheris.Fuzz()
