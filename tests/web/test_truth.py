"""Every count is the length of its list, and an empty list says why."""

import json
import random
import re

import pytest

from support.page import field, text_of


def listed(client, address):
    numbers = []
    while address:
        page = client.get(address).text
        numbers += map(int, re.findall(r'<article class="card[^>]* data-item="(\d+)"', page))
        address = (more := re.search(r'class="more" ><a class="button" href="([^"]+)', page)) and more[1]
        address = address and address.replace("&amp;", "&")
    return numbers


@pytest.mark.parametrize("seed", range(2))
def test_after_any_actions_each_count_is_the_length_of_its_list(visitor, app, feed, news, seed):
    dice, client = random.Random(seed), visitor()

    def publish(number):
        topics = [
            dice.choice([("coffee", "space"), ("coffee", "rail"), ("space", "rail")]) for _ in range(number)
        ]
        feed(*(news.blend(*each, dice.randrange(4, 40)) for each in topics))

    publish(40)
    with app.library() as filterd:
        login, sign = filterd.apps.add("phone", True), filterd.access.sign
        atoms = {number: f"/atom/{number}/{sign('atom', number)}" for number in (1, 2)}
    answer = client.post("/accounts/ClientLogin", data={"Email": login.user, "Passwd": login.password})
    headers = {"Authorization": f"GoogleLogin auth={re.search('Auth=(.*)', answer.text)[1]}"}

    def ask(path, **query):
        return client.get(
            f"/reader/api/0/{path}", query_string={"output": "json", **query}, headers=headers
        ).json

    def edit(**changes):
        client.send(
            f"/interests/{number}/edit",
            **json.loads(field(client.get(f"/interests/{number}/edit"), "shown")) | changes,
        )

    def judge():
        item = dice.choice(listed(client, dice.choice(["/", "/near-misses"])) or [1])
        client.send(f"/items/{item}", verdict=dice.choice(["relevant", "irrelevant", "done"]), interest=name)

    actions = [
        *[judge] * 5,
        *[lambda: client.send("/undo")] * 2,
        lambda: publish(4),
        lambda: edit(description=dice.choice(["coffee", "rocket orbit", "locomotive or espresso"])),
        lambda: edit(never=dice.choice(["", "phrase:harbour"]), per_day=dice.choice(["", "2"])),
        lambda: client.send(f"/interests/{number}/pause", paused=dice.choice(["yes", "no"])),
        lambda: client.send("/mutes", query=dice.choice(["tunnel", "capsule"]), span="for a day"),
    ]
    seen = set()
    for action in dice.sample(actions, len(actions)):
        number, name = dice.choice([(1, "coffee"), (2, "space")])
        action()
        # Any of them may be the first to look after the change.
        atom, unread = client.get(atoms[number]).text, ask("unread-count")["unreadcounts"]
        inbox = app.json("inbox", name)
        assert listed(client, f"/?interest={name}") == [each["id"] for each in inbox]
        assert int(re.search(f'id="waiting-{number}">(\\d*)', client.get("/").text)[1] or 0) == len(inbox)
        assert app.json("interest", "list")[number - 1]["inbox"] == len(inbox)
        assert re.findall(r"(\d+) picks? waiting", client.get("/interests").text)[number - 1] == str(
            len(inbox)
        )
        ever = app.json("inbox", name, "--all")
        assert re.search(r"(\d+) picks? in 30 days", client.get(f"/interests/{number}").text)[1] == str(
            len(ever)
        )
        released = {each["title"] for each in ever if each["relevant"] is not False and not each["waiting"]}
        assert set(re.findall(r"<entry>.*?<title[^>]*>([^<]+)", atom, re.DOTALL)) == released
        for stream in unread:
            ids = ask("stream/items/ids", s=stream["id"], xt="user/-/state/com.google/read", n=1000)[
                "itemRefs"
            ]
            assert stream["count"] == len(ids), stream
        waiting = {each["id"] for each in app.json("inbox") if not each["waiting"]}
        ids = ask(
            "stream/items/ids",
            s="user/-/state/com.google/reading-list",
            xt="user/-/state/com.google/read",
            n=1000,
        )
        assert {int(each["id"]) for each in ids["itemRefs"]} == waiting
        seen.add(len(inbox))
    assert len(seen) > 3


def test_an_empty_list_says_why_nothing_will_come(visitor, app, feed):
    client = visitor()

    def reasons(address="/"):
        return re.findall(r"<p>([^<]+) <a [^>]+>See the", client.get(address).text)[:2]

    app("interest", "pause", "coffee")
    assert reasons() == [] and set(reasons("/?interest=coffee")) == {"coffee is paused."}
    (app.home / "feed.xml").unlink()
    app.cycle()
    assert reasons() == ["coffee is paused.", "Every source is failing."]
    assert "All caught up" not in client.get("/").text


def test_a_rejected_pick_is_not_among_what_it_would_pick(visitor, app, feed, news):
    story, client = feed(news.about("coffee")), visitor()
    for shown in (True, False):
        preview = client.send("/interests/preview", number=1, description="coffee arabica beans")
        assert (story.title in text_of(preview)) == shown
        app("mark", "irrelevant", app.id_of(story))


def test_a_pause_or_a_limit_that_ends_holds_nothing_back(visitor, app, feed, news):
    app.configure(attention={"release_at": "23:59:59", "confident": 0})
    client, form = visitor(), {"name": "coffee", "description": "coffee arabica beans"}
    client.send("/interests/1/edit", **form, per_day=1)
    feed(*(news.about("coffee") for _ in range(3)), *(news.about("rail") for _ in range(12)))
    assert "2 picks held" in client.get("/interests/1").text
    client.send("/interests/1/edit", **form)
    assert "held until" not in client.get("/interests/1").text
    client.send("/interests/1/pause", paused="yes")
    client.send("/interests/1/edit", **form | {"description": "locomotive timetable"})
    client.send("/interests/1/pause", paused="no")
    assert len(listed(client, "/?interest=coffee")) == 10


@pytest.mark.parametrize(("folder", "name"), [("Feeds", "Feeds"), ("feeds", "feeds/")])
def test_a_folder_may_be_called_feeds(visitor, app, feed, news, folder, name):
    app("feed", "add", app.publish(own := [news.about("coffee")], "other.xml"), "--folder", folder)
    assert f'value="{name}"' in visitor().get("/interests/new").text
    for search in (["--source", name], [f"source:{name}"]):
        assert [each["title"] for each in app.json("items", *search)] == [own[0].title]
    assert len(app.json("items", "--source", "feeds", "--limit", "0")) == 31
    app("interest", "add", "beans", "--always", "phrase:coffee", "--source", name)
    assert app.picks("beans") == [own[0].title]


def test_near_misses_that_a_judgment_raises_are_picks(visitor, app, mixtures, news):
    mixtures(lambda: [news.blend("coffee", "rail", 1 + number % 24) for number in range(48)])
    client = visitor()
    taught, *others = listed(client, "/near-misses?interest=coffee")
    client.send(f"/items/{taught}", verdict="relevant", interest="coffee")
    picks = listed(client, "/?interest=coffee")
    with app.library() as filterd:
        scores, threshold = filterd.reading.probabilities("coffee"), filterd.interests.get("coffee").threshold
    assert set(picks) >= {each for each in others if scores[each] > threshold} != set()
    risen = next(each for each in others if each in picks)
    assert "fell short at first" in client.get(f"/items/{risen}?interest=coffee").text
