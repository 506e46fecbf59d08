"""What comes from mail reaches only those who may see its account."""

import builtins
import json
import os
import random
import string
from urllib.parse import quote

import pytest

from filterd.engine.plugins.gate import WITHHELD
from filterd.kit.urls import without_secrets
from filterd.store.streams import Stream, Streams
from filterd.system.embedding import Embedder

SPY = """
    import json
    from datetime import timedelta
    from filterd.api import Config, Sink

    class Options(Config):
        mail: bool = True
        account: str | None = None
        to: str | None = None
        user: str | None = None

    class Spy(Sink[Options]):
        def deliver(self, picks):
            self.note([pick.item.title for pick in picks])

        def maintain(self):
            context, long_ago = self.context, self.context.now() - timedelta(9)
            self.note([each.item.title for each in filter(None, [*context.near_misses(long_ago, 9), context.question()])])
            self.note([*context.left_for_later(long_ago), *context.troubles()])

        def note(self, texts):
            self.context.folder.mkdir(parents=True, exist_ok=True)
            with (self.context.folder / "got").open("a") as file:
                print(json.dumps(texts), file=file)
"""


def start(app, **settings):
    app.configure(**settings)
    app("interest", "add", "coffee", "--always", "phrase:coffee")
    app.cycle()


def posted(web, path):
    return [json.loads(each.body) for each in web.requests if each.path == path]


def test_all_that_a_sink_can_ask_for_passes_the_gate(app, home, work):
    app.add_plugin("spy", SPY)
    allowed = {
        "plain": ({}, {"home", "work"}),
        "none": ({"mail": False}, set()),
        "through": ({"account": "work"}, {"work"}),
        "to": ({"to": "Me+picks@work.example"}, {"work"}),
        "across": ({"account": "home", "to": "me@work.example"}, set()),
        "elsewhere": ({"to": "me@third.example"}, {"home", "work"}),
        "login": ({"to": "me@third.example", "user": "me@home.example"}, {"home"}),
        "outright": ({"account": "work", "mail": True}, {"home", "work"}),
        "named": ({"to": "me@work.example", "sources": ["home"]}, {"home"}),
    }
    boxes = {"home": home, "work": work}
    sinks = {name: {"type": "spy", **options} for name, (options, _) in allowed.items()}
    start(app, sources={name: box.source for name, box in boxes.items()}, sinks=sinks)
    for name, box in boxes.items():
        box.receive(f"Coffee pick-{name}")
        box.receive(f"Tea miss-{name}")
        box.receive(f"Sale {name}", **{"List-Id": f"<later-{name}>"}, From=f"later-{name}@shop.example")
    app.cycle()
    with app.library() as filterd:
        store, now = filterd.store, filterd.clock()
        store.run(
            "INSERT INTO decisions (item, interest, probability, current, picked, from_backlog, at) "
            "SELECT id, 1, 0.3, 0.3, 0, 0, ? FROM items WHERE title LIKE 'Tea%'",
            [now],
        )
        sink = store.endpoints.named("sink", "none")
        for number in store.column("SELECT id FROM items WHERE title LIKE 'Sale%'"):
            store.deliveries.add(sink.id, number, [], 0, now)
            (delivery,) = store.deliveries.of_item(number)
            store.deliveries.set_journal(delivery.id, {"action": "move"})
            store.deliveries.set_state(delivery.id, "done", now)
        for name in boxes:
            store.endpoints.update(store.endpoints.named("source", name).id, error=f"error-{name}")
        filterd.deliver_now()
    for name, (_, accounts) in allowed.items():
        got = (app.home / "sinks" / name / "got").read_text()
        for kind in ("pick", "miss", "later", "error"):
            if (name, kind) != ("named", "error"):
                assert {each for each in boxes if f"{kind}-{each}" in got} == accounts, (name, kind)


