"""axe-core finds nothing on any view, in light or dark, and nothing is wider than a phone."""

from dataclasses import replace

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.reader import PHONE, Reader

DESKTOP = {"width": 1200, "height": 800}
# The other rules do not depend on colour or width.
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]
VIOLATIONS = """async rules => {
    const options = { runOnly: rules ?? undefined, resultTypes: ["violations"], selectors: false, preload: false };
    const { violations } = await axe.run(options);
    return violations.flatMap(each => each.nodes.map(node => [each.id, node.html]));
}"""


def test_every_view_passes_in_light_and_dark(browse, app, feed, news, web):
    app("feed", "add", web.url("/dead"), "--no-check")
    app("interest", "edit", "coffee", "--per-day", "1")
    app("interest", "add", "W" * 49, "locomotive but not violin", "--must", "tram OR tunnel")
    app("mute", "add", "tulips", "--for", "14d")
    story = news.about("coffee")
    story = replace(
        story,
        text=f"<p>{story.text}</p><table><tr><th>Price</th>{'<td>$1,299</td>' * 20}</tr></table>"
        f'<img src="{web.url("/cup")}" alt="A cup">',
    )
    feed(
        story,
        news.about("coffee"),
        news.about("space"),
        *(news.blend("coffee", "rail", words) for words in (6, 8, 10)),
    )
    page, faults = browse("/apps"), []
    # Sent to the browser once, and compiled once, for all views.
    page.add_init_script(Axe().axe_script)
    page.goto("/")
    me, sides = Reader(page), [(DESKTOP, "light", None), (PHONE["viewport"], "dark", LOOKS)]

    def check(view):
        for size, scheme, rules in sides:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            faults.extend((view, scheme, *each) for each in page.evaluate(VIOLATIONS, rules))
            if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                faults.append((view, "too wide"))
        # The next view starts as this one ended, which saves a layout.
        sides.reverse()

    me.press("y", "n", "o")
    expect(page.locator(".text")).to_be_visible()
    check("picks")
    me.press("?")
    check("keys")
    me.press("Escape", "/")
    check("search box")
    for path in ("/near-misses", "/search?q=coffee&state=picked", "/saved", "/history", f"/items/{app.id_of(story)}",
                 "/interests", "/interests/1", "/interests/1/edit", "/interests/3", "/interests/3/edit", "/mutes",
                 "/interests/1/remove", "/interests/1/questions",
                 "/sources", "/sources/2", "/senders", "/apps",
                 "/saved/import", "/interests/suggestions", "/items/999"):  # fmt: skip
        page.goto(path)
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        check(path)
    page.goto("/apps")
    page.get_by_label("Name").fill("phone")
    page.get_by_role("button", name="Make a login").click()
    expect(page.get_by_label("Password")).to_be_visible()
    check("new login")
    for name in ("coffee", "space", "W" * 49):
        app("interest", "remove", name, "--yes")
    page.goto("/")
    check("welcome")
    page.context.clear_cookies()
    page.reload()
    check("login")
    assert faults == []
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert ["button-name", "<button></button>"] in page.evaluate(VIOLATIONS, None)
