"""The Senders view, and a conversation, in Chromium."""

import mailbox

import pytest
from playwright.sync_api import expect

from support.mail import letter


@pytest.fixture
def box(app, tmp_path):
    box = mailbox.Maildir(tmp_path / "Mail")
    sink = {"type": "maildir", "account": "mail", "mail": "leave", "rest": "Later"}
    app.configure(
        sources={"mail": {"type": "maildir", "path": str(tmp_path / "Mail")}}, sinks={"folders": sink}
    )
    app("interest", "add", "coffee", "coffee", "--learner", "keyword")
    app.cycle()
    return box


def offer(thing):
    raw = letter(thing, f"Cheap {thing} at the shop this week.", From='"<b>Shop</b>" <hello@shop.example>')
    return raw.replace(b"List-Id: <news.example.org>\r\n", b"")


def test_one_click_changes_where_a_senders_mail_goes(box, app, browse):
    for raw in (*map(offer, ["boots", "coats", "hats", "caps", "ties"]), letter("one"), letter("two")):
        box.add(raw)
    app.cycle()
    app("show", app.items()[0]["id"])
    page = browse("/sources", viewport={"width": 360, "height": 700})
    page.get_by_role("link", name="Senders").click()
    shop, desk = (page.get_by_role("row").filter(has_text=text) for text in ("<b>Shop</b>", "desk@"))
    expect(shop).to_contain_text("Goes to the inbox")
    expect(desk.get_by_role("cell")).to_have_text(["2", "50%"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Send those ticked").click()
    expect(shop).to_contain_text("You sent it to Later on")
    desk.get_by_role("button", name="Keep in the inbox").click()
    expect(desk).to_contain_text("Goes to the inbox")
    box.add(offer("socks"))
    box.add(letter("three"))
    app.cycle()
    assert sorted(each["subject"] for each in box.get_folder("Later")) == ["one", "socks", "two"]
    page.keyboard.press("u")
    expect(desk).to_contain_text("Goes to Later")
    shop.get_by_role("button", name="End my choice").click()
    expect(shop).to_contain_text("Goes to the inbox")


def test_a_conversation_reads_as_one_and_undo_restores_each_message(box, app, browse):
    def post(title, text, day):
        headers = {"Date": f"{day} Mar 2026 10:00 +0000", "References": "<Mills@example.org>"}
        box.add(letter(title, text, From=f"writer{day}@example.org", **headers))
        app.cycle()

    post("Mills", "Which coffee mill?", 1)
    app("done", "--all")
    post("Re: Mills", "> Which coffee mill?\r\n\r\nA <i>flat</i> coffee burr.", 2)
    page = browse()
    page.get_by_role("button", name="Done", exact=True).click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Took back")
    assert [(each["title"], each["messages"]) for each in app.json("inbox")] == [("Re: Mills", 1)]
    page.locator(".card summary").first.click()
    messages = page.locator(".message")
    expect(messages).to_contain_text(["writer1@example.org", "A <i>flat</i> coffee burr."])
    expect(page.locator(".message.new")).to_contain_text("writer2")
    expect(messages.last.get_by_text("Which coffee mill?")).to_be_hidden()
    page.get_by_role("button", name="Mute the thread").click()
    expect(page.get_by_text("Muted: its replies")).to_be_visible()
    assert app.picks() == []
    page.keyboard.press("Shift")  # A second click on one spot would count as half of a double click.
    page.get_by_role("button", name="Unmute the thread").click()
    expect(page.get_by_role("button", name="Mute the thread", exact=True)).to_be_visible()
    assert app.picks() == ["Re: Mills"]
