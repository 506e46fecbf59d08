"""What layout alone cannot tell, so that words must: advertisements, footers, appeals, prices and the like."""

import re

from filterd.text.roundups.lines import Line, length

_PAID = (
    r"sponsor(?:s|ed|ship)?|advert(?:isements?|ising|orial)?|ads?|promoted|promotion|paid (?:post|content)"
    r"|classifieds|partner (?:content|message)|anzeige|werbung|gesponsert|publicit[ée]|sponsorisé|publicidad|patrocinado"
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
_PAID_LINK = re.compile(r"[?&]utm_medium=(?:sponsor|paid|cpc)", re.IGNORECASE)
_FOOTNOTE = re.compile(rf"\*(?=\w)[^*]{{0,40}}\b(?:{_PAID})\b[^*]{{0,30}}", re.IGNORECASE)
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
    r"|(?:share|forward|enjoy\w*|lik\w+) this|click to share"
    r"|follow us|(?:see|view) all\b|contact us|about us|upgrade to (?:paid|premium)"
    r"|(?:get|download) (?:the|our) (?:\w+ )?app|become a (?:\w+ )?(?:subscriber|member)|(?:privacy|cookie) policy$"
    r"|terms of (?:use|service)$|(?:manage|update) (?:your|my) (?:\w+ )?(?:pref|prof|subs|acc|e-?mail)"
    r"|in this (?:issue|edition)|(?:table of )?contents\W*$)",
    re.IGNORECASE,
)
_ONWARD = re.compile(
    r"\b(?:read (?:more|on|it|the)|full (?:story|article)|continue|go deeper|keep reading"
    r"|more:|link:|weiterlesen|lire la suite)",
    re.IGNORECASE,
)
_BYLINE = re.compile(
    r"(?:(?:posted|written|submitted) )?by (?!the )|\d\d?:\d\d [AP]M\b|(?:date|from|to): ", re.IGNORECASE
)
_ACCOUNT = re.compile(r"(?<!\w)@\w{2}")
_CITATION = re.compile(r"^\W*(?:source|reference|see also|further reading)| at:$", re.IGNORECASE)
_PART = re.compile(r"(?:step|part|chapter|lesson|session|seminar|day|figure) \d", re.IGNORECASE)
_TICKET = re.compile(r"(?:^\W*(?:[0-9a-f]{7,40}|@[\w-]+|v?[\d.]+)|[#!]\d+|\b[A-Z]+-\d+\))\W*$")
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d[.,]\d\d ?(?:[$€£]|[A-Z]{3}\b|kr\b|zł)|\b(?:USD|EUR|GBP|CHF) ?\d")
_VERSION = re.compile(
    r"(?<![\w.$€£#])(?:v\d{1,3}(?:\.\d+)+|\d{1,4}\.\d{1,2}(?:\.\d{1,3})?)(?![\w%]|\.\d)"
    r"|(?i:release notes|change ?log)"
)
_AUTHORS = re.compile(
    r"[^\W\d_a-z]{1,4} [^\d,]{2,40}(?:,| - |…|$)|.{2,200} -(?: .{0,200}\D,)? (?:19|20)\d\d$"
)
_PERIODICAL = re.compile(
    r"#\d|\b(?:(?:issue|edition|no|vol|ausgabe)\W{0,2}\d|20\d\d-\d\d)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d"
    r"|\b(?:daily|weekly|monthly|digest|round-?up|briefing|newsletter|headlines|links|this week|week in)\b",
    re.IGNORECASE,
)
_MASTHEAD = re.compile(
    r"\bin (?:this|today's) (?:week's )?(?:issue|edition)\W*$|\b(?:issue|vol\.?) ?#?\d"
    r"|\btoday.s (?:brief|news)|^good (?:morning|afternoon|evening).{0,80}\btoday\b",
    re.IGNORECASE,
)
_LONGEST_LABEL = 12
_LONGEST_FOOTER = 90


def is_ad_label(line: Line) -> bool:
    """Whether the line only announces an advertisement."""
    if length(line.text) > _LONGEST_LABEL or is_ad_footnote(line):
        return False
    words = _bare(line.text)
    # Some space the letters out.
    return bool(
        _LABEL.fullmatch(words) or _NAMED.fullmatch(words) or _LABEL.fullmatch(words.replace(" ", ""))
    )


def is_ad_footnote(line: Line) -> bool:
    """As "*A message from our sponsor", which speaks of what stands above it."""
    return bool(_FOOTNOTE.fullmatch(line.text))


def advertiser(label: Line) -> str | None:
    """The first word of the name that "together with" or the like gives. It is empty where a logo stands for it."""
    if found := _NAMED.fullmatch(_bare(label.text)):
        return found["name"] or ""
    return "" if label.picture else None


def is_tagged_as_ad(line: Line) -> bool:
    if (
        line.paid
        or any(_PAID_LINK.search(link.url) for link in line.links)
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
    return bool(line.links) or line.words < 8 or addresses_reader(line.text)


def addresses_reader(text: str) -> bool:
    return bool(_TO_THE_READER.search(text))


def is_appeal(headline: str) -> bool:
    return bool(_APPEAL.match(headline))


def points_onward(words: str) -> bool:
    """Whether they say "read more" in some way."""
    return bool(_ONWARD.search(words))


def is_byline(line: Line) -> bool:
    return bool(_BYLINE.match(line.text)) and length(line.text) <= _LONGEST_LABEL


def names_account(line: Line) -> bool:
    return line.words <= 6 and bool(_ACCOUNT.search(line.text))


def cites(pointer: str) -> bool:
    return bool(_CITATION.search(pointer))


def is_a_part(headline: str, pointer: str) -> bool:
    """Of one thing, as "Step 1" is, or a change with its commit or ticket."""
    return bool(_PART.match(headline) or _TICKET.search(headline[:100]) or _TICKET.search(pointer))


def is_price(line: Line) -> bool:
    """One in a headline or a sentence is news."""
    is_short = line.words <= 8 and not line.look.linked
    return bool(_PRICE.search(line.text if is_short else "" if line.text.endswith(".") else line.text[-10:]))


def version_in(title: str) -> str | None:
    return found[0] if length(title) <= 10 and (found := _VERSION.search(title)) else None


def is_paper(head: Line, under: Line) -> bool:
    """A title that is a link or has a badge, over authors as "A Okafor, B Lind - Some Journal, 2026"."""
    return (head.look.linked or head.text.startswith("[")) and bool(_AUTHORS.match(under.text))


def authors_in(byline: str) -> str:
    """Of the line under a paper's title."""
    return byline.partition(" - ")[0].rstrip("…, ")


def is_periodical(title: str, opening: list[Line]) -> bool:
    return bool(_PERIODICAL.search(title)) or any(_MASTHEAD.search(line.text[:200]) for line in opening)


def _bare(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'")))
