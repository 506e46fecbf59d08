"""The imap sink."""

from dataclasses import replace

import pytest

from support.news import Story

ALL_SHAPES = pytest.mark.parametrize("shape", ["full", "outlook", "no-move", "bare"])


@ALL_SHAPES
def test_picks_are_copied_once_with_their_flags(mailbox, app, news):
    account = mailbox("copy")
    unread, read = news.about("coffee"), news.about("space")
    account.receive(unread, *news.dull(2))
    account.receive(read, flags=["\\Seen", "\\Answered"])
    inbox = account.everything()["INBOX"]
    app("run", "--once")
    app("run", "--once")
    after = account.everything()
    assert after["INBOX"] == inbox
    assert after["filterd/coffee"] == [(unread.title, [])]
    assert after["filterd/space"] == [(read.title, ["\\Answered", "\\Seen"])]
    assert app.verdicts() == set()
    subscribed = {name for _, _, name in account.client.list_sub_folders()}
    assert {account.name(f"filterd/{leaf}") for leaf in ("coffee", "space", "Not interested")} <= subscribed


@ALL_SHAPES
def test_moving_uses_only_what_the_server_offers(mailbox, app, news, shape):
    account = mailbox("move")
    story, doomed = news.about("coffee"), news.about("rail")
    account.receive(doomed, flags=["\\Deleted"])
    account.receive(story)
    account.proxy.commands.clear()
    app("run", "--once")
    app("run", "--once")
    expected = {"no-move": ["COPY", "STORE", "EXPUNGE"], "bare": ["COPY"]}.get(shape, ["MOVE"])
    assert [command.split()[1] for command in account.proxy.writes()] == expected
    assert account.subjects("filterd/coffee") == [story.title]
    assert (story.title in account.subjects()) == (shape == "bare")
    assert account.flags(doomed) == ["\\Deleted"]
    assert app.verdicts() == set()


def test_moving_spares_personal_mail_and_replies_to_the_user(mailbox, app, news):
    account = mailbox("move")
    personal, reply, direct, other_reply = (news.about("coffee") for _ in range(4))
    account.receive(
        news.about("coffee"), folder="Sent", From="me@example.org", Message_ID="<mine@example.org>"
    )
    account.receive(personal, bulk=False)
    account.receive(reply, References="<mine@example.org> <theirs@example.org>")
    account.receive(direct, In_Reply_To="<lost@example.org>", Cc=account.user)
    account.receive(other_reply, In_Reply_To="<theirs@example.org>")
    app("run", "--once")
    assert account.subjects("filterd/coffee") == [other_reply.title]
    app("interest", "edit", "coffee", "--personal-mail")
    opted_in, personal_reply = news.about("coffee"), news.about("coffee")
    account.receive(opted_in, bulk=False)
    account.receive(personal_reply, bulk=False, In_Reply_To="<unknown@example.org>")
    app("run", "--once")
    assert account.subjects("filterd/coffee") == [other_reply.title, opted_in.title]


def test_an_unsure_pick_is_left_where_it_is(mailbox, app, news):
    account = mailbox("move", move_above=1.0)
    story = news.about("coffee")
    account.receive(story)
    app("run", "--once")
    assert app.picks() == [story.title]
    assert account.subjects("filterd/coffee") == []


def test_tagging_and_its_undoing(mailbox, app, news):
    account = mailbox("tag")
    story = news.about("coffee")
    account.receive(story)
    app("run", "--once")
    assert account.flags(story) == ["filterd-coffee"]
    app("moves", "undo")
    app("run", "--once")
    assert account.flags(story) == []
    assert app.verdicts() == set()


@pytest.mark.parametrize("shape", ["outlook"])
def test_a_server_without_keywords_is_told_plainly(mailbox, app, news):
    account = mailbox("tag")
    assert 'Use "copy" or "move"' in app("doctor", status=1).out
    account.receive(news.about("coffee"))
    app("run", "--once")
    assert "keeps no keywords" in app.errors()["folders"]
    assert not any("STORE" in command for command in account.proxy.commands)


