"""Random steps on real servers. For a longer run: FILTERD_MODEL_ROUNDS=20 pytest tests/mail/test_model.py"""

import os

import pytest

from support.mail_model import KINDS, play

ROUNDS = int(os.environ.get("FILTERD_MODEL_ROUNDS", "1"))
STEPS = 100 if ROUNDS > 1 else 40
CASES = [(shape, kind) for shape in ("full", "cyrus") for kind in KINDS] + [("no-move", "move")]


@pytest.mark.parametrize(("shape", "kind"), CASES)
@pytest.mark.parametrize("number", range(ROUNDS))
def test_no_steps_harm_mail_or_teach_what_the_user_did_not(server, app, shape, kind, number):
    play(server, app, kind, f"{shape} {kind} {number}", STEPS)
