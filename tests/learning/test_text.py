import math

import numpy as np
import pytest

from filterd.api import Item, UsageError
from filterd.evaluate.past import Past
from filterd.text.analysis import Analyser
from filterd.text.counts import Counts
from filterd.text.weights import weigh


def terms(text, languages=("en",)):
    return set(Analyser(languages).count(Item(id="", text=text)).terms.tolist())


@pytest.mark.parametrize(
    ("description", "text"),
    [
        ("exports", "Exporting more"),
        ("U.S.", "the US said"),
        ("informatica", "Informática"),
        ("Straße", "STRASSE"),
        ("Kaffee", "Kaf\u00adfee"),
        ("coffee", "ｃｏｆｆｅｅ"),
        ("книги", "новая книга"),
        ("咖啡", "巴西咖啡出口增加"),
        ("猫", "我的猫很可爱"),
        ("커피", "커피를 마신다"),
        ("กาแฟ", "ราคากาแฟสูงขึ้น"),
        ("Python", "用Python写的"),
        ("interest", "interest rates"),
        ("computer system", "computer systems"),
    ],
)
def test_a_text_has_all_the_terms_of_its_description(description, text):
    assert set() < terms(description) <= terms(text)


@pytest.mark.parametrize(("one", "other"), [("Datenbanken", "Datenbank"), ("kirjastossa", "kirjasto")])
def test_forms_of_a_word_meet_with_no_language_configured(one, other):
    assert terms(one) & terms(other)


def test_a_configured_language_brings_its_stemmer_and_stop_words():
    assert terms("die Häuser und", ("de",)) == terms("Haus", ("de",)) != set()


def test_one_language_does_not_drop_the_topics_of_another():
    assert terms("war", ("en", "de"))
    assert not terms("the und", ("en", "de"))


def test_programming_languages_stay_apart():
    assert not terms("C++") & terms("C# and C")


def test_an_unknown_language_is_named():
    with pytest.raises(UsageError, match="'xx'"):
        Analyser(["xx"])


def test_every_term_can_be_spelled():
    item = Item(id="", title="Prices", text="rising 咖啡 \ud800", author="Ann", facets={"list": ["Beans"]})
    words = Analyser().words(item)
    assert set(words) == set(Analyser().count(item).terms.tolist())
    assert {"prices", "rising", "咖啡", "author:ann", "list:beans"} <= set(words.values())


def test_counts_survive_storage_and_are_capped():
    counts = Counts.from_bytes(Analyser().count(Item(id="", title="tea", text="tea " * 999)).to_bytes())
    assert (set(counts.title.tolist()), set(counts.body.tolist())) == ({1}, {255})


def test_weights_follow_the_formula():
    def counts(terms, title, body):
        return Counts(np.array(terms, np.uint32), np.array(title, np.uint8), np.array(body, np.uint8))

    statistics = Past([counts([1, 2], [0, 0], [1, 1]), counts([1], [0], [6])]).statistics(2)
    row = weigh([counts([1, 9], [1, 0], [1, 2])], statistics)
    expected = np.array([3 / (3 + 2) * math.log(2.5 / 2), 2 / (2 + 2) * math.log(2.5 / 1)])
    assert row.weights == pytest.approx(expected / np.linalg.norm(expected))