@pytest.mark.parametrize(
    ("shape", "dotted"), [("full", "node.js"), ("no-move", "node_js"), ("bare", "node_js")]
)
def test_folder_names_follow_the_server_and_the_interest(mailbox, app, news, dotted):
    account = mailbox("copy")
    story = news.about("coffee")
    account.receive(story)
    app("interest", "add", "node.js", "node javascript")
    app("run", "--once")
    app("interest", "rename", "coffee", "öl & 咖啡")
    assert "folder is left" in app("interest", "remove", "space").out
    app("run", "--once")
    app("run", "--once")
    ours = {name for name in account.everything() if name.startswith("filterd/")}
    assert ours == {f"filterd/{leaf}" for leaf in (dotted, "öl & 咖啡", "space", "Not interested")}
    assert account.subjects("filterd/öl & 咖啡") == [story.title]
    assert app.verdicts() == set()


def test_a_feed_item_arrives_as_a_safe_well_made_message(mailbox, app, news):
    account = mailbox("copy", source={"folders": ["INBOX"]})
    app("feed", "add", app.publish(stories := news.dull(3)))
    plain = news.about("coffee")
    title = "Coffee &lt;b&gt;arabica&lt;/b&gt;\r\nBcc: victim@example.org\u2028=?utf-8?q?x?="
    markup = f'<p onclick="x()">{plain.text}</p><script>alert(1)</script>'
    markup += '<a href="javascript:x()">more</a><form><input></form>'
    app.publish([*stories, Story(title, markup, "hostile", 'https://news.example.org/a?b="c"')])
    app("run", "--once")
    app("run", "--once")
    ((_, subject, flags, parsed),) = account.contents("filterd/coffee")
    assert subject.startswith("Coffee <b>arabica</b> Bcc: victim@example.org =")
    assert (flags, parsed["bcc"], parsed["from"].addresses[0].display_name) == ([], None, "Example News")
    page, text = (parsed.get_body((kind,)).get_content() for kind in ("html", "plain"))
    assert "Coffee &lt;b&gt;arabica" in page
    assert 'href="https://news.example.org/a?b=&quot;c&quot;"' in page
    assert not any(bad in page for bad in ("<script", "onclick", "javascript:", "<form", "<input"))
    assert "Picked for coffee" in text
    assert "https://news.example.org/a" in text
    account.client.copy(account.client.search("ALL"), "INBOX")
    total = len(app.items())
    app("run", "--once")
    assert len(app.items()) == total


def test_only_its_own_unstarred_feed_copies_expire(mailbox, app, news):
    account = mailbox("copy", expire_feed_items="30d")
    app("feed", "add", app.publish(stories := news.dull(3)))
    fades, starred, mail, forged = (news.about("coffee") for _ in range(4))
    app.publish([*stories, fades, starred])
    account.receive(mail)
    account.receive(forged, folder="filterd/coffee", X_Filterd_Item="1.0123456789abcdef")
    app.cycle()
    account.flag(starred, folder="filterd/coffee")
    app.cycle()
    assert len(account.subjects("filterd/coffee")) == 4
    app.skew = 31 * 86400
    app.cycle()
    app.cycle()
    assert set(account.subjects("filterd/coffee")) == {starred.title, mail.title, forged.title}
    assert app.verdicts() == {(starred.title, "coffee", True)}


def test_a_dry_run_writes_and_stores_nothing(account, app, news):
    account.receive(*news.backlog())
    account.configure()
    app("run", "--once")
    app.add_interests()
    account.configure("move")
    story, personal = news.about("coffee"), news.about("coffee")
    account.receive(story)
    account.receive(personal, bulk=False)
    said = app("run", "--once", "--dry-run").out
    assert f"would move to filterd/coffee: {story.title}" in said
    assert "leave alone: it is not marked as list or bulk mail" in said
    assert account.proxy.writes() == []
    assert app.picks() == []
    app("run", "--once")
    assert account.subjects("filterd/coffee") == [story.title]


