"""What each line might be: a headline, running text, a link, an advertisement or a footer."""

import re
from collections import Counter
from enum import Enum
from itertools import pairwise

from filterd.kit.urls import canonical, is_web
from filterd.text.roundups import furniture
from filterd.text.roundups.lines import NORMAL_SIZE, Line, Look, length

SHORTEST_BLURB = 8
"""In words, as all lengths here are."""
SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)\]]*$")
_LONGEST_HEADLINE = 35
_LONGEST_UNMARKED_HEADLINE = 20
_MOST_USES = 4
_FIELD = re.compile(r"[\w-]{1,20}:(?= )")
_UNFINISHED = re.compile(r"(?:(?<!\.\.)[.,;:。]| (?:at|from|see|visit))$")
_AFTER_HEADLINE = re.compile(r" ?[-–—:|·•.(\[：]| [^a-z]")
_SECOND_SENTENCE = re.compile(r"[a-z]{3}\. [A-Z].{0,300}\.$")
_WORD = re.compile(r"[^\W\d_]{2}")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg)(?:$|\?)", re.IGNORECASE)


class Shape(Enum):
    MARKED = "a line in bold, in large type or as a link"
    RUN_IN = "the same, with the text following on its line"
    UNMARKED = "a short line like any other"
    NOTE = "no headline, only a remark with a link"


class Layout:
    """Lines, and lists that hold a fact about each."""

    def __init__(self, lines: list[Line], own_url: str | None) -> None:
        self.lines = lines
        own = canonical(own_url or "").partition("#")[0]
        for before, line in pairwise(lines):
            _unlink_text(before, line)
        # What many lines link to is the sender's own page.
        uses = Counter(url for line in lines for url in {link.url for link in line.links})
        self.links = [
            [link for link in line.links if uses[link.url] <= _MOST_USES and leads_away(link.url, own)]
            for line in lines
        ]
        self.prose = [_prose(line) for line in lines]
        self._openings = Counter(map(_opening, lines))
        self.paid_labels = [furniture.is_paid_label(line) for line in lines]
        self.paid = [furniture.is_paid(line) for line in lines]
        self._first_text = next((at for at, words in enumerate(self.prose) if words > 20), 0)
        self._paid_list = [False] * len(lines)
        for at in range(1, len(lines)):
            opens = self.paid_labels[at - 1] and lines[at - 1].text.endswith(":")
            self._paid_list[at] = lines[at].listed and (opens or self._paid_list[at - 1])
        self.footers = [furniture.is_footer(line) for line in lines]
        looks: Counter[Look] = Counter()
        for line, words in zip(lines, self.prose, strict=True):
            if not line.look.linked and line.opening > max(80, len(line.text) / 2):
                looks[line.look] += words
        self.body = max(looks, key=looks.__getitem__, default=Look())
        self.shapes = [self._shape(at) for at in range(len(lines))]

    def is_announced_as_paid(self, start: int, end: int) -> bool:
        if self._paid_list[start]:
            return True
        for at in range(start - 1, max(start - 3, -1), -1):
            if self.paid_labels[at]:
                if at < self._first_text and (name := furniture.advertiser(self.lines[at])):
                    # A masthead names the sponsor too, right above the first story.
                    return any(name in f"{line.text} {line.links}".lower() for line in self.lines[start:end])
                return self.lines[at].depth <= self.lines[at + 1].depth or at < 1 or not self.prose[at - 1]
            if self.paid[at] and at == start - 1 and self.shapes[at] is Shape.MARKED and not self.links[at]:
                return True
            if self.prose[at] > 4 or self.links[at]:
                break
        return False

    def _shape(self, at: int) -> Shape | None:
        line, look = self.lines[at], self.lines[at].look
        opening, rest = line.text[: line.opening], line.text[line.opening :]
        if line.quoted or not line.words or self.paid_labels[at] or not _WORD.search(line.text):
            return None
        following = self.lines[at + 1 : at + 2]
        ends_paragraph = (
            not line.after_gap and self.prose[at - 1] > 15 and all(each.after_gap for each in following)
        )
        if ends_paragraph and look.linked and not look.bold:
            return None
        if line.words <= 4 and furniture.points_onward(line.text):
            return None
        if _is_menu(line) or furniture.is_byline(line) or self._recurs(line):
            return None
        stands_out = look.size > self.body.size + 1 or look.bold > self.body.bold or look.mark.startswith("h")
        linked = look.linked and self.links[at][:1] == line.links[:1]
        if (stands_out or linked) and length(opening) <= _LONGEST_HEADLINE and "://" not in opening[:8]:
            if not rest or (look.mark.startswith("h") and line.words <= _LONGEST_HEADLINE):
                return Shape.MARKED
            if (
                not look.linked
                or _AFTER_HEADLINE.match(rest)
                or SENTENCE_END.search(opening)
                or opening[-1] == ":"
            ):
                return Shape.MARKED if length(rest) < 5 else Shape.RUN_IN
        if not line.after_gap or self.footers[at]:
            return None
        # Where its place marks it, a headline may be as long as a paper's, and end in a full stop.
        placed = (
            line.after_rule
            or look.mark == "number"
            or any(not each.after_gap and each.words for each in following)
        )
        placed = placed and not _SECOND_SENTENCE.search(line.text)
        longest = _LONGEST_HEADLINE if placed else _LONGEST_UNMARKED_HEADLINE
        if line.words <= longest and not _UNFINISHED.search(
            line.text.removesuffix(".") if placed else line.text
        ):
            inline = any(line.wording(link) for link in line.links)
            if not inline and not line.text.partition(" ")[0].islower():
                return Shape.UNMARKED
        cites = self.links[at] or (following and not following[0].words and self.links[at + 1])
        return Shape.NOTE if cites and line.words >= 4 else None

    def _recurs(self, line: Line) -> bool:
        """What recurs is a part of the template. A long headline may still be listed under two labels."""
        return not line.look.mark and self._openings[_opening(line)] > (1 if line.words <= 3 else 2)


def leads_away(url: str, own: str) -> bool:
    if not is_web(url) or _PICTURE.search(url):
        return False
    return not own or own[-12:] not in url or canonical(url).partition("#")[0] != own


def _unlink_text(before: Line, line: Line) -> None:
    """Where a whole card is one link, the lines under its headline are still text."""
    if line.look.linked and before.look.linked and line.links[0].url == before.links[0].url:
        weaker = (line.look.size, line.look.bold) < (before.look.size, before.look.bold)
        if weaker and line.words >= SHORTEST_BLURB:
            line.links, line.look = [], Look(min(line.look.size, NORMAL_SIZE))


def _opening(line: Line) -> tuple[Look, str]:
    """The line, or the name of its field."""
    field = _FIELD.match(line.text)
    return line.look, field[0] if field and not line.look.linked else line.text


def _is_menu(line: Line) -> bool:
    return (
        len(line.links) > 1
        and not _prose(line)
        and all(length(line.wording(link)) < 4 for link in line.links)
    )


def _prose(line: Line) -> int:
    """Its words, unless it is little but links."""
    linked = sum(link.end - link.start for link in line.links)
    return 0 if linked * 4 > len(line.text) * 3 else line.words
