"""Questions: `filterd teach`, and those that start an interest."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from filterd.cli import output
from filterd.cli.common import AnyInterest, AsJson, opened
from filterd.cli.items import show_heading
from filterd.cli.judging import ask_key
from filterd.cli.tables import show_entries, table
from filterd.engine.facade import Filterd
from filterd.engine.scoring.asking import QUESTIONS
from filterd.model import ANSWER, Interest
from filterd.text.wording import count

if TYPE_CHECKING:
    from filterd.engine.library.teaching import Question

_KEYS = "[y]es [n]o [s]kip [u]ndo [q]uit"


def teach(
    context: typer.Context,
    interest: AnyInterest = None,
    limit: Annotated[int, typer.Option(min=1, help="The most questions to ask.")] = 10,
    as_json: AsJson = False,
) -> None:
    filterd = opened(context, Filterd)
    questions = _questions(filterd, interest, limit)
    if not as_json and output.interactive():
        output.say(f"\nLearned from {count(_ask(filterd, questions, limit), 'answer')}.")
        return
    rows = [
        (each.item.id, each.probability, each.interest.name, each.item.item.headline) for each in questions
    ]
    if as_json:
        output.print_json_array(
            dict(zip(("id", "probability", "interest", "title"), row, strict=True))
            | {"guess": filterd.interests.is_guessing(filterd.interests.get(row[2]))}
            for row in rows
        )
    else:
        table(["ID", "Match", "Interest", "Title"], [(row[0], f"{row[1]:.0%}", *row[2:]) for row in rows])
        output.note("Answer with: filterd mark relevant|irrelevant ID --interest NAME")


def first_questions(filterd: Filterd, interest: Interest) -> None:
    """For a new interest, on a terminal."""
    name = interest.name
    opening = (
        f"\nUp to {QUESTIONS} quick questions teach it what you mean. Press q to skip them."
        if filterd.reading.inbox(name, limit=1)
        else "\nIf some of the closest are what you mean after all, say yes to them. If not, press q."
    )
    if answered := _ask(filterd, _questions(filterd, name, QUESTIONS), QUESTIONS, opening):
        filterd.interests.pick_again(name)
        output.say(f"\nLearned from {count(answered, 'answer')}.")
        if entries := filterd.reading.inbox(name, limit=10):
            output.say("Its best matches now:\n")
            show_entries(entries)
            output.say()
    weekly = round(filterd.forecasts.per_week(filterd.interests.get(name)))
    if answered and weekly <= 1:
        output.say("For more picks, answer more with `filterd teach`, or raise its `--eagerness`.")
    expected = f"about {count(weekly, 'pick')}" if weekly else "less than one pick"
    output.say(f"Expect {expected} a week.")


def _questions(filterd: Filterd, interest: str | None, limit: int) -> Iterator[Question]:
    return islice(iter(filterd.teacher(interest).next_question, None), limit)


def _ask(filterd: Filterd, questions: Iterator[Question], most: int, opening: str = "") -> int:
    """Returns how many answers stand. A question whose answer is taken back is asked again."""
    answers: list[tuple[int, Question, int]] = []
    again: list[tuple[int, Question]] = []
    fresh = enumerate(questions, 1)
    while asked := again.pop() if again else next(fresh, None):
        number, question = asked
        if opening:
            output.say(opening)
            opening = ""
        key = _key(question, f"{number}/{most}")
        if key == "q":
            break
        if key in "yn":
            (marked,) = filterd.judging.mark([question.item.id], key == "y", question.interest.name, ANSWER)
            answers.append((number, question, marked.act))
        elif key == "u":
            again.append(asked)
            if answers:
                number, question, act = answers.pop()
                output.say(f"Took back {filterd.judging.undo(act)}.")
                again.append((number, question))
            else:
                output.say("There is no answer to take back.")
    return len(answers)


def _key(question: Question, place: str) -> str:
    """The probability is not shown, as it would sway the answer."""
    output.say()
    show_heading(question.item)
    output.say(textwrap.fill(textwrap.shorten(question.item.item.text[:2000], 400, placeholder=" …"), 100))
    try:
        return ask_key(f"{place} Relevant to {question.interest.name}? {_KEYS}", "ynsuq")
    except (EOFError, KeyboardInterrupt):
        output.say()
        return "q"
