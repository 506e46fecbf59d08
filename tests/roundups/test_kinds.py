"""Lead stories, briefings, embedded posts, plain lists and alerts, each in several layouts."""

import textwrap
from dataclasses import replace

import pytest

from filterd.kit import envelopes
from filterd.text.roundups import split
from support import roundups as written
from support.roundups import NEWS, SPONSOR, Story, as_item, message, some

LINK = '<a href="{url}">{title}</a>'
RUN_IN = f'<p><span style="font-size:18px;font-weight:600">{LINK}</span> — {{text}}</p><p><small>A. Writer</small></p>'
HEADED = f"<h3>{LINK}</h3><p>{{text}}</p>"
LEADS = [
    RUN_IN.replace("18px", "21px"),
    f"<h1>{LINK}</h1><p>{{text}}</p><p>There is more to say of it than fits here, and we will come back to it.</p>",
    f'<p style="font-size:24px">{LINK}</p><p>{{text}}</p><ul><li><b>First.</b> A detail that is worth knowing.</li></ul>',
    '<h2>{title}</h2><p>{text}</p><p><a href="{url}">Read the full story</a></p>',
]
ADS = [
    RUN_IN.replace("A. Writer", "Chartwell <span>sponsor</span>"),
    f"<p>SPONSORED</p>{HEADED}",
    HEADED.replace("{title}", "{title} (Sponsor)"),
    f"<p>A message from Chartwell</p>{RUN_IN}",
]
LABELS = ["Why it matters", "By the numbers", "What's next", "Why it matters", "Yes, but"]
BOXES = ["<table><tr><td>{}</td></tr></table>", "<div>{}</div>", "{}"]


def filled(template, *stories, box="{}"):
    return "".join(box.format(template.format(**vars(story))) for story in stories)


def clippings(subject="The Letter", **body):
    return found.clippings if (found := split(as_item(message(subject, **body)))) else []


def assert_told(found, stories):
    assert [(each.title, each.url) for each in found] == [(story.title, story.url) for story in stories]
    for clipping, story in zip(found, stories, strict=True):
        assert story.text in clipping.text and "Chartwell" not in clipping.text


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("ad", ["", *ADS], ids=range(5))
def test_a_lead_story_is_one_however_it_is_set_and_the_advertisement_after_it_is_none(ad, box):
    for lead in LEADS:
        for usual in (RUN_IN, HEADED):
            parts = (lead, NEWS[0]), (ad, Story(*SPONSOR)), (usual, *NEWS[1:5])
            html = "".join(filled(*part, box=box) for part in parts)
            assert_told(clippings(html=written.TOP + html + written.FOOTER), NEWS[:5])


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize(
    "credit", ["Together with", "Sponsored by", "Presented by Chartwell", "Our sponsor:"]
)
def test_a_sponsors_logo_in_the_masthead_makes_no_advertisement_of_the_first_story(credit, box):
    logo = f'<p>No. 4</p><p>{credit} <a href="https://click.example/1"><img src="https://a.example/1.png"></a></p>'
    assert_told(clippings(html=logo + filled(RUN_IN, *NEWS[:4], box=box) + written.FOOTER), NEWS[:4])


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("linked", [(0, 1, 2, 3, 4), (1, 2, 4), (0, 3), (2,), ()])
@pytest.mark.parametrize("headline", ['<p style="font-size:26px">{n}. {title}</p>', "<h2>{title}</h2>"])
def test_each_section_of_a_briefing_is_a_story_with_or_without_a_link(headline, linked, box):
    sections = [
        f"{headline.format(n=n + 1, title=story.title)}<p>{story.text}</p><p><b>{LABELS[n]}:</b> {more.text}</p>"
        + f'<p><a href="{story.url}">Go deeper</a></p>' * (n in linked)
        for n, (story, more) in enumerate(zip(NEWS[:5], NEWS[5:10], strict=True))
    ]
    html = (
        "<p>Good morning! Here is what to know today.</p>"
        + "".join(map(box.format, sections))
        + written.FOOTER
    )
    found = clippings("Town AM: Under the water", html=html)
    assert_told(
        found, [replace(story, url=story.url if n in linked else None) for n, story in enumerate(NEWS[:5])]
    )
    assert all(more.text in each.text for each, more in zip(found, NEWS[5:10], strict=True))


@pytest.mark.parametrize(
    "post",
    [
        '<div><a href="{url}"><div><b>Ann Reed</b> @annreed</div><div style="font-size:20px">{text}</div></a>'
        '<a href="{url}"><div>9:14 AM · Oct 2, 2026</div></a></div>',
        '<table><tr><td><p><a href="{url}"><b>{title}</b></a> @someone.example</p><p>{text}</p>'
        '<p><a href="{url}">3 replies</a></p></td></tr></table>',
        '<blockquote><p>{text}</p>— Ann Reed <a href="{url}">{title}</a></blockquote>',
        '<div class="embedded-post"><a href="{url}"><div><b>{title}</b></div><div>{text}</div></a></div>',
        f'<div>{HEADED}<a href="{{url}}">Read more</a></div>',
    ],
    ids=range(5),
)
def test_an_essay_that_embeds_posts_stays_whole(post):
    for title, parts in written.ESSAYS.items():
        for brief in (False, True):
            texts = [" ".join(part.text.split()[:22]) + "." if brief else part.text for part in parts]
            posts = [*(filled(post, story) for story in NEWS[: len(parts) - 1]), ""]
            html = "".join(f"<p>{text}</p>{each}" for text, each in zip(texts, posts, strict=True))
            assert clippings(title, html=f"<h1>{title}</h1>{html}{written.FOOTER}") == []


