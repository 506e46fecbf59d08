import random
from dataclasses import replace

from filterd.engine.ingest import ingest
from learning.topics import TOPICS, story

CHATTER = "hello thanks regards wrote please think know maybe anyone tomorrow sorry cheers wondering".split()


def test_a_folder_of_examples_does_not_claim_all_mail_where_feeds_outnumber_it(app):
    dice = random.Random(0)

    def letters(topics, count, backlog=True):
        for _ in range(count):
            item = story(dice.choice(topics), dice, str(dice.random()))
            text = f"{item.text} {' '.join(dice.choices(CHATTER, k=25))}"
            yield replace(item, text=text, private=True, backlog=backlog)

    others = [topic for topic in TOPICS if topic != "coffee"]
    with app.library() as filterd:
        core = filterd.core
        mail, feed = (core.store.endpoints.ensure("source", name, "feed") for name in ("mail", "feed"))
        ingest(core, mail, list(letters(["coffee"], 40)), counted=False)
        ingest(core, mail, list(letters(others, 400)))
        ingest(core, feed, [replace(story(None, dice, str(n)), backlog=True) for n in range(8000)])
        filterd.interests.add("coffee", "", like=range(1, 41))

        def picked(topics):
            before = len(filterd.reading.inbox(limit=1000))
            ingest(core, mail, list(letters(topics, 40, backlog=False)))
            return len(filterd.reading.inbox(limit=1000)) - before

        assert picked(["coffee"]) >= 30
        assert picked(others) <= 4
