"""Splits a roundup (a newsletter, a feed entry that lists stories, a list's digest) into clippings.

A clipping is one story or post, as an item of its own. Only the layout is read, and nothing is fetched:

    markup, plain   HTML or plain text as lines
    layout          which lines might be headlines; `furniture` knows advertisements and footers
    cutting         the lines as series of `sections` with like headlines
    series          which sections of a series are stories; `essays` tells chapters from them
    choosing        which series win where they overlap, and whether they make a roundup
    digests         the posts of a digest
    clippings       stories and posts as items
"""

from filterd.text.roundups.clippings import split

__all__ = ["split"]
