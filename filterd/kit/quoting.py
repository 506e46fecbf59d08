"""What the writer of a message said, without quoted replies, signature or list footer."""

import re

_QUOTED_HISTORY = re.compile(
    r"^ *(?:-{2,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine)"
    r"|_{20,}\nFrom:|From: .+\n(?:Sent|Date): .+\nTo: )",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARDED = re.compile(r"^\W*(?:Forwarded|Begin forwarded|Weitergeleitete)", re.MULTILINE | re.IGNORECASE)
# A line that ends in a colon just before a quotation names who is quoted, in any language.
_QUOTATION = re.compile(r"(?:^.{0,200}: *\n+)?(?:^ {0,3}>.*(?:\n|\Z))+", re.MULTILINE)
_SIGNATURE = re.compile(r"^-- ?$", re.MULTILINE)
_RULE = re.compile(r"^[ \t]*[-_=*~]{10,}.*$", re.MULTILINE)
_FOOTER_WORDS = re.compile(
    r"unsubscri|un/subscri|mailing list|listinfo|abbestell|abmelden|désabonn", re.IGNORECASE
)
_FOOTER_LENGTH = 700
_SIGNATURE_LENGTH = 1200
_FEWEST_WORDS = 8


def own_words(text: str) -> str:
    text = _without_footer(text)
    own = text
    if (history := _QUOTED_HISTORY.search(own)) and not _FORWARDED.search(own, 0, history.start()):
        own = own[: history.start()]
    own = _without_signature(_QUOTATION.sub("", own)).strip()
    # "Yes" or "have a look" says nothing without the text that it points at.
    return own if len(own.split()) >= _FEWEST_WORDS or len(own) > 60 else _without_signature(text).strip()


def _without_footer(text: str) -> str:
    start = max(len(text) - _FOOTER_LENGTH, 1)
    for rule in reversed(list(_RULE.finditer(text, start))):
        if _FOOTER_WORDS.search(text, rule.start()):
            return text[: rule.start()]
    body, _, last = text.rstrip().rpartition("\n\n")
    return body if body and len(last) < _FOOTER_LENGTH / 2 and _FOOTER_WORDS.search(last) else text


def _without_signature(text: str) -> str:
    found = _SIGNATURE.search(text, max(len(text) - _SIGNATURE_LENGTH, 1))
    return text[: found.start()] if found else text
