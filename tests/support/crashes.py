"""Runs work in a child process that is killed at a chosen step.

Each kill costs a second or two, so the tests take a seeded sample of the steps, unless FILTERD_ALL_KILLS is set.
"""

import itertools
import multiprocessing
import os
import random
import signal
import traceback


def sample(steps, count, seed):
    """One from each of so many stretches, so that every part of the work is hit."""
    if os.environ.get("FILTERD_ALL_KILLS") or len(steps) <= count:
        return list(steps)
    dice, bounds = random.Random(seed), (len(steps) * each // count for each in range(count + 1))
    return [dice.choice(steps[start:end]) for start, end in itertools.pairwise(bounds)]


def count_steps(work, points):
    """Does the work, unbroken."""
    taken = multiprocessing.RawValue("i")

    def note(number):
        taken.value = number + 1

    _in_child(work, points, note)
    return taken.value


def killed_at(step, work, points):
    """False if the work ended first."""
    return _in_child(work, points, lambda number: number == step and os.kill(os.getpid(), signal.SIGKILL))


def _in_child(work, points, at_step):
    """Whether it was killed. A step is just before or just after a call of one of the points.

    Each point is (class, method name, None or a test of the arguments).
    """
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL), "the work failed by itself"
        return status != 0
    steps = itertools.count()

    def watched(method, counts):
        def call(*arguments, **options):
            if counts and not counts(*arguments):
                return method(*arguments, **options)
            at_step(next(steps))
            result = method(*arguments, **options)
            at_step(next(steps))
            return result

        return call

    try:
        for owner, name, counts in points:
            setattr(owner, name, watched(getattr(owner, name), counts))
        work()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
    os._exit(0)
