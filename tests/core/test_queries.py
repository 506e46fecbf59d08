"""The query language, and that a query matches the same items wherever it is used."""

import random
from contextlib import closing

import pytest

from filterd.api import Item
from filterd.engine.scoring.rules import first_match, parse_rule
from filterd.model import Search
from filterd.query import QueryError, found_words, matches, parse, tokens
from filterd.query.syntax import DEEPEST
from filterd.store.rows import Encoded
from filterd.store.store import Store

ITEM = Item(
    id="",
    title="Café prices rise at the state university, says O\u2019Neill",
    text="C++17 and C# on Apple™ cost €5 🔥. Write to ann@example.org. Straße, Łódź, ΚΑΦΈΣ, Ёлка, "
    "我喝咖啡了, 커피를, ｆｕｌｌ, hy\xadphen, שָׁלוֹם, हिन्दी. Running std::vector at 12:30.",
    author="Zoë Williams <zoe@mail.example.org>",
    facets={
        "sender": ["zoe@mail.example.org"],
        "list": ["dev.lists.example.org"],
        "site": ["blog.example.org"],
        "tag": ["#Machine Learning", "cs.CL"],
    },
)
FOUND = """
cafe | CAFÉ | cafe\u0301 | price | run | "cafe price" | “café prices” | „café prices“ | «café prices»
o'neill | c++ | c#
universit* | runn* | "state universit"* | "state universit*" | apple | € | 🔥 | ann@example.org | strasse | lodz
καφες | елка
咖啡 | 咖 | 커피 | full | hyphen | שלום | हिन्दी | std::vector | 12:30 | williams | tea OR cafe | cafe AND rise | -tea
NOT tea | \u2013tea | cafe -(tea OR milk) | -(-cafe) | cafe & rise - says | title:rise | Title:(tea OR rise) | -title:apple
author:"zoe williams" | author:will* | sender:example.org | sender:<Zoe@mail.example.org> | sender:zoe* | list:dev
list:dev@lists.example.org | site:https://www.example.org/a | tag:"machine learning" | tag:cs.* | source:Tech
"""
MISSED = """
caf | "prices cafe" | c | f# | universe* | "cafe universit*" | "neill c++" | 啡咖 | £ | हिन | -cafe
tea or cafe | title:apple
tea cafe OR rise | author:william | author:cafe | sender:ample.org | sender:oe@mail.example.org | site:blog | list:de
tag:machine | tag:cs | source:other | -source:tech | title:(-rise)
"""


def cases(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split("|")]


def test_what_a_query_matches():
    assert [query for query in cases(FOUND) if not matches(query, ITEM, {"tech"})] == []
    assert [query for query in cases(MISSED) if matches(query, ITEM, {"tech"})] == []


def test_the_found_words_are_spelled_as_in_the_item():
    found = found_words('"cafe price" universit* 咖啡 c++ run -rise OR tea', ITEM)
    assert found == {"Café prices", "university", "咖啡", "C++", "Running"}


@pytest.mark.parametrize(
    ("query", "at", "reason"),
    [
        ('tea "green leaf', '"green', "never closed"),
        ("咖啡 (tea OR milk", "(tea", "never closed"),
        ("tea) milk", ") milk", "never opened"),
        ("tea () milk", "()", "no word"),
        ("tea OR", "OR", "after it"),
        ("tea OR OR milk", "OR OR", "after it"),
        ("OR tea", "OR", "before it"),
        ("tea autor:ann", "autor", "Did you mean author:"),
        ("tea title:", "title", "needs"),
        ("title: tea", "title", "no space"),
        ("title:(author:ann)", "author", "another field"),
        ("te*a", "*a", "end a word"),
        ("...", "...", "no word"),
        ("(" * 11 + "tea" + ")" * 11, "(tea", "at most 10 deep"),
        ("a " * 500 + "tea", "tea", "at most 1000 characters"),
    ],
)
def test_a_broken_query_points_at_the_place(query, at, reason):
    with pytest.raises(QueryError, match=reason) as caught:
        parse(query)
    _, shown, caret = str(caught.value).replace("咖啡", "wide").splitlines()
    assert shown[caret.index("^") :].startswith(at)


def test_a_broken_query_is_refused_wherever_it_is_given(app):
    for command in (
        ["items", "(tea"],
        ["saved", "(tea"],
        ["interest", "add", "tea", "tea", "--must", "(tea"],
        ["interest", "add", "tea", "--always", "query:(tea"],
        ["interest", "add", "tea", "tea", "--never", "query:(tea"],
    ):
        assert app(*command, status=2).err.endswith("  (tea\n  ^\n")
    assert "no source" in app("interest", "add", "tea", "tea", "--must", "source:nowhere", status=2).err
    assert app.json("interest", "list") == []


@pytest.mark.parametrize(
    "rule",
    [
        "sender:a.org OR sender:example.org",
        "title:cafe",
        "tea OR cafe",
        "tag:cs.*",
        "author:zoe -tea",
        "list:(a OR dev)",
    ],
)
def test_a_rule_that_can_only_be_a_query_is_one(rule):
    assert first_match([parse_rule("always", rule)], ITEM, set())


