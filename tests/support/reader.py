"""A person at a list of cards in the browser."""

import io
import wave

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def silence(seconds=1):
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 8000 * seconds)
    return sound.getvalue()


class Reader:
    def __init__(self, page):
        self.page = page
        self.cards = page.locator("article[data-item]")
        self.notice = page.locator("#toast")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def titles(self):
        return self.page.locator("article summary h2").all_text_contents()

    def place(self):
        return self.cards.evaluate_all("cards => cards.findIndex(card => card.matches('.cursor'))")

    def title(self):
        return self.page.locator("article.cursor summary h2").text_content()

    def tops(self):
        return self.cards.evaluate_all(
            "cards => cards.map(card => Math.round(card.getBoundingClientRect().top))"
        )

    def in_view(self):
        """The places of the cards whose titles are on screen."""
        return self.page.locator("article summary h2").evaluate_all(
            """titles => titles.flatMap((title, place) => {
                const { top, bottom } = title.getBoundingClientRect();
                return bottom > 0 && top < innerHeight ? [place] : [];
            })"""
        )

    def expect_at(self, place):
        expect(self.cards.nth(place)).to_be_focused()
        assert place in self.in_view()

    def pressed(self, place):
        return [
            each.strip() for each in self.cards.nth(place).locator("[aria-pressed=true]").all_text_contents()
        ]

    def reordering(self):
        """Waits, at the end of the block, for the list's request for the cards that it has not shown."""
        return self.page.expect_response(lambda answer: "known=" in (answer.request.post_data or ""))

    def hold(self, pattern):
        """Keeps back the requests to these addresses. Returns the function that lets them go."""
        held, holding = [], [True]
        self.page.route(pattern, lambda route: held.append(route) if holding else route.continue_())

        def release():
            holding.clear()
            for route in held:
                route.continue_()

        return release

    def until(self, condition):
        """Like `eventually`, while the browser's events are still handled."""
        for _ in range(300):
            if value := condition():
                return value
            self.page.wait_for_timeout(100)
        raise AssertionError("it never happened")
