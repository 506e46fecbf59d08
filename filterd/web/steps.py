"""What a reader does to items on the page, each step with its way back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from filterd.api import UsageError
from filterd.engine.facade import Filterd
from filterd.text.wording import count

Verdict = Literal["relevant", "irrelevant", "done", "save"]
ORIGIN = "web"


@dataclass(frozen=True)
class Step:
    items: Sequence[int]
    verdict: Verdict
    interest: str | None = None
    takes_back: bool = False
    """It switches the verdict off instead of on."""
    act: int = 0


def take(filterd: Filterd, step: Step) -> Step:
    """Returns the step with all that `revert` needs."""
    if step.verdict in ("done", "save"):
        _switch(filterd, step, on=not step.takes_back)
        return step
    if step.takes_back:
        if not step.interest:
            raise UsageError("Say which interest's judgment to take back.")
        return replace(step, act=filterd.judging.withdraw(step.items, step.interest, ORIGIN))
    (marked,) = filterd.judging.mark(step.items, step.verdict == "relevant", step.interest, ORIGIN)
    return replace(step, act=marked.act, interest=marked.interest.name)


def revert(filterd: Filterd, step: Step) -> None:
    if step.verdict in ("done", "save"):
        _switch(filterd, step, on=step.takes_back)
        return
    try:
        filterd.judging.undo(step.act)
    except UsageError:
        raise UsageError("That judgment has been taken back already.") from None


def describe(filterd: Filterd, step: Step) -> str:
    what = {"done": "done", "save": "saved"}.get(
        step.verdict
    ) or f"{step.verdict} to {_isolated(step.interest)}"
    what = f"no longer {what}" if step.takes_back else what
    if len(step.items) != 1:
        return f"{what}: {count(len(step.items), 'item')}"
    return f"{what}: {_isolated(filterd.reading.item(step.items[0]).item.headline[:80])}"


def _isolated(text: str | None) -> str:
    """Keeps a right-to-left title from rearranging the sentence around it."""
    return f"\u2068{text}\u2069" if text and not text.isascii() else text or ""


def _switch(filterd: Filterd, step: Step, *, on: bool) -> None:
    if step.verdict == "done":
        filterd.judging.done(step.items, on)
    else:
        filterd.judging.save(step.items, on)
