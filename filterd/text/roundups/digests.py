"""The posts of a mailing list's digest."""

import re

from filterd.api import Item
from filterd.kit import mail, quoting

_FEWEST_POSTS = 2
_CLOSING = re.compile(r"^-{27,} *\n\s{0,20}(?:Subject: Digest Footer|End of |\*\* |_{20}|\Z)", re.MULTILINE)
_FIELDS = re.compile(r"^(?:From|Date|Subject):.*\n(?:[ \t].*\n)*", re.MULTILINE)
# Mailman hides addresses as "name at example.org (Name)".
_HIDDEN_ADDRESS = re.compile(r"^(From: +[\w.+-]+) at ([\w.-]+)", re.MULTILINE)


def posts(item: Item) -> tuple[list[Item], list[str], list[str]] | None:
    """The posts, the lines that they leave, and the digest's own headers and footer."""
    if item.text.count("Subject:") < _FEWEST_POSTS:
        return None
    opening, found = quoting.posts(item.text)
    if len(found) < _FEWEST_POSTS:
        return None
    # A person's letter with some messages attached is one letter.
    has_contents = found[0].subject[:30] in " ".join(opening.split())
    if not (has_contents or "list" in item.facets or "digest" in item.title.casefold()):
        return None
    items, rest, footer = [], opening.split("\n"), []
    for post in found:
        footer.append(_FIELDS.sub("", post.header))
        end = closing.start() if (closing := _CLOSING.search(post.text + "\n")) else len(post.text)
        if post.subject == "Digest Footer":
            footer += (post.subject, post.text)
        else:
            items.append(_as_item(post.header, post.text[:end]))
            rest += post.text[end:].split("\n")
    return items, rest, footer


def _as_item(header: str, text: str) -> Item:
    # The digest has decoded the text already, so the fields that say how it was encoded no longer hold.
    header = "".join(_FIELDS.findall(_HIDDEN_ADDRESS.sub(r"\1@\2", header)))
    raw = f"{header}Content-Type: text/plain; charset=utf-8\n\n{text}"
    return mail.to_item(mail.parse_message(raw.encode(errors="replace")), "")
