"""What surrounds the stories: advertisements, footers and appeals. Layout alone cannot tell these, so words do."""

import re

from filterd.text.roundups.lines import Line, length

_PAID = (
    r"sponsor(?:s|ed|ship)?|advert(?:isements?|ising|orial)?|ads?|promoted|promotion|paid (?:post|content)"
    r"|partner (?:content|message)|anzeige|werbung|gesponsert|publicit[ée]|sponsorisé|publicidad|patrocinado"
    r"|pubblicità|advertentie|реклама|広告|广告"
)
_LABEL = re.compile(
    rf"(?:(?:our|today'?s|this (?:week|issue)'?s|featured|primary|main) )?(?:{_PAID})"
    r"(?: (?:links?|content|posts?|message|section|story|spotlight))?"
    r"|(?:\w+ ){0,4}(?:from|to) (?:our|the|today'?s|this week'?s) sponsors?(?: .*)?|(?:\w+ ){1,3}from our partners?"
)
_NAMED = re.compile(
    r"(?:(?:this|today'?s) (?:[\w']+ ){1,7})?(?:(?:sponsored|presented|brought to you|präsentiert)(?: in part)? (?:by|von)"
    r"|(?:together|in partnership) with|a (?:message|word) from)(?: (?P<name>\w+).*)?"
)
_TAGGED = re.compile(rf"[(\[](?:{_PAID})[)\]]|^\W*(?:{_PAID}) ?[:|·•—–]|[|·•—–-] (?:{_PAID})$", re.IGNORECASE)
_CREDIT = re.compile(
    r"\W{0,5}(?:(?:this|today.?s) (?:[\w'’]+ ){1,4}(?:is|was) )?(?:sponsored|brought to you) by\b",
    re.IGNORECASE,
)
_LAST_WORD = re.compile(r"\b(?:sponsor|sponsored|SPONSOR|SPONSORED)$")
_FOOTER = re.compile(
    r"unsubscribe|opt[- ]out|©|\bcopyright (?:\(c\) )?\d{4}|all rights reserved|you(?: are|'re|’re)? receiv\w+ this"
    r"|(?:mail|message|newsletter) was sent (?:to|by)|(?:your|manage|cancel|my) (?:\w+ )?(?:subscri|preferences|alert)"
    r"|(?:not|no longer) (?:wish|want) to (?:continue )?receiv"
    r"|abbestellen|abmelden|désabonner|désinscri|darse de baja",
    re.IGNORECASE,
)
_TO_THE_READER = re.compile(r"\b(?:you|your|this|rights|sie|vous)\b|©", re.IGNORECASE)
_APPEAL = re.compile(
    r"\W*(?:(?:un)?subscribe|sign up|(?:view|read|open) (?:\w+ ){0,5}(?:browser|online|app|web)\b|advertise\b"
    r"|(?:want to )?(?:sponsor|advertise) (?:us|this|with|in)"
    r"|.{0,40}\b(?:tell|refer|invite|forward to|share with) (?:a |your )?friend"
    r"|(?:share|forward|enjoy\w*|lik\w+) this|follow us|(?:see|view) all\b|contact us|about us|upgrade to (?:paid|premium)"
    r"|(?:get|download) (?:the|our) (?:\w+ )?app|become a (?:\w+ )?(?:subscriber|member)|(?:privacy|cookie) policy$"
    r"|terms of (?:use|service)$|(?:manage|update) (?:your|my) |in this (?:issue|edition)|(?:table of )?contents\W*$)",
    re.IGNORECASE,
)
_ONWARD = re.compile(
    r"\b(?:read (?:more|on|it|the)|full (?:story|article)|continue|more:|link:|click here|weiterlesen|lire la suite)",
    re.IGNORECASE,
)
_BYLINE = re.compile(r"(?:(?:posted|written|submitted) )?by ", re.IGNORECASE)
_LONGEST_LABEL = 12
_LONGEST_FOOTER = 90


def is_paid_label(line: Line) -> bool:
    """Whether the line only announces an advertisement."""
    if length(line.text) > _LONGEST_LABEL:
        return False
    words = _bare(line.text)
    # Some space the letters out.
    return bool(
        _LABEL.fullmatch(words) or _NAMED.fullmatch(words) or _LABEL.fullmatch(words.replace(" ", ""))
    )


def advertiser(label: Line) -> str | None:
    """The first word of the name that the label gives."""
    return found["name"] if (found := _NAMED.fullmatch(_bare(label.text))) else None


def is_paid(line: Line) -> bool:
    """Whether the line is tagged as part of an advertisement."""
    if (
        line.paid
        or _CREDIT.match(line.text)
        or _TAGGED.search(line.text[:300])
        or _TAGGED.search(line.text[-30:], 1)
    ):
        return True
    return length(line.text) <= 4 and bool(_LAST_WORD.search(line.text))


def is_footer(line: Line) -> bool:
    """News may speak of unsubscribing too, but not under a heading, and not to "you"."""
    if line.look.mark.startswith("h") or length(line.text) > _LONGEST_FOOTER or not _FOOTER.search(line.text):
        return False
    return bool(line.links) or line.words < 8 or bool(_TO_THE_READER.search(line.text))


def is_appeal(headline: str) -> bool:
    return bool(_APPEAL.match(headline))


def points_onward(words: str) -> bool:
    """Whether they say "read more" in some way."""
    return bool(_ONWARD.search(words))


def is_byline(line: Line) -> bool:
    return bool(_BYLINE.match(line.text)) and length(line.text) <= _LONGEST_LABEL


def _bare(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'")))
