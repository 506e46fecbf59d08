"""From an empty page to picks, with no terminal."""

import json
import re

from playwright.sync_api import expect

from support.news import rss
from support.reader import PHONE, Reader


def test_a_newcomer_is_led_from_a_feed_through_the_questions_to_picks(browse, app, news, web):
    stories = [*news.dull(80), *(news.about("coffee") for _ in range(10))]
    me = Reader(page := browse())
    assert "token" not in page.url
    page.get_by_label("Address of a feed or site").fill(web.serve("/feed", rss(stories)))
    page.get_by_role("button", name="Add feed").click()
    expect(me.notice).to_contain_text("Added Example News with 90 items")
    page.get_by_role("link", name="Add an interest").click()
    page.get_by_label(re.compile("^Description")).fill("coffee arabica beans")
    expect(page.locator("#preview li").first).to_contain_text("Coffee")
    assert app.json("interest", "list") == []
    page.get_by_label(re.compile("^Name")).fill("coffee")
    page.get_by_role("button", name="Save").click()
    answers = {}
    for number in range(1, 7):
        expect(page.locator("#count")).to_contain_text(f"Question {number} of 12")
        page.wait_for_load_state()
        title = me.titles()[0]
        # One wrong No, so that each key is used whatever is asked.
        answers[title] = {5: "s", 6: "n"}.get(number, "y" if title.startswith("Coffee") else "n")
        me.press(answers[title])
    expect(page.locator("#count")).to_contain_text("Question 7")
    assert len(answers) == 6 and set(answers.values()) == set("yns")
    assert app.verdicts() == {(title, "coffee", key == "y") for title, key in answers.items() if key != "s"}
    page.get_by_role("button", name="see the picks").click()
    me.until(lambda: me.titles() == app.picks() != [])


def test_guesses_are_marked_and_later_one_question_is_asked(visitor, app, mixtures, news):
    coffee = mixtures(
        lambda: [
            news.about("coffee"),
            news.about("coffee"),
            *(news.blend("coffee", "rail", 2 + number % 16) for number in range(32)),
        ]
    )
    client = visitor()
    assert re.search(r"<b>~\d+%", page := client.get("/?interest=coffee").text) and "marks a guess" in page
    app("mark", "relevant", app.id_of(coffee[0]))
    page = client.get("/?interest=coffee").text
    assert "guess" not in page and "<b>~" not in page
    number = int(re.search(r'name="item" value="(\d+)"', page)[1])
    assert client.send("/interests/1/questions", item=number, answer="no", back="/").location == "/"
    assert [each["relevant"] for each in app.json("judgments") if each["item"] == number] == [False]
    assert "One question" not in client.get("/").text
    assert re.search("expect about .* a week", client.get("/interests/1/questions?" + "asked=1&" * 12).text)


def test_imported_stars_become_interests_and_picks(browse, app, news, web):
    app("feed", "add", web.serve("/feed", rss(news.backlog(60))))
    starred = [news.about(topic) for topic in ("coffee", "space") * 15]
    stars = [{"title": each.title, "url": each.link, "content": each.text, "feed_id": 1} for each in starred]
    app("interest", "add", "W" * 49, "--always", "phrase:nothing")
    me = Reader(page := browse("/saved/import", **PHONE))
    page.get_by_label("File of stars").set_input_files(
        {"name": "starred.json", "mimeType": "application/json", "buffer": json.dumps(stars).encode()}
    )
    page.get_by_role("button", name="Import stars").click()
    expect(page.get_by_role("region", name="Import")).to_contain_text("30 added")
    page.get_by_role("button", name="Suggest interests").click()
    topic = page.get_by_role("region").filter(has_text="Rocket")
    topic.get_by_label("Name").fill("a/b")
    topic.get_by_role("button", name="Add this interest").click()
    expect(topic.get_by_role("alert")).to_contain_text("name")
    for shown in (topic.get_by_role("alert"), topic.get_by_label("Name")):
        expect(shown).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    topic.get_by_label("Name").fill("rockets")
    topic.get_by_role("button", name="Add this interest").click()
    topic.get_by_role("link", name="See its picks").click()
    me.until(me.titles)
    assert all(title.startswith("Rocket") for title in me.titles())
    assert app.verdicts() == {(each.title, "rockets", True) for each in starred[1::2]}


def test_an_app_gets_a_login_whose_password_is_shown_once(browse, app, feed):
    page = browse("/apps")
    page.get_by_label("Name").fill("phone")
    page.get_by_role("button", name="Make a login").dblclick()
    address, password = (page.get_by_label(label).input_value() for label in ("Address", "Password"))

    def log_in():
        return page.request.post(
            f"{address}/accounts/ClientLogin", form={"Email": "phone", "Passwd": password}
        ).status

    assert log_in() == 200
    page.wait_for_load_state()
    page.reload()
    assert password not in page.content() and page.get_by_role("alert").count() == 0
    page.get_by_role("button", name="Remove phone").click()
    expect(page.get_by_role("status")).to_contain_text("Removed phone")
    assert log_in() == 401
