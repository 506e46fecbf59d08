"""Journals' feeds: their markup, and the details that they give only in the text."""

import html
import json

import pytest

from filterd_plugins.feed.parser import parse

MATHML = 'xmlns:mml="http://www.w3.org/1998/Math/MathML"'
TITLES = {
    "A broken <tex-math>\\href</tex-math> formula": "A broken \\href formula",
    "<scp>RNA</scp> decay in <i>Arabidopsis</i>": "RNA decay in Arabidopsis",
    "<sc>l</sc>-Proline as a catalyst": "l-Proline as a catalyst",
    'The <span class="small-caps">d</span>-band centre': "The d-band centre",
    "<jats:italic>In situ</jats:italic> growth of MoS<jats:sub>2</jats:sub>": "In situ growth of MoS2",
    "<italic>E. coli</italic> at pH &lt; 4 &amp; beyond": "E. coli at pH < 4 & beyond",
    "Storing H<inf>2</inf> in salt": "Storing H2 in salt",
    f"Spin in <mml:math {MATHML}>\n <mml:msub>\n <mml:mi>CrI</mml:mi> <mml:mn>3</mml:mn></mml:msub></mml:math> films": (
        "Spin in CrI3 films"
    ),
    'The <math><semantics><mi>α</mi><annotation encoding="application/x-tex">\\alpha</annotation></semantics>'
    "</math> phase": "The α phase",
    "An <inline-formula><alternatives><tex-math>$$\\beta$$</tex-math><mml:math><mml:mi>β</mml:mi></mml:math>"
    "</alternatives></inline-formula> decay": "An β decay",
    'A 5 <inline-formula><tex-math notation="LaTeX">$\\mu$</tex-math></inline-formula>W sensor': "A 5 μW sensor",
}
WAYS = {
    "escaped": lambda title: rss(f"<title>{html.escape(title)}</title>"),
    "cdata": lambda title: rss(f"<title><![CDATA[{title}]]></title>"),
    "elements": lambda title: rss(f"<title>{title}</title>"),
    "twice": lambda title: rss(f"<title><![CDATA[{html.escape(title, quote=False)}]]></title>"),
    "atom": lambda title: (
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>{html.escape(title)}</title></entry></feed>'
    ),
    "json": lambda title: json.dumps({"items": [{"title": title, "content_text": ""}]}),
}


def rss(entry, head=""):
    return f'<rss version="2.0"><channel>{head}<item>{entry}</item></channel></rss>'


def first(body):
    return parse(body.encode(), None).entries[0]


def described(description, more="", head=""):
    return first(rss(f"<title>T</title><description>{html.escape(description)}</description>{more}", head))


@pytest.mark.parametrize("way", WAYS)
def test_a_title_is_clean_text(way):
    assert [first(WAYS[way](title)).title for title in TITLES] == list(TITLES.values())


@pytest.mark.parametrize(
    "title", ["Vec<T> and Box<U>", "When p<0.05 and n>30", "The <sub> element", "<math> is back"]
)
@pytest.mark.parametrize("way", ["escaped", "atom", "json"])
def test_what_only_looks_like_markup_stays(way, title):
    assert first(WAYS[way](title)).title == title


def test_an_abstract_in_jats_has_its_paragraphs():
    item = described("<jats:title>Abstract</jats:title><jats:p>Peat burns.</jats:p><jats:p>Slowly.</jats:p>")
    assert item.text == "Abstract\n\nPeat burns.\n\nSlowly."


@pytest.mark.parametrize(
    "description",
    [
        "<p>Publication date: 9 May 2026</p><p><b>Source:</b> Mires, Volume 3</p><p>Author(s): {}</p>",
        "Publication date: Available online 9 May 2026<br><b>Source:</b>Mires<br>Author(s): {}<br>Peat burns.",
        "Publication date: 9 May 2026 Source: Mires Author(s): {}",
        "Author(s): {}<br/><p>Peat burns.</p><br/>[Mires 12, 034] Published Sat May 09, 2026",
        "<p>Mires, Published online: 09 May 2026; doi:10.5555/1</p><p>by nobody</p><p>Authors: {}.</p>",
        "<p>by {}</p><p>First published: May 9, 2026</p>",
        "<dl><dt>Authors</dt><dd>{}</dd><dt>Published</dt><dd>2026-05-09</dd></dl>",
        "Authors: {} | Published: 2026/05/09 | DOI: 10.5555/1",
        "Authors: {}\nDate: 9 May 2026\nAbstract: Peat burns.",
        "<p>Auteur(s) : {}</p><p>Date de publication : 9 mai 2026</p>",
    ],
)
def test_the_date_and_authors_are_taken_from_the_text(description):
    authors = "Ida van der Berg, J. R. Okafor, and Mei Ōta"
    item = described(description.format(authors), head="<author>Mires Press</author>")
    assert (item.author, f"{item.published:%F}") == (authors, "2026-05-09")


@pytest.mark.parametrize(
    "description",
    [
        "By the end of May the bog had dried.",
        "By Monday, Parliament will have voted on it",
        "The book was published 9 May 1970. Its author: a man who cut peat.",
        "Date: 9 May 2026\nPlace: the town hall",
        "Publication date: May 2026",
    ],
)
def test_prose_gives_neither(description):
    item = described(description)
    assert (item.author, item.published) == (None, None)


def test_elements_beat_the_text():
    more = "<authors>Ida Berg;Mei Ota;</authors><prism:publicationDate>2026-04-01</prism:publicationDate>"
    item = described("Author(s): Someone Else<br>Published: 9 May 2026", more)
    assert (item.author, f"{item.published:%F}") == ("Ida Berg, Mei Ota", "2026-04-01")


def test_a_label_in_a_cell_of_its_own_needs_no_colon():
    entry = described(
        "<table><tr><th><b>Authors</b></th><td>Ann Lee, Bo Chen</td></tr></table><p>On rocks.</p>"
    )
    assert entry.author == "Ann Lee, Bo Chen"
    assert described("<p>Author Ann Lee Returns To Maine</p>").author is None
