"""What runs when, with no threads, clock or store."""

import random
from collections import Counter

from filterd.engine.runner.schedule import SinkSituation, Situation, Task, plan

MAIL, FOLDERS, ATOM = 1, 2, 3
FILING = SinkSituation(id=FOLDERS, lane=MAIL, owed=True)
PUBLISHING = SinkSituation(id=ATOM, lane=ATOM, owed=True)
POLLING = Task("poll", 50, 50, "example.org")


def started(**situation):
    return [(task.kind, task.endpoint) for task in plan(Situation(**situation))]


def test_nothing_is_due():
    assert started(sinks=[SinkSituation(id=ATOM, lane=ATOM)]) == []


def test_mail_is_filed_at_once_and_other_sinks_wait_for_the_round_to_settle():
    sinks = [FILING, PUBLISHING]
    assert started(running=[POLLING], sinks=sinks, housekeeping_due=True) == [("serve", FOLDERS)]
    assert started(sinks=[PUBLISHING], housekeeping_due=True) == [("housekeeping", 0)]
    assert started(running=[Task("housekeeping", 0)], sinks=[PUBLISHING]) == []
    assert started(sinks=sinks) == [("serve", FOLDERS)]
    assert started(sinks=[PUBLISHING]) == [("serve", ATOM)]


def test_a_sink_goes_before_its_account_and_never_beside_it():
    assert started(sources=[MAIL], sinks=[FILING]) == [("serve", FOLDERS)]
    assert started(running=[Task("poll", MAIL, MAIL)], sinks=[FILING]) == []


def test_endless_polling_holds_up_settling_only_in_a_single_run():
    busy = {"running": [POLLING], "housekeeping_due": True, "since_housekeeping": 31}
    assert started(**busy) == [("housekeeping", 0)]
    assert started(**busy, once=True) == []


def test_the_daemon_settles_every_minute():
    assert (started(since_housekeeping=59), started(since_housekeeping=61)) == ([], [("housekeeping", 0)])


def test_when_a_sink_is_visited_and_maintained():
    def maintains(**sink):
        return [task.maintain for task in plan(Situation(sinks=[SinkSituation(id=ATOM, lane=ATOM, **sink)]))]

    assert maintains(since_visited=301) == maintains(has_notice=True) == [False]
    assert maintains(since_maintained=3601) == maintains(disturbed=True) == [True]
    assert maintains(owed=True, disturbed=True, resting=True) == []


def test_services_take_turns():
    feeds = {"big": [10, 11, 12, 13], "small": [20], "other": [30, 31]}
    assert [number for _, number in started(feeds=feeds, workers=5)] == [10, 20, 30, 11, 31]


def test_the_limits_hold_and_no_worker_is_left_idle():
    for seed in range(200):
        dice, numbers = random.Random(seed), iter(range(1, 1000))
        workers, per_host = dice.randint(1, 8), dice.randint(1, 4)
        feeds = {service: [next(numbers) for _ in range(dice.randint(1, 6))] for service in "abcd"}
        running = [
            Task("poll", lane := next(numbers), lane, service)
            for service in "abcd"
            for _ in range(dice.randint(0, per_host))
        ][: dice.randint(0, workers)]
        tasks = plan(Situation(running=running, feeds=feeds, workers=workers, per_host=per_host))
        load, before = Counter(task.service for task in running + tasks), Counter(t.service for t in running)
        assert len({task.lane for task in running + tasks}) == load.total()
        assert max(load.values()) <= per_host
        assert load.total() == min(workers, sum(min(per_host, before[s] + len(feeds[s])) for s in feeds))
