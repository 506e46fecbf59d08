import random
from dataclasses import replace

import pytest

from learning.topics import TOPICS, story

CHATTER = "hello thanks regards wrote please think know maybe anyone tomorrow sorry cheers wondering"


@pytest.mark.parametrize("stored_mail", [80, 600])
def test_a_folder_of_examples_does_not_claim_all_mail_where_feeds_outnumber_it(app, stored_mail):
    dice = random.Random(0)

    def letters(topics, count, backlog=True):
        for _ in range(count):
            item = story(dice.choice(topics), dice, str(dice.random()))
            text = f"{item.text} {' '.join(dice.choices(CHATTER.split(), k=25))}"
            yield replace(item, text=text, private=True, backlog=backlog)

    others = [topic for topic in TOPICS if topic != "coffee"]
    with app.library() as filterd:
        mail, feed = (filterd.store.endpoints.ensure("source", name, "feed") for name in ("mail", "feed"))
        filterd.ingest.add(mail, list(letters(["coffee"], 40)), counted=False)
        filterd.ingest.add(mail, list(letters(others, stored_mail)))
        filterd.ingest.add(feed, [replace(story(None, dice, str(n)), backlog=True) for n in range(8000)])
        filterd.interests.add("coffee", "", like=range(1, 41))

        def picked(topics):
            before = len(filterd.reading.inbox(limit=1000))
            filterd.ingest.add(mail, list(letters(topics, 40, backlog=False)))
            return len(filterd.reading.inbox(limit=1000)) - before

        assert picked(["coffee"]) >= 30
        # One story in four has a stray word about coffee.
        assert picked(others) <= 10
