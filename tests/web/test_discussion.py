"""A link post's comments are one click from any list."""

from support.misread import channel

TALK = "https://forum.example/7"


def test_a_card_and_its_text_link_to_the_discussion(app, visitor):
    entry = f"<title>Otters</title><link>https://gazette.example/otters</link><comments>{TALK}</comments>"
    (path := app.home / "feed.xml").write_text(channel(entry))
    app("feed", "add", path)
    app("save", number := app.items()[0]["id"])
    client = visitor()
    assert f'<a href="{TALK}"' in client.get("/saved").text
    assert "Discussion at forum.example" in client.get(f"/items/{number}").text
