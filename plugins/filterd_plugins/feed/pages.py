"""What web pages have to offer: the address of their feed, and an article's whole text."""

from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin

from filterd.api import Item, Response
from filterd.kit.html import MAX_HTML, parse_html, to_text

_FEED_TYPES = ("rss", "atom", "feed+json", "rdf")
_USUAL_PLACES = ("feed", "feed.xml", "index.xml", "rss.xml", "atom.xml", "/feed", "/rss")


def feed_candidates(page: Response) -> dict[str, bool]:
    """Likeliest first: the feeds that the page declares (True), then those it links to, then the usual places."""
    tree = parse_html(page.body[:MAX_HTML].decode(errors="replace"))
    declared = [
        node.attributes
        for node in tree.css('link[rel~="alternate" i][href], link[rel~="feed" i][href]')
        if any(kind in (node.attributes.get("type") or "rss").lower() for kind in _FEED_TYPES)
        and "hreflang" not in node.attributes
    ]
    declared.sort(key=lambda link: "comment" in f"{link.get('title')} {link['href']}".lower())
    links = [node.attributes["href"] or "" for node in tree.css("a[href]")]
    linked = [href for href in links if href.rstrip("/").endswith(("/feed", "rss", "atom", ".xml"))]
    base = (node.attributes["href"] if (node := tree.css_first("base[href]")) else None) or ""
    named = [link["href"] or "" for link in declared[:4]]
    candidates: dict[str, bool] = {}
    for href in [*named, *linked[:2], *_USUAL_PLACES]:
        with suppress(ValueError):
            candidates.setdefault(urljoin(urljoin(page.url, base), href.strip()), href in named)
    return candidates


def with_full_text(item: Item, page: Response) -> Item:
    import trafilatura  # An extra, which may not be installed.

    markup = trafilatura.extract(
        page.body[: 5 * MAX_HTML],
        url=page.url,
        output_format="html",
        include_comments=False,
        include_links=True,
    )
    text = to_text(markup or "")
    return replace(item, text=text, html=markup) if len(text) > len(item.text) else item
