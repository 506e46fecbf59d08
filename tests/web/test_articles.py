"""An item's text, as the page rewrites it."""

import re

import pytest

from filterd.api import Item
from filterd.model import Stored
from filterd.web.articles import readable

URL = "https://example.org/post"


def body(markup):
    item = Item(id="1", html=markup, url=URL)
    names = {"source_name": "", "source_title": "", "source_names": frozenset()}
    return str(readable(Stored(id=7, item=item, source=1, arrived=0, story=7, **names)).body)


@pytest.mark.parametrize(
    "markup",
    [
        f'<sup id="r"><a href="{URL}/#n">1</a></sup><p id="n">Note <a href="{URL}#r">back</a></p>',
        '<a name="_ftnref1" href="#_ftn1">1</a><a name="_ftn1" href="#_ftnref1">back</a>',
        '<a id="fnref:1" href="https://example.org/#fn:1">1</a><p id="fn:1"><a href="https://example.org/#fnref:1">b</a></p>',
        # As earlier releases stored it.
        f'<sup><a href="{URL}#fn1">1</a></sup><p>Note <a href="{URL}#fnref1">back</a></p>',
    ],
)
def test_a_note_and_its_mark_link_to_each_other(markup):
    shown = body(markup)
    targets, ids = re.findall(r'href="#([^"]+)"', shown), re.findall(r' id="([^"]+)"', shown)
    assert (
        len(set(targets)) == 2 and set(targets) <= set(ids) and all(each.startswith("in-7-") for each in ids)
    )


def test_links_to_other_pages_stay():
    for address in (f"{URL}#comments", "https://example.org/other#top"):
        assert f'href="{address}"' in body(f'<p id="top"><a href="{address}">there</a></p>')


def test_no_image_is_left_and_only_pictures_get_a_placeholder():
    shown = body(
        '<img src="https://a.example/x?a=1&b=2" alt="&quot;><img src=//b.example> {0}"><img src="https://a.example/" '
        'width="1"><img src="https://a.example/" alt="🙂"><p title="<img src=x>"><img src="/relative" alt="<b>"></p>'
    )
    assert (
        shown.count("<button") == 1
        and 'data-src="https://a.example/x?a=1&amp;b=2"' in shown
        and "🙂" in shown
    )
    assert not re.search("<img|<b>", re.sub(r'"[^"]*"', "", shown))
