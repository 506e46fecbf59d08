"""Picks as an Atom feed."""

import html
import re
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from xml.sax.saxutils import escape, quoteattr

from filterd.api import Enclosure, Pick
from filterd.kit import media
from filterd.kit.html import links_line, sanitise

MAIL = '<category term="mail"/>'
_ENTRY = re.compile(r"<entry><id>(.*?)</id>.*?</entry>\n", re.DOTALL)
_ACCOUNT = re.compile(r"<!--(urn:[\w:-]+)-->")
_MEDIA_RSS = "http://search.yahoo.com/mrss/"


def content(pick: Pick, judging_links: Mapping[str, str]) -> str:
    """The item as HTML, ending with why it was picked and the links that judge it."""
    body = media.as_html(pick.item)
    if pick.item.private:
        # An app loads images unasked, and those in mail tell the sender that it was read.
        body = sanitise(body, images=False)
    if not pick.interests:
        return body
    footer = html.escape(
        f"Picked for {pick.why}."
        + (f" From “{pick.roundup.title}”." if pick.roundup else "")
        + (f" Also in {', '.join(pick.also)}." if pick.also else "")
    )
    return f"{body}<hr><p>{footer} {links_line(judging_links)}</p>"


def entry(pick: Pick, judging_links: Mapping[str, str]) -> str:
    item = pick.item
    image = None if item.private else item.image
    return (
        f"<entry><id>{_urn(pick.ref)}</id><title>{escape(item.headline)}</title>"
        f"<updated>{_date(pick.picked)}</updated><published>{_date(item.published or pick.picked)}</published>"
        f"<author><name>{escape(item.author or pick.source_title)}</name></author>"
        + (f"<link href={quoteattr(item.url)}/>" if item.url else "")
        + (
            f'<link rel="replies" type="text/html" href={quoteattr(item.discussion)}/>'
            if item.discussion
            else ""
        )
        + "".join(map(_enclosure, item.enclosures))
        + (f'<media:thumbnail xmlns:media="{_MEDIA_RSS}" url={quoteattr(image)}/>' if image else "")
        + f"{MAIL}<!--{_urn(pick.source)}-->" * item.private
        + f'<content type="html">{escape(content(pick, judging_links))}</content></entry>\n'
    )


def feed(identity: str, interest: str, entries: Iterable[str], updated: datetime) -> bytes:
    """`identity` stays the same for as long as the feed exists."""
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">'
        f"<id>{_urn(identity)}</id><title>filterd: {escape(interest)}</title><updated>{_date(updated)}</updated>"
        f"<author><name>filterd</name></author>\n{''.join(entries)}</feed>\n"
    ).encode()


def entries_in(written: str, *, mail: bool, without: Iterable[Pick]) -> list[str]:
    """The entries of a feed that this module wrote. Their text is escaped, so only our own tags are tags."""
    found = _ENTRY.finditer(erased(written, [pick.ref for pick in without]))
    return [each[0] for each in found if mail or MAIL not in each[0]]


def erased(written: str, refs: Iterable[str]) -> str:
    """A feed that this module wrote, without the entries of those picks, and the mail of any account among them."""
    unwanted = set(map(_urn, refs))
    return _ENTRY.sub(
        lambda found: "" if unwanted & {found[1], *_ACCOUNT.findall(found[0])} else found[0], written
    )


def _enclosure(enclosure: Enclosure) -> str:
    given = {"href": enclosure.url, "type": enclosure.type, "length": str(enclosure.size or "")}
    attributes = "".join(f" {name}={quoteattr(value)}" for name, value in given.items() if value)
    return f'<link rel="enclosure"{attributes}/>'


def _urn(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"filterd:{name}").urn


def _date(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
