"""Runs work in a child process that is killed at a chosen step."""

import itertools
import os
import signal
import traceback


def killed_at(step, work, points):
    """False if the work ended first. A step is just before or just after a call of one of the points.

    Each point is (class, method name, None or a test of the arguments).
    """
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL), "the work failed by itself"
        return status != 0
    steps = itertools.count()

    def take_step():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(method, counts):
        def call(*arguments, **options):
            if counts and not counts(*arguments):
                return method(*arguments, **options)
            take_step()
            result = method(*arguments, **options)
            take_step()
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
