"""axe-core finds nothing on any view, in light or dark, and nothing is wider than a phone."""

from dataclasses import replace

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.reader import PHONE, Reader


def test_every_view_passes_in_light_and_dark(browse, app, feed, news, web):
    app("feed", "add", web.url("/dead"), "--no-check")
    app("interest", "edit", "coffee", "--per-day", "1")
    story = news.about("coffee")
    story = replace(
        story, text=f"<p>{story.text}</p><table><tr><th>Price</th>{'<td>$1,299</td>' * 20}</tr></table>"
    )
    feed(
        story,
        news.about("coffee"),
        news.about("space"),
        *(news.blend("coffee", "rail", words) for words in (6, 8, 10)),
    )
    page, axe, faults = browse(), Axe(), []
    me = Reader(page)

    def check(view):
        page.emulate_media(color_scheme="light")
        found = axe.run(page, options={"resultTypes": ["violations"]}).response["violations"]
        # The other rules do not depend on colour or width.
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size(PHONE["viewport"])
        rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
        found += page.evaluate("rules => axe.run({ runOnly: rules, resultTypes: ['violations'] })", rules)[
            "violations"
        ]
        faults.extend((view, each["id"], node["html"]) for each in found for node in each["nodes"])
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], view
        page.set_viewport_size({"width": 1200, "height": 800})

    me.press("y", "n", "o")
    expect(page.locator(".text")).to_be_visible()
    check("picks")
    me.press("?")
    check("keys")
    for path in ("/near-misses", "/search?q=coffee&state=picked", "/saved", "/history", f"/items/{app.id_of(story)}",
                 "/interests", "/interests/1", "/interests/1/edit", "/interests/1/remove", "/interests/1/questions",
                 "/sources", "/sources/2", "/apps", "/saved/import", "/interests/suggestions", "/items/999"):  # fmt: skip
        page.goto(path)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        check(path)
    page.goto("/apps")
    page.get_by_label("Name").fill("phone")
    page.get_by_role("button", name="Make a login").click()
    expect(page.get_by_label("Password")).to_be_visible()
    check("new login")
    for name in ("coffee", "space"):
        app("interest", "remove", name, "--yes")
    page.goto("/")
    check("welcome")
    page.context.clear_cookies()
    page.reload()
    check("login")
    assert faults == []
