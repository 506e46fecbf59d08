"""A reference comes in and goes out whole, but for its markup. All are made up."""

import csv
import io
import json
import random

import pytest
from bibtexparser import parse_string
from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names

from filterd.formats.dates import MONTHS, partial_date
from filterd.formats.detect import read_saved
from filterd.formats.names import names_in
from filterd.formats.references import fields_of
from support.app import App

WHOLE = {
    "@type": "article",
    "author": "Müller, Ada\n{Peat Study Group}\nEk, B O",
    "date": "2019-03",
    "journal": "Bog Letters",
    "volume": "14",
    "number": "2",
    "pages": "11-19",
    "doi": "10.1000/x_1",
}
FILES = {
    "bibtex": r"""@Article{k, title = {Uptake by {\em Sphagnum}}, journaltitle = {Bog Letters}, file = {/home/a.pdf},
author = {M{\"u}ller, Ada and {Peat Study Group} and Ek, B O}, year = 2019, month = {March},
volume = 14, number = 2, pages = {11 -- 19}, doi = {https://doi.org/10.1000/x\_1}}""",
    "ris": "TY  - JOUR\nTI  - Uptake by <i>Sphagnum</i>\nAU  - Müller, Ada\nAU  - Peat Study Group\nAU  - Ek BO\n"
    "PY  - 2019\nDA  - Mar\nJO  - Bog Letters\nVL  - 14\nIS  - 2\nSP  - 11\nEP  - 19\nDO  - 10.1000/x_1\nER  - \n",
    "nbib": "PMID- 123\nVI  - 14\nIP  - 2\nDP  - 2019 Mar-Apr\nTI  - Uptake by\n      Sphagnum\nPG  - 11-19\n"
    "LID - S01 [pii]\nLID - 10.1000/x_1 [doi]\nFAU - Müller, Ada\nAU  - Müller A\nCN  - Peat Study Group\n"
    "FAU - Ek, B O\nAU  - Ek BO\nTA  - Bog Lett\nJT  - Bog Letters\n",
    "zotero": "Item Type,Publication Year,Author,Title,Publication Title,DOI,Url,Date,Pages,Issue,Volume\n"
    'journalArticle,2019,"Müller, Ada; Peat Study Group; Ek, B O",Uptake by <i>Sphagnum</i>,Bog Letters,10.1000/x_1,,'
    "2019-03,11–19,2,14\n",
    "pubmed": "PMID,Title,Authors,Citation,Journal/Book,Publication Year,Create Date,DOI\n"
    '123,Uptake by Sphagnum,"Müller, Ada; Peat Study Group; Ek BO.",Bog Lett. 2019 Mar;14(2):11-19. doi: 10.1000/x_1.,'
    "Bog Letters,2019,2019/04/16,10.1000/x_1\n",
}


def imported(text):
    [entry], skipped, _ = read_saved(text.encode())
    assert not skipped
    return entry.item


def exported(app):
    """As another program reads it."""
    library = parse_string(app("saved", "--format", "bibtex").out)
    assert not library.failed_blocks
    return {
        entry.key: {"@type": entry.entry_type} | {field.key: field.value for field in entry.fields}
        for entry in library.entries
    }


def bring(app, text):
    (file := app.home / "references").write_text(text)
    return app.json("saved", "import", file)


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_whole_reference(kind):
    item = imported(FILES[kind])
    assert (item.title, item.url) == ("Uptake by Sphagnum", "https://doi.org/10.1000/x_1")
    assert {name: value for name, value in fields_of(item).items() if name not in ("@key", "pmid")} == WHOLE


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ('<span style="font-variant:small-caps;">CO<sub>2</sub></span> in air', "CO2 in air"),
        (r"{\textless}i{\textgreater}Bufo{\textless}/i{\textgreater} \&amp; CO$_2$", "Bufo & CO2"),
        (r"$\less$i$\greater$Bufo$\less$/i$\greater$ {\&}amp$\mathsemicolon$ Rana", "Bufo & Rana"),
        (r"\&lt;scp\&gt;DNA\&lt;/scp\&gt; of $^{13}$C", "DNA of 13C"),
        ("<mml:math><mml:mi>x</mml:mi><mml:annotation>x</mml:annotation></mml:math>-rays", "x-rays"),
        (
            r"\textcolor{red}{Pure} $\mathrm{MgB}_2$ at \url{https://a.example/~x}",
            "Pure MgB2 at https://a.example/~x",
        ),
        ("List<T> where a < b and c > d", "List<T> where a < b and c > d"),
    ],
)
def test_markup_is_no_part_of_a_title(source, title):
    assert imported(f"@misc{{k, title = {{{source}}}}}").title == title


