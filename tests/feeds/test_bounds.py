"""No input costs a reader much more than its length."""

import subprocess
import sys

from support.app import ROOT

ITEM = '<rss version="2.0"><channel><item>'
# The reader, and what stands before, in and after a run.
RUNS = [
    ("prose", "hi", "\r\n", "x\n-----Original Message-----\nfoo"),
    ("prose", "a:", "\n", "b"),
    ("prose", "?", "key", ""),
    ("prose", "", "a b a c ", ""),
    ("markup", "", "<p><font id=#>x", ""),
    ("markup", "", "<p><b id=#>x", ""),
    ("markup", "", "<pre>\nx", ""),
    ("markup", f'<p><a title=">{"a" * 100_000}">', "<p>x", ""),
    ("message", "Subject: ", "=?utf-8?q?a?= ", "\n\nhi"),
    ("message", "From: ", "(", "\n\nhi"),
    ("message", 'Content-Type: text/plain; a="', ";", "\n\nhi"),
    ("message", "", "Content-Type: multipart/mixed; boundary=b#\n\n--b#\n", "x\n" * 20_000),
    ("feed", "", "\n", f"<!DOCTYPE a>{ITEM}"),
    ("feed", "<?xml ", 'encoding="', ITEM),
    ("feed", ITEM, "<category>#</category>", "</item></channel></rss>"),
    ("feed", f"{ITEM}<author>", "a", "</author></item></channel></rss>"),
    ("feed", f'{ITEM}<description>&lt;img src="', "a", " &gt;</description></item></channel></rss>"),
]
PROGRAM = """
import ast, resource, sys
from support.costly import READERS
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for place, (reader, before, piece, after) in enumerate(ast.literal_eval(sys.stdin.read())):
    print(place, flush=True)
    run = "".join(piece.replace("#", str(number)) for number in range(200_000 // len(piece)))
    READERS[reader](f"{before}{run}{after}".encode())
"""


def test_long_runs_are_read_within_a_cap_that_no_quadratic_reader_meets():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], input=repr(RUNS), cwd=ROOT / "tests", capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout.split()[-1:], done.stderr[-1000:])
