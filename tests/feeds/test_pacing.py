"""A host that needs a gap between requests gets one, and none of its feeds starves."""

import math
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pytest

from filterd.api import Throttled
from filterd.engine.facade import Filterd
from filterd.kit.urls import service_of
from filterd.system import http, pacing
from support.news import rss
from support.web import WebServer


class Limit:
    """Answers once in so many seconds, and refuses the rest."""

    def __init__(self, seconds, clock, *, says=True):
        self.seconds, self.clock, self.says = seconds, clock, says
        self.served, self.refused, self.free, self.lock = [], 0, 0, threading.Lock()

    def __call__(self, request, handler):
        with self.lock:
            if (left := self.free - self.clock()) > 0:
                self.refused += 1
                return 429, {"Retry-After": str(math.ceil(left))} if self.says else {}, b""
            self.free = self.clock() + self.seconds
            self.served.append(request.path)
            return rss([])


def subscribe(app, web, answer, count):
    app("feed", "add", "--no-check", *(web.serve(f"/{at}", answer) for at in range(count)))


@pytest.mark.parametrize("says", [True, False], ids=["with Retry-After", "without"])
def test_the_daemon_takes_a_limited_hosts_feeds_in_turn(app, web, says, monkeypatch):
    for module in (http, pacing):
        monkeypatch.setattr(module, "SHORT_WAIT", 0)
    now = [time.time()]
    subscribe(app, web, limit := Limit(100, lambda: now[0], says=says), 10)
    with closing(Filterd(app.home, lambda: now[0])) as filterd:
        runner, refusals = filterd.runner(), []
        for _ in range(70):
            runner.tick()
            runner._finish(lambda: None)
            assert not any(feed.error for feed in filterd.feeds.all())
            refusals.append(limit.refused)
            now[0] += 40
        runner.stop()
    times = Counter(limit.served)
    assert len(times) == 10 and max(times.values()) - min(times.values()) <= 1
    assert len(limit.served) >= 20
    # Four requests are under way before the first refusal is seen. Without Retry-After, the first
    # pause and the first gap are guesses, and each may prove too short once.
    assert refusals[0] <= 4 and refusals[-1] - refusals[0] <= (0 if says else 2)


def test_single_runs_go_on_where_the_last_one_stopped(app, web):
    subscribe(app, web, limit := Limit(60, lambda: time.time() + app.skew), 4)
    result = app("run", "--once")
    assert "3 feeds will be fetched by a later run" in result.err and "failed" not in result.out
    refused = limit.refused
    for _ in range(3):
        app.cycle()
        app.skew += 70
        assert app.cycle().failing == 0
    assert (sorted(limit.served), limit.refused) == (["/0", "/1", "/2", "/3"], refused)


def test_a_known_gap_is_kept_by_a_run_by_feed_add_and_by_full_text(app, news, web, monkeypatch):
    monkeypatch.setitem(pacing.KNOWN_GAPS, service_of(web.url("/")), 0.2)
    spans = []

    def timed(body):
        def answer(request, handler):
            began = time.monotonic()
            time.sleep(0.02)
            spans.append((began, time.monotonic()))
            return 200, {}, body

        return answer

    subscribe(app, web, timed(rss([])), 2)
    app("feed", "add", "--full-text", web.serve("/papers", timed(rss([]))))
    story = replace(news.about("space"), link=web.serve("/paper", timed(b"<p>Text.</p>")))
    web.serve("/papers", timed(rss([story])))
    outcome = app.cycle()
    assert (outcome.new_items, outcome.waiting, outcome.failing, len(spans)) == (1, 0, 0, 5)
    assert min(later[0] - earlier[1] for earlier, later in pairwise(spans)) >= 0.2


def test_the_known_hosts_are_known_by_any_of_their_names(app):
    with app.library() as filterd:
        pacer = pacing.Pacer(filterd.store, lambda: 1e9)
        for url in ("https://rss.arxiv.org/rss/cs", "https://www.reddit.com/r/a/.rss"):
            pacer.take(service_of(url))
        assert pacer.waits() == {"arxiv.org": 3, "reddit.com": 61}
        with pytest.raises(Throttled):
            pacer.take(service_of("https://old.reddit.com/r/b/.rss"))
        assert not any(pacing.Pacer(filterd.store, lambda: 1e8).waits().values())


def test_feed_add_waits_a_moment_or_else_adds_the_feed_unread(app, news, web):
    answers = iter([(503, {"Retry-After": "1"}, b""), rss(news.dull(2))])
    assert "with 2 items" in app("feed", "add", web.serve("/a", lambda *_: next(answers, rss([])))).out
    with closing(WebServer()) as other:
        url = other.serve("/b", (429, {"Retry-After": "60"}, b""))
        assert "when its turn comes" in app("feed", "add", url).out
        other.serve("/b", rss(news.dull(1)))
        assert (app.cycle().waiting, other.paths(), app.errors()) == (1, ["/b"], {})
        app.skew = 61
        assert app.cycle().new_items == 1


def test_a_site_whose_page_uses_up_its_turn_is_still_added(app, news, web, monkeypatch):
    monkeypatch.setitem(pacing.KNOWN_GAPS, service_of(web.url("/")), 60)
    web.serve("/f", rss(news.dull(1)))
    app("feed", "add", web.serve("/", b'<html><link rel="alternate" type="application/rss+xml" href="/f">'))
    app.skew = 61
    assert (app.cycle().new_items, web.paths()) == (1, ["/", "/f"])


def test_a_feed_that_is_always_refused_fails_in_the_end_and_lets_the_others_pass(app, news, web):
    app.configure(fetch={"per_host": 1})
    app("feed", "add", "--no-check", web.serve("/a", (429, {}, b"")), web.serve("/b", rss(news.dull(1))))
    for _ in range(5):
        app.cycle()
        app.skew += 500
    assert web.paths() == ["/a"] * 4 + ["/b"]
    assert "429" in "".join(app.errors().values())


@pytest.mark.parametrize(
    ("status", "header"), [(403, "cf-mitigated"), (202, "x-amzn-waf-action"), (429, "x-vercel-mitigated")]
)
def test_a_browser_challenge_is_named(app, web, status, header):
    said = app("feed", "add", web.serve("/", (status, {header: "challenge"}, b"<html>")), status=1).err
    assert "browser challenge" in said and "credentials" not in said
