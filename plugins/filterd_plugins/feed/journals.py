"""The authors and the date, where a journal's feed gives them only in an entry's text."""

import re
from dataclasses import replace

from filterd.api import Item
from filterd_plugins.feed.dates import Dates

_AUTHORS = r"(?:Aut(?:hor|eur|or)(?:\(\w{1,3}\)|s|es|en|i)?|作者|著者)"
_PUBLISHED = (
    r"(?:(?:(?:Online|Electronic) )?(?:Publication|Pub\.?|Release) date|Date (?:of publication|published)"
    r"|(?:First )?(?:Published|Posted)(?: online)?(?: date| on)?|Available online|Online first|Epub"
    r"|Date de publication|Fecha de publicación|Erscheinungsdatum|Veröffentlicht(?: am)?|发[表布]日期)"
)
_OTHERS = r"(?:Source|Journal|Abstract|DOI|Volume|Keywords|Date|Affiliations?|Categor(?:y|ies)|Subjects?)"
_BYLINE = re.compile(
    rf"(?i:(?:(?:^|(?<=[\d.;|] )){_AUTHORS}|Author\(s\)) ?[:：\n]\s*+|\A(?:by):? )"
    rf"(.{{2,4000}}?)[ .,;|]{{0,3}}(?:$|(?i:\b(?:{_PUBLISHED}|{_OTHERS}) ?[:：]))",
    re.MULTILINE,
)
# Most entries need no closer look, and this takes a tenth of the time.
_BYLINE_HINT = re.compile(rf"{_AUTHORS.lower()} ?[:：\n]")
# A label stands before a colon, or opens a line or a sentence. The date runs to its year, or on from it.
_DATELINE = re.compile(
    rf"(?:{_PUBLISHED} ?[:：]|(?:^|(?<=[\].,;|] )){_PUBLISHED}\b)\s*+(?:(?:Available )?online )?"
    r"(\d{4}(?:[-/.年]\d\d?[-/.月]\d\d?日?| [a-z]{3,9} \d\d?\b)|[^\n;:]{3,30}?\d{4})",
    re.MULTILINE | re.IGNORECASE,
)
# In a table the label needs no colon, which the text alone does not show.
_LABEL_CELL = re.compile(rf">\s*+({_AUTHORS})\s*+(?:</\w++>\s*+)?</t[dh]>", re.IGNORECASE)
_BARE_DATE = re.compile(r"^Date: ?(.{6,40})$", re.MULTILINE)
_PARTICLES = {
    "and",
    "et",
    "al",
    "al.",
    "und",
    "y",
    "e",
    "van",
    "von",
    "der",
    "den",
    "de",
    "del",
    "la",
    "da",
    "di",
}
_READ = 10_000


def with_details(item: Item, dates: Dates, feed_author: str | None) -> Item:
    """What the entry's own elements say stands. The feed's author is the last resort."""
    if item.author and item.published:
        return item
    text = item.text[:_READ]
    if item.html and (cell := _LABEL_CELL.search(item.html, 0, _READ)):
        text = re.sub(rf"(?m)^{re.escape(cell[1])} ", r"\g<0>: ", text, count=1)
    bylines = _BYLINE.finditer(text) if text[:2].lower() == "by" or _BYLINE_HINT.search(text.lower()) else ()
    byline = next((found[1] for found in bylines if _is_names(found[1])), None)
    published = item.published or dates.first(*_DATELINE.findall(text)[:3])
    # Without authors beside it, a bare "Date:" is more likely that of an event.
    published = published or (dates.first(*_BARE_DATE.findall(text)[:1]) if byline else None)
    author = item.author or byline or feed_author
    return replace(item, author=author, published=published) if author or not item.published else item


def _is_names(text: str) -> bool:
    """As against a sentence: few of its words are in lower case, apart from such as "van" and "and"."""
    words = [word for word in text.split() if word not in _PARTICLES]
    return (
        bool(words)
        and sum(word.islower() for word in words) <= len(words) / 5
        and not any(word[0].isdigit() for word in words)
    )
