"""Seeded, invented stories on a few topics, and feeds made of them."""

import random
from dataclasses import dataclass, replace
from xml.sax.saxutils import escape

TOPICS = {
    "coffee": "coffee arabica robusta beans roasters harvest growers espresso plantation",
    "space": "rocket orbit launch satellite booster capsule lunar astronaut payload",
    "football": "striker goalkeeper stadium referee penalty league midfield transfer coach",
    "garden": "compost seedlings pruning tulips hedge greenhouse mulch perennials trowel",
    "music": "orchestra violin concerto soprano conductor symphony rehearsal quartet piano",
    "rail": "locomotive timetable platform carriage signalling tunnel commuter sleeper tram",
    "health": "vaccine clinic surgeon patients diagnosis nurses therapy dosage symptoms",
}
HOSTILE = 'Coffee <T> & "beans" $(touch pwned); `id`\r\nBcc: x@example.org @everyone'
DULL = ("football", "garden", "music", "rail", "health")
_FILLER = (
    "report week town group plan month change figure meeting record region season visitor office "
    "morning council review project village market evening bridge autumn letter harbour"
)


@dataclass(frozen=True)
class Story:
    title: str
    text: str
    guid: str | None
    link: str | None
    date: str | None = None


class News:
    def __init__(self, seed=0, after=0):
        self._random = random.Random(seed)
        self._count = after

    def about(self, topic):
        self._count += 1
        own = TOPICS[topic].split()
        words = own[:2] + self._random.choices(own, k=16) + self._random.choices(_FILLER.split(), k=22)
        self._random.shuffle(words)
        title = f"{own[0].capitalize()} {' '.join(self._random.sample(own[1:], 2))} {self._count}"
        link = f"https://news.example.org/{self._count}"
        return Story(title, " ".join(words) + ".", f"story-{self._count}", link)

    def blend(self, topic, other, words):
        """A story about the other, with so many words of one about the topic."""
        first, second = self.about(topic), self.about(other)
        return replace(second, text=" ".join(first.text.split()[:words] + second.text.split()[words:]))

    def dull(self, count):
        return [self.about(DULL[index % len(DULL)]) for index in range(count)]

    def backlog(self, count=30):
        return [*self.dull(count - 4), *(self.about(topic) for topic in ("coffee", "space") * 2)]


def rss(stories, title="Example News", extra=""):
    def tag(name, value, attributes=""):
        return "" if value is None else f"<{name}{attributes}>{escape(value)}</{name}>"

    items = "".join(
        f"<item>{tag('title', each.title)}{tag('link', each.link)}{tag('pubDate', each.date)}"
        + tag("guid", each.guid, ' isPermaLink="false"')
        + f"{tag('description', each.text)}</item>\n"
        for each in reversed(stories)
    )
    head = '<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0"><channel>'
    return f"{head}{tag('title', title)}{extra}\n{items}</channel></rss>\n".encode()
