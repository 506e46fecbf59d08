"""Random steps on real servers. FILTERD_MODEL_ROUNDS=10 makes it a long run, of 10,000 steps."""

import os

import pytest

from support.mail_model import KINDS, play

ROUNDS = int(os.environ.get("FILTERD_MODEL_ROUNDS", "0"))
QUICK = [("full", "copy"), ("no-move", "later"), ("cyrus", "move"), ("cyrus", "leave")]
ALL = [(shape, kind) for shape in ("full", "cyrus") for kind in KINDS] + [
    ("no-move", "move"),
    ("no-move", "later"),
]


@pytest.mark.parametrize(("shape", "kind"), ALL if ROUNDS else QUICK)
@pytest.mark.parametrize("number", range(ROUNDS or 1))
def test_no_steps_harm_mail_or_teach_what_the_user_did_not(server, app, shape, kind, number):
    play(server, app, kind, f"{shape} {kind} {number}", 100 if ROUNDS else 50)
