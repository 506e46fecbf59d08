"""Link posts: an article on one site, put up for discussion on another.

They are known by their form. The discussion is the entry's <comments>, or its one link that is called so. The
article is the entry's link if that leads elsewhere, and otherwise a link that the entry sets apart as such.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from filterd.api import Item
from filterd.kit.urls import canonical, is_web, site_of
from filterd_plugins.feed.document import resolved
from filterd_plugins.feed.media import enclosure

_COMMENTS = r"(?:comments?|discuss(?:ion)?|kommentare?|commentaires?|comentarios?)"
_DISCUSSION = re.compile(rf"(?:\d++ |view |read )?{_COMMENTS}(?: url| link| on \w++(?: \w++)?| \(\d++)?")
_ARTICLE = re.compile(
    r"(?:(?:read |view )?(?:the )?(?:original |full )?(?:article|story)|link|url|source)(?: url| link)?"
)
# Most entries need no closer look.
_HINT_WORDS = ("omment", "omentar", "iscuss")
_HINT = re.compile(rf"(?:{'|'.join(_HINT_WORDS)})(?:[^<>]{{0,24}}+(?:</\w++>){{0,2}}?</a|\w*+(?: \w++)?:)")
_TOKEN = re.compile(
    r"""<a\s[^<>]*?href\s*+=\s*+["']?(?P<href>[^\s"'<>]++)[^<>]*+>(?P<words>(?:[^<]++|<(?!/?a\b))*+)</a>"""
    r"|(?P<bare>https?://[^\s<>]++)|(?P<line></?(?:p|br|div|td|li|hr)\b[^<>]*+>|\n)|<[^<>]*+>|(?P<text>[^<\s]++|[^\S\n])",
    re.IGNORECASE,
)
_AGGREGATORS_LINE = re.compile(
    rf"(?:(?:submitted by (?:\S++ ){{0,4}}\S++|(?:\w++ url|link|url|{_COMMENTS}): \S++|https?://\S++|\[link\]"
    rf"|\[?(?:-?\d++ )?(?:points?|votes?|{_COMMENTS})\]?(?:: \d++)?|(?:votes|score): \d++)[ |#·]*+|# )++",
    re.IGNORECASE,
)
_PICTURE = re.compile(r"""<img\s[^<>]*?src=["']([^"'<>]++)""")
_LONGEST = 100_000


class _Link(NamedTuple):
    url: str
    label: str
    """Its words, or those before it if it shows an address. A link within a sentence has none."""
    follows_discussion: bool


def as_link_post(item: Item, comments: str | None = None, related: str | None = None) -> Item:
    """`comments` and `related` are the links that the entry's own elements give. Other items stay as they are."""
    own = item.url or ""
    # A blog's comments are a part of the post's page.
    if comments and "#" in comments and not _is_elsewhere(comments, own):
        return item
    content = item.html or item.text
    may_have_links = len(content) < _LONGEST and (comments == own or _has_hint(content))
    links = list(_links(content, own)) if may_have_links else []
    discussions = {each.url for each in links if _DISCUSSION.fullmatch(each.label)}
    if not comments and len(discussions) > 1:
        return item
    discussion = comments or next(iter(discussions), own if "[link]" in item.text else "")
    if not is_web(discussion):
        return item
    article = own
    if not own or canonical(own) == canonical(discussion):
        offered = [each.url for each in links if _ARTICLE.fullmatch(each.label) or each.follows_discussion]
        # The aggregator's own line comes last, after whatever the poster wrote.
        article = offered[-1] if offered else related or own
    if not _is_elsewhere(article, discussion):
        return _without_aggregators_lines(item) if canonical(own) == canonical(discussion) else item
    if article != own and enclosure(article).type.startswith("image/"):
        return _without_aggregators_lines(replace(item, image=article))
    files = tuple(
        each for each in item.enclosures if each.url != article or each.type[:5] in ("audio", "video")
    )
    return _without_aggregators_lines(replace(item, url=article, discussion=discussion, enclosures=files))


def _has_hint(content: str) -> bool:
    may_match = any(word in content for word in _HINT_WORDS)
    return "[link" in content or (may_match and _HINT.search(content) is not None)


def _is_elsewhere(url: str, other: str) -> bool:
    ours, theirs = f".{site_of(url)}", f".{site_of(other)}"
    return is_web(url) and not (ours.endswith(theirs) or theirs.endswith(ours))


def _links(content: str, base: str) -> Iterator[_Link]:
    before, after_discussion = "", False
    for token in _TOKEN.finditer(content):
        if address := token["href"] or token["bare"]:
            words = " ".join(html.unescape(re.sub("<[^<>]*+>", "", token["words"] or "")).split())
            shows_address = bool(token["bare"]) or is_web(words)
            lead = " ".join(html.unescape(before).split())
            label = lead if shows_address or lead.endswith(":") else "" if lead[-1:].isalpha() else words
            label = label.casefold().strip("[]():»→· ")
            url = resolved(html.unescape(address), base) or ""
            yield _Link(url, label, after_discussion and shows_address and not lead)
            before, after_discussion = "", bool(_DISCUSSION.fullmatch(label))
        elif token["line"]:
            before, after_discussion = "", after_discussion and token["line"].startswith("<br")
        else:
            before = before[-100:] + (token["text"] or "")


def _without_aggregators_lines(item: Item) -> Item:
    """Who posted it and its points say nothing of its subject, and change from one poll to the next."""
    text = "\n".join(line for line in item.text.split("\n") if not _AGGREGATORS_LINE.fullmatch(line)).strip()
    if text or not item.title:
        return replace(item, text=text or item.text)
    picture = _PICTURE.search(item.html or "")
    return replace(
        item, text="", html=None, image=item.image or (html.unescape(picture[1]) if picture else None)
    )
