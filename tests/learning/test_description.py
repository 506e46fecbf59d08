import random

import pytest

from filterd.api import Item
from filterd.learn.subject import Subject, read_among
from filterd.text.analysis import Analyser
from filterd.text.connectives import CONNECTIVES
from filterd.text.phrases import Sequences

ANALYSER = Analyser()
MARKS = {"wanted": "", "example": "~", "excluded": "-", "everything": "*"}


def sequences(*items):
    return Sequences(
        ANALYSER.count_all([Item(id="", text=each) if isinstance(each, str) else each for each in items])
    )


def reading(description, *texts):
    return " | ".join(
        f"{MARKS[part.kind]}{part}" for part in read_among(description, sequences(*texts), ANALYSER)
    )


def matches(description, *items):
    return Subject.of(read_among(description, sequences(), ANALYSER), ANALYSER).matches(sequences(*items))


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("coffee, cocoa or tea", "coffee | cocoa | tea"),
        ("I am interested in news about tin and lead, please.", "tin | lead"),
        ("rail strikes, but not buses or trams", "rail strikes | -buses | -trams"),
        ("Wind power. Nothing on solar panels!", "Wind power | -solar panels"),
        ("berries except for strawberries", "berries | -strawberries"),
        ("chess (no puzzles) openings", "chess openings | -puzzles"),
        ("chess -puzzles", "chess | -puzzles"),
        ("Cycling But Not Doping", "Cycling | -Doping"),
        ("I don’t care about golf, I want tennis", "-golf | tennis"),
        ("I want to know what is happening with tin", "tin"),
        ("Keep me posted on tin", "tin"),
        ("I'd like to keep up with tin, though I don't care about cans", "tin | -cans"),
        ("I am curious about tin. I do not want to read about cans", "tin | -cans"),
        ("I want tin prices in Bolivia", "tin prices in Bolivia"),
        ("Let me know when there is news about tin", "tin"),
        ("beekeeping and honey production", "beekeeping | honey production"),
        ("Je m'intéresse au thé et à l'orge, sauf l'Inde", "thé | orge | -Inde"),
        ("no golf", "-golf"),
        ("not only golf but also tennis", "golf | tennis"),
        ("anything but golf", "* | -golf"),
        ("citrus, such as lemons and limes", "citrus | ~lemons | ~limes"),
        (
            "vaccines for malaria, dengue or cholera",
            "vaccines for malaria | vaccines for dengue | vaccines for cholera",
        ),
        ("floods and droughts in Kenya", "floods in Kenya | droughts in Kenya"),
        ("coffee prices and exports", "coffee prices | coffee exports"),
        ("Rust, C++ and .NET news", "Rust | C++ | .NET"),
        ('"research and development" budgets', "research and development budgets"),
        ("papers by Ada Okoye or J. Lindqvist", "by Ada Okoye | by J. Lindqvist"),
        ("papers by Ada Okoye on coral reefs", "coral reefs by Ada Okoye"),
        ("coral reefs, or anything by Ada Okoye", "coral reefs | by Ada Okoye"),
        ("Ich interessiere mich für Kaffee oder Kakao, aber keinen Tee", "Kaffee | Kakao | -Tee"),
        ("le blé, l'orge ou le maïs, mais pas de riz", "blé | orge | maïs | -riz"),
        ("oro, plata y cobre, excepto estaño", "oro | plata | cobre | -estaño"),
        ("нефть или газ, кроме угля", "нефть | газ | -угля"),
        ("小麦、大麦やトウモロコシ。米は除く", "小麦 | 大麦 | トウモロコシ | -米"),
        ("咖啡和可可，不包括绿茶", "咖啡 | 可可 | -绿茶"),
    ],
)
def test_structure_is_read(description, expected):
    assert reading(description) == expected


@pytest.mark.parametrize(
    "description",
    [
        "balance of payments",
        "U.S. dollar",
        "big o notation",
        "vitamin e supplements",
        "Doctors Without Borders",
        "love songs",
        "study abroad",
        "reading",
        "talks between Chile and the United States",
        "no-till farming",
        "pollination by bees",
        "news agencies",
        "work in Germany",
        "interest rates",
        "世界和平",
    ],
)
def test_words_that_only_look_like_structure_stay_as_they_are(description):
    assert reading(description) == description


def test_the_items_settle_whether_a_list_shares_a_word():
    assert reading("palm oil and wheat", "palm oil rose", "wheat fell") == "palm oil | wheat"
    assert (
        reading("gold or silver prices", "gold prices rose", "silver prices fell")
        == "gold prices | silver prices"
    )
    assert reading("coal or natural gas", "coal mines", "natural gas fields") == "coal | natural gas"


def test_any_text_is_read():
    dice = random.Random(0)
    words = [" ".join(entry) for each in CONNECTIVES.values() for entry in each.roles]
    words += [*'.,;:()"“”-/', "tin", "Ada", "J.", "palm oil", "\0", "🙂"] * 40
    for _ in range(1500):
        description = " ".join(dice.choices(words, k=dice.randint(1, 12)))
        parts = read_among(description, sequences("palm oil and tin"), ANALYSER)
        assert parts and all(str(part) or part.kind == "everything" for part in parts), description
        Subject.of(parts, ANALYSER).matches(sequences("palm oil and tin", ""))


def test_a_phrase_is_found_in_any_inflection_but_not_across_items_or_the_title():
    split = Item(id="", title="On interest", text="Rates of decay")
    found = matches(
        "interest rates", "The interest rate rose", "rates of interest", split, "interest", "rates"
    )
    assert found.mentions.tolist() == [1, 0, 0, 0, 0]
    assert matches("interest", "international", Item(id="", title="Interests")).mentions.tolist() == [0, 2]
    assert matches("咖啡价格", "今天的咖啡价格上涨", "价格和咖啡").mentions.tolist() == [1, 0]


def test_one_alternative_is_a_full_match_and_a_rare_word_does_not_stand_for_two():
    assert matches("tin or palm oil", "tin", "palm oil", "palm trees").coverage.tolist() == [1, 1, 0.5]
    whole, apart, part = matches(
        "glacier photos", "glacier photos", "photos show a glacier", "glacier " * 9
    ).closeness
    assert whole > apart > part


@pytest.mark.parametrize(
    ("authors", "expected"),
    [
        ("Bo Chen, Ada Okoye, Li Wei", True),
        ("Okoye, Ada; Chen, Bo", True),
        ("Chen, Bo and Okoye, Ada N.", True),
        ("A. Okoye", True),
        ("ADA N. ÓKOYE <ada@example.org>", True),
        ("Ada Chen, Bo Okoye", False),
        ("Alan Okoye", False),
        (None, False),
    ],
)
@pytest.mark.parametrize("description", ["papers by ada okoye", "Ada Okoye"])
def test_an_author_is_found_however_the_list_is_written(description, authors, expected):
    assert matches(description, Item(id="", text="reefs", author=authors)).by_author.tolist() == [expected]