@pytest.mark.parametrize("mail", [False, True])
def test_neither_a_notice_nor_the_log_quotes_mail_to_outsiders(app, home, web, mail):
    hook = {"type": "webhook", "url": web.serve("/hook", b"ok"), "notices": True, "mail": mail}
    echo = {"type": "command", "command": ["sh", "-c", "head -c 200 >&2; exit 1"]}
    start(app, sources={"home": home.source}, sinks={"hook": hook, "echo": echo})
    home.receive("Coffee and your biopsy")
    logged = app("run", "--once").err
    assert "biopsy" in app.errors()["echo"]
    assert "echo could not handle" in logged and "biopsy" not in logged
    with app.library() as filterd:
        store = filterd.store
        for endpoint in (store.endpoints.named("source", "home"), store.endpoints.named("sink", "echo")):
            store.notices.set(endpoint.id, "unreadable", "“Your biopsy” cannot be read.", filterd.clock())
    app.cycle()
    (notice,) = [each for each in posted(web, "/hook") if each["type"] == "notice"]
    assert (notice["text"].count("biopsy"), notice["text"].count(WITHHELD)) == ((2, 0) if mail else (0, 2))


def test_a_clipping_stays_in_its_account_and_each_sink_gets_one_copy_that_it_may_see(
    app, home, work, news, web
):
    sinks = {name: {"type": "maildir", "account": name} for name in ("home", "work")}
    sinks |= {"atom": {"type": "atom", "path": "out"}}
    for name, options in {
        "all": {"mail": True},
        "public": {},
        "feeds": {"mail": True, "sources": ["feeds"]},
    }.items():
        sinks[name] = {"type": "webhook", "url": web.serve(f"/{name}", b"ok"), **options}
    app("feed", "add", app.publish(old := news.dull(1)))
    start(app, sources={"home": home.source, "work": work.source}, sinks=sinks)
    home.receive_roundup("Weekly", story := news.about("coffee"))
    app.cycle()
    assert home.text().count("X-Filterd-Story") == 1 and "zqprivate" not in work.text()
    app.publish([*old, story])
    app.cycle()
    assert app.picks() == [story.title]
    private = {
        name: ["zqprivate" in each["text"] for each in posted(web, f"/{name}")]
        for name in ("all", "public", "feeds")
    }
    assert private == {"all": [True], "public": [False], "feeds": [False]}
    assert [box.text().count("X-Filterd-Story") for box in (home, work)] == [1, 1]
    for text in (work.text(), (app.home / "out/coffee.atom").read_text()):
        assert story.title in text and "zqprivate" not in text and "Weekly" not in text
    assert seen_by_apps(app) == {True: [True], False: [False]}
    app("forget", "home", "--yes")
    assert (app.picks(), seen_by_apps(app)) == ([story.title], {True: [False], False: [False]})


def test_an_atom_file_has_mail_without_images_and_only_while_asked(app, home):
    atom, file = {"type": "atom", "path": "out"}, app.home / "out/coffee.atom"
    start(app, sources={"home": home.source}, sinks={"atom": atom | {"mail": True}})
    home.receive("Coffee", '<p>Biopsy</p><img src="https://shop.example/seen.png">', Content_Type="text/html")
    app.cycle()
    assert "Biopsy" in file.read_text() and "seen.png" not in file.read_text()
    app.configure(sources={"home": home.source}, sinks={"atom": atom})
    app.cycle()
    assert "Biopsy" not in file.read_text()


def seen_by_apps(app):
    """For an app with mail and one without, whether each entry is private."""
    with app.library() as filterd:
        store = filterd.store
        lists = {
            mail: [item for _, item in Streams(store, mail=mail).places(Stream())] for mail in (True, False)
        }
        on_the_page = filterd.reading.public_picks(filterd.interests.get("coffee"), 9)
        assert [pick.number for pick in on_the_page] == lists[False]
        return {
            mail: [store.items.get(each).item.private for each in numbers] for mail, numbers in lists.items()
        }


