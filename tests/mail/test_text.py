"""From a raw message to the text that filterd learns from."""

import email.policy
import random
from base64 import b64encode
from datetime import UTC, datetime

import pytest

from filterd.engine.plugins.cleaning import clean
from filterd.kit.html import from_text
from filterd.kit.mail import own_message, parse_message, to_item
from filterd.kit.quoting import own_words, posts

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


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-8-i", "iso8859_8", "גשם חזק הלילה"),
        ("windows-874", "cp874", "ฝนตกหนัก"),
        ("x-sjis", "cp932", "会議は①番です"),
        ("ISO-2022-JP", "iso2022_jp", "会議は明日です"),
        ("iso-2022-jp", "iso2022_jp_ext", "会議はｱｲです"),
        ("gb2312", "gb18030", "朱镕基㐀"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("iso-8859-1", "cp1252", "It’s 5 €"),
        ("iso-8859-9", "cp1254", "Yağmur’da"),
        ("us-ascii", "utf-8", "Grüße"),
        ("iso-8859-1", "utf-8", "£31 in Köln"),
        ("utf-8", "cp1252", "Viele Grüße aus München"),
        *((label, "utf-8", "Grüße") for label in ("uft-8", "iso-2022-cn", "idna", "base64", "punycode")),
        ("unknown-8bit", "koi8_u", "Сильный дождь идет всю неделю"),
        ("", "cp1252", "Un été très chaud"),
        ("", "shift_jis", "会議は明日の午後です"),
    ],
)
def test_charsets_in_bodies_encoded_words_and_bare_headers(label, codec, text):
    data, name = text.encode(codec), label.encode()
    head = b'Subject: =?%s?b?%s?=\nContent-Type: text/plain; charset="%s"\n' % (name, b64encode(data), name)
    item = read(b"%s\n%s" % (head, data))
    assert (item.title, item.text) == (text, text)
    if not data.isascii():
        assert read(b"Subject: %s\n%s\n" % (data, head)).title == text


@pytest.mark.parametrize("label", ["utf-7", "cp850", "iso-2022-kr", "hz-gb-2312"])
def test_a_charset_that_browsers_have_dropped_costs_only_its_own_letters(label):
    body = "Rain 5 ° hello".encode(label, "replace")
    text = read(b"Content-Type: text/plain; charset=%s\n\n%s" % (label.encode(), body)).text
    assert "Rain 5" in text
    assert text.endswith("hello")


def test_a_page_without_a_label_names_its_own_charset():
    page = '<meta charset="iso-8859-15"><p>5 €'.encode("iso8859_15")
    assert read(b"Content-Type: text/html\n\n" + page).text == "5 €"


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        (
            "=?utf-8?q?Gr=C3?=\n =?UTF-8?q?=BC=C3=9Fe?= and =?latin1*fr?Q?caf=E9_?= =?utf-8?b?4piV?=",
            "Grüße and café ☕",
        ),
        ("=?iso-2022-jp?b?GyRCMnE1RBsoQg==?=\n =?iso-2022-jp?b?GyRCLSEbKEI=?=", "会議①"),
        ("=?utf-8?b?w7w?= =?utf-8?b?A?=", "ü=?utf-8?b?A?="),
    ],
)
def test_encoded_words(subject, title):
    assert read(f"Subject: {subject}\n\n".encode()).title == title


def test_flowed_lines_are_joined_within_one_depth_of_quotation():
    body = "The hed \nge needs  \npruning. \n> It gr \n> ew.\n From here\n-- \nAnn"
    item = read(f"Content-Type: text/plain; format=Flowed; DelSp=Yes\n\n{body}".encode())
    assert item.text == "The hedge needs pruning.\n> It grew.\nFrom here\n-- \nAnn"


def multipart(subtype, *parts):
    """Each part starts with its header."""
    boundary = f"{subtype}{len(''.join(parts))}"
    pieces = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{subtype}; boundary={boundary}\n\n{pieces}--{boundary}--\n"


@pytest.mark.parametrize(
    ("plain", "markup", "text"),
    [
        ("Trouble reading this? Open it on the web, or change what we send you. " * 3, OWN, OWN),
        (f"td {{ padding: 0; color: red; }}\n{OWN}", OWN, OWN),
        (OWN.replace(" up ", "&nbsp;up&#32;"), OWN, OWN),
        (f"{OWN}\n> Are they up?", f"{OWN}<blockquote>Are they up?</blockquote>", f"{OWN}\n> Are they up?"),
        (OWN, '<img src="https://garden.example/all.png"> View online', OWN),
    ],
)
def test_the_plain_part_is_the_text_unless_it_is_a_stub_or_holds_markup(plain, markup, text):
    item = read(multipart("alternative", f"\n{plain}", f"Content-Type: text/html\n\n{markup}").encode())
    assert item.text == text
    assert item.html


def test_entities_go_from_a_lone_plain_part_unless_it_is_about_them():
    assert (
        read(b"\nL&rsquo;&eacute;t&eacute; d&eacute;j&agrave; &amp; /?a&copy=1").text
        == "L’été déjà & /?a&copy=1"
    )
    assert read(b"\nWrite &eacute;, &nbsp; or a&lt;b").text == "Write &eacute;, &nbsp; or a&lt;b"


NOTE = "This one might be of use to your group, so I pass it on to you."
OUTLOOK = "From: Ann <ann@garden.example>\nSent: Monday\nTo: Bo\nSubject: Bulbs"


