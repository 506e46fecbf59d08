"""What a message has to say, without quoted replies, signatures, disclaimers or a list's footer.

What it passes on is its content too: a forwarded message, or a digest's posts.
"""

import re
from typing import NamedTuple

POST_SEPARATOR = "-" * 30
"""Stands between the posts of a digest (RFC 1153)."""

_LONGEST = 400_000
_QUOTED_HISTORY = re.compile(
    r"^ *+(?:-{2,}+ ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original)"
    r"|_{20,}+\n++(?:From|Von|De|Van|Da) ?:"
    r"|(?:From|Von|De|Van|Da) ?: .++\n(?:Sent|Date|Gesendet|Envoyé|Enviado(?: el)?|Verzonden|Inviato) ?: .++\n"
    r"(?:To|An|À|Para|Aan|A) ?: )",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARD_LINE = re.compile(
    r"^[-=_*\[ ]*+(?:Forwarded (?:message|by|mail|from)|(?:Begin|Start of) forwarded|Weitergeleitete Nachricht"
    r"|Anfang der weitergeleiteten|Message transféré|Début du message (?:transféré|réexpédié)"
    r"|(?:Inicio del )?Mensaje reenviado|Messaggio inoltrato|Doorgestuurd bericht).{0,100}$",
    re.MULTILINE | re.IGNORECASE,
)
_LIST_TAG = r"(?:\[[^\]]{0,60}\] *)*+"
_FORWARD_SUBJECT = re.compile(
    rf"{_LIST_TAG}\[?(?:fwd?|wg|tr|rv|enc|i|vb|vl|pd|doorst|转发|轉寄|転送|전달) ?[:：]", re.IGNORECASE
)
_FIELD = r"[^\W\d][\w-]{0,30} ?:.*+\n(?:[ \t]++\S.*+\n)*+"
_HEADER_LINES = re.compile(rf"(?:[-_ ]{{2,}}+.*+\n)?\s*+((?:{_FIELD}){{2,30}}+)")
_POST = re.compile(rf"^(?:-{{27,}}+|--__--__--) *+\n\s*+((?:{_FIELD}){{2,30}}+)", re.MULTILINE)
_SUBJECT = re.compile(
    r"^(?:Subject|Betreff|Objet|Asunto|Onderwerp|Oggetto) ?:(.*+(?:\n[ \t].*+)*+)", re.MULTILINE
)
_QUOTE_MARK = re.compile(r"^ {0,3}> ?", re.MULTILINE)
_LONGEST_ATTRIBUTION = 200
_QUOTATION = re.compile(
    rf"^((?:.{{1,{_LONGEST_ATTRIBUTION}}}: *+\n\n?)?(?: {{0,3}}>.*+\n{{0,2}})++)", re.MULTILINE
)
_SIGNATURE = re.compile(r"^-- ?$", re.MULTILINE)
_RULE = re.compile(r"^[ \t]*[-_=*~]{10,}.*$", re.MULTILINE)
_FOOTER_WORDS = re.compile(
    r"unsubscri|un/subscri|mailing list|listinfo|abbestell|abmelden|désabonn", re.IGNORECASE
)
_DISCLAIMER = re.compile(
    r"^(?=.{0,120}\b(?:this|diese|ce|cet|este|dit|deze|questo|questa) (?:\w+ )?"
    r"(?:e-?mail|message|communication|transmission|nachricht|courriel|mensaje|correo|bericht|messaggio))"
    r"(?=(?:.|\n(?!\n)){0,600}?(?:confiden|privileg|vertraulich|vertrouwelijk|riservat))"
    r"(?=(?:.|\n(?!\n)){0,900}?(?:intended\s+(?:recip|only|solely|for|excl)|addressee"
    r"|in error|by mistake|irrtümlich|adressat|destinata|geadresseerde))"
    r".+(?:\n.+)*",
    re.MULTILINE | re.IGNORECASE,
)
_DISCLAIMER_LENGTH = 4000
_FOOTER_LENGTH = 700
_SIGNATURE_LENGTH = 1200
_FEWEST_WORDS = 8


class Post(NamedTuple):
    header: str
    """Its From, Date and Subject lines, among others."""
    text: str

    @property
    def subject(self) -> str:
        return _subject_in(self.header)


def own_words(text: str, subject: str = "") -> str:
    opening, enclosed = posts(text[:_LONGEST])
    said = [_said(opening, subject, alone=not enclosed)]
    said += (
        f"{post.subject}\n{_said(post.text, post.subject, alone=len(enclosed) == 1)}" for post in enclosed
    )
    return "\n\n".join(filter(None, map(str.strip, said)))


def posts(text: str) -> tuple[str, list[Post]]:
    """What comes before a digest's posts or the attached messages, and those."""
    starts = [found for found in _POST.finditer(text) if "From:" in found[1] and "Subject:" in found[1]]
    # A reply may quote a whole digest, or set its one quotation off with a longer rule.
    if (
        not starts
        or _QUOTED_HISTORY.search(text, 0, starts[0].start())
        or (len(starts) == 1 and not starts[0][0].startswith(f"{POST_SEPARATOR}\n"))
    ):
        return text, []
    ends = [*(found.start() for found in starts[1:]), len(text)]
    found_posts = [
        Post(each[1], text[each.end() : end].strip()) for each, end in zip(starts, ends, strict=True)
    ]
    return text[: starts[0].start()], found_posts


def unquoted(text: str) -> str:
    """The writer's own lines, however few."""
    text = _without_footer(text[:_LONGEST])
    history = _QUOTED_HISTORY.search(text)
    return _without_signature(_without_quotations(text[: history.start()] if history else text)).strip()


def folded(text: str) -> list[tuple[str, bool]]:
    """All of a message in parts, each with whether it is quoted. One that only quotes is left whole."""
    history = _QUOTED_HISTORY.search(text, 0, _LONGEST)
    end = history.start() if history else len(text)
    parts = [(part, bool(place % 2)) for place, part in enumerate(_QUOTATION.split(text[:end]))]
    parts = [(part.strip("\n"), quoted) for part, quoted in [*parts, (text[end:], True)] if part.strip()]
    return [(text, False)] if all(quoted for _, quoted in parts) else parts


def _said(text: str, subject: str, *, alone: bool) -> str:
    history, marked = _QUOTED_HISTORY.search(text), _FORWARD_LINE.search(text)
    if marked and not (history and history.start() < marked.start()):
        return f"{unquoted(text[: marked.start()])}\n\n{_passed_on(text[marked.end() :])}"
    if _FORWARD_SUBJECT.match(subject) or subject.lower().endswith("(fwd)"):
        # Outlook sets a forwarded message off exactly as it does a quoted one.
        start = found.start() if (found := history or _QUOTE_MARK.search(text)) else None
        if start is not None and not subject.lower().startswith("re:"):
            return f"{unquoted(text[:start])}\n\n{_passed_on(text[start:])}"
    own = unquoted(text)
    # "Yes" or "have a look" says nothing without the text that it points at.
    if not alone or len(own.split()) >= _FEWEST_WORDS or len(own) > 60:
        return own
    return _without_signature(_without_footer(text)).strip()


def _passed_on(text: str) -> str:
    """All of it, with what it quotes, since that too is new to the reader."""
    text = _QUOTE_MARK.sub("", _without_footer(text)).lstrip()
    if found := _HEADER_LINES.match(text):
        text = f"{_subject_in(found[1])}\n{text[found.end() :]}"
    return _without_signature(text).strip()


def _subject_in(header: str) -> str:
    return " ".join(found[1].split()) if (found := _SUBJECT.search(header)) else ""


def _without_quotations(text: str) -> str:
    if not _QUOTE_MARK.search(text):
        return text
    kept: list[str] = []
    last_written = None
    for line in text.split("\n"):
        if not line[:4].lstrip(" ").startswith(">"):
            if line:
                last_written = len(kept)
            kept.append(line)
            continue
        # A line that ends in a colon just before a quotation names who is quoted, in any language.
        before = "" if last_written is None else kept[last_written].rstrip(" ")
        if before.endswith(":") and len(before) <= _LONGEST_ATTRIBUTION + 1:
            del kept[last_written:]
        last_written = None
    return "\n".join(kept)


def _without_footer(text: str) -> str:
    start = max(len(text) - _FOOTER_LENGTH, 1)
    for rule in reversed(list(_RULE.finditer(text, start))):
        if _FOOTER_WORDS.search(text, rule.start()):
            return text[: rule.start()]
    body, _, last = text.rstrip().rpartition("\n\n")
    return body if body and len(last) < _FOOTER_LENGTH / 2 and _FOOTER_WORDS.search(last) else text


def _without_signature(text: str) -> str:
    """And without the paragraphs in which a company calls the message confidential, and for its addressee alone."""
    start = text.rfind("\n", 0, max(len(text) - _DISCLAIMER_LENGTH, 0)) + 1
    text = text[:start] + _DISCLAIMER.sub("", text[start:])
    found = _SIGNATURE.search(text, max(len(text) - _SIGNATURE_LENGTH, 1))
    return text[: found.start()] if found else text
