"""What stays the same in a subject as people reply to it."""

import re
import unicodedata

# Mail apps put their own language's word for "reply" or "forward" in front, and lists their name in brackets.
_PREFIX = re.compile(
    r"(?:re|fwd?|aw|antw|wg|sv|vs|vb|tr|rif?|r|i|res|enc|rv|odp|pd|ynt|ilt|atb|vá|απ|отв|ответ|回复|回覆|答复|转发|返信|답장|회신)"
    r" ?(?:[\[(^*]?\d{1,3}[\])]?)? ?: ?|\[[^\]]{0,60}\] ?"
)
_FORMER = re.compile(r"\W\(?(?:was|war|était) ?:.*")
_CLOSING_TAGS = re.compile(
    r"(?: ?(?:\[[^][]{0,60}\]|\([^()]{0,60}\)|\{[^{}]{0,60}\}|\*+[^*]{1,60}\*+"
    r"|#\w+|[-|:] ext\w{0,6}(?: \w+)?)){1,3}$"
)
_AFTER_TAG = re.compile(r"[]:)}>*|!] ?(?=[\w\[\"'“])| [-–—] |^\W*(?:external|extern[eo]?|ext)\b\W*")
_TICKET = re.compile(
    r"(?:[#!]|\b(?:bug|ticket|case|issue|request) #?)(\d+)\b"
    r"|\[([a-z]\w{1,9}-\d+)\]|\(([a-z]\w{1,9}-\d+)\)"
)
_LONGEST = 300
_MOST_TAGS = 4


def lasting_parts(subject: str) -> set[str]:
    """Two subjects in a chain of replies are about the same thing if they share one of these.

    A gateway adds whatever tag its administrator chose, so each ending of the subject counts. A tracker keeps
    only the ticket's number.
    """
    text = _FORMER.sub("", _folded(subject)[:_LONGEST])
    tickets = {f"#{''.join(found)}" for found in _TICKET.findall(text)[:_MOST_TAGS]}
    text = _CLOSING_TAGS.sub("", text)
    starts = [0, *(found.end() for found in _AFTER_TAG.finditer(text))][-_MOST_TAGS:]
    return {base_subject(subject), *tickets, *filter(None, (base_subject(text[start:]) for start in starts))}


def _folded(subject: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", subject).casefold().split())


def base_subject(subject: str) -> str:
    """Without prefixes, case and spaces. Apps fold a long subject wherever they like, even inside a word."""
    text, start = _folded(subject), 0
    while (found := _PREFIX.match(text, start)) and found.end() < len(text):
        start = found.end()
    return text[start:].removesuffix("(fwd)").replace(" ", "")
