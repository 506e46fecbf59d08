"""The reader's place is never lost. Each test starts at the seventh card of a long list."""

import random
import re

import pytest
from playwright.sync_api import expect

from support.reader import PHONE


def test_judging_goes_to_the_next_card_and_only_unseen_cards_are_reordered(reader, app):
    me = reader()
    before, seen = me.titles(), max(me.in_view()) + 1
    with me.reordering():
        me.press("n")
    me.expect_at(7)
    assert app.verdicts() == {(before[6], before[6].split()[0].lower().replace("rocket", "space"), False)}
    seen = max(seen, *me.in_view()) + 1
    me.until(
        lambda: (
            me.titles()[seen + 1 :]
            == [each for each in app.picks() if each not in me.titles()[: seen + 1]][
                : len(me.titles()) - seen - 1
            ]
        )
    )
    assert me.titles()[:seen] == before[:seen] and me.titles()[seen:30] != before[seen:]
    assert me.pressed(6) == ["Irrelevant"]
    assert sum(map(int, me.page.locator(".chips small").all_inner_texts())) == len(app.json("inbox"))


def test_j_goes_through_every_pick_once_while_judgments_change_the_order(reader, app):
    me = reader()
    waiting, passed = app.picks(), me.titles()[:6]
    assert len(waiting) > 60
    while len(passed) < len(waiting):
        me.expect_at(len(passed))
        passed.append(me.title())
        if len(passed) % 24 == 0:
            with me.reordering():
                me.press("n")
        else:
            me.press("j")
    assert sorted(passed) == sorted(waiting) and me.titles() == passed
    me.page.get_by_role("button", name="Mark all as done").last.click()
    expect(me.notice).to_contain_text(f"Done: {len(waiting) - 2} items")
    assert app.picks() == []
    me.press("u")
    expect(me.notice).to_contain_text("Took back “Done")
    assert len(app.picks()) == len(waiting) - 2 and me.pressed(len(waiting) - 1) == []


def test_keys_act_at_once_and_in_order_however_slow_the_answers(reader, app):
    me = reader()
    titles, release = me.titles(), me.hold(re.compile(r"/(items/\d+|undo)$"))
    me.press(*"nuyndsjy")
    me.expect_at(11)
    assert [me.pressed(place)[:1] for place in range(6, 11)] == [
        ["Relevant"],
        ["Irrelevant"],
        ["Done"],
        ["Save"],
        ["Relevant"],
    ]
    assert app.verdicts() == set()
    release()
    expect(me.notice).to_contain_text(titles[10])
    assert {(title, relevant) for title, _, relevant in app.verdicts()} == {
        (titles[6], True),
        (titles[7], False),
        (titles[10], True),
    }
    assert titles[8] not in app.picks() and titles[9] in app.picks()
    assert {each["title"] for each in app.json("saved")} == {titles[6], titles[9], titles[10]}


def test_after_paging_down_a_key_acts_on_a_card_in_view(reader, app):
    me = reader()
    me.press("PageDown")
    me.until(lambda: 6 not in me.in_view())
    me.page.wait_for_timeout(300)
    visible = [me.titles()[place] for place in me.in_view()]
    me.press("n")
    expect(me.notice).to_contain_text("Irrelevant")
    ((judged, _, _),) = app.verdicts()
    assert judged in visible


def test_undo_names_what_it_takes_back_on_any_page(reader, app):
    me = reader()
    first, second = me.titles()[6:8]
    me.press("n", "y")
    expect(me.notice).to_contain_text(second)
    me.page.reload()
    me.expect_at(8)
    me.press("u", "n")
    expect(me.notice).to_contain_text(re.compile(f"Irrelevant to .*{second}"))
    me.page.get_by_role("link", name="Sources").click()
    me.page.wait_for_load_state()
    me.press("u")
    expect(me.notice).to_contain_text(re.compile(f"Took back “Irrelevant to .*: {second}"))
    expect(me.notice.get_by_role("button")).to_have_text("Put back")
    assert [title for title, _, _ in app.verdicts()] == [first]
    me.notice.get_by_role("button").click()
    me.until(lambda: len(app.verdicts()) == 2)


