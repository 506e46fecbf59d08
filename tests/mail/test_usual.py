"""A footer that a sender puts under everything does not make an alert look like an offer."""

import email
import mailbox

import pytest

from filterd.kit import mail
from filterd.text.usual import compare
from support.shops import REPEATED, SHOPS, Shop, filled

TEAM = {"To": "team@lists.example"}


def items(shop, lines):
    return [
        mail.to_item(email.message_from_bytes(shop.letter(line, at)), "") for at, line in enumerate(lines)
    ]


@pytest.mark.parametrize("shop", SHOPS, ids="-".join)
def test_important_mail_is_not_like_a_shops_offers(shop):
    offers = items(shop, shop.offers())
    for usual in (offers[:3], offers[:8]):
        alike = [
            each.title for each in items(shop, shop.important()) if compare(each, usual).likeness == "like"
        ]
        assert alike == []
    assert sum(compare(each, offers[:3]).likeness == "like" for each in offers[3:]) >= 4


@pytest.mark.parametrize("language", REPEATED)
def test_receipts_and_codes_do_not_become_usual_by_coming_often(language):
    for form in REPEATED[language]:
        *earlier, last = items(Shop(language, "form", "plain"), filled(form))
        assert compare(last, earlier).likeness != "like"


@pytest.mark.parametrize("way", ["direct", "through a list", "dragged"])
def test_only_the_offers_go_to_later(app, tmp_path, way):
    box = mailbox.Maildir(root := tmp_path / "Mail")
    source = {"type": "maildir", "path": str(root), "addresses": ["me@home.example"]}
    app.configure(sources={"m": source}, sinks={"f": {"type": "maildir", "account": "m", "rest": "Later"}})
    app.cycle()
    shops = [Shop("en", "form", "plain"), Shop("de", "written", "html"), Shop("fr", "written", "wrapped")]

    def send(lines_of, first):
        for shop in shops:
            for at, line in enumerate(lines_of(shop), first):
                box.add(shop.letter(line, at, **TEAM if way == "through a list" else {}))
        app.cycle()
        return len(box.get_folder("Later"))

    send(lambda shop: shop.offers()[:3], 0)
    if way == "dragged":
        for file in (root / "new").iterdir():
            file.rename(root / ".Later/new" / file.name)
        app.cycle()
    for at in range(3, 8):
        before = send(lambda shop, at=at: [shop.offers()[at]], at)
    assert send(Shop.important, 10) == before
    send(lambda shop: shop.offers()[8:], 50)
    late = [each for each in box.get_folder("Later") if "<50." in str(each["Message-ID"])]
    assert len(late) == len(shops)
