"""With only the page running, feeds are fetched, and anything else that wants to run comes first."""

import subprocess
import threading

from playwright.sync_api import expect

from support.app import COMMAND, eventually
from support.news import rss


def test_the_page_fetches_feeds_and_gives_way(app, news, web, tmp_path):
    stories = news.backlog()
    app("feed", "add", url := web.serve("/feed", lambda *_: rss(stories)))
    app.add_interests()
    (tmp_path / "mail.mbox").write_text(
        "From ann@example.org Mon Jan  5 09:00:00 2026\nSubject: Private\n\nHello\n"
    )

    def publish():
        stories.append(story := news.about("coffee"))
        app("feed", "edit", url)
        return story.title

    with subprocess.Popen(
        [COMMAND, "--home", app.home, "web", "--port", "0"], stdout=subprocess.PIPE
    ) as page:
        try:
            page.stdout.readline()
            app.configure(
                sources={"mail": {"type": "mbox", "path": str(tmp_path / "mail.mbox")}},
                sinks={"out": {"type": "atom", "path": str(tmp_path / "out")}},
            )
            first = publish()
            eventually(lambda: first in app.picks())
            second = publish()
            eventually(lambda: second in app.picks())
            assert app.json("status")["daemon"] is None
            assert not (tmp_path / "out").exists() and "Private" not in app("items").out
            app("run", "--once")
            assert second in (tmp_path / "out" / "coffee.atom").read_text() and "Private" in app("items").out
            with app.daemon() as daemon:
                assert "Running on" in daemon.log() and app.json("status")["daemon"] == daemon.pid
            third = publish()
            eventually(lambda: third in app.picks())
        finally:
            page.terminate()
        assert page.wait(60) == 0
    app.assert_sound()


def test_nothing_is_fetched_while_a_run_holds_the_home(app, serve, news, web):
    app("feed", "add", web.serve("/feed", rss(news.dull(2))), "--no-check")
    with app.library() as filterd, filterd.home.runner_lock():
        serve(fetching=True)
        with filterd.home.fallback_lock() as held:
            assert not held and web.requests == []
    eventually(app.items)


def test_an_import_shows_its_progress_and_then_each_failure(browse, app, news, web):
    answer, body = threading.Event(), rss(news.dull(2))
    web.serve("/feed", rss(news.dull(3), "Found"))
    site = web.serve(
        "/site", b'<html><head><link rel="alternate" type="application/rss+xml" href="/feed"></head></html>'
    )
    urls = [web.url("/dead1"), web.url("/dead2"), web.serve("/dead3", (500, {}, b"")), site, "/etc/passwd"]
    urls.append(web.serve("/slow", lambda *_: answer.wait(60) and body))
    opml = "<opml><body>" + "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    opml += '<outline text="A newsletter"/></body></opml>'
    page = browse("/sources", fetching=True)
    page.get_by_label("OPML file").set_input_files(
        {"name": "a.opml", "mimeType": "text/xml", "buffer": opml.encode()}
    )
    page.get_by_role("button", name="Import OPML").click()
    report = page.get_by_role("region", name="Import")
    expect(report).to_contain_text("Fetching: 4 of 5 feeds")
    answer.set()
    expect(report).to_contain_text("2 fetched, 0 already there, 5 failed")
    page.reload()
    expect(report.get_by_role("listitem")).to_contain_text(
        ["/dead1", "/dead2", "/dead3", "/etc/passwd", "A newsletterNot added. It has no feed address"]
    )
    expect(page.get_by_role("main")).to_contain_text("Mail and sinks need the daemon")
    assert {each["url"]: each["items"] for each in app.json("feed", "list")}[web.url("/feed")] == 3
