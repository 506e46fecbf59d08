"""A company's disclaimer is not what its mail is about."""

import textwrap
from dataclasses import replace

import pytest

from filterd.kit.quoting import own_words
from support.mail import message

USUAL = [
    "This e-mail and any attachments are confidential and may be privileged. If you are not the intended recipient, "
    "please tell the sender and delete it.",
    "CONFIDENTIALITY NOTICE: The information in this message is private. If it reached you in error, destroy it.",
    "Diese E-Mail enthält vertrauliche Informationen. Wenn Sie nicht der richtige Adressat sind, löschen Sie sie bitte.",
]
UNUSUAL = (
    "Quillex Holdings is registered in Exampleshire, and regulated by the Stationery Authority.\n"
    "Nothing said here is advice, nor does it bind the partnership, whose liability is limited by statute."
)
NOTES = ["Thanks!", "Yes, Tuesday", "See attached", "Lunch at noon?", "Agreed"]


@pytest.mark.parametrize("disclaimer", USUAL, ids=range(3))
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_one_in_the_usual_words_goes_from_the_first_message(disclaimer, gap, news):
    for own in (*NOTES, news.about("rail").text):
        for wrapped in (disclaimer, textwrap.fill(disclaimer, 60)):
            assert own_words(f"{own}{gap}{wrapped}\n") == own


def test_a_writers_own_word_on_confidence_stays():
    text = "Keep this message confidential, please.\n\nWe intended to sell the mill in May, and now have a buyer."
    assert own_words(text) == text


def test_any_other_is_learned_from_colleagues_however_little_they_write(app, news):
    for folder in ("cur", "new", "tmp"):
        (app.home / "mail" / folder).mkdir(parents=True)
    app.configure(sources={"mail": {"type": "maildir", "path": "mail"}})
    for number, (story, note) in enumerate(zip(news.dull(5), NOTES, strict=True)):
        sent = message(
            replace(story, text=f"{note}\n\n{UNUSUAL}"), bulk=False, From=f"p{number}@quillex.example"
        )
        (app.home / f"mail/new/{number}").write_bytes(sent.as_bytes())
        app.cycle()
    with app.library() as filterd:
        stored = filterd.store.items.many(each["id"] for each in app.items()).values()
    assert {each.item.topic_text for each in stored} == set(NOTES)
