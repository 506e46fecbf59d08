"""From a raw message to the text that filterd learns from."""

import random

import pytest

from filterd.engine.hosting.cleaning import clean
from filterd.kit.html import from_text
from filterd.kit.mail import parse_message, to_item
from filterd.kit.quoting import own_words

OWN = "The tulips came up early this year and the hedge needs pruning."


def read(raw):
    return clean(to_item(parse_message(raw), "key"), 2e9)


@pytest.mark.parametrize(
    "text",
    [
        f"On Monday, Ann wrote:\n> coffee prices\n> and exports\n\n{OWN}",
        f"{OWN}\n\nAm Montag schrieb Ann:\n> coffee prices",
        f"{OWN}\n\n-----Original Message-----\nFrom: Ann\n\ncoffee prices",
        f"{OWN}\n-- \nAnn, Coffee Traders Ltd",
        f"{OWN}\n\n{'_' * 40}\nCoffee mailing list\nhttps://lists.example.org/listinfo/coffee",
        f"{OWN}\n\nTo unsubscribe from coffee news, write to us.",
    ],
)
def test_quotations_signatures_and_footers_are_not_the_topic(text):
    assert own_words(text).strip() == OWN


def test_a_bare_answer_keeps_what_it_answers():
    assert "tulips" in own_words(f"> {OWN}\n\nYes!")


@pytest.mark.parametrize("charset", ["uft-8", "unknown-8bit", "iso-8859-8-i", "utf-8", "idna", "base64", ""])
def test_an_unknown_charset_leaves_what_can_be_read(charset):
    item = read(
        f'Subject: =?{charset}?q?Tea?=\nContent-Type: text/plain; charset="{charset}"\n\nGrüße all'.encode()
    )
    assert "Tea" in item.title
    assert item.text.endswith("e all")


@pytest.mark.parametrize("plain", [None, "", "View this in your browser."])
def test_html_gives_its_visible_text(plain):
    first = "" if plain is None else f"--b\nContent-Type: text/plain\n\n{plain}\n"
    markup = f"<style>p {{color: red}}</style><p>{OWN}</p><div hidden>secret</div><p>{OWN}</p>"
    raw = f"Content-Type: multipart/alternative; boundary=b\n\n{first}--b\nContent-Type: text/html\n\n{markup}\n--b--"
    assert read(raw.encode()).text == f"{OWN}\n\n{OWN}"


def test_damaged_mail_is_always_storable():
    whole = (
        b"From: =?utf-8?b?w5Zs?= <a@b>\nSubject: =?gb2312?B?xOO6ww==?=\nList-Id: <l.b>\nDate: 1 Jan 2020 1:00 +0100\n"
        b'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/html; charset=utf-8\n'
        b"Content-Transfer-Encoding: base64\n\nPHA+aGk8L3A+\n--b--\n"
    )
    dice = random.Random(0)
    for _ in range(500):
        raw = bytearray(whole)
        for _ in range(dice.randint(1, 6)):
            raw[dice.randrange(len(raw))] = dice.choice(b'\0\xff\xed"<>=?;:\n(\\9')
        item = read(bytes(raw))
        assert "\0" not in f"{item.title}{item.text}{item.author}{item.facets}".encode().decode()


def test_wrapped_prose_flows_but_lists_quotes_and_tables_keep_their_lines():
    prose = "Coffee exports from Brazil fell in the first half of the month, and\nprices rose."
    assert from_text(prose) == f"<p>{' '.join(prose.split())}</p>\n"
    for kept in (
        f"> {prose}",
        prose.replace("prices", "- prices"),
        prose.replace(" fell", "   fell"),
        "a\nb",
    ):
        assert "<br>" in from_text(kept)