@pytest.mark.parametrize("title", ["* {}", "*{}*", "** {}", "**{}**", "- {}", "★ {}", "*** {} ***"])
@pytest.mark.parametrize("gaps", [("\n", "\n"), ("\n\n", "\n\n"), ("\n", "\n\n")])
@pytest.mark.parametrize("indent", ["", "  "])
def test_a_plain_list_gives_all_its_stories_whatever_their_titles(title, gaps, indent):
    stories = some(4, 12)
    odd = {
        0: "Tea",
        2: "The old mill is for sale.",
        4: "systemd gets a new logo",
        6: "The council has at last agreed on where the new footbridge will go",
        8: "Update your router tonight",
        11: "Who pays, and what for?",
    }
    stories = [replace(story, title=odd.get(n, story.title)) for n, story in enumerate(stories)]
    wrap = textwrap.TextWrapper(70, initial_indent=indent, subsequent_indent=indent).fill
    text = "".join(
        f"{title.format(each.title)}{gaps[0]}{wrap(each.text)}{gaps[1]}{indent}{each.url}\n\n"
        for each in stories
    )
    assert_told(clippings(text=f"Hello again,\n\n{written.GREETING}\n\n{text}{written.TEXT_FOOTER}"), stories)


def letter(sender, **body):
    """Mail with no bulk header."""
    sent = message("peat - new results", **body)
    del sent["List-Unsubscribe"]
    sent.replace_header("From", sender)
    return replace(as_item(sent), envelope=envelopes.envelope(sent))


@pytest.mark.parametrize("results", [1, 2, 5])
@pytest.mark.parametrize("badge", ["[PDF]", "[HTML]", "[BOOK][B]", "[BUCH]", ""])
@pytest.mark.parametrize(
    "authors", ["A Okafor, B Lindqvist - Journal of Examples, 2026", "É Roux", "王伟 - 2026"]
)
def test_an_alert_is_split_however_few_its_results_and_a_badge_is_in_no_title(results, badge, authors):
    html = written.search_alert(NEWS[:results])["html"].replace("[PDF]", badge)
    html = html.replace("A Okafor, B Lindqvist - Journal of Examples, 2026", authors)
    found = split(letter("Alerts <scholaralerts-noreply@search.example>", html=html))
    assert_told(found.clippings, NEWS[:results])
    assert "you follow" not in found.topic_text + found.clippings[-1].text


def test_personal_mail_and_notices_are_never_split():
    for layout in written.ROUNDUPS:
        assert split(letter("Ann <ann.scholar@example.org>", **layout(some(1)))) is None
    assert split(letter("alerts@bank.example", **written.headings(some(1)))) is None


def test_an_alerts_paper_has_its_own_authors_and_never_the_link_of_a_button():
    share = '<div><a href="https://search.example/share?to=x"><img alt="Share"></a></div>'
    html = share.join(
        f"<h3>{title}</h3><div>{byline}</div>"
        for title, byline in [
            (
                '<a href="https://a.example/1">Tides of the inner sea</a>',
                "A Okafor, JP Lind-Ek… - Oceans, 2026",
            ),
            ("[CITATION] Notes on the salt marsh", "B Roy\u00a0- 2026"),
            ('<a href="https://a.example/3">Birds of the delta</a>', "C Diaz, D Wu"),
        ]
    )
    found = split(letter("Alerts <scholaralerts-noreply@search.example>", html=html))
    assert [(each.author, each.url) for each in found.clippings] == [
        ("A Okafor, JP Lind-Ek", "https://a.example/1"),
        ("B Roy", None),
        ("C Diaz, D Wu", "https://a.example/3"),
    ]


@pytest.mark.parametrize(
    "layout",
    [
        HEADED.replace("{url}", "https://shop.example/?utm_source=weekly&amp;utm_medium=sponsored"),
        HEADED.replace("{url}", "https://shop.example/?utm_medium=paid-email"),
        HEADED.replace("{url}", "https://shop.example/?utm_medium=cpc&amp;utm_campaign=q3"),
    ],
)
def test_an_advertisement_is_known_by_what_its_link_tells_the_advertiser(layout):
    html = filled(HEADED, *NEWS[:2]) + filled(layout, Story(*SPONSOR)) + filled(HEADED, *NEWS[2:4])
    assert_told(clippings(html=html), NEWS[:4])


@pytest.mark.parametrize(
    "ads",
    [
        "{0}<p><i>*A message from our sponsor.</i></p>",
        "{0}<p>*This is sponsored advertising content.</p>",
        "<h2>Sponsored links</h2>{0}{1}<h2>More news</h2>",
        "<h2>Classifieds</h2>{0}{1}<h2>More news</h2>",
    ],
)
def test_a_footnote_marks_the_advertisement_above_it_and_a_heading_all_those_under_it(ads):
    second = Story("Hire a bookkeeper by the hour", SPONSOR[1], "https://books.example/")
    html = (
        filled(HEADED, *NEWS[:3])
        + ads.format(filled(HEADED, Story(*SPONSOR)), filled(HEADED, second))
        + filled(HEADED, *NEWS[3:5])
    )
    assert_told(clippings(html=html), NEWS[:5])


def test_stories_from_our_partners_may_be_news_from_other_publishers():
    html = filled(HEADED, *NEWS[:3]) + "<p>From our partners</p>" + filled(HEADED, *NEWS[3:5])
    assert_told(clippings(html=html), NEWS[:5])
