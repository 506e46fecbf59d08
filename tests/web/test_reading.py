"""Reading, searching and saving, in headless Chromium."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from filterd.web.direction import direction
from support.news import rss
from support.reader import PHONE, Reader, silence

HEBREW = "iPhone החדש הגיע לחנויות בישראל, והמחיר שלו גבוה מהצפוי."


def test_search_focuses_marks_and_teaches_the_likeliest_interest(reader, app):
    me = reader()
    me.press("?")
    expect(me.page.get_by_role("dialog")).to_contain_text("Undo")
    me.press("n", "Escape", "/")
    expect(me.page.get_by_label("Search everything")).to_be_focused()
    me.press("Escape")
    me.page.get_by_role("link", name="Search").click()
    expect(me.page.get_by_label("Words to find")).to_be_focused()
    me.press("Escape", "/")
    me.page.keyboard.type("rockets")
    me.press("Enter")
    expect(me.page).to_have_url(re.compile("q=rockets"))
    me.page.wait_for_load_state()
    me.press(*"j" * 7, "o")
    me.expect_at(6)
    for part in ("h2", ".text"):
        expect(me.cards.nth(6).locator(f"{part} mark").first).to_have_text(
            re.compile("^rocket$", re.IGNORECASE)
        )
    expect(me.cards.nth(6).get_by_label("Interest to teach")).to_have_value("space")
    me.press("y", "i", "y")
    expect(me.cards.nth(7)).to_contain_text("relevant to coffee")
    assert app.verdicts() == {(me.titles()[6], "space", True), (me.titles()[7], "coffee", True)}


def test_what_is_typed_straight_after_the_search_key_is_the_query(reader, app):
    me = reader()
    waiting = app.picks()
    me.press("/", "Escape")
    me.expect_at(6)
    me.page.keyboard.type("/sunny days\n")
    expect(me.page).to_have_url(re.compile(r"/search\?q=sunny\+days$"))
    assert (app.picks(), app.verdicts(), app.json("saved")) == (waiting, set(), [])


def test_a_notice_does_not_cover_the_buttons_of_an_open_article(reader):
    me = reader(viewport={"width": 1200, "height": 300})
    me.press("o", "s")
    expect(me.cards.nth(6).locator(".text")).to_be_visible()
    expect(me.notice).to_contain_text("Saved")
    me.cards.nth(6).evaluate("card => card.scrollIntoView()")
    notice, buttons = me.notice.bounding_box(), me.cards.nth(6).locator(".judge").bounding_box()
    assert notice["y"] + notice["height"] <= buttons["y"]


def test_a_miss_is_found_and_taught_without_scripts(browse, app, feed, news):
    missed = feed(replace(news.about("rail"), title="Night sleeper returns"))
    page = browse("/search", java_script_enabled=False)
    page.get_by_label("Words to find").fill('"sleeper returns"')
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(1)
    page.get_by_label("Interest to teach").select_option("space")
    page.get_by_role("button", name="Relevant", exact=True).click()
    expect(page.locator("article")).to_contain_text("relevant to space")
    page.reload()
    assert app.verdicts() == {(missed.title, "space", True)}


def test_saved_items_are_searched_and_filtered_and_the_history_has_the_latest_first(reader, app):
    me = reader()
    titles = me.titles()
    rocket = next(title for title in titles[8:] if title.startswith("Rocket"))
    coffee = next(title for title in titles[8:] if title.startswith("Coffee"))
    for title in (rocket, coffee):
        me.cards.filter(has=me.page.get_by_text(title, exact=True)).focus()
        me.press("s")
        expect(me.notice).to_contain_text(f"Saved: {title}")
    me.cards.nth(2).focus()
    me.press("d")
    expect(me.notice).to_contain_text("Done")
    me.page.get_by_role("link", name="Saved").click()
    me.until(lambda: me.titles() == [coffee, rocket])
    me.page.get_by_text("Filters").click()
    me.page.get_by_role("combobox", name="Interest", exact=True).select_option("space")
    me.page.get_by_role("button", name="Apply").click()
    me.until(lambda: me.titles() == [rocket])
    me.page.get_by_text("Export these").click()
    with me.page.expect_download() as download:
        me.page.get_by_role("button", name="CSV").click()
    exported = download.value.path().read_text()
    assert (download.value.suggested_filename, rocket in exported, coffee in exported) == (
        "saved.csv",
        True,
        False,
    )
    me.page.goto("/saved?q=arabica")
    assert me.titles() == [coffee]
    me.page.get_by_role("link", name="History").click()
    me.until(lambda: me.titles()[:3] == [titles[2], coffee, rocket])


def test_audio_tables_and_hebrew_on_a_phone(reader, app, news, web):
    cells = "".join(f"<td>$1,29{digit}</td>" for digit in range(10))
    markup = (
        f"<p>{HEBREW}</p><p>{HEBREW}</p><pre>brew(coffee);</pre><p>Coffee arabica beans.</p>"
        f"<table><tr><th>Price</th>{cells}</tr></table>"
    )
    enclosure = f'<enclosure url="{web.serve("/one.wav", silence())}" type="audio/wav" length="8044"/>'
    story = replace(news.about("coffee"), title=HEBREW, text=markup)
    app("feed", "add", web.serve("/feed", rss([story]).replace(b"</item>", f"{enclosure}</item>".encode())))
    app("feed", "add", app.publish(news.dull(35)))
    me = reader("/search?until=2999-01-01", **PHONE)
    while not me.cards.filter(has_text="iPhone").count():
        with me.reordering():
            me.cards.last.scroll_into_view_if_needed()
    card = me.cards.filter(has_text="iPhone")
    card.locator("summary").tap()
    expect(card.locator("audio")).to_be_visible()
    parts = card.locator("h2, .text :is(p, pre)")
    assert (
        parts.evaluate_all("all => all.map(each => getComputedStyle(each).direction)")
        == ["rtl"] * 3 + ["ltr"] * 2
    )
    assert card.locator("table").evaluate("table => table.scrollWidth > table.clientWidth")
    lines = "cell => { const range = new Range(); range.selectNodeContents(cell); return range.getClientRects().length }"
    assert card.locator("td").last.evaluate(lines) == 1
    assert me.page.evaluate("document.documentElement.scrollWidth") == 375
    assert "/one.wav" not in web.paths()
    assert (
        card.locator("audio").evaluate("async player => { await player.play(); return player.duration }") == 1
    )
    card.get_by_role("button", name="Close the text").tap()
    expect(card.locator(".text")).to_be_hidden()
    me.until(lambda: card.locator("audio").evaluate("player => player.paused"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [(HEBREW, "rtl"), ("iPhone 15 Pro Max החדש הגיע", "rtl"), ("BBC: الطقس اليوم", "rtl"),
     ("שלום is the Hebrew word for peace", "ltr"), ("Café 東京", "ltr"), ("", "ltr"), ("123", "ltr")],
)  # fmt: skip
def test_direction_goes_by_the_words_and_not_by_the_first_letter(text, expected):
    assert direction(text) == expected


def test_why_puts_the_reasons_first_and_names_a_rule(browse, app, feed, news):
    app("interest", "add", "trams", "--always", "phrase:night tram")
    long = news.about("coffee")
    long, ruled = feed(
        replace(long, text=f"<p>{long.text}</p>" * 200), replace(news.about("rail"), title="A night tram")
    )
    page = browse(f"/items/{app.id_of(long)}")
    expect(page.locator(".words.for li").first).to_be_in_viewport()
    expect(page.get_by_role("img", name=re.compile("Probability .*threshold"))).to_be_in_viewport()
    page.goto(f"/items/{app.id_of(ruled)}")
    why = page.get_by_role("region", name="Why")
    expect(why.get_by_role("heading").first).to_have_text("Picked for trams")
    expect(why).to_contain_text("Your rule is always to pick “phrase:night tram”")
    expect(why).not_to_contain_text("likely")
    assert why.inner_text().count("night tram") == 1


def test_near_misses_are_those_that_fall_just_short_now(browse, app, feed, mixtures, news):
    liked = feed(*(news.about("coffee") for _ in range(3)), *news.dull(60))[:3]
    app("mark", "relevant", *map(app.id_of, liked))
    # So strict that the band is wide, and mixtures of every strength to fill it.
    app("interest", "edit", "coffee", "--eagerness", "strict")
    mixtures(lambda: [news.blend("coffee", "rail", 2 + number // 2) for number in range(48)])
    with app.library() as filterd:
        before = filterd.reading.inbox("coffee", near_misses=True)
    assert len(before) > 4
    for entry, verdict in ((before[0], "irrelevant"), (before[-1], "relevant")):
        app("mark", verdict, entry.id, "--interest", "coffee")
        with app.library() as filterd:
            threshold = filterd.interests.get("coffee").threshold
            assert all(
                0.4 * threshold <= each.probability <= threshold
                for each in filterd.reading.inbox("coffee", near_misses=True)
            )
    assert Reader(browse("/near-misses")).titles() == app.picks("--near-misses")[:30] != []


def test_hostile_markup_stays_text_and_fetches_nothing(browse, app, feed, news, web):
    spy = web.url("/spy")
    markup = (
        f'<script>alert(1)</script><img src="{spy}" onerror="alert(2)"><a href="javascript:alert(3)">link</a>'
        f'<iframe src="{spy}"></iframe><style>@import "{spy}"</style><svg onload="alert(4)"><image href="{spy}"/></svg>'
        f'<form action="{spy}"><button>go</button></form><link rel="prefetch" href="{spy}"><base href="{spy}">'
        f'<meta http-equiv="refresh" content="0;url={spy}"><p style="background:url({spy})" id="toast">'
        '<a href="https://example.org/" title="a > coffee &quot; onclick=alert(5)">coffee</a></p>'
        f'<article>nested</article></div></article></main><video poster="{spy}"></video><pre>{"wide" * 300}</pre>'
    )
    story = news.about("coffee")
    feed(replace(story, text=markup + story.text, title="Coffee &lt;img src=x onerror=alert(6)&gt; beans"))
    app("interest", "add", "x<b>'\"{{7}}", "arabica <script>alert(7)</script>")
    number = app.items()[0]["id"]
    page = browse(viewport={"width": 380, "height": 700})
    page.locator(f"#title-{number}").first.click()
    expect(page.locator("article .text")).to_be_visible()
    page.get_by_text("nested").last.click()
    expect(page.locator(".cursor")).to_have_attribute("data-item", str(number))
    for path in (None, f"/items/{number}", "/search?q=<script>alert(8)</script>", "/search?q=coffee", "/history",
                 "/near-misses", "/interests", "/interests/3", "/interests/3/edit", "/sources"):  # fmt: skip
        if path:
            assert page.goto(path).ok
        active = (
            "main :is(script, iframe, img, style, [onclick], [style], [href^=javascript], #toast), .text form"
        )
        assert page.locator(active).count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, path
    assert web.requests == []
    page.goto(f"/items/{number}")
    page.get_by_role("link", name="Load its images").click()
    expect(page.get_by_role("button", name="did not load")).to_be_visible()
    assert web.paths() == ["/spy"]
    assert not {"referer", "origin"} & web.requests[0].headers.keys()
