"""The wall clock is set either way, and the machine is suspended or switched off."""

import random
import signal
import threading
import time
from contextlib import closing
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from filterd.daemon import ticks
from filterd.engine.facade import Filterd
from filterd.model import ANSWER
from filterd.store.store import Store
from filterd.system import clock
from support.app import eventually
from support.mail import letter

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400


@pytest.fixture
def machine(monkeypatch):
    """`passed` is time that has truly gone by, and `error` is how far the clock is off. Use it with commands."""
    machine, real, start = SimpleNamespace(passed=0, error=0, boot="first"), time.time, time.time()
    fake = SimpleNamespace(time=lambda: real() + machine.passed + machine.error)
    monkeypatch.setattr(clock.GuardedClock, "__call__", lambda self: fake.time())
    monkeypatch.setattr(clock, "_uptime", lambda: real() - start + machine.passed)
    monkeypatch.setattr(clock, "_boot", lambda: machine.boot)
    return machine


@pytest.fixture
def publish(feed, app, news):
    stories = []

    def publish(*more):
        stories.extend(more)
        app.publish(stories)
        app("run", "--once")

    return publish


@pytest.mark.parametrize("seed", range(5))
def test_nothing_looks_much_older_than_it_is_and_everything_grows_old(machine, tmp_path, seed):
    dice, dated = random.Random(seed), []
    with closing(Store(tmp_path / "db")) as store:
        now = clock.GuardedClock(store)
        for step in range(150):
            machine.passed += dice.choice([60, HOUR, DAY])
            if dice.random() < 0.1:
                machine.error = dice.choice([0, 0, HOUR, -HOUR, YEAR, -YEAR])
            if dice.random() < 0.1:
                machine.boot = str(step)
            now.note(used=(used := dice.random() < 0.5))
            dated += [(now(), machine.passed)] * used
            # Each of the steps may count for a little.
            assert all(machine.passed - at > 4 * DAY for date, at in dated if date < now.ago(10 * DAY))
        machine.passed += 11 * DAY
        assert now.ago(10 * DAY) == pytest.approx(now() - 10 * DAY, abs=60)


@pytest.mark.parametrize("errors", [(0, YEAR), (-YEAR, 0), (YEAR, 0), (0, -YEAR)])
def test_a_leap_hides_and_prunes_nothing_but_time_does(machine, publish, app, news, errors):
    app.configure(retention={"feed_days": 20})
    machine.error = errors[0]
    publish(pick := news.about("coffee"), *news.dull(3))
    stored = len(app.items())
    machine.error = errors[1]
    for _ in range(3):
        machine.passed += DAY
        app("run", "--once")
    assert (app.picks(), len(app.items())) == ([pick.title], stored)
    if errors[1] > errors[0]:
        machine.passed += 12 * DAY
        assert app.picks() == []


def test_starting_in_1970_leaves_no_trace(machine, tmp_path):
    with closing(Store(tmp_path / "db")) as store:
        now = clock.GuardedClock(store)
        for machine.error, machine.boot in ((0, "first"), (-now(), "second"), (0, "second")):
            now.note()
        assert now.ago(DAY) == pytest.approx(now() - DAY, abs=60)


def test_picks_made_while_the_clock_was_ahead_use_up_no_later_limit(machine, publish, app, news, web):
    app.configure(sinks={"hook": {"type": "webhook", "url": web.serve("/", b"ok")}})
    app("interest", "edit", "coffee", "--per-day", 1, "--always", "phrase:coffee")
    for machine.error in (YEAR, 0):
        publish(news.about("coffee"))
    assert len(web.requests) == 2


def test_a_digest_does_not_wait_for_the_year_in_which_its_picks_seem_made(machine, publish, app, news, smtp):
    app.configure(sinks={"digest": {"type": "digest", **smtp.options}})
    machine.error = YEAR
    publish(news.about("coffee"))
    machine.error = 0
    app("run", "--once")
    assert smtp.messages == []
    machine.passed += DAY + HOUR
    app("run", "--once")
    assert len(smtp.messages) == 1


@pytest.mark.parametrize("sink", ["digest", "notify"])
def test_nor_do_restarts_begin_that_wait_anew(machine, publish, app, news, smtp, web, sink):
    options = (
        smtp.options
        if sink == "digest"
        else {"url": web.serve("/", b"ok").replace("http", "json"), "above": 0, "gather": "20h"}
    )
    app.configure(sinks={"out": {"type": sink, **options}})
    machine.error = YEAR
    publish(news.about("coffee"))
    machine.error = 0
    for machine.boot in "123":
        app("run", "--once")
        machine.passed += 13 * HOUR
    assert len(smtp.messages + web.requests) == 1


def test_an_answer_given_while_the_clock_was_ahead_holds_back_no_question(machine, publish, app, news):
    publish(
        answered := news.about("coffee"), *(news.blend("coffee", "rail", words) for words in range(4, 30, 3))
    )
    machine.error = YEAR
    with closing(Filterd(app.home)) as filterd:
        store = filterd.store
        store.judgments.record([(app.id_of(answered), 2, False)], ANSWER, "", filterd.clock())
        machine.passed, machine.error = 2 * DAY, 0
        assert filterd.question_of_the_day()