@pytest.mark.parametrize(
    ("texts", "date"),
    [
        (["2017", "2017/10/19"], "2017-10-19"),
        (["2019///"], "2019"),
        (["2019 Spring"], "2019"),
        (["2019/2020"], "2019"),
        (["2019 Nov-Dec 15"], "2019-11"),
        (["March 7, 2019"], "2019-03-07"),
        (["2019-02-30"], "2019-02"),
        (["2019/00/00"], "2019"),
        (["03/07/2019"], "2019"),
        (["in press"], ""),
    ],
)
def test_no_part_of_a_date_is_made_up(texts, date):
    assert partial_date(*texts) == date


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("Jane Smith", ["Jane Smith"]),
        (
            "Jane Smith, Jan van der Berg, and William H. Press",
            ["Jane Smith", "Jan van der Berg", "William H. Press"],
        ),
        ("Smith, Jane and Press, W.", ["Smith, Jane", "Press, W."]),
        ("Bai F, Feng SL.", ["Bai, F", "Feng, S L"]),
        ("Centers for Disease Control and Prevention", ["{Centers for Disease Control and Prevention}"]),
        ("World Health Organization", ["{World Health Organization}"]),
        ("Ann <ann@a.example>", ["{Ann <ann@a.example>}"]),
    ],
)
def test_people_are_told_from_organisations(byline, names):
    assert names_in(byline) == names


def random_reference(chance, number):
    def words(size):
        return " ".join(
            chance.choices(["peat", "Ærø", "R\\&D", "50\\%", "bog's", "C\\#", "泥炭", "(wet)"], k=size)
        )

    people = [
        "Jane Smith",
        "van der Berg, Jan",
        "King, Jr., Martin",
        "{Salt and Peat, Inc.}",
        "Maria {Garcia Lopez}",
    ]
    fields = {
        "title": f"{{{words(5)} {number}}}",
        "author": " and ".join(chance.choices(people, k=chance.choice([1, 2, 5, 120]))),
        "year": str(chance.choice([1687, 1969, 1970, 2019, 2999])),
    }
    optional = {name: words(2) for name in ("journal", "booktitle", "publisher", "note", "abstract")} | {
        "editor": chance.choice(people),
        "volume": str(chance.randrange(1, 99)),
        "number": "Suppl 2",
        "pages": chance.choice(["11--19", "e1523"]),
        "doi": f"10.1000/a_{number}(b)",
        "month": chance.choice(MONTHS),
        "urldate": "2020-05-09",
        "keywords": ", ".join(f"word {each}" for each in range(chance.choice([1, 30]))),
    }
    return fields | {name: value for name, value in optional.items() if chance.random() < 0.6}


def people_in(names):
    return [
        (parts.first, parts.von, " ".join(parts.last).strip("{}"), parts.jr)
        for parts in map(parse_single_name_into_parts, split_multiple_persons_names(names))
    ]


def test_references_come_whole_through_every_way_in_and_out(app, tmp_path, capsys):
    chance = random.Random(25)
    given = {f"key{number}": random_reference(chance, number) for number in range(60)}
    kinds = {key: chance.choice(["article", "book", "inproceedings"]) for key in given}
    entries = (
        f"@{kinds[key]}{{{key},\n"
        + "".join(f" {name} = {{{value}}},\n" for name, value in fields.items())
        + "}\n"
        for key, fields in given.items()
    )
    assert bring(app, "".join(entries))["added"] == len(given)
    written = exported(app)
    for key, fields in given.items():
        out = dict(written[key])
        assert out.pop("@type") == kinds[key]
        assert bool(out.pop("url", None)) == ("doi" in fields)
        month = fields.get("month")
        assert out.pop("date", None) == (month and f"{fields['year']}-{MONTHS.index(month) + 1:02}")
        for role in {"author", "editor"} & fields.keys():
            assert people_in(out[role]) == people_in(fields[role])
            out[role] = fields[role]
        assert out == fields

    moved, again = App(tmp_path / "moved", capsys), App(tmp_path / "again", capsys)
    (file := tmp_path / "export.jsonl").write_text(app("export").out)
    moved("import", file)
    (file := tmp_path / "saved.bib").write_text(moved("saved", "--format", "bibtex").out)
    again("saved", "import", file)
    assert exported(moved) == exported(again) == written
    assert app.json("saved", "import", file)["added"] == 0


