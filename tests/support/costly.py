"""Every reader of outside text, as a function of bytes. The fuzzer and the tests of growth share them."""

from contextlib import suppress
from dataclasses import replace

from filterd.api import Envelope, FilterdError, Item
from filterd.engine.ingest.analysing import analyse
from filterd.engine.ingest.arrivals import prepare
from filterd.engine.plugins.checking import checked
from filterd.kit import formats, html, mail, quoting, similarity, urls
from filterd.learn.subject import Subject, read_among
from filterd.query import QueryError, matches
from filterd.text import roundups
from filterd.text.analysis import Analyser
from filterd.text.boilerplate import Repeats
from filterd.text.phrases import Sequences
from filterd_plugins.feed.identity import Traits
from filterd_plugins.feed.source import parse

ANALYSER = Analyser()


def arrive(item):
    arrival = prepare(checked(replace(item, id="key")), 2e9, split_roundups=True)
    analyse([(each.item, each.passages, Repeats()) for each in (arrival, *arrival.clippings)], ("en",))


def message(data):
    mail.fingerprint(parsed := mail.parse_message(data), mail.split(data)[1])
    mail.replies_to(parsed)
    arrive(mail.to_item(parsed, "key"))


def feed(data):
    with suppress(FilterdError):
        for entry in parse(data, "https://example.org/feed").entries:
            Traits.of(entry)
            arrive(entry)


def markup(data):
    text = data.decode(errors="replace")
    arrive(Item(id="", html=text, url="https://example.org/"))


def prose(data):
    text = data.decode(errors="replace")
    quoting.own_words(text, text[:100])
    html.from_text(text)
    arrive(Item(id="", text=text, private=True, facets={"list": ["a"]}))
    halves = similarity.tokens(text[: len(text) // 2]), similarity.tokens(text[len(text) // 2 :])
    similarity.same_story(*halves)
    similarity.differs_by_typos(*halves)
    for read in (urls.canonical, urls.unwrapped, urls.without_secrets):
        read(text)
    with suppress(FilterdError):
        formats.refuse_other_than("", data)


def roundup(data):
    text = data.decode(errors="replace")
    for body in ({"html": text}, {"text": text}):
        roundups.split(Item(id="key", title="Weekly", private=True, envelope=Envelope(bulk=True), **body))


def description(data):
    text = data.decode(errors="replace")
    items = Sequences([ANALYSER.count(Item(id="", text=text, author=text))])
    # Longer ones are refused.
    Subject.of(read_among(text[:5000], items, ANALYSER), ANALYSER).matches(items)


def query(data):
    text = data.decode(errors="replace")
    with suppress(QueryError):
        matches(text, Item(id="", title=text[:100], text=text, author=text[:100]), set())


READERS = {reader.__name__: reader for reader in (message, feed, markup, prose, roundup, description, query)}
