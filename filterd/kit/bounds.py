"""Keeps what an HTML parser does in proportion to its input. Most pages pass unchanged.

The standard has parsers do three things whose cost grows with the square. In each new block they open again
every formatting tag that was left unclosed. At each tag they search all that are open. And they compare each
attribute with all before it.
"""

import re
from collections import Counter

MAX_HTML = 1_000_000
LONGEST_LINK = 2000
_MAX_TAGS = 20_000
_SMALL_PAGE = 20_000
_MOST_REOPENED = 5_000_000
_DEEPEST = 300
_MOST_ATTRIBUTES = 500
_TAG = re.compile(r"""<(/?)([A-Za-z][^\s/>]*+)((?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)""")
_EMPHASIS = frozenset(["b", "code", "em", "i", "strong"])
_FORMATTING = _EMPHASIS | {"big", "font", "nobr", "s", "small", "strike", "tt", "u"}
_NEVER_NESTED = frozenset(
    [
        "a",
        "br",
        "dd",
        "dt",
        "hr",
        "img",
        "input",
        "li",
        "link",
        "meta",
        "option",
        "p",
        "script",
        "style",
        "td",
        "th",
        "tr",
        "wbr",
    ]
)


def bounded(markup: str) -> str:
    markup = markup[:MAX_HTML]
    if (count := markup.count("<")) > _MAX_TAGS:
        markup, count = "<".join(markup.split("<", _MAX_TAGS)[:_MAX_TAGS]), _MAX_TAGS
    if len(markup) < _SMALL_PAGE and count * len(markup) < _MOST_REOPENED:
        return markup
    return _simplified(markup) if _is_costly(Counter(_TAG.findall(markup)), count) else markup


def _is_costly(tags: Counter[tuple[str, str, str]], count: int) -> bool:
    reopened = link = 0
    left_open: Counter[str] = Counter()
    for (slash, name, attributes), times in tags.items():
        name = name.lower()
        left_open[name] += 0 if name in _NEVER_NESTED else -times if slash else times
        if _is_crowded(attributes):
            return True
        if name == "a":
            link = max(link, len(attributes))
        elif name in _FORMATTING and not slash:
            # Of identical tags only three are reopened, and of links only one.
            reopened += min(times, 3) * (len(attributes) + 100)
    return count * (reopened + link) > _MOST_REOPENED or (+left_open).total() > _DEEPEST


def _simplified(markup: str) -> str:
    left_open: Counter[str] = Counter()

    def simpler(found: re.Match[str]) -> str:
        slash, name, attributes = found[1], found[2].lower(), found[3]
        if name in _EMPHASIS or (name == "a" and len(attributes) > LONGEST_LINK) or _is_crowded(attributes):
            attributes = ""
        if name not in _NEVER_NESTED and (left_open[name] or not slash):
            left_open[name] += -1 if slash else 1
            if not slash and left_open[name] > _DEEPEST:
                return "<wbr" if name in _FORMATTING or name == "span" else "<br"
        # A tag that the parser does not know is never reopened.
        return f"<{slash}{'x-format' if name in _FORMATTING - _EMPHASIS else name}{attributes}"

    return _TAG.sub(simpler, markup)


def _is_crowded(attributes: str) -> bool:
    if len(attributes) < 2 * _MOST_ATTRIBUTES:
        return False
    return len(re.findall(r"""=\s*+"[^"]*+"|=\s*+'[^']*+'|[^\s/=]++""", attributes)) > _MOST_ATTRIBUTES
