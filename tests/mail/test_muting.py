"""Muted mail is mail that was not picked, and the guards hold it as they hold any."""

from dataclasses import replace


def test_a_mute_moves_no_mail_that_a_guard_holds(mailbox, app, news):
    account = mailbox("move", rest="Later", keep_in_inbox=["query:title:(invoice OR receipt) -draft"])
    app("mute", "add", "coffee")
    bulk, personal, starred, bill = (news.about("coffee") for _ in range(4))
    account.receive(bulk, bill := replace(bill, title="Your invoices"))
    account.receive(personal, bulk=False)
    account.receive(starred, flags=["\\Flagged"])
    app.cycle()
    assert account.subjects("Later") == [bulk.title]
    assert account.subjects()[30:] == [bill.title, personal.title, starred.title]
    assert app.picks() == []
    assert "keep_in_inbox" in app.json("why", app.id_of(bill))["guard"]
    before = account.everything()
    app("mute", "remove", "coffee")
    app.cycle()
    assert {bulk.title, personal.title} <= set(app.picks())
    assert (account.everything(), app.errors()) == (before, {})