def test_an_old_year_and_many_authors_are_shown_as_given(app):
    names = [f"Surname-{number}, Given Name" for number in range(120)]
    bring(app, f"@book{{k, title = {{Fens}}, year = 1970, author = {{{' and '.join(names)}}}}}")
    [item] = app.json("saved")
    assert (item["author"], item["published"][:4]) == ("; ".join(names), "1970")
    [row] = csv.DictReader(io.StringIO(app("saved", "--format", "csv").out))
    assert (row["author"], row["published"]) == (item["author"], "1970")
    assert app("saved", "--format", "markdown").out == "- Fens (1970)\n"
    assert "1970" in (listed := app("items").out) and "1970-" not in listed


def test_a_year_of_its_own_does_not_settle_a_date_in_figures():
    assert fields_of(imported("TY  - JOUR\nTI  - Fens\nPY  - 2019\nDA  - 03/07/2019\n"))["date"] == "2019"


def test_a_reference_reads_back_from_csv(app):
    bring(app, FILES["ris"])
    assert fields_of(imported(app("saved", "--format", "csv").out)) == WHOLE


def test_an_item_that_is_there_already_gains_its_reference(app, feed, news):
    story = feed(news.about("rail"))
    bring(app, f"@article{{k, title = {{{story.title}}}, url = {{{story.link}}}, volume = 3, year = 2019}}")
    app.cycle()
    assert [each["id"] for each in app.json("saved")] == [app.id_of(story)]
    assert exported(app)["k"].items() >= {"volume": "3", "year": "2019"}.items()


def test_a_reference_is_not_put_into_mail(app):
    record = {"type": "item", "source": "mail", "id": "1", "title": "Fens", "url": "https://a.example/1"}
    (file := app.home / "export.jsonl").write_text(
        '{"type":"filterd","version":1}\n' + json.dumps(record | {"private": True})
    )
    app("import", file)
    book = "@book{k, title = {Fens}, url = {https://a.example/1}, volume = 3}"
    assert [bring(app, book)["added"] for _ in range(2)] == [1, 0]
    assert (exported(app)["k"]["volume"], len(app.items())) == ("3", 2)


def test_volumes_of_one_title_stay_apart(app):
    volumes = "".join(f"@book{{k, title = {{Fens}}, year = 1999, volume = {each}}}\n" for each in (1, 2))
    assert [bring(app, volumes)["added"] for _ in range(2)] == [2, 0]
    assert sorted(each["volume"] for each in exported(app).values()) == ["1", "2"]


def test_a_star_is_exported_with_its_people(app):
    bring(
        app,
        json.dumps(
            [{"title": "T", "url": "https://a.example", "author": "Jane Smith, Bo Ek", "content": ""}]
        ),
    )
    assert [each["author"] for each in exported(app).values()] == ["Jane Smith and Bo Ek"]


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("Lee A.B.; García J.-P.; Ek Å.", ["Lee, A B", "García, J-P", "Ek, Å"]),
        ("Lee A.B., van der Berg J. P., Wu X.", ["Lee, A B", "van der Berg, J P", "Wu, X"]),
        ("Henry Ford III; Jane A. Smith", ["Henry Ford III", "Jane A. Smith"]),
    ],
)
def test_initials_after_a_surname_are_not_taken_for_it(byline, names):
    assert names_in(byline) == names


@pytest.mark.parametrize("header", ["Page start,Page end", "Start Page,End Page", "First Page,Last Page"])
def test_a_table_may_give_the_first_and_the_last_page_apart(header):
    def pages(cells):
        return fields_of(imported(f"Title,Source title,{header}\nUptake,Bog Letters,{cells}\n"))["pages"]

    assert (pages("11,19"), pages("e11,")) == ("11-19", "e11")


def test_a_publishers_table_of_search_results():
    item = imported(
        "Item Title,Publication Title,Journal Volume,Journal Issue,Item DOI\nUptake,Bog Letters,14,2,10.1000/x_1\n"
    )
    assert item.title == "Uptake"
    assert [fields_of(item)[name] for name in ("volume", "number", "doi")] == ["14", "2", "10.1000/x_1"]