def test_why_and_back_or_a_reload_return_to_the_same_place(reader, app):
    me = reader()
    with me.reordering():
        me.press("n")
    me.press(*"j" * 28, "o")
    expect(me.cards.nth(35).locator(".text")).to_be_visible()
    titles, tops = me.titles()[:36], me.tops()[:36]

    def expect_same_place():
        expect(me.cards.nth(35).locator(".text")).to_be_visible()
        me.expect_at(35)
        assert (me.titles()[:36], me.pressed(6)) == (titles, ["Irrelevant"])
        # Cards have fractional heights, and a page scrolls by whole pixels.
        assert me.tops()[:36] == pytest.approx(tops, abs=1)

    me.page.reload()
    expect_same_place()
    me.press("w")
    expect(me.page.get_by_role("region", name="Why")).to_be_visible()
    me.page.wait_for_load_state()
    me.press("y")
    expect(me.notice).to_contain_text("Relevant")
    me.press("b")
    expect_same_place()
    me.until(lambda: me.pressed(35) == ["Relevant", "Save"])
    me.page.get_by_role("link", name="Picks", exact=True).click()
    me.page.wait_for_load_state()
    assert me.page.evaluate("scrollY") == 0 and me.titles() == app.picks()[:30]


def test_new_picks_wait_behind_a_notice(reader, app, news):
    app("feed", "add", app.publish(old := news.dull(1)))
    me = reader()
    titles, tops = me.titles(), me.tops()
    app.publish(old + (fresh := [news.about("coffee"), news.about("space")]))
    app.cycle()
    me.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(me.page.get_by_role("button", name="2 new picks")).to_be_visible()
    assert (me.titles(), me.tops()) == (titles, tops)
    with me.reordering():
        me.press("d")
    me.expect_at(7)
    assert not {each.title for each in fresh} & set(me.titles())
    me.press(".")
    me.expect_at(8)
    assert me.titles()[:8] == titles[:8] and set(me.titles()[8:10]) == {each.title for each in fresh}
    expect(me.page.locator("#news")).to_be_hidden()


def test_only_cards_that_came_into_view_count_as_shown(reader, app):
    me = reader()
    # An open teaches, and so changes the order.
    numbers = [each["id"] for each in app.json("inbox")]
    me.press("o")
    number = int(me.cards.nth(6).get_attribute("data-item"))

    def those(flag):
        with app.library() as filterd:
            return {each for each, state in filterd.reading.states(numbers).items() if getattr(state, flag)}

    me.until(lambda: number in those("shown") and those("opened"))
    assert those("opened") == {number} and those("shown") <= set(numbers[: max(me.in_view()) + 1])


def test_a_tap_moves_nothing_and_a_double_tap_counts_once(reader, app):
    me = reader(**PHONE)
    tops, button = me.tops()[:8], me.cards.nth(6).get_by_role("button", name="Irrelevant")
    with me.reordering():
        button.dblclick()
    assert (me.tops()[:8], len(app.verdicts())) == (tops, 1)
    me.page.wait_for_timeout(500)
    button.tap()
    expect(me.notice).to_contain_text("No longer irrelevant")
    assert app.verdicts() == set() and me.title() in app.picks()


def test_a_judgment_that_does_not_arrive_is_shown_as_not_made(reader, app):
    me = reader()
    me.page.route(re.compile(r"/items/\d+$"), lambda route: route.abort())
    me.press("y")
    expect(me.notice).to_contain_text("filterd does not answer")
    assert (me.pressed(6), app.verdicts()) == ([], set())


def test_after_any_keys_the_cards_show_what_is_stored(reader, app):
    me, dice = reader(), random.Random(1)
    passed = []
    for _ in range(6):
        me.press(*dice.choices("jjjkyndsuo", k=12))
        me.until(lambda: me.place() in me.in_view() or me.cards.nth(me.place()).locator("[open]").count())
        titles = me.titles()
        assert titles[: len(passed)] == passed and len(set(titles)) == len(titles)
        passed = titles[: max(len(passed), me.place() + 1)]

    def stored():
        verdicts = {title: relevant for title, _, relevant in app.verdicts()}
        waiting, saved = app.picks(), {each["title"] for each in app.json("saved")}
        return [
            ["Relevant" if verdicts[title] else "Irrelevant"]
            if title in verdicts
            else ["Done"] * (title not in waiting)
            for title in passed
        ], [title in saved for title in passed]

    def shown():
        pressed = [me.pressed(place) for place in range(len(passed))]
        return [[each for each in labels if each != "Save"] for labels in pressed], [
            "Save" in labels for labels in pressed
        ]

    me.page.evaluate("import(new URL('server.js', document.scripts[0].src)).then(each => each.allSent())")
    assert shown() == stored() and len(app.verdicts()) > 2