def test_a_public_copy_stands_in_for_a_pick_from_the_backlog(app, home, news):
    app("feed", "add", app.publish(old := news.dull(1)))
    app.configure(sources={"home": home.source})
    app.cycle()
    home.receive_roundup("Weekly", story := news.about("coffee"))
    app.cycle()
    app.publish([*old, story])
    app.cycle()
    app("interest", "add", "coffee", "--always", "phrase:coffee")
    assert (app.picks(), seen_by_apps(app)) == ([story.title], {True: [True], False: [False]})


def test_a_substitute_waits_with_its_pick_and_takes_no_place(app, home, news, web):
    app("feed", "add", app.publish(old := news.dull(1)))
    hook = {"type": "webhook", "url": web.serve("/hook", b"ok")}
    start(app, sources={"home": home.source}, sinks={"hook": hook})
    app("interest", "edit", "coffee", "--per-day", 1)
    for issue, story in enumerate(stories := [news.about("coffee"), news.about("coffee")]):
        home.receive_roundup(f"Issue {issue}", story)
        app.cycle()
    app.publish([*old, *stories])
    app.cycle()
    assert [each["title"] for each in posted(web, "/hook")] == [stories[0].title]


def test_no_value_of_a_query_survives_blanking():
    chance = random.Random(1)
    for _ in range(500):
        values = [
            "Zq" + quote("".join(chance.choices(string.printable, k=6)), "/:@?+,;") + "Zq" for _ in range(3)
        ]
        last = chance.choice([f"c={values[2]}", values[2], f"{values[2]}=="])
        start = chance.choice(
            ["https://example.org", f"http://me:{values[0].replace('/', '')}@example.org", ""]
        )
        before, after = chance.choice([("", ": gone"), ("(", ")."), ("url: ", " (Caused by"), ("“", "”")])
        blanked = without_secrets(f"{before}{start}/r.rss?feed={values[0]}&user={values[1]}&{last}{after}")
        assert "Zq" not in blanked and "/r.rss?feed=***&user=***&" in blanked and blanked.endswith(after)
        assert without_secrets(blanked) == blanked
    assert without_secrets(prose := "Is it waiting? “Why?” and/or not?") == prose


def test_a_key_of_any_name_reaches_no_log_or_report(app, web):
    app("feed", "add", web.url("/gone.rss?feed=zqsecret&user=zqname"), "--no-check")
    app("feed", "add", app.publish([]), "--no-check")
    results = [app("run", "--once"), app("status"), app("status", "--json"), app("doctor", status=1)]
    for each in results:
        assert "gone.rss?feed=***" in each.out + each.err and "zq" not in each.out + each.err


def test_a_service_that_is_down_repeats_no_push_of_another(app, news, web):
    web.serve("/up", b"ok")
    web.serve("/down", (503, {}, b""))
    urls = " ".join(web.url(path).replace("http:", "json:") for path in ("/down", "/up"))
    app("feed", "add", app.publish(stories := news.dull(1)))
    start(app, sinks={"push": {"type": "notify", "url": urls, "gather": "1s"}})
    for _ in range(2):
        stories.append(news.about("coffee"))
        app.publish(stories)
        app.cycle()
        app.skew += 700
        app.cycle()
    web.serve("/down", b"ok")
    app.skew += 700
    app.cycle()
    assert [each["title"] for each in posted(web, "/up")] == ["1 new for coffee"] * 2
    assert (posted(web, "/down")[-1]["title"], app.errors()) == ("2 new for coffee", {})


def test_onnxruntime_is_imported_with_its_telemetry_off(monkeypatch, tmp_path):
    settings, real = [], builtins.__import__

    def spy(name, *arguments):
        if name == "onnxruntime":
            settings.append(os.environ["ORT_DISABLE_TELEMETRY"])
            raise ImportError
        return real(name, *arguments)

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr(builtins, "__import__", spy)
    with pytest.raises(ImportError):
        Embedder("./model", tmp_path)
    assert settings == ["1"]
