"""What a source keeps repeating is not what its items are about."""

from dataclasses import replace

import pytest

from filterd.learn import schedule
from filterd.text.boilerplate import Passages, Repeats

SPONSOR = "This issue comes to you from Quillex\nPens that never run dry, 20% off"


def learned_from(texts):
    repeats = Repeats()
    for number, text in enumerate(texts):
        if (passages := Passages(f"Article number {number}", text)).are_mostly_new(repeats):
            repeats.add(passages.keys)
    return [Passages(f"Article number {n}", text).split(repeats)[0] for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    "form",
    [
        f"{{text}}\n{SPONSOR}",
        f"{SPONSOR}\n\n{{text}}",
        "arXiv:2501.0{n}v1 Announce Type: {kind} \nAbstract: {text}",
        "arXiv:2501.0{n}v1 Announce Type: {kind} Abstract: {text}",
        "{text}\n\nThe post Article number {n} appeared first on Moor Notes.",
        "{text} Support our work. Join today!",
        "{text}\n\n{n} comments",
    ],
)
def test_what_surrounds_every_text_goes(news, form):
    texts = [story.text for story in news.dull(6)]
    kinds = ["new"] * 5 + ["cross"]
    assert learned_from([form.format(text=text, n=n, kind=kinds[n]) for n, text in enumerate(texts)]) == texts


def test_a_topic_a_copy_and_a_filled_in_form_stay(news):
    others = [story.text for story in news.dull(20)]
    on_tea = [f"Tea: {story.text}\nOolong" for story in news.dull(4)]
    updates = ["\n".join([*others[:9], f"Update: {word} said so"]) for word in ("Ann", "Bo", "Cy", "Di")]
    forms = [
        f"Your order {number} has left our warehouse.\nIt will arrive in {number} days."
        for number in range(5)
    ]
    assert learned_from(texts := others + on_tea + updates + forms) == texts


def test_a_sponsor_is_not_learned_even_from_the_items_that_came_before_it_was_known(app, news):
    stories = news.dull(20)
    app("feed", "add", app.publish(stories))
    sponsored = [replace(story, text=f"{story.text} Coffee.\n\n{SPONSOR}") for story in news.dull(4)]
    for story in sponsored:
        stories.append(story)
        app.publish(stories)
        app.cycle()
    assert app.errors() == {}
    app("interest", "add", "brew", *(word for story in sponsored for word in ("--like", app.id_of(story))))
    shown = app("interest", "show", "brew").out.lower()
    assert "coffee" in shown
    assert not any(word in shown for word in ("quillex", "pens", "dry"))
    assert app.json("show", app.id_of(sponsored[0]))["text"] == sponsored[0].text
    app.assert_sound()
    app("interest", "add", "pens", "--always", "phrase:never run dry")
    for story in sponsored:
        (explanation,) = app.json("why", app.id_of(story), "--interest", "pens")["interests"]
        assert explanation["rule"] == "always phrase:never run dry"


def test_in_a_large_store_earlier_items_lose_a_sponsor_at_the_next_checkpoint(app, news, monkeypatch):
    """Until then no profile is outdated."""
    monkeypatch.setattr(schedule, "SAMPLE_SIZE", 32)
    stories = news.dull(32)
    app("feed", "add", app.publish(stories))
    sponsored = [replace(story, text=f"{story.text}\n\n{SPONSOR}") for story in news.dull(3)]

    def after(more):
        stories.extend(more)
        app.publish(stories)
        app.cycle()
        with app.library() as library:
            store = library.store
            return store.items.get(int(app.id_of(sponsored[0]))).item.boilerplate, store.meta("epoch")

    _, epoch = after(sponsored[:2])
    assert after(sponsored[2:]) == ("", epoch)
    assert after(news.dull(16)) == (SPONSOR, epoch + 1)
    app.assert_sound()