def test_old_mail_is_filed_only_when_asked(mailbox, app):
    account = mailbox("move")
    assert account.subjects("filterd/coffee") == []
    account.proxy.commands.clear()
    preview = app.json("file", "--since", "30d")
    assert sorted(step["interest"] for step in preview) == ["coffee", "coffee", "space", "space"]
    assert account.proxy.writes() == []
    app("file", "--since", "30d", "--yes")
    assert sorted(account.subjects("filterd/coffee") + account.subjects("filterd/space")) == sorted(
        step["title"] for step in preview
    )
    assert app.json("file", "--since", "30d") == []


@pytest.mark.parametrize("mode", ["copy", "move"])
@pytest.mark.parametrize("shape", ["full", "no-move"])
def test_undoing_moves_restores_the_mailbox_and_judges_nothing(mailbox, app, news, mode):
    account = mailbox(mode)
    first, second = news.about("coffee"), news.about("space")
    account.receive(first, second, flags=["\\Answered"])
    before = account.everything()
    app("run", "--once")
    assert [(move["title"], move["action"]) for move in app.json("moves")] == [
        (second.title, mode),
        (first.title, mode),
    ]
    app("moves", "undo", app.id_of(first))
    assert account.subjects("filterd/space") == [second.title]
    app("moves", "undo")
    app("run", "--once")
    assert account.everything() == before
    assert app.verdicts() == set()


def test_undoing_a_copy_never_removes_the_last_one(mailbox, app, news):
    account = mailbox("copy")
    story = news.about("coffee")
    account.receive(story)
    app("run", "--once")
    account.delete(story, "INBOX")
    app("moves", "undo")
    assert story.title in account.subjects()


def test_the_user_is_quicker_than_a_waiting_delivery(mailbox, app, news):
    account = mailbox("move")
    archived, waiting = news.about("coffee"), news.about("coffee")
    account.receive(archived, waiting)
    account.proxy.refuse = lambda command: "NO [UNAVAILABLE] later" if "MOVE" in command else None
    app("run", "--once")
    assert app.json("status")["sinks"][0]["pending"] == 2
    account.proxy.refuse = lambda command: None
    account.move(archived, "INBOX", "Archive")
    app("run", "--once")
    assert account.subjects("filterd/coffee") == [waiting.title]
    assert account.subjects("Archive") == [archived.title]
    assert (app.errors(), app.verdicts()) == ({}, set())


@pytest.mark.parametrize("mode", ["copy", "move"])
def test_renumbered_folders_skip_refile_and_judge_nothing(mailbox, app, news, mode):
    account = mailbox(mode)
    filed, starred, pending, fresh = (news.about("coffee") for _ in range(4))
    account.receive(filed, starred)
    app("run", "--once")
    account.flag(starred, folder="filterd/coffee")
    account.receive(pending)
    account.proxy.refuse = lambda command: (
        "NO [UNAVAILABLE] later" if command[4:8] in ("MOVE", "COPY") else None
    )
    app("run", "--once")
    app("undo")
    account.proxy.refuse = lambda command: None
    account.receive(replace(fresh))
    for folder in ("INBOX", "filterd/coffee"):
        account.renumber(folder)
    app("run", "--once")
    app("run", "--once")
    assert account.subjects("filterd/coffee") == [story.title for story in (filed, starred, pending, fresh)]
    assert app.verdicts() == set()
    assert len(app.items()) == 34


def test_a_folder_left_by_an_earlier_install_judges_nothing(account, app, news):
    account.client.create_folder("filterd/coffee")
    account.receive(news.about("coffee"), folder="filterd/coffee")
    account.configure("copy")
    app("interest", "add", "coffee", "coffee beans")
    app("run", "--once")
    app("run", "--once")
    assert app.verdicts() == set()
