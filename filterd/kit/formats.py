"""Files that people give to the wrong command."""

import re

from filterd.api import FilterdError, UsageError
from filterd.kit.advice import Advice

_START = 100_000
_JSON = r"\s*+[\[{]"
# By name: how such a file starts or what it holds, what it is, and the command that takes it.
_FORMATS = {
    "export": (
        r'\s*+\{\s*+"type":\s*+"filterd"',
        "an export from filterd",
        "Give it to `filterd import FILE`.",
    ),
    "backup": (r"SQLite format 3", "a database", "If it is filterd's, give it to `filterd restore FILE`."),
    "opml": (
        r"\s*+<.{0,2000}?(?<=<)opml\b",
        "a list of feeds (OPML)",
        Advice.IMPORT_FEEDS,
    ),
    "feed": (
        rf'\s*+(?:<[?!][^<>]*+>\s*+)*+<(?:rss|feed|rdf:RDF)\b|{_JSON}.*?"version":\s*+"[^"]{{0,20}}jsonfeed',
        "a feed",
        Advice.ADD_FEED,
    ),
    "starred": (
        rf'{_JSON}.*?(?:com\.google\\?/starred|global\.saved|"(?:crawlTimeMsec|timestampUsec|streamId|originId'
        r'|story_permalink|feed_id|starred)"\s*+:|"(?:alternate|canonical)"\s*+:\s*+\[)'
        r'|\s*+\[\s*+\{(?=.*?"url"\s*+:)(?=.*?"title"\s*+:)',
        "a feed reader's list of starred articles",
        Advice.IMPORT_SAVED,
    ),
    "bookmarks": (r"(?i)\s*+<!doctype netscape-bookmark", "a browser's bookmarks", Advice.IMPORT_SAVED),
    "links": (
        r'(?i)(?=[^\n]{0,200}?\btitle"?[,;])(?:[\w" ]{1,30}[,;]){0,12}"?url"?[,;]',
        "a table of saved links (CSV)",
        Advice.IMPORT_SAVED,
    ),
    # One reference alone makes a good example.
    "references": (
        r"(?im)(?:\s*+%[^\n]*+)*+\s*+@[a-z]++ ?\{.*?^@[a-z]++ ?\{|\s*+TY {1,2}- .*?^TY {1,2}- "
        r"|\s*+PMID- .*?^PMID- ",
        "a list of references",
        Advice.IMPORT_SAVED,
    ),
    "mbox": (
        r"From \S++ ++\w{3} \w{3} .{10,40}?\n[\w-]++:",
        "a mailbox (mbox)",
        'Name it in the config, as a source with type = "mbox".',
    ),
}


def refuse_other_than(expected: str, data: bytes, error: type[FilterdError] = UsageError) -> None:
    """Raises if the file is plainly of another format that filterd reads, and says which command takes it."""
    start = data[:_START].decode("utf-8-sig", "replace")
    for pattern, what, advice in _FORMATS.values():
        if re.match(pattern, start, re.DOTALL):
            if expected not in _FORMATS or advice != _FORMATS[expected][2]:
                raise error(f"This is {what}.", advice=advice)
            return
