"""The one question of the day. It rests on stored scores, so that a page or a digest fits nothing for it."""

from contextlib import suppress

from filterd.model import DAY, INBOX_DAYS
from filterd.store.database import PassingStoreError
from filterd.store.evidence import Asked
from filterd.store.store import Store

QUESTIONS = 12
"""How many a new interest starts with."""
_ANSWERS_LAST = 180 * DAY
_WORTH_ASKING = 0.4
"""An item at even odds is worth this much until its interest has half as many answers again as it starts with."""


def question_of_the_day(store: Store, now: float) -> Asked | None:
    """It stays for a day, or until it is answered. Only answers tell a poor profile from a reader who seldom stars."""
    if asked := store.evidence.question_of_the_day(now - DAY, now):
        stored = store.items.get(asked.item)
        verdicts = store.judgments.of_story(stored.story) if stored else []
        return None if any(each.interest == asked.interest for each in verdicts) else asked
    if store.evidence.answers_between(now - DAY, now):
        return None
    answers = store.evidence.answers_between(now - _ANSWERS_LAST, now)

    def worth(each: Asked) -> float:
        return 4 * each.probability * (1 - each.probability) / (1 + answers.get(each.interest, 0) / QUESTIONS)

    # Today's picks are before the reader anyway.
    candidates = [
        each
        for interest in store.interests.all()
        if not interest.paused
        and (each := store.evidence.most_doubtful(interest.id, now - INBOX_DAYS * DAY, now - DAY))
        and worth(each) > _WORTH_ASKING
    ]
    if best := max(candidates, key=worth, default=None):
        with suppress(PassingStoreError):
            store.evidence.ask(best, now, of_the_day=True)
    return best