@pytest.mark.parametrize(
    ("subject", "rest", "is_content"),
    [
        ("FW: Bulbs", f"{'_' * 32}\n{OUTLOOK}\n\n{OWN}", True),
        ("[club] WG: Bulbs", f"-----Ursprüngliche Nachricht-----\nVon: Ann\nBetreff: Bulbs\n\n{OWN}", True),
        (
            "Look",
            f"Begin forwarded message:\n\n> From: Ann <ann@garden.example>\n> Subject: Bulbs\n>\n> {OWN}",
            True,
        ),
        ("Look", f"-- \nBo\n\n---------- Forwarded message ---------\n{OUTLOOK}\n\n{OWN}", True),
        ("Fwd: Bulbs", f"Ann wrote:\n> {OWN}", True),
        ("RE: Bulbs", f"{'_' * 32}\n{OUTLOOK}\n\n{OWN}", False),
        ("Re: Fwd: Bulbs", f"> ---------- Forwarded message ---------\n> {OWN}", False),
    ],
)
def test_a_forwarded_message_is_content_and_a_quoted_one_is_not(subject, rest, is_content):
    words = own_words(f"{NOTE}\n\n{rest}", subject)
    assert NOTE in words
    assert (OWN in words) == is_content
    assert "garden.example" not in words


def digest_posts(count):
    return [
        f"From: p{n}@garden.example\nSubject: Bed {n}\n\n> quoted\n\nPost {n} says: {OWN * 9}\n\n-- \nSigned"
        for n in range(count)
    ]


@pytest.mark.parametrize("is_mime", [True, False])
def test_every_post_of_a_digest_is_content(is_mime):
    three = digest_posts(3)
    raw = (
        multipart("mixed", "\nTopics", multipart("digest", *(f"\n{post}" for post in three)))
        if is_mime
        else f"\nTopics\n\n{'-' * 70}\n\n" + f"\n\n{'-' * 30}\n\n".join(three)
    )
    item = read(raw.encode())
    assert [post.subject for post in posts(item.text)[1]] == ["Bed 0", "Bed 1", "Bed 2"]
    assert item.topic_text == "\n\n".join(
        ["Topics", *(f"Bed {n}\nPost {n} says: {OWN * 9}" for n in range(3))]
    )


def test_a_long_message_reads_the_same_over_imap_and_its_attachment_is_not_fetched(account, app):
    attachment = "Content-Type: application/pdf\n\n" + "JVBERi0x\n" * 9000
    both = multipart("alternative", "\nSee the web.", f"Content-Type: text/html\n\n<p>{OWN}</p>")
    digest = multipart("digest", *(f"\n{post}" for post in digest_posts(40)))
    raw = f"Subject: Long\n{multipart('mixed', both, attachment, digest, chr(10) + 'The end')}".encode()
    account.receive(raw)
    account.configure()
    app("run", "--once")
    assert app.items()[0]["text"] == read(raw).text
    assert "Post 39" in read(raw).text
    assert not any("BODY.PEEK[2]" in command for command in account.proxy.commands)


@pytest.mark.parametrize(
    ("headers", "author"),
    [
        ("From: Ann via Club <club@l.example>\nReply-To: Ann <ann@a.example>", "Ann <ann@a.example>"),
        (
            "From: Ann via Club <club@l.example>\nReply-To: Club <club@l.example>\nCc: Bo <bo@b.example>, "
            "Ann <ann@a.example>",
            "Ann <ann@a.example>",
        ),
        (
            "From: \"'Ann' via Club\" <club@l.example>\nX-Original-Sender: ann@a.example",
            "Ann <ann@a.example>",
        ),
        ("From: Ann via l.example <ann=a.example@l.example>", "Ann <ann@a.example>"),
        ("From: Ann via l.example <ann=a.example@l.example>\nReply-To: all@l.example", "Ann <ann@a.example>"),
        ("From: Ann <ann=40a.example@dmarc.l.example>", "Ann <ann@a.example>"),
        ("From: Ann <ann@a.example.invalid>", "Ann <ann@a.example>"),
        ("From: Ann <ann@nowhere.invalid>", "Ann <ann@nowhere.invalid>"),
        ("From: Shop <news-me=home.example@shop.example>", "Shop <news-me=home.example@shop.example>"),
        ('From: "Ek, Ann via Club" <club@l.example>\nReply-To: Ann Ek <a@a.example>', "Ann Ek <a@a.example>"),
        ("From: Ann (Club) <club@l.example>\nReply-To: Ann <ann@a.example>", "Ann <ann@a.example>"),
        ("From: Ann <ann@a.example>\nReply-To: Bo <bo@b.example>", "Ann <ann@a.example>"),
        ("From: Club <club@l.example>\nReply-To: help@b.example", "Club <club@l.example>"),
    ],
)
def test_the_writer_behind_a_list(headers, author):
    item = read(f"{headers}\nList-Post: <mailto:club@l.example>\n\nHello".encode())
    assert item.author == author
    assert item.facets["sender"][0] in author
    assert item.facets["sender"][-1] in headers.partition("\n")[0]


@pytest.mark.parametrize("zone", [b"JST", b"+09:00"])
def test_the_zone_in_the_date(zone):
    item = read(b"Date: Wed, 15 Jan 2025 12:00:00 %s\n\n" % zone)
    assert item.published.isoformat() == "2025-01-15T12:00:00+09:00"


@pytest.mark.parametrize(
    "name", ['Soil, seeds, "weeds", and <more>: ' * 4 + "a blog", "Böden, Saat, " * 9 + "usw."]
)
def test_a_long_name_is_one_sender(name):
    written = own_message(name, "Hello", "ref", datetime.now(UTC)).as_bytes()
    (address,) = email.message_from_bytes(written, policy=email.policy.default)["From"].addresses
    assert (address.display_name, address.addr_spec) == (name, "feeds@filterd.invalid")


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
