"""The main journeys, in headless Chromium."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.news import rss

expect.set_options(timeout=30_000)


def titles(page):
    return page.locator("article summary h2").all_inner_texts()


def test_a_newcomer_is_led_from_an_empty_page_to_picks(browse, app, news, web):
    stories = news.backlog()
    with browse() as page:
        assert "token" not in page.url
        page.get_by_role("link", name="Add a feed").click()
        page.get_by_label("Address of a feed or site").fill(web.serve("/feed", rss(stories)))
        page.get_by_role("button", name="Add feed").click()
        expect(page.get_by_role("status")).to_contain_text("Added Example News with 30 items")
        page.get_by_role("link", name="Picks").click()
        page.get_by_role("link", name="Add an interest").click()
        page.get_by_label(re.compile("^Description")).fill("coffee arabica beans")
        expect(page.locator("#preview li").first).to_contain_text("Coffee")
        assert app.json("interest", "list") == []
        page.get_by_label(re.compile("^Name")).fill("coffee")
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".words.for")).to_contain_text("arabica")
        expect(page.get_by_role("img", name=re.compile("Picks per day.*, 2$"))).to_be_visible()
        page.get_by_role("link", name="Picks").first.click()
        assert sorted(titles(page)) == sorted(each.title for each in stories if "Coffee" in each.title)


def test_reading_judging_and_undoing_by_keyboard(browse, app, feed, news):
    feed(*(news.about("coffee") for _ in range(4)))
    with browse() as page:
        before = titles(page)
        page.keyboard.press("j")
        page.keyboard.press("o")
        expect(page.locator("article .text")).to_contain_text("arabica")
        page.keyboard.press("n")
        expect(page.get_by_role("status")).to_contain_text("Irrelevant to coffee")
        assert app.verdicts() == {(before[0], "coffee", False)}
        assert titles(page) == app.picks()
        expect(page.locator(".shift").first).to_contain_text("▼")
        expect(page.locator("article").first).to_be_focused()
        page.keyboard.press("d")
        expect(page.locator("article")).to_have_count(2)
        page.keyboard.press("u")
        expect(page.locator("article")).to_have_count(3)
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("article")).to_have_count(4)
        assert (titles(page), app.verdicts()) == (before, set())
        page.keyboard.press("w")
        expect(page.locator(".text mark.for").first).to_be_visible()
        expect(page.get_by_role("img", name=re.compile("Probability .*threshold 33%"))).to_be_visible()


@pytest.mark.parametrize("scripts", [True, False])
def test_a_miss_is_found_and_taught(browse, app, feed, news, scripts):
    missed = feed(replace(news.about("rail"), title="Night sleeper returns"))
    with browse(java_script_enabled=scripts) as page:
        page.get_by_role("link", name="Search").first.click()
        page.get_by_label("Words to find").fill('"sleeper returns"')
        page.keyboard.press("Enter")
        expect(page.locator("article")).to_have_count(1)
        page.get_by_label("Interest", exact=True).select_option("space")
        page.get_by_role("button", name="Relevant", exact=True).click()
        expect(page.locator("article")).to_contain_text("relevant to space")
    assert app.verdicts() == {(missed.title, "space", True)}


def test_hostile_markup_stays_text_and_fetches_nothing(browse, app, feed, news, web):
    spy = web.url("/spy")
    markup = (
        f'<script>alert(1)</script><img src="{spy}" onerror="alert(2)"><a href="javascript:alert(3)">link</a>'
        f'<iframe src="{spy}"></iframe><style>@import "{spy}"</style><svg onload="alert(4)"><image href="{spy}"/></svg>'
        f'<form action="{spy}"><button>go</button></form><link rel="prefetch" href="{spy}"><base href="{spy}">'
        f'<meta http-equiv="refresh" content="0;url={spy}"><p style="background:url({spy})" id="toast">'
        '<a href="https://example.org/" title="a > coffee &quot; onclick=alert(5)">coffee</a></p>'
        f'</div></article></main><video poster="{spy}"></video><pre>{"wide" * 300}</pre>'
    )
    story = news.about("coffee")
    feed(replace(story, text=markup + story.text, title="Coffee &lt;img src=x onerror=alert(6)&gt; beans"))
    app("interest", "add", "x<b>'\"{{7}}", "arabica <script>alert(7)</script>")
    number = app.items()[0]["id"]
    with browse(viewport={"width": 380, "height": 700}) as page:
        page.locator(f"#title-{number}").first.click()
        expect(page.locator("article .text")).to_be_visible()
        for path in (None, f"/items/{number}", "/search?q=<script>alert(8)</script>", "/search", "/near-misses",
                     "/interests", "/interests/3", "/interests/3/edit", "/sources"):  # fmt: skip
            if path:
                assert page.goto(path, wait_until="networkidle").ok
            active = "main :is(script, iframe, img, style, [onclick], [style], [href^=javascript], #toast), .text form"
            assert page.locator(active).count() == 0, path
            assert page.evaluate("document.documentElement.scrollWidth") <= 380, path
        assert web.requests == []
        page.goto(f"/items/{number}")
        page.get_by_role("link", name="Load its images").click()
        page.wait_for_load_state("networkidle")
        assert web.paths() == ["/spy"]
        assert not {"referer", "origin"} & web.requests[0].headers.keys()


def test_importing_and_removing_feeds(browse, app, web):
    opml = f'<opml><body><outline text="Gone" xmlUrl="{web.url("/gone")}"/><outline xmlUrl="/etc/passwd"/></body></opml>'
    with browse() as page:
        page.goto("/sources")
        page.get_by_label("OPML file").set_input_files(
            {"name": "a.opml", "mimeType": "text/xml", "buffer": opml.encode()}
        )
        page.get_by_role("button", name="Import OPML").click()
        expect(page.get_by_role("status")).to_contain_text("1 added, 0 already there, 1 failed")
        app.cycle()
        page.goto("/sources")
        expect(page.get_by_role("table")).to_contain_text("404")
        page.get_by_role("button", name="Remove Gone").click()
        expect(page.get_by_text("No sources yet")).to_be_visible()