def test_a_start_in_1970_hurries_no_digest(machine, publish, app, news, smtp):
    at = f"{datetime.now().astimezone() + timedelta(hours=6):%H:%M}"
    app.configure(sinks={"digest": {"type": "digest", "at": at, **smtp.options}})
    publish(news.about("coffee"))
    for machine.error in (-time.time() + YEAR, 0):
        machine.passed += HOUR
        app("run", "--once")
    assert smtp.messages == []


@pytest.mark.parametrize("step", [-HOUR, YEAR])
def test_the_ticks_go_on(monkeypatch, step):
    error = [0]

    class Shifted(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(seconds=error[0])

    for module in ("filterd.daemon.ticks", "apscheduler.schedulers.base"):
        monkeypatch.setattr(f"{module}.datetime", Shifted)
    monkeypatch.setattr("apscheduler.schedulers.base.BaseScheduler._lookup_executor", lambda *_: executor)
    monkeypatch.setattr(ticks, "_TICK", timedelta(seconds=0.02))
    runs = []
    executor = SimpleNamespace(submit_job=lambda job, times: runs.append(len(times)))
    ticker = ticks.Ticker(threading.current_thread)
    eventually(lambda: runs)
    error[0], before = step, len(runs)
    eventually(lambda: ticker.follow_clock() or len(runs) > before + 3)
    ticker.stop()
    assert set(runs) == {1}


def test_a_suspend_is_no_timeout(app):
    script = """touch started; until [ -e go ]; do sleep 0.1; done; echo '{"id": 1, "title": "Late"}'"""
    source = {"type": "command", "command": ["sh", "-c", script], "time_limit": "4s", "timeout": "4s"}
    app.configure(sources={"slow": source})
    with app.daemon() as process:
        eventually((app.home / "started").exists)
        process.send_signal(signal.SIGSTOP)
        time.sleep(5)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        (app.home / "go").touch()
        eventually(lambda: app.items() or app.errors())
        assert app.errors() == {}
        assert "slow: It gave" not in process.log()


def test_a_run_counts_only_its_own_picks(machine, publish, app, news):
    machine.error = YEAR
    publish(news.about("coffee"))
    machine.error = 0
    assert "0 new picks" in app("run", "--once").out


@pytest.fixture
def receive(app):
    """Delivers list mail to a Maildir with Later, and has it filed."""
    for part in ("cur", "new", "tmp"):
        (app.home / "mail" / part).mkdir(parents=True)

    def receive(title=None, **sinks):
        folders = {"type": "maildir", "account": "local", "rest": "Later"}
        app.configure(
            sources={"local": {"type": "maildir", "path": "mail"}}, sinks={"folders": folders, **sinks}
        )
        if title:
            (app.home / "mail/new" / title).write_bytes(letter(title))
        app("run", "--once")

    app("interest", "add", "coffee", "coffee", "--learner", "keyword")
    receive()
    return receive


@pytest.mark.parametrize("error", [YEAR, -YEAR, 2 * HOUR, -2 * HOUR])
@pytest.mark.parametrize("mended", [False, True])
def test_the_moves_of_the_last_hour_are_those_of_the_last_hour(machine, receive, app, error, mended):
    receive("old")
    machine.passed += DAY
    receive("before")
    machine.passed, machine.error = machine.passed + 60, error
    receive("during")
    machine.passed, machine.error = machine.passed + 60, 0 if mended else error
    receive("after")
    assert [move["title"] for move in app.json("moves", "--since", "1h")] == ["after", "during", "before"]
    machine.passed += 8 * DAY
    assert app.json("moves") == []


def test_moves_grow_old_while_the_machine_is_off(machine, receive, app):
    receive("old")
    machine.passed, machine.boot = 8 * DAY, "second"
    receive("new")
    assert [move["title"] for move in app.json("moves")] == ["new"]


def test_a_digest_does_not_repeat_for_a_year_what_happened_while_the_clock_was_ahead(
    machine, receive, app, smtp
):
    machine.error = YEAR
    receive("weather")
    machine.passed, machine.error = 3 * DAY, 0
    receive("coffee", digest={"type": "digest", **smtp.options})
    machine.passed += DAY + HOUR
    app("run", "--once")
    (digest,) = smtp.messages
    assert "coffee" in str(digest) and "Left for later" not in str(digest)


@pytest.mark.parametrize("errors", [(0, YEAR), (-YEAR, 0), (YEAR, 0), (0, -YEAR)])
def test_a_leap_neither_ends_a_mute_nor_keeps_it_for_good(machine, app, errors):
    machine.error = errors[0]
    app("mute", "add", "coffee", "--for", "14d")
    machine.error, muted = errors[1], []
    for _ in range(16):
        muted.append(bool(app.json("mute", "list")))
        machine.passed += DAY
    assert all(muted[:12])
    assert not muted[-1]
