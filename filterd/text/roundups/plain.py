"""Plain text as lines: wrapped paragraphs are joined, and addresses become links."""

import re
from dataclasses import dataclass

from filterd.text.roundups.lines import DRAWN_RULE, NORMAL_SIZE, Line, Link, Look, length

_URL = r"https?://[^\s<>\"]{1,2000}"
_LINK = re.compile(
    rf"\[(?P<words>[^\[\]\n]{{1,300}})\]\((?P<target>{_URL}?)\)(?!\))"
    rf"|(?:(?P<open>[(<\[]) ?)?(?:URL: ?)?(?P<url>{_URL})(?(open)(?: ?[)>\]])?)"
    r"|\[(?P<note>\d{1,3})\]"
)
_FOOTNOTE = re.compile(rf"^ *\[(\d{{1,3}})\]:? +({_URL}) *$", re.MULTILINE)
_BULLET = re.compile(
    r"(?P<number>\d{1,3}[.):]|[(\[]\d{1,3}[)\]]) +|(?P<heading>#{1,6}|\*\*) +|(?:[-*+•·▪►→★]|>>|=>) +"
)
_BOLD = re.compile(r"(\*{1,3}) ?(?P<words>[^*]{3,200}?) ?\1")
_CAPITALS = re.compile(r"(?P<words>[A-Z][A-Z\d'’,&/ -]{4,100}[.!?:])(?= +[A-Z][a-z ])")
_FRAME = re.compile(r"^(?:\| |<?[-=*:~]{3,})|(?: \||(?<![-=*:~])[-=*:~]{3,}+>?)$")
_FIELD = re.compile(r"[A-Z][\w-]{1,20}: ")
_TITLE_FIELD = re.compile(r"(?:Title|Headline): +")


@dataclass(slots=True)
class _Row:
    """A line as its writer meant it, before it was wrapped."""

    parts: list[str]
    after_gap: bool
    after_rule: bool
    underline: str = ""


def read(text: str) -> list[Line]:
    notes = dict(_FOOTNOTE.findall(text))
    return [_line(row, notes) for row in _rows(_FOOTNOTE.sub("", text).split("\n"))]


def _rows(typed: list[str]) -> list[_Row]:
    widths = sorted(len(line.rstrip()) for line in typed if 55 < len(line) <= 100 and "://" not in line)
    width = widths[len(widths) * 3 // 4] if len(widths) > 2 else 100
    rows: list[_Row] = []
    gap, rule, before = True, False, ""
    for line in typed:
        text = line.strip()
        if not text:
            gap = True
        elif DRAWN_RULE.fullmatch(text):
            if (
                not gap
                and rows[-1].after_gap
                and len(rows[-1].parts) < 3
                and "://" not in rows[-1].parts[0][:9]
            ):
                rows[-1].underline = text[0]
            else:
                rule = True
            gap = True
        elif not gap and _continues(before, text, width) and not _is_title(before, line):
            rows[-1].parts.append(text)
        else:
            rows.append(_Row([text if _BOLD.fullmatch(text) else _FRAME.sub("", text).strip()], gap, rule))
            gap = rule = False
        before = line.rstrip()
    return rows


def _is_title(before: str, line: str) -> bool:
    """Whether the line before is a starred title that happens to fill its line, and a paragraph follows."""
    opens = line[0].isupper() or (line.lstrip()[0].isupper() and len(line) > 55)
    return bool(_BOLD.fullmatch(before) or (_BULLET.match(before) and opens))


def _continues(before: str, text: str, width: int) -> bool:
    """Whether the line before broke only because the next word did not fit."""
    if _BULLET.match(text) or text.startswith(("http", "<http", "(http", "|", ">")) or _FIELD.match(text):
        return False
    if text.startswith("by ") and text[3:4].isupper() and len(before) + 3 < width:
        return False
    if "://" in before[before.rfind(" ") + 1 :] or before[-1] == "|" or len(before) > 100:
        return text[0].islower()
    if before.isupper() and not text.isupper() and not text.startswith("["):
        return False
    return len(before) + len(text.partition(" ")[0]) >= width or (text[0].islower() and len(before) > 45)


def _line(row: _Row, notes: dict[str, str]) -> Line:
    text, mark, size = " ".join(" ".join(row.parts).split()), "", NORMAL_SIZE
    line = Line("", after_gap=row.after_gap, after_rule=row.after_rule)
    if not _BOLD.fullmatch(text) and (bullet := _BULLET.match(text)):
        text = text[bullet.end() :]
        mark = bullet["heading"] or ("number" if bullet["number"] else "bullet")
        line.listed, line.after_gap = not bullet["heading"], True
        size += 8 - len(mark) if bullet["heading"] else 0
    elif field := _TITLE_FIELD.match(text):
        text, mark, size = text[field.end() :], "title", size + 1
    line.quoted = text.startswith(">")
    if bold := _BOLD.match(text):
        text = bold["words"] + text[bold.end() :]
    bold = bold or _CAPITALS.match(text)
    _take_links(line, text, notes)
    if row.underline and length(line.text) <= 25:
        mark, size = row.underline, size + (4 if row.underline == "=" else 2)
    linked = bool(line.links) and line.links[0].start == 0 < line.links[0].end
    line.look = Look(size, bool(bold) or _is_in_capitals(line.text) or size > NORMAL_SIZE, linked, mark)
    line.opening = (
        line.links[0].end if linked else min(len(bold["words"]) if bold else len(text), len(line.text))
    )
    return line


def _is_in_capitals(text: str) -> bool:
    """A name or a label after the headline may keep its small letters."""
    opening = re.split(" [-|–—] ", text[:60])[0]
    return sum(map(str.isupper, opening)) > 3 + 4 * sum(map(str.islower, opening))


def _take_links(line: Line, text: str, notes: dict[str, str]) -> None:
    parts: list[str] = []
    taken = end = 0
    for found in _LINK.finditer(text):
        url = found["target"] or found["url"] or notes.get(found["note"])
        if not url:
            continue
        lead, words = text[taken : found.start()], found["words"] or ""
        parts += (lead if words else lead.rstrip(), words)
        end += len(parts[-2]) + len(words)
        taken = found.end()
        if found["url"]:
            whole, url = url, _trimmed(url)
            rest = whole[len(url) :].lstrip(")]") if found["open"] else whole[len(url) :]
            taken -= len(rest) if found.end("url") == found.end() else 0
        line.links.append(Link(url, end - len(words), end))
    line.text = "".join([*parts, text[taken:]]).rstrip()


def _trimmed(url: str) -> str:
    """Without the punctuation of the sentence around it."""
    url = url.rstrip(".,;:!?'*]")
    return url[:-1].rstrip(".,") if url.endswith(")") and url.count(")") > url.count("(") else url
