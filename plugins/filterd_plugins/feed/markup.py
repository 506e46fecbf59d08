"""What a feed's text is written in. RSS calls every description HTML, and many are not: "k<n", "Vec<T>"."""

import html
import logging
import re
from contextlib import suppress

import nh3
from pylatexenc.latex2text import LatexNodes2Text

from filterd.kit.html import MAX_HTML, to_text, unescaped

# Any "<" but those that surely open markup: an end tag, a comment, or a tag with a quoted attribute.
_DOUBTFUL = re.compile(
    r"<(?!/[A-Za-z]|!--|![A-Z\[]|\?xml|[\w:-]++(?:\s++[\w:-]++){1,6}+\s*+=\s*+[\"'])"
    r"(?:([A-Za-z][\w:-]*+)(?=([\s/][^<>]*+>|>)))?"
)
_END_TAG = re.compile(r"</([\w:-]++)\s*+>")
_UNQUOTED_ATTRIBUTES = re.compile(r"(?:\s++[\w:-]++=[^\s>]++)++\s*+/?>")
_NEVER_CLOSED = frozenset(["br", "hr", "img", "li", "p", "wbr"])
_ELEMENTS = frozenset([*nh3.ALLOWED_TAGS, "big", "body", "font", "head", "html", "tfoot"])
_TAG = re.compile(r"<[A-Za-z/!?]")

# Journals' own markup: JATS, Elsevier's and MathML, with or without a namespace's prefix.
_PREFIX = r"(?:jats:|mml:|m:|ce:)"
_IN_HTML = {
    "italic": "i",
    "bold": "b",
    "underline": "u",
    "inf": "sub",
    "para": "p",
    "sec": "div",
    "title": "h4",
}
_PUBLISHED = re.compile(
    rf"(?<!>)</(?:i|em|sub|sup)>|</(?:{_PREFIX}[\w-]++|scp?|small-?caps|italic|bold|inf|math|tex(?:-math)?|(?:inline-)?formula)>"
    r"|<span [^<>]{0,80}small-?caps",
    re.IGNORECASE,
)
_JOURNAL_TAG = re.compile(rf"<(/?)(?:{_PREFIX}([\w-]++)|(italic|bold|inf)(?=>))")
_MATH = re.compile(r"<math\b(?:[^<]++|<(?!/?math\b))*+</math>")
_TEX = re.compile(r"<(tex(?:-math)?)\b[^<>]*+>(?:<!\[CDATA\[|<\?CDATA)?((?:[^<]++|<(?!/?tex))*+)</\1>")
_ANNOTATION = re.compile(r"<annotation\b(?:[^<]++|<(?!/?annotation))*+</annotation[\w-]*+>")

logging.getLogger("pylatexenc").setLevel(logging.ERROR)


def plain_title(title: str) -> str:
    """Publishers put their markup even where the format says that a title is plain text."""
    return " ".join(text_and_html(title)[0].split()) if "<" in title and _PUBLISHED.search(title) else title


def from_journal(markup: str) -> str:
    """With HTML's tags for a journal's, and each formula once, in one piece."""
    markup = _JOURNAL_TAG.sub(
        lambda found: f"<{found[1]}{_IN_HTML.get(name := found[2] or found[3], name)}", markup
    )
    # JATS gives a formula in both MathML and TeX, as alternatives.
    markup, formulas = _MATH.subn(
        lambda found: re.sub(r">\s++<", "><", _ANNOTATION.sub("", found[0])), markup
    )
    return _TEX.sub(lambda found: "" if formulas else _from_tex(found[2]), markup)


def _from_tex(source: str) -> str:
    formula = html.unescape(source).rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0]
    formula = formula.removesuffix("]]>").removesuffix("?>").replace("$$", "$")
    # pylatexenc raises errors of many kinds at a macro that lacks its arguments. The formula then stays as it is.
    with suppress(Exception):
        # Indices run on, as those in <sub> and <sup> do.
        formula = re.sub("[_^]", "", LatexNodes2Text().latex_to_text(formula))
    return html.escape(formula.strip())


def text_and_html(value: str) -> tuple[str, str | None]:
    """The HTML is None where the value turns out to be plain text."""
    value = from_journal(value[:MAX_HTML])
    closed = {name.lower() for name in _END_TAG.findall(value)}
    # End tags may be left out, and an excerpt may stop before them.
    may_stay_open = _ELEMENTS if closed or value.startswith("<") else _NEVER_CLOSED

    def escaped(found: re.Match[str]) -> str:
        name, rest = (found[1] or "").lower(), found[2] or ""
        if rest.endswith("/>") or _UNQUOTED_ATTRIBUTES.fullmatch(rest):
            is_tag = True
        elif name in closed:
            # As against "a<b and c>d", in a text that also has something in bold.
            is_tag = "=" in rest or len(rest.split()) == 1 or name not in ("a", "b", "i", "p", "q", "s", "u")
        else:
            is_tag = name in may_stay_open and rest.strip() == ">"
        return found[0] if is_tag else f"&lt;{found[0][1:]}"

    markup = _DOUBTFUL.sub(escaped, value)
    if _TAG.search(markup):
        return to_text(markup), markup
    return unescaped(value), None
