"""Splits a roundup (a newsletter, a feed entry that lists stories, an alert, a list's digest) into clippings.

A clipping is one story or post, as an item of its own. Only the layout is read, and nothing is fetched:

    markup, plain   HTML or plain text as `lines`
    layout          which lines might be headlines; `phrases` knows advertisements and footers
    sections        each headline with the lines under it, and its link
    stories         which sections are stories; `essays` tells chapters from them
    clippings       stories and the posts of `digests` as items

All but the last step only guess. The last makes a remainder of whatever no story took, so no guess loses text.
"""

from filterd.text.roundups.clippings import Split, split

__all__ = ["Split", "split"]
