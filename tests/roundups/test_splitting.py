"""Which items are roundups, and what their clippings are."""

import random
from dataclasses import replace
from email.message import EmailMessage

import pytest

from filterd.api import Enclosure, Item
from filterd.text import roundups
from support import roundups as written
from support.roundups import NEWS, as_item, message, some


def split(item):
    return found.clippings if (found := roundups.split(item)) else []


def clippings_of(layout, stories):
    return split(as_item(message("Issue 12", **layout(stories))))


def headed(stories, tag="h3"):
    return "".join(
        f'<{tag}><a href="{each.url}">{each.title}</a></{tag}><p>{each.text}</p>' for each in stories
    )


@pytest.mark.parametrize("layout", written.ROUNDUPS, ids=lambda layout: layout.__name__)
def test_each_story_is_found_with_its_title_link_and_text_and_nothing_else_is(layout):
    for seed in range(3):
        stories = some(seed, 5 + 2 * seed)
        clippings = clippings_of(layout, stories)
        assert len(clippings) == len(stories)
        for story, clipping in zip(stories, clippings, strict=True):
            text = " ".join(clipping.text.split())
            assert story.title.casefold() in clipping.title.casefold()
            assert clipping.url == (None if layout is written.mailman_digest else story.url)
            assert story.text in text or layout is written.headlines_only
            strangers = [other.text for other in stories if other != story]
            assert not any(words in text for words in (*strangers, "Chartwell", "receiving this", "See you"))


@pytest.mark.parametrize("name", written.SINGLES)
def test_one_topic_stays_whole(name):
    subject, body = written.SINGLES[name]
    assert split(as_item(message(subject, **body))) == []


def test_a_clipping_is_as_private_as_its_roundup_and_has_its_sender_but_not_its_place():
    roundup = replace(as_item(message("Issue 12", **written.headings(some(1)))), location={"uid": 4})
    clippings = split(roundup)
    assert {(each.private, each.author, each.published) for each in clippings} == {
        (True, roundup.author, roundup.published)
    }
    assert all(
        each.facets == {"sender": ["editor@letter.example"]} and not each.location for each in clippings
    )
    ids = [each.id for each in clippings]
    assert len(set(ids)) == 6
    assert ids == [each.id for each in split(roundup)]
    assert set(ids).isdisjoint(each.id for each in split(replace(roundup, id="another")))


def test_a_feed_entry_is_split_with_its_relative_links_resolved_unless_it_is_an_episode():
    html = headed(replace(story, url=f"/posts/{n}") for n, story in enumerate(NEWS[:4]))
    entry = Item(id="a", title="Links", html=html, url="https://blog.example/week/1")
    assert [(each.url, each.private) for each in split(entry)] == [
        (f"https://blog.example/posts/{n}", False) for n in range(4)
    ]
    audio = Enclosure(url="https://blog.example/1.mp3", type="audio/mpeg")
    assert split(replace(entry, enclosures=[audio])) == []


def test_a_redirector_gives_way_to_the_address_that_it_holds():
    stories = [
        replace(story, url=f"https://click.example/redirect?url={story.url}&amp;u=81") for story in NEWS[:4]
    ]
    assert [each.url for each in clippings_of(written.headings, stories)] == [story.url for story in NEWS[:4]]


def test_a_lead_story_set_larger_than_the_rest_is_one_story():
    found = split(Item(id="a", html=headed(NEWS[:1], "h1") + headed(NEWS[1:5])))
    assert [(each.title, each.text) for each in found] == [(story.title, story.text) for story in NEWS[:5]]


def test_news_of_sponsors_and_of_unsubscribing_is_still_news():
    stories = [
        *NEWS[:3],
        replace(NEWS[3], title="Sponsors desert the cycling team"),
        *NEWS[4:8],
        replace(
            NEWS[8],
            title="A law makes it easier to unsubscribe",
            text="Readers may opt out with one click from May on.",
        ),
        NEWS[9],
    ]
    assert [(each.title, each.text) for each in clippings_of(written.headings, stories)] == [
        (story.title, story.text) for story in stories
    ]


def test_a_script_without_spaces_is_measured_by_its_characters():
    topics = [
        "新しい橋が来月開通する予定",
        "図書館の開館時間が延長される",
        "今年の桜は例年より早く咲いた",
        "病院に新しい設備を導入",
    ]
    text = "関係者によると、準備は順調に進んでおり、詳しい内容は来週の会見で発表されるという。"
    stories = [
        written.Story(topic, topic + text, f"https://news.example/{n}") for n, topic in enumerate(topics)
    ]
    assert [each.title for each in clippings_of(written.headings, stories)] == topics


def test_a_digests_posts_have_their_own_writers():
    digest = EmailMessage()
    digest["From"], digest["Subject"] = "talk-request@lists.example", "Talk, Vol 3"
    digest["List-Id"] = "<talk.lists.example>"
    digest.set_content("Today's topics follow.")
    for n, story in enumerate(NEWS[:3]):
        post = EmailMessage()
        post["From"], post["Subject"] = f"Zoë {n} <zoe{n}@example.org>", story.title
        post.set_content(story.text)
        digest.add_attachment(post, disposition="inline")
    posts = split(as_item(digest))
    assert [(each.title, each.text, each.author) for each in posts] == [
        (story.title, story.text, f"Zoë {n} <zoe{n}@example.org>") for n, story in enumerate(NEWS[:3])
    ]
    assert posts[1].facets == {"sender": ["zoe1@example.org"], "list": ["talk.lists.example"]}
    assert clippings_of(written.mailman_digest, NEWS[:2])[1].facets["sender"] == ["writer2@example.org"]
    del digest["List-Id"]
    assert split(as_item(digest)) == []


def test_text_stays_text_in_a_clippings_html():
    stories = [
        replace(story, text=f"{story.text} Use <script>alert(1)</script> with care.") for story in NEWS[:4]
    ]
    found = clippings_of(written.text_numbered, stories)
    assert len(found) == 4
    assert all("&lt;script&gt;" in each.html and "<script" not in each.html for each in found)


def test_a_directory_of_links_stays_whole():
    stories = [
        written.Story(f"The entry numbered {n}", NEWS[0].text, f"https://site.example/{n}")
        for n in range(301)
    ]
    assert len(split(Item(id="a", html=headed(stories[:300])))) == 300
    assert split(Item(id="a", html=headed(stories))) == []


def test_damaged_layouts_never_raise():
    chance = random.Random(5)
    for layout in written.ROUNDUPS:
        [(kind, body)] = layout(some(2)).items()
        for _ in range(8):
            cuts = sorted(chance.sample(range(len(body)), 6))
            pieces = [body[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
            found = split(Item(id="a", **{kind: "".join(chance.choices(pieces, k=8))}))
            assert len({each.id for each in found}) == len(found)
    assert (
        split(Item(id="a", html="<div>" * 5000 + '<a href="http://[">x</a>' * 3, url="https://a.example"))
        == []
    )


@pytest.mark.parametrize("layout", [written.essay, written.essay_with_sources])
def test_an_essay_stays_whole_in_a_numbered_issue(layout):
    for title, parts in written.ESSAYS.items():
        assert split(as_item(message(f"Weekly #12: {title}", **layout(parts)))) == []
