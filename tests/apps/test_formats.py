"""Other programs' files, in and out. The samples follow each producer's exporter, with made-up entries."""

import csv
import io
import json
import random
import re
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from filterd.api import Item, UsageError
from filterd.formats import detect
from filterd.formats.detect import read_saved
from filterd.formats.export import FORMATS, Exported
from filterd.formats.latex import from_latex

TITLE, URL = "Café prices & the R&D <gap>", "https://news.example/a_b?id=1&copy=2"
ESCAPED = "Café prices &amp; the R&amp;D &lt;gap&gt;"
PUBLISHED, SAVED = datetime(2019, 3, 7, tzinfo=UTC), datetime(2020, 5, 9, tzinfo=UTC)
PUBLISHED_AT, SAVED_AT = int(PUBLISHED.timestamp()), int(SAVED.timestamp())


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


def reader_file(**fields):
    entry = {"title": ESCAPED, "published": PUBLISHED_AT, "origin": {"title": "Bean News"}} | fields
    return as_json({"id": "user/-/state/com.google/starred", "items": [entry]})


SAMPLES = {
    "freshrss": reader_file(
        timestampUsec=f"{SAVED_AT}000000",
        alternate=[{"href": URL, "type": "text/html"}],
        content={"content": "<p>Beans are dear.</p>"},
        author=";Müller, Ada",
        categories=["user/-/state/com.google/starred", "user/-/label/beans"],
    ),
    "inoreader": reader_file(
        crawlTimeMsec=f"{PUBLISHED_AT}000",
        updated=0,
        starred=SAVED_AT,
        canonical=[{"href": URL}],
        alternate=[{"href": "https://proxy.example/1"}],
        summary={"direction": "ltr", "content": "Beans are dear."},
        author="Müller, Ada",
        categories=["user/1005/state/com.google/read", "user/1005/label/beans"],
    ),
    "feedbin": as_json(
        [
            {
                "id": 7,
                "title": TITLE,
                "author": None,
                "content": "<p>Beans are dear.</p>",
                "url": URL,
                "published": "2019-03-07T00:00:00.000000Z",
                "created_at": "2020-05-09T00:00:00.000000Z",
            }
        ]
    ),
    "miniflux": as_json(
        {
            "total": 1,
            "entries": [
                {
                    "title": TITLE,
                    "url": URL,
                    "published_at": "2019-03-07T01:00:00+01:00",
                    "created_at": "2019-03-08T00:00:00.123456789Z",
                    "changed_at": "2020-05-09T00:00:00Z",
                    "content": "Beans are dear.",
                    "starred": True,
                    "tags": None,
                    "feed": {"title": "Bean News"},
                }
            ],
        }
    ),
    "bookmarks": f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<H1>Bookmarks</H1>
<DL><p>
    <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Bookmarks bar</H3>
    <DL><p>
        <DT><H3>beans</H3>
        <DD>A folder's note
        <DL><p>
            <DT><A HREF="{URL}" ADD_DATE="{SAVED_AT}" ICON="data:image/png;base64,AAAA">{ESCAPED}</A>
            <DD>Beans are dear.
        </DL><p>
    </DL><p>
</DL><p>
""",
    "bibtex": r"""% Encoding: UTF-8
@string{bn = "Bean"}
@article{muller_cafe_2019,
	title = {Café prices \& the {R}\&{D} {\textless}gap{\textgreater}},
	url = {https://news.example/a_b?id=1&copy=2},
	abstract = {Beans are
		dear.},
	urldate = {2020-05-09},
	journal = BN # " News",
	author = {M{\"u}ller, Ada},
	month = mar, day = 7,
	year = {2019},
	keywords = {beans},
}
""",
    "ris": f"""Provider: a publisher

TY  - JOUR
TI  - {TITLE}
AU  - Müller, Ada
T2  - Bean News
AB  - Beans are
dear.
DA  - 2019/03/07/
PY  - 2019
UR  - {URL}
Y2  - 2020/05/09/
KW  - beans
ER  -
""",
}


def read(text):
    return read_saved(text.encode())[:2]


@pytest.mark.parametrize("kind", SAMPLES)
def test_each_format_gives_the_entry_with_its_dates(kind):
    [entry], skipped = read(SAMPLES[kind])
    item = entry.item
    assert (item.title, item.url, entry.saved, skipped) == (TITLE, URL, SAVED, [])
    assert item.published == (SAVED if kind == "bookmarks" else PUBLISHED)
    assert "Beans are dear." in (item.text or item.html)
    if kind not in ("feedbin", "miniflux"):
        assert item.facets == {"tag": ["beans"]}
    if kind not in ("feedbin", "miniflux", "bookmarks"):
        assert (item.author, item.location["publication"]) == ("Müller, Ada", "Bean News")
    assert item.id == read(SAMPLES["feedbin"])[0][0].item.id


def other_case(text):
    names = r'"\w+":|</?[A-Z]\w*|\b[A-Z_]+(?==")|^@\w+|^\t\w+ =|^\w\w  -'
    return re.sub(names, lambda found: found[0].swapcase(), text, flags=re.MULTILINE)


@pytest.mark.parametrize("kind", SAMPLES)
def test_encoding_line_ends_and_letter_case_change_nothing(kind):
    text = SAMPLES[kind]
    clean = read(text)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        assert read_saved(text.encode(encoding))[:2] == clean
    for changed in (
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        f"\n\n{text.strip()}",
        other_case(text),
    ):
        assert changed != text
        assert read(changed) == clean
    with pytest.raises(UsageError, match=r"not UTF-8.*line \d+.*save it as UTF-8"):
        read_saved(text.encode("cp1252"))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"name,price\na,3\n",
        b'<html><a href="https://a.example">a page</a></html>',
        b'<?xml version="1.0"?><opml><body/></opml>',
        b'{"version": "https://jsonfeed.org/version/1", "items": [{"id": "1", "url": "https://a.example"}]}',
        b'{"a": 1}\n{"a": 2}\n',
        b"[1, 2]",
        b"[" * 100_000,
        b"[web]\nport = 1\n",
        b"PK\3\4",
        b"%PDF-1.4\n\xe2\xe3",
        b"@echo off\n",
    ],
    ids=lambda data: repr(data[:20]),
)
def test_another_kind_of_file_is_told_the_kinds(data):
    with pytest.raises(UsageError, match=r"starred\.json.*Feedbin.*Miniflux.*bookmarks.*BibTeX and RIS"):
        read_saved(data)


def test_damaged_and_oversized_files_say_so(monkeypatch):
    with pytest.raises(UsageError, match="cut short at line 6"):
        read(SAMPLES["feedbin"][:80])
    monkeypatch.setattr(detect, "MAX_BYTES", 10)
    with pytest.raises(UsageError, match="at most"):
        read(SAMPLES["feedbin"])


@pytest.mark.parametrize(
    ("text", "titles", "skipped"),
    [
        (
            '[{"url": "https://a.example", "starred": true, "title": 1984}, 3, {"url": null}, '
            '{"title": "Plain", "starred": false}]',
            ["1984"],
            ["entry 2", "entry 3", "Plain"],
        ),
        (
            '<DL><DT><A HREF="place:sort=8">Recent</A><DT><A HREF="javascript:go()"></A>\n'
            '<DT><A HREF="HTTP://a.example">One</A><DD>see <a href="https://b.example">this</a>'
            '<DT><A HREF="https://c.example">Unclosed<DT><A HREF="https://d.example">Last',
            ["One", "Unclosed", "Last"],
            ["Recent", "line 1"],
        ),
        (
            "@misc{k, title={One}}\n@misc{k, title={Same key}}\n@misc{b, title={Open,\n"
            '@misc{c, title="C\\# and F# {"}x", title={Twice}}\n%@misc{d, title={Off}}\n@comment{x}\n@misc{e, year=1}',
            ["One", "Same key", 'C# and F# "x'],
            ["line 3", "line 7"],
        ),
        (
            "TY  - JOUR\nT1\u00a0 – No end\nTY  - JOUR\nER  - \nTY - BOOK\nZZ - odd\nmore\nTI - Cut\n short",
            ["No end", "Cut short"],
            ["line 3"],
        ),
    ],
    ids=["json", "bookmarks", "bibtex", "ris"],
)
def test_every_entry_is_accounted_for(text, titles, skipped):
    found, left = read(text)
    assert [entry.item.title for entry in found] == titles
    assert [each.entry for each in left] == skipped


@pytest.mark.parametrize(
    ("about", "said"),
    [
        ({"total": 250}, "only 1 of your 250 stars"),
        ({"continuation": "x"}, "more follow"),
        ({"total": 1}, None),
    ],
)
def test_a_file_with_only_some_of_the_stars_says_so(about, said):
    found, _, incomplete = read_saved(as_json(json.loads(SAMPLES["miniflux"]) | about).encode())
    assert len(found) == 1 and (said in incomplete if said else incomplete is None)


@pytest.mark.parametrize("states", [["starred", "read", "reading-list"], ["read", "reading-list"]])
def test_an_entry_that_is_only_labelled_is_no_star(states):
    items = [
        {"title": state, "origin": {}, "categories": [f"user/-/state/com.google/{state}", "user/-/label/a"]}
        for state in states
    ]
    found, skipped = read(as_json({"id": "user/ann/state/org.freshrss/starred", "items": items}))
    assert [entry.item.title for entry in found] == states[:-2]
    assert [(each.entry, each.reason) for each in skipped] == [
        (state, "it is not starred") for state in states[-2:]
    ]


def test_entries_that_share_an_address_stay_apart_in_any_order():
    episodes = [
        {"url": "https://pod.example/", "title": f"Episode {n}", "content": "notes"} for n in (1, 2, 1)
    ]
    ids = [entry.item.id for entry in read(as_json(episodes))[0]]
    assert ids[0] == ids[2] != ids[1]
    assert [entry.item.id for entry in read(as_json(episodes[1:]))[0]] == ids[1:]


@pytest.mark.parametrize(
    ("fields", "url"),
    [
        (r"doi={10.1000/a\_b<1>}", "https://doi.org/10.1000/a_b%3C1%3E"),
        ("doi={https://doi.org/10.1000/x}", "https://doi.org/10.1000/x"),
        (r"howpublished={\url{https://a.example/~x\_y}}", "https://a.example/~x_y"),
        ("eprint={2101.00001}, archivePrefix={arXiv}", "https://arxiv.org/abs/2101.00001"),
        ("journal={arXiv preprint arXiv:1412.6980}", "https://arxiv.org/abs/1412.6980"),
        ("journal={arXiv preprint cs/0205070}", "https://arxiv.org/abs/cs/0205070"),
        ("journal={CoRR}, volume={abs/1412.6980}", "https://arxiv.org/abs/1412.6980"),
        ("url={file:///home/a.pdf}", None),
    ],
)
def test_a_paper_finds_its_address(fields, url):
    assert read(f"@article{{k, title={{T}}, {fields}}}")[0][0].item.url == url


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\c cava Stra\ss e \v{S}koda \'{\i} {\o}", "çava Straße Škoda í ø"),
        (r"50% of \emph{Homo sapiens}, {\em all}", "50% of Homo sapiens, all"),
        (r"$\alpha$-synuclein costs $5 or $6, \$7", "α-synuclein costs $5 or $6, $7"),
        (r"\LaTeX{} 1--2 ``so'' \href{a}{b}", "LaTeX 1–2 “so” ab"),
    ],
)
def test_latex_becomes_text(source, text):
    assert from_latex(source) == text


def awkward_items():
    pieces = [
        *"{}[]()<>\\\"'`*_#$%&~^|@=+-;,.!1 ",
        "--",
        "](",
        "<b>",
        "&amp;",
        "@misc{",
        " and ",
        "é",
        "\\emph",
    ]
    chance = random.Random(1)
    titles = ["=SUM(A1)", "+1", "-1", "@x", "a;=1", "1. First", "</A><script>", "}", "{", "\\"]
    titles += [" ".join("".join(chance.choices(pieces, k=8)).split()) for _ in range(300)]
    return [
        Exported(
            number=number,
            item=Item(
                id="", title=title, author=title, url=f'https://a.example/{number}/(a)"{{b?c=1&copy;=2'
            ),
            source=title,
            saved=SAVED,
            interests=["beans"],
        )
        for number, title in enumerate(titles)
    ]


@pytest.mark.parametrize("kind", ["bibtex", "bookmarks"])
def test_an_export_reads_back_whole(kind):
    items = awkward_items()
    written = FORMATS[kind].write(items)
    found, skipped = read(written)
    assert [(entry.item.title, entry.item.url, entry.saved) for entry in found] == [
        (each.title, each.url, SAVED) for each in items
    ]
    assert not skipped
    if kind == "bibtex":
        assert all(
            line.count("{") == line.count("}") for line in written.splitlines() if line.startswith(" ")
        )


def test_markdown_renders_each_title_as_a_link_and_nothing_else():
    items = awkward_items()
    page = LexborHTMLParser(MarkdownIt().enable("strikethrough").render(FORMATS["markdown"].write(items)))
    assert {node.tag for node in page.css("body *")} == {"ul", "li", "a"}
    assert [(link.text(), link.attributes["href"]) for link in page.css("a")] == [
        (each.title, each.url) for each in items
    ]


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_is_a_formula(delimiter):
    items = awkward_items()
    written = FORMATS["csv"].write(items)
    cells = [cell for line in written.splitlines() for cell in next(csv.reader([line], delimiter=delimiter))]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    titles = [row["title"] for row in csv.DictReader(io.StringIO(written))]
    assert [title.replace("'", "") for title in titles] == [each.title.replace("'", "") for each in items]


@pytest.mark.parametrize("title", ["{Peat}", '"Peat"'])
def test_a_missing_comma_does_not_make_two_fields_one(title):
    text = f"@book{{a,\n title = {title}\n author = {{Ek}}}}\n@book{{b, title = {{If {{x}} n = 2}}}}"
    [entry], [skipped] = read(text)
    assert entry.item.title == "If x n = 2"
    assert (skipped.entry, "comma" in skipped.reason) == ("line 1", True)


def test_authors_are_told_apart_across_no_break_spaces():
    [entry], _ = read("@book{a, title = {Peat}, author = {Ek\xa0and\xa0Moss}}")
    assert entry.item.author == "Ek; Moss"