WORDS = """price prices pricing happy happiness university universe dying the café CAFE cafe\u0301 Straße STRASSE İstanbul
ΟΔΟΣ οδός кофе Кофейня Häuser haus 咖啡 我喝咖啡了 啡 コーヒー ｺｰﾋｰ 커피를 커피 กาแฟ قَهْوَة قهوة हिन्दी c++ C++17 c# c
a@b.org b.org
foo-bar foo_bar foo don't don\u2019t 3.14 ½ € €5 🔥 ☕\ufe0f ﬁne fine near and every§ ·prices a\u200bb {title} ^x""".split()  # noqa: SIM905
WORDS += ["x" * 70, "x" * 80]
FACETS = {
    "sender": ["ann@b.org", "bob@mail.b.org", "zoë@c.example"],
    "list": ["dev.b.org", "users@c.example"],
    "site": ["b.org", "blog.b.org", "c.example"],
    "tag": ["#Café", "machine learning", "c++", "咖啡"],
}
VALUES = {name: [*values, "b.org", "dev", "cafe"] for name, values in FACETS.items()}


def random_item(chance, number):
    def text(most):
        return chance.choice([" ", ", ", "\n"]).join(chance.choices(WORDS, k=chance.randint(0, most)))

    facets = {name: chance.sample(values, chance.randint(0, 2)) for name, values in FACETS.items()}
    return Item(id=str(number), title=text(5), text=text(30), author=text(2) or None, facets=facets)


def random_query(chance, depth=3):
    roll = chance.random()
    if depth and roll < 0.6:
        parts = [random_query(chance, depth - 1) for _ in range(chance.randint(1, 3))]
        return f"{chance.choice(['', '', '-'])}({chance.choice([' ', ' OR ', ' OR ']).join(parts)})"
    field = chance.choice(["", "", "", "", "title", "author", "source", *FACETS])
    if field == "source":
        return f"source:{chance.choice(['one', 'Two', 'tech', 'tech/deep', 'feeds', 'gone'])}"
    value = chance.choice(
        VALUES.get(field) or [*WORDS, *(f"{each} {chance.choice(WORDS)}" for each in WORDS[:30])]
    )
    if chance.random() < 0.25:
        value = value[: chance.randint(2, 12)] + "*"
    if " " in value or chance.random() < 0.2:
        value = chance.choice(['"{}"', "“{}”", "«{}»"]).format(value)
    return f"{chance.choice(['', '', '-'])}{field and field + ':'}{value}"


@pytest.fixture
def store(tmp_path):
    chance = random.Random(0)
    with closing(Store(tmp_path / "filterd.db")) as store:
        for name, plugin in ("one", "feed"), ("two", "feed"), ("mail", "imap"):
            store.endpoints.ensure("source", name, plugin)
        sources = [each.id for each in store.endpoints.every("source")]
        store.endpoints.update(sources[0], folder="Tech/Deep")
        with store.transaction():
            items = [random_item(chance, number) for number in range(90)]
            for item in items:
                store.items.add(chance.choice(sources), [(item, Encoded.of(item))], 0)
        yield store


def test_a_search_and_a_rule_match_the_same_items(store):
    chance, telling = random.Random(1), 0
    store.pruning.delete(range(1, 90, 3))
    items = store.items.many(range(100))
    deepest = "price OR (the -" * (DEEPEST // 2) + "foo" + ")" * (DEEPEST // 2)
    widest = "a b OR (" * DEEPEST + '"the universi*"' + ")" * DEEPEST, "-a " * 333, "a OR " * 199 + "c"
    for query in [deepest, *widest, *(random_query(chance) for _ in range(600))]:
        rule = parse_rule("never", f"query:{query}")
        ruled = [
            number for number, each in items.items() if first_match([rule], each.item, each.source_names)
        ]
        assert store.search.numbers(Search(query=query)) == sorted(ruled, reverse=True), query
        telling += 0 < len(ruled) < len(items)
    assert telling > 400


def test_any_text_is_a_query_or_a_clear_error(store):
    chance, read = random.Random(2), 0
    pieces = [
        *"\"“”()-*: \0\\'{}^+",
        " ",
        " ",
        "OR",
        "AND",
        "NOT",
        "title:",
        "site:",
        "tag:",
        "[",
        "\udc80",
        *WORDS[:20],
    ]
    for _ in range(3000):
        query = "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        try:
            parse(query)
        except QueryError:
            continue
        store.search.numbers(Search(query=query), 1)
        read += 1
    assert 500 < read < 2500


def test_the_index_is_made_again_when_the_tokens_change(store, monkeypatch):
    assert store.search.numbers(Search(query="price"))
    store.run("UPDATE bodies SET text = 'novel'")
    monkeypatch.setattr(tokens, "VERSION", "another")
    with closing(Store(store.path)) as reopened:
        assert len(reopened.search.numbers(Search(query="novel"))) == 90


def test_an_operator_in_small_letters_gets_a_hint(app, feed):
    assert "OR in capitals" in app("items", "zebra", "or", "okapi").err
    assert "NOT in capitals" in app("items", "zebra not okapi").err
    assert "capitals" not in app("items", 'zebra OR "okapi or gnu"').err
