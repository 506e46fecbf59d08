"""Every reader of outside text, as a function of bytes. The fuzzer and the tests of growth share them."""

from contextlib import suppress

from filterd.api import FilterdError
from filterd.engine.hosting.cleaning import clean
from filterd.kit import formats, html, mail, quoting, similarity, urls
from filterd.text.words import split
from filterd_plugins.feed.identity import Traits
from filterd_plugins.feed.source import parse


def message(data):
    mail.fingerprint(parsed := mail.parse_message(data), mail.split(data)[1])
    mail.replies_to(parsed)
    clean(mail.to_item(parsed, "key"), 2e9)


def feed(data):
    with suppress(FilterdError):
        for entry in parse(data, "https://example.org/feed").entries:
            Traits.of(entry)
            clean(type(entry)(**vars(entry) | {"id": "key"}), 2e9)


def markup(data):
    text = data.decode(errors="replace")
    html.to_text(text)
    html.sanitise(text, base="https://example.org/")


def prose(data):
    text = data.decode(errors="replace")
    quoting.own_words(text, text[:100])
    html.from_text(text)
    split(text)
    halves = similarity.tokens(text[: len(text) // 2]), similarity.tokens(text[len(text) // 2 :])
    similarity.same_story(*halves)
    similarity.differs_by_typos(*halves)
    for read in (urls.canonical, urls.unwrapped, urls.without_secrets):
        read(text)
    with suppress(FilterdError):
        formats.refuse_other_than("", data)


READERS = {reader.__name__: reader for reader in (message, feed, markup, prose)}
