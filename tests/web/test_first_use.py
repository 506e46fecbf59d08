"""From an empty page to picks, with no terminal."""

import re

from playwright.sync_api import expect

from support.news import rss
from support.reader import Reader


def test_a_newcomer_is_led_from_a_feed_through_the_questions_to_picks(browse, app, news, web):
    stories = [*news.backlog(), *(news.blend("coffee", "rail", 3 + number % 20) for number in range(60))]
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
    for number, key in enumerate("ynsyn", 1):
        expect(page.locator("#count")).to_contain_text(f"Question {number} of 12")
        page.wait_for_load_state()
        answers[me.titles()[0]] = key
        me.press(key)
    expect(page.locator("#count")).to_contain_text("Question 6")
    assert len(answers) == 5
    assert app.verdicts() == {(title, "coffee", key == "y") for title, key in answers.items() if key != "s"}
    page.get_by_role("link", name="see the picks").click()
    me.until(lambda: me.titles() == app.picks() != [])
