"""The posts of a mailing list's digest."""

import re

from filterd.api import Item
from filterd.kit import mail, quoting

_FEWEST_POSTS = 2
_CLOSING = re.compile(r"^-{27,} *\n\s{0,20}(?:Subject: Digest Footer|End of |\*\* |_{20}|\Z)", re.MULTILINE)
_FIELDS = re.compile(r"^(?:From|Date|Subject):.*\n(?:[ \t].*\n)*", re.MULTILINE)
# Mailman hides addresses as "name at example.org (Name)".
_HIDDEN_ADDRESS = re.compile(r"^(From: +[\w.+-]+) at ([\w.-]+)", re.MULTILINE)


def posts(item: Item) -> list[Item]:
    if item.text.count("Subject:") < _FEWEST_POSTS:
        return []
    opening, found = quoting.posts(item.text)
    if len(found) < _FEWEST_POSTS:
        return []
    # A person's letter with some messages attached is one letter.
    has_contents = found[0].subject[:30] in " ".join(opening.split())
    if not (has_contents or "list" in item.facets or "digest" in item.title.casefold()):
        return []
    return [_as_item(post) for post in found if post.subject != "Digest Footer"]


def _as_item(post: quoting.Post) -> Item:
    # The digest has decoded the text already, so the fields that say how it was encoded no longer hold.
    header = "".join(_FIELDS.findall(_HIDDEN_ADDRESS.sub(r"\1@\2", post.header)))
    text = _CLOSING.split(post.text + "\n", maxsplit=1)[0]
    raw = f"{header}Content-Type: text/plain; charset=utf-8\n\n{text}"
    return mail.to_item(mail.parse_message(raw.encode(errors="replace")), "")
