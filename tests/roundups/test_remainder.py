"""Splitting loses no text: each word is in one clipping or in the remainder."""

import random
import re
from collections import Counter
from itertools import count

import pytest

from filterd.api import Item
from filterd.kit.html import to_text
from filterd.text.roundups import split
from support import roundups as written
from support.roundups import NEWS, as_item, message, some

MARK = re.compile(r"zq[a-j]+x", re.IGNORECASE)
HTML_STRAYS = [
    "<p>{}</p>",
    "<h1>{}</h1>",
    "<b>{}</b><br>",
    "<nav>{}</nav>",
    "<blockquote>{}</blockquote>",
    "<p>Sponsored</p><p>{}</p>",
    '<p><a href="https://stray.example/a">{}</a></p>',
    "<hr><p>Unsubscribe, or {}</p>",
    "<span>[{}]</span>",
]
TEXT_STRAYS = ["{}\n", "\n* {}\n\n", "\n*{}*\n", "> {}\n", "\nSPONSOR\n\n{}\n", "{}\n-----\n", "Title: {}\n"]


def disturbed(kind, body, chance):
    """With stray passages anywhere, and with words that stand nowhere else between those of the layout."""
    marks = ("zq" + "".join(chr(97 + int(digit)) for digit in str(n)) + "x" for n in count())
    places = [found.end() for found in re.finditer("</\\w+>" if kind == "html" else "\n\n", body)]
    for at in sorted(chance.sample(places, min(len(places), chance.randrange(4))), reverse=True):
        stray = " ".join(next(marks) for _ in range(chance.choice([1, 3, 9, 40])))
        body = (
            body[:at]
            + chance.choice(HTML_STRAYS if kind == "html" else TEXT_STRAYS).format(stray)
            + body[at:]
        )
    spaces = r"<[^>]*>|\n(?:From|Date|Subject):.*|(?<=[a-zA-Z] )(?=[a-zA-Z])()"
    return re.sub(spaces, lambda at: at[0] or (f"{next(marks)} " if chance.random() < 0.15 else ""), body)


@pytest.mark.parametrize("layout", written.ROUNDUPS, ids=lambda layout: layout.__name__)
def test_every_word_is_in_exactly_one_clipping_or_in_the_remainder(layout):
    chance, parted = random.Random(layout.__name__), 0
    for seed in range(15):
        [(kind, body)] = layout(some(seed, chance.randint(5, 9))).items()
        item = as_item(message("Issue 12", **{kind: disturbed(kind, body, chance)}))
        if found := split(item):
            parted += 1
            parts = [
                found.remainder,
                *(f"{each.title} {each.text} {each.author}" for each in found.clippings),
            ]
            homes = Counter(word for part in parts for word in set(MARK.findall(part)))
            assert homes == Counter(MARK.findall(item.text))
    assert parted >= 5


@pytest.mark.parametrize("layout", written.ROUNDUPS[:14], ids=lambda layout: layout.__name__)
def test_the_parts_have_each_word_as_often_as_the_page_shows_it(layout):
    html = layout(some(3))["html"]
    found = split(Item(id="a", title="Issue 12", html=html))
    parts = " ".join([found.remainder, *(f"{each.title} {each.text}" for each in found.clippings)])
    shown = to_text(html, captions=False)
    assert Counter(re.findall(r"[^\W\d]+", parts)) == Counter(re.findall(r"[^\W\d]+", shown))


def test_a_very_long_line_is_kept_to_its_end():
    text = written.text_between_rules(NEWS[:4])["text"].replace(
        NEWS[1].url, f"{NEWS[1].url}\n{'etc' * 2000} Fin"
    )
    found = split(Item(id="a", text=text))
    assert "Fin" in found.remainder + "".join(each.text for each in found.clippings)


def test_the_remainder_is_about_the_letter_and_the_advertisement_but_not_the_contents_or_the_footer():
    found = split(as_item(message("Issue 12", **written.headings_under_labels(NEWS[:6]))))
    assert written.GREETING in found.topic_text
    assert NEWS[0].title in found.remainder and "receiving this" in found.remainder
    assert NEWS[0].title not in found.topic_text and "receiving this" not in found.topic_text
    assert written.SPONSOR[1] in split(as_item(message("Issue 12", **written.cards(NEWS[:6])))).topic_text
