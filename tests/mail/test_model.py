"""Random steps on real servers. FILTERD_MODEL_ROUNDS=10 makes each test a long run, of 10,000 steps."""

import os
from contextlib import closing

import pytest

from support.mail_model import KINDS, play
from support.mail_world import World

ROUNDS = int(os.environ.get("FILTERD_MODEL_ROUNDS", "0"))
QUICK = [("full", "copy"), ("no-move", "later"), ("cyrus", "move"), ("cyrus", "leave")]
ALL = [(shape, kind) for shape in ("full", "cyrus") for kind in KINDS] + [
    ("no-move", "move"),
    ("no-move", "later"),
]
WORLDS = [("full", "later"), ("full", "leave"), ("full", "move"), ("no-move", "later"), ("cyrus", "later")]


@pytest.mark.parametrize(("shape", "kind"), ALL if ROUNDS else QUICK)
@pytest.mark.parametrize("number", range(ROUNDS or 1))
def test_no_steps_harm_mail_or_teach_what_the_user_did_not(server, app, shape, kind, number):
    play(server, app, kind, f"{shape} {kind} {number}", 100 if ROUNDS else 35)


@pytest.mark.parametrize(("shape", "kind"), WORLDS if ROUNDS else WORLDS[:1])
@pytest.mark.parametrize("number", range(2 * ROUNDS or 1))
def test_no_steps_leak_mail_or_move_what_is_guarded(server, app, web, smtp, caplog, shape, kind, number):
    with closing(World(server, app, kind, f"{shape} {kind} {number}", web, smtp, caplog)) as world:
        world.play(100 if ROUNDS else 40)
