"""One story, once."""

from dataclasses import replace

import pytest

from filterd.api import Item
from filterd.kit.similarity import same_story, tokens

REPORT = (
    "{name} said its board declared a quarterly dividend of {cents} cents a share, the same as in the prior "
    "quarter, payable on the first of next month to holders of record. The company said that trading had been "
    "in line with its plans and that it expected to publish its full accounts before the annual meeting."
)
ACME = REPORT.format(name="Acme Corp", cents=12)


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (f"LONDON (Wire) - {ACME} Reporting by the city desk.", True),
        (ACME.replace("quarterly", "quaterly").upper(), True),
        (ACME.rpartition(" before")[0], True),
        (REPORT.format(name="Zenith Corp", cents=12), False),
        (REPORT.format(name="Acme Corp", cents=13), False),
    ],
)
def test_repeats_agree_and_reports_from_one_template_do_not(other, same):
    assert same_story(tokens(ACME), tokens(other)) == same_story(tokens(other), tokens(ACME)) == same


def test_a_story_from_two_feeds_and_a_newsletter_is_delivered_and_judged_once(mailbox, app, news):
    account = mailbox("copy")
    feeds = {name: news.dull(2) for name in ("first.xml", "second.xml")}
    for name, stories in feeds.items():
        app("feed", "add", app.publish(stories, name))
    story = news.about("coffee")
    story = replace(story, text=f"{story.text} {news.about('coffee').text}")
    app.publish([*feeds["first.xml"], story], "first.xml")
    app.cycle()
    reprint = replace(story, title="Beans again", link="https://other.example/9", text=f"Wire: {story.text}")
    app.publish([*feeds["second.xml"], reprint], "second.xml")
    account.receive(letter := replace(story, title="Daily", text=f"{story.text}\n\nUnsubscribe here."))
    app.cycle()
    assert account.subjects("filterd/coffee") == [story.title]
    assert [entry["duplicates"] for entry in app.json("inbox")] == [2]
    assert set(app.json("show", app.id_of(story))["duplicates"]) == {app.id_of(reprint), app.id_of(letter)}
    app("mark", "relevant", app.id_of(reprint))
    assert (app.picks(), len(app.verdicts())) == ([], 1)


def test_reports_that_differ_only_in_their_forms_figures_stay_apart(app, news):
    def report(number, fund, cents):
        text = f"Monthly dividend {cents} cents vs {cents} cents prior\nPay March {cents}, record March 2\n{fund}"
        return Item(id=str(number), title=f"{fund[:25]} sets its payout", text=text)

    earlier = [report(number, story.text, number) for number, story in enumerate(news.dull(5))]
    fund = "Note: the Fenwick Insured Tax-Free Income Fund of San Mateo in California"
    with app.library() as filterd:
        source = filterd.store.endpoints.ensure("source", "wire", "feed")
        filterd.ingest.add(source, [*earlier, report(7, fund, 7), report(8, fund, 8), report(9, fund, 8)])
        stories = {each.item.id: each.story for each in filterd.reading.items()}
    assert stories["7"] != stories["8"] == stories["9"]


def test_the_same_words_from_a_person_are_a_message_of_their_own(mailbox, app, news):
    account = mailbox("copy")
    account.receive(story := news.about("coffee"), story, bulk=False)
    app.cycle()
    assert account.subjects("filterd/coffee") == [story.title] * 2


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        (
            "{} CUTS ITS PRIME RATE TO 8-3/4 PCT FROM 9-1/4 PCT AS OF TOMORROW",
            "NORTH STAR BANK",
            "BANK OF FENWICK",
        ),
        (
            "The central bank entered the market on Tuesday to arrange {} billion of repurchase agreements, a "
            "spokesman said. Dealers said that funds were trading at about the usual rate when it began.",
            "two",
            "1.5",
        ),
    ],
)
def test_a_moved_name_or_a_spelled_figure_makes_another_story(template, first, second):
    assert not same_story(tokens(template.format(first)), tokens(template.format(second)))
    assert same_story(tokens(template.format(first)), tokens(f"{template.format(first)} OFFICIAL"))
