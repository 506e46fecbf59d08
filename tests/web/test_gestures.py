"""One gesture is one action, on what the reader saw. In Chromium, with a mouse and with a finger."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.news import rss
from support.reader import PHONE, Reader, silence

PIXEL = b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


@pytest.fixture(params=["mouse", "touch"])
def device(request):
    return PHONE if request.param == "touch" else {"viewport": PHONE["viewport"]}


def hit(page, device, target, times=1, scroll=True, between=None):
    """At the place where the target is now, whatever is there by then."""
    if scroll:
        target.scroll_into_view_if_needed()
    box = target.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if "has_touch" not in device:
        page.mouse.move(*spot)
    touch = {"type": "touchStart", "touchPoints": [{"x": spot[0], "y": spot[1]}]}
    mouse = {"x": spot[0], "y": spot[1], "button": "left", "clickCount": 1}
    events = (
        [("Touch", touch), ("Touch", {"type": "touchEnd", "touchPoints": []})]
        if "has_touch" in device
        else [("Mouse", mouse | {"type": kind}) for kind in ("mousePressed", "mouseReleased")]
    )
    # The events carry their own times, so that a busy machine cannot stretch the pause. A page takes any time
    # before its loading for that moment, so where one loads `between` the hits, they lie ahead.
    session, start = (
        page.context.new_cdp_session(page),
        page.evaluate("Date.now() / 1000") + 100 * bool(between),
    )
    for turn in range(times):
        if turn:
            between() if between else page.wait_for_timeout(350)
        for kind, event in events:
            session.send(f"Input.dispatch{kind}Event", event | {"timestamp": start + 0.35 * turn})


def test_a_double_click_answers_one_question_and_quick_keys_all_count(browse, app, feed, news, device):
    feed(*(news.blend("coffee", "rail", 2 + number) for number in range(16)))
    me = Reader(page := browse("/interests/1/questions", **device))
    (first,) = me.titles()
    hit(page, device, page.get_by_role("button", name="No", exact=True), times=2)
    expect(page.locator("#count")).to_contain_text("Question 2")
    me.press("u")
    expect(me.notice).to_contain_text(f"Took back “Irrelevant to coffee: {first}")
    assert (me.titles(), app.verdicts()) == ([first], set())
    me.press(*"nyun")
    me.until(lambda: [relevant for *_, relevant in app.verdicts()] == [False, False])
    expect(page.locator("#count")).to_contain_text("Question 3")


def test_a_click_meets_nothing_that_was_hidden(reader, app, device):
    me = reader(**device)
    page, waiting = me.page, app.picks()
    me.press("o")
    expect(me.cards.nth(6).locator(".text")).to_be_visible()
    # The second click meets another card's Done, or the notice.
    page.evaluate("addEventListener('click', () => (window.clicks = (window.clicks ?? 0) + 1))")
    hit(page, device, me.cards.nth(6).get_by_role("button", name="Done"), times=2)
    expect(me.notice).to_contain_text("Done")
    assert page.evaluate("clicks") == 1
    covered = me.cards.nth(8).get_by_role("button", name="Irrelevant")
    page.evaluate(
        "distance => scrollBy(0, distance)", covered.bounding_box()["y"] - me.notice.bounding_box()["y"]
    )
    page.wait_for_timeout(500)
    hit(page, device, covered, scroll=False)
    expect(me.notice).to_be_empty()
    assert not app.verdicts() and set(waiting) - set(app.picks()) == {me.titles()[6]}


def test_new_picks_that_are_shown_go_with_the_rest(reader, app, news, device):
    app("feed", "add", app.publish(old := news.dull(1)))
    me = reader(**device)
    app.publish([*old, news.about("coffee"), news.about("space")])
    app.cycle()
    me.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(show := me.page.get_by_role("button", name="2 new picks")).to_be_visible()
    hit(me.page, device, show)
    expect(show).to_be_hidden()
    hit(me.page, device, me.page.get_by_role("button", name="Mark all as done").first)
    expect(me.notice).to_contain_text("Done")
    assert app.picks() == [] and "".join(me.page.locator(".chips small").all_inner_texts()) == ""


def test_an_article_keeps_its_reader(browse, app, news, web, device):
    markup = (
        '<p>Coffee<sup><a href="#note">1</a></sup></p><figure><a href="https://example.org/large">'
        f'<img src="{web.serve("/cup.gif", PIXEL)}" alt="A cup"></a><figcaption>Ours</figcaption></figure>'
        f'{"<p>Arabica beans.</p>" * 40}<ol><li id="note">Roasted.</li></ol>'
    )
    enclosure = f'<enclosure url="{web.serve("/one.wav", silence(60))}" type="audio/wav"/></item>'.encode()
    stories = [news.about("space"), replace(news.about("coffee"), text=markup)]
    app("feed", "add", web.serve("/feed", rss(stories).replace(b"</item>", enclosure, 1)))
    me = Reader(page := browse("/search?until=2999-01-01", **device))
    address, card = page.url, me.cards.filter(has_text="Coffee")
    hit(page, device, card.locator("summary"))
    expect(
        placeholder := card.get_by_role("button", name=re.compile("Load the image.*A cup"))
    ).to_be_visible()
    assert "/cup.gif" not in web.paths()
    page.wait_for_timeout(500)
    hit(page, device, placeholder)
    expect(card.locator("figure img")).to_be_visible()
    hit(page, device, mark := card.locator("sup a"))
    expect(card.get_by_text("Roasted.")).to_be_in_viewport()
    hit(page, device, card.get_by_role("link", name="Back to the text"))
    expect(mark).to_be_in_viewport()
    assert page.url == address
    player = card.locator("audio")
    (player.tap if "has_touch" in device else player.click)(position={"x": 24, "y": 26})
    me.until(lambda: player.evaluate("player => player.currentTime"))
    me.press("s")
    expect(me.notice).to_contain_text("Saved: Coffee")
    session = page.context.new_cdp_session(page)
    for letter, notice in (("ы", "No longer saved"), ("σ", "Saved: Coffee")):
        session.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": letter, "code": "KeyS"})
        expect(me.notice).to_contain_text(notice)


def test_a_search_becomes_an_interest_with_no_dead_end(browse, app, feed, news, device):
    trams = feed(*(news.about("rail") for _ in range(3)))
    me = Reader(page := browse("/search?q=locomotive (tram", **device))
    expect(page.get_by_role("alert")).to_contain_text("never closed")
    page.get_by_label("Words to find").fill("locomotive -tulips")
    me.press("Enter")
    page.get_by_role("link", name="Save as an interest").click()
    expect(page.locator("#preview li").first).to_contain_text("Locomotive")
    page.get_by_label(re.compile("^Description")).fill("timetable but not soprano")
    expect(page.locator("#reading")).to_contain_text(
        re.compile(r"about\s+timetable.*but not\s+soprano", re.DOTALL)
    )
    page.get_by_text("Sources, rules and a daily limit").click()
    page.get_by_label(re.compile("^Name")).fill("trams")
    page.get_by_label("Never pick").fill('phrase:""')
    hit(page, device, page.get_by_role("button", name="Save"))
    for shown in (page.get_by_role("alert"), page.get_by_label("Never pick")):
        expect(shown).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Never pick")).to_be_focused()
    page.get_by_label("Never pick").fill("")
    hit(page, device, page.get_by_role("button", name="Save"))
    expect(me.notice).to_contain_text("Added trams")
    assert {each.title for each in trams} <= set(app.picks("trams"))
    page.goto(f"/items/{app.id_of(trams[0])}?interest=trams")

    def shows_rule():
        expect(page.get_by_role("region", name="Why")).to_contain_text("Your rule is never to pick “site:")
        page.wait_for_load_state()
        page.evaluate("window.clicks = 0; addEventListener('click', () => clicks++)")

    hit(page, device, page.get_by_role("button", name="Never this site"), times=2, between=shows_rule)
    page.wait_for_timeout(500)
    assert page.evaluate("window.clicks") == 0
    assert app.picks("trams") == []
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Not this word")).to_be_visible()
    page.goto("/sources/1")
    page.get_by_role("button", name="Save").click()
    expect(me.notice).to_contain_text("Saved")
    hit(page, device, page.get_by_role("link", name="← Sources"))
    expect(page).to_have_url(re.compile("/sources$"))
