"""Cuts lines into sections that might be stories.

Lines that open alike are taken for the headlines of one series, and each heads the lines up to the next. Section
labels, bylines and "read more" links make series too, so the series overlap. Of all their sections, the set that
does not overlap and looks most like stories is kept (weighted interval scheduling).
"""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum, IntEnum
from itertools import pairwise

from filterd.kit.urls import canonical, is_web
from filterd.text.roundups import furniture
from filterd.text.roundups.lines import NORMAL_SIZE, Line, Link, Look, length

SHORTEST_BLURB = 8
_LONGEST_HEADLINE = 35
_LONGEST_UNMARKED_HEADLINE = 20
_LONGEST_POINTER = 14
_LONGEST_STORY = 400
_MOST_SERIES = 60
_MOST_USES = 4
_FIELD = re.compile(r"[\w-]{1,20}:(?= )")
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)\]]*$")
_UNFINISHED = re.compile(r"(?<!\.\.)[.,;:。]$")
_AFTER_HEADLINE = re.compile(r" ?[-–—:|·•.(\[：]| [^a-z]")
_FIRST_SENTENCE = re.compile(r".{20,}?[.!?。](?= [^a-z]|$)")
_SECOND_SENTENCE = re.compile(r"[a-z]{3}\. [A-Z].{0,300}\.$")
_ORDINAL = re.compile(r"^(?:[•·▪►→*-]|\d{1,3}[.)]) +")
_WORD = re.compile(r"[^\W\d_]{2}")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg)(?:$|\?)", re.IGNORECASE)


class Shape(Enum):
    MARKED = "a line in bold, in large type or as a link"
    RUN_IN = "the same, with the text following on its line"
    UNMARKED = "a short line like any other"
    NOTE = "no headline, only a remark with a link"


class Tie(IntEnum):
    """How plainly a link is the one that a section is about."""

    NONE = 0
    INLINE = 1
    """It is some words in a sentence."""
    CLOSING = 2
    """It stands apart after the text, as "read more" does."""
    HEADLINE = 3
    """It is the headline, or stands directly under it."""


@dataclass(slots=True)
class Section:
    start: int
    end: int
    shape: Shape
    series: int
    title: str
    title_end: int
    """Where the text begins in the first line."""
    words: int = 0
    """Of the text, without the headline and lines that are only links."""
    url: str = ""
    tie: Tie = Tie.NONE
    link_line: int = 0
    pointer: str = ""
    """The link's wording."""
    paid: bool = False


class Layout:
    """Lines, and what is worked out once about each."""

    def __init__(self, lines: list[Line], own_url: str | None) -> None:
        self.lines = lines
        own = canonical(own_url or "").partition("#")[0]
        for before, line in pairwise(lines):
            _unlink_text(before, line)
        # What many lines link to is the sender's own page.
        uses = Counter(url for line in lines for url in {link.url for link in line.links})
        self.links = [
            [link for link in line.links if uses[link.url] <= _MOST_USES and _leads_away(link.url, own)]
            for line in lines
        ]
        self.prose = [_prose(line) for line in lines]
        self._openings = Counter(map(_opening, lines))
        self.paid_labels = [furniture.is_paid_label(line) for line in lines]
        self._paid = [furniture.is_paid(line) for line in lines]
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
        self._shapes = [self._shape(at) for at in range(len(lines))]

    def sections(self) -> list[list[Section]]:
        """Every series, with all its sections."""
        series: defaultdict[object, list[int]] = defaultdict(list)
        for at, (line, shape) in enumerate(zip(self.lines, self._shapes, strict=True)):
            if shape in (Shape.MARKED, Shape.RUN_IN):
                series[line.look, line.listed and not line.look.bold].append(at)
            elif shape:
                series[shape, line.look.mark, line.listed].append(at)
                if line.after_rule and shape is Shape.UNMARKED:
                    series["after a rule"].append(at)
        largest = sorted(series.values(), key=len, reverse=True)[:_MOST_SERIES]
        return [self._series(number, starts) for number, starts in enumerate(largest)]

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
                or _SENTENCE_END.search(opening)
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

    def _series(self, number: int, starts: list[int]) -> list[Section]:
        lines = self.lines
        # The depth of the element that holds two neighbouring headlines. Text outside it belongs to neither.
        shared = [min(line.depth for line in lines[one + 1 : two + 1]) for one, two in pairwise(starts)]
        floors = [max(pair) for pair in pairwise([-1, *shared, -1])]
        limits = [*starts[1:], len(lines)]
        flat = [self._end(*span, alone=len(starts) == 1) for span in zip(starts, limits, floors, strict=True)]
        boxed = [self._end_of_box(*span) for span in zip(starts, flat, floors, strict=True)]
        # Stories have a box each, unless keeping to the boxes would mostly lose text.
        losing = sum(sum(self.prose[box:end]) >= SHORTEST_BLURB for box, end in zip(boxed, flat, strict=True))
        written = sum(map(self._has_text, starts, flat)) * 2 > len(starts)
        ends = [
            box if losing * 2 < len(starts) and (not written or self._has_text(start, box)) else end
            for start, box, end in zip(starts, boxed, flat, strict=True)
        ]
        sections = [self._section(number, start, end) for start, end in zip(starts, ends, strict=True)]
        if len(sections) > 2 and sections[-1].words < _LONGEST_STORY:
            # Nothing marks where the last story ends and the farewell begins, but it is shaped like the others.
            usual = max(section.end - section.start for section in sections[:-1])
            last = sections[-1]
            end = (
                last.link_line + 1
                if last.tie is Tie.CLOSING and last.link_line > last.start
                else min(last.end, last.start + usual)
            )
            sections[-1] = self._section(number, last.start, max(end, last.link_line + 1))
        return sections

    def _has_text(self, start: int, end: int) -> bool:
        return self._shapes[start] is Shape.RUN_IN or sum(self.prose[start + 1 : end]) >= SHORTEST_BLURB

    def _end(self, start: int, limit: int, floor: int, *, alone: bool) -> int:
        head, shape = self.lines[start], self._shapes[start]
        has_text = shape in (Shape.RUN_IN, Shape.NOTE)
        for at in range(start + 1, limit):
            line, heads = self.lines[at], self._shapes[at] in (Shape.MARKED, Shape.RUN_IN)
            if (
                line.depth < floor
                or (shape is Shape.NOTE and line.words)
                or (line.after_rule and (has_text or self._shapes[at]))
                or (
                    alone
                    and has_text
                    and self._shapes[at] is Shape.MARKED
                    and not (line.links and line.words <= 4)
                )
                or (heads and self._outranks(at, head, has_text))
                or (self.paid_labels[at] and has_text and self._labels_what_follows(at, limit))
                or (self._paid[at] and has_text and line.words > 4)
                or (self.footers[at] and (has_text or line.links) and at * 3 > len(self.lines) * 2)
                or (self._shapes[at] and has_text and furniture.is_appeal(line.text))
            ):
                return at
            has_text |= self.prose[at] >= 15 or bool(self.prose[at] and _SENTENCE_END.search(line.text))
        return limit

    def _outranks(self, at: int, head: Line, has_text: bool) -> bool:
        look = self.lines[at].look
        if look.linked and has_text and self.lines[at].words <= 5 and look.size <= self.body.size + 2:
            return False  # "Read more", set as a button.
        if self._shapes[at] is Shape.RUN_IN:
            return look.size > max(head.look.size, self.body.size)
        if look.size == head.look.size and head.look.linked and not has_text:
            return look.bold > head.look.bold and look.linked
        return (look.size, look.bold) > (head.look.size, head.look.bold)

    def _labels_what_follows(self, at: int, limit: int) -> bool:
        """False for a label at the foot of an advertisement's own box."""
        return at + 1 == len(self.lines) or self.lines[at].depth <= self.lines[at + 1].depth or at + 1 < limit

    def _end_of_box(self, start: int, end: int, floor: int) -> int:
        if floor < 0 or start + 1 == end:
            return end
        if self.lines[start + 1].depth <= floor and self._shapes[start] is not Shape.RUN_IN:
            return end
        return next((at for at in range(start + 1, end) if self.lines[at].depth <= floor), end)

    def _section(self, series: int, start: int, end: int) -> Section:
        head, shape = self.lines[start], self._shapes[start]
        assert shape
        title_end = len(head.text)
        if shape is Shape.RUN_IN or (shape is Shape.MARKED and head.look.linked and head.opening > 20):
            title_end = head.opening
        title = _ORDINAL.sub("", head.text[:title_end]).strip(" :–—-|")
        if shape is Shape.NOTE:
            title, title_end = _first_sentence(title), 0
        section = Section(start, end, shape, series, title, title_end)
        self._find_link(section)
        while end - 1 > max(start + 1, section.link_line) and self._is_label(end - 1):
            end -= 1
        section.end = end
        section.words = sum(self.prose[start + 1 : end]) + length(head.text[title_end:])
        section.paid = self._is_paid(section)
        return section

    def _is_label(self, at: int) -> bool:
        """Whether a line after a story is rather the label or byline of the next, or a link to something else."""
        ends_sentence = self.prose[at] and _SENTENCE_END.search(self.lines[at].text)
        return self.prose[at] <= 6 and not (ends_sentence or self.paid_labels[at] or self._paid[at])

    def _find_link(self, section: Section) -> None:
        section.link_line, words = section.start, 0
        for at in range(section.start, section.end):
            for link in self.links[at]:
                if (tie := self._tie(section, at, link, words)) > section.tie:
                    section.url, section.tie, section.link_line = link.url, tie, at
                    section.pointer = self.lines[at].wording(link)
            words += (
                self.prose[at] if at > section.start else length(self.lines[at].text[section.title_end :])
            )
        picture = self.lines[section.start].picture
        if section.tie < Tie.CLOSING and section.url in ("", picture) and _leads_away(picture, ""):
            section.url, section.tie = picture, Tie.CLOSING

    def _tie(self, section: Section, at: int, link: Link, words_before: int) -> Tie:
        line = self.lines[at]
        wording = line.wording(link)
        if at == section.start and section.shape is not Shape.NOTE and link.start <= section.title_end:
            if not wording or (link.end - link.start) * 2 >= len(section.title):
                return Tie.HEADLINE
            if link.start < section.title_end:
                return Tie.CLOSING if section.shape is Shape.MARKED else Tie.INLINE
        if furniture.is_appeal(wording) or furniture.is_byline(line):
            return Tie.NONE
        lead = line.text[max(link.start - 200, 0) : link.start].rstrip(" ([–—-→»>|")
        if not lead and at > section.start and not wording:
            under_headline = words_before < SHORTEST_BLURB * 2 and not self.lines[at - 1].text.endswith(":")
            return Tie.HEADLINE if under_headline and section.shape is not Shape.NOTE else Tie.CLOSING
        clause = re.split(r"[.!?…。][\"'”’)]* ", f"{lead} ")[-1]
        ends_line = len(line.text) - link.end < 40 and length(line.text[link.end :].strip(" .)]→»>›")) == 0
        if at > section.start and line.words <= _LONGEST_POINTER and not _is_sentence(line, link):
            return (
                Tie.CLOSING
                if length(clause) <= 5 or wording or furniture.points_onward(clause)
                else Tie.INLINE
            )
        short = length(clause) + length(wording) <= 6 and (
            not clause.strip() or clause.rstrip().endswith(":")
        )
        onward = furniture.points_onward(f"{clause} {wording}") or (not wording and length(clause) <= 3)
        return Tie.CLOSING if ends_line and (short or onward) else Tie.INLINE

    def _is_paid(self, section: Section) -> bool:
        span = range(section.start, section.end)
        if any(self.paid_labels[at] or self._paid[at] for at in span):
            return True
        return self.is_announced_as_paid(section.start, section.end)

    def is_announced_as_paid(self, start: int, end: int) -> bool:
        if self._paid_list[start]:
            return True
        for at in range(start - 1, max(start - 3, -1), -1):
            if self.paid_labels[at]:
                if at < self._first_text and (name := furniture.advertiser(self.lines[at])):
                    # A masthead names the sponsor too, right above the first story.
                    return any(name in f"{line.text} {line.links}".lower() for line in self.lines[start:end])
                return self.lines[at].depth <= self.lines[at + 1].depth or at < 1 or not self.prose[at - 1]
            if self.prose[at] > 4 or self.links[at]:
                break
        return False


def best_of(sections: list[Section]) -> list[Section]:
    """Those that do not overlap and weigh most, in their order."""
    members = Counter(section.series for section in sections)
    sections = sorted(_without_wrappers(sections, members), key=lambda section: section.end)
    ends = [section.end for section in sections]
    before = [bisect_right(ends, section.start) for section in sections]
    totals = [0.0]
    for section, earlier in zip(sections, before, strict=True):
        totals.append(max(totals[-1], totals[earlier] + _weight(section, members[section.series])))
    chosen, count = [], len(sections)
    while count:
        if totals[count] > totals[count - 1]:
            chosen.append(sections[count - 1])
            count = before[count - 1]
        else:
            count -= 1
    return chosen[::-1]


def _without_wrappers(sections: list[Section], members: Counter[int]) -> list[Section]:
    """Without a masthead or label that only has a link because the first story of a longer series follows it."""
    by_link: defaultdict[int, list[Section]] = defaultdict(list)
    for section in sections:
        if section.words >= SHORTEST_BLURB and section.shape in (Shape.MARKED, Shape.RUN_IN):
            by_link[section.link_line].append(section)
    return [
        outer
        for outer in sections
        if not any(
            inner.start > outer.start and members[inner.series] > members[outer.series]
            for inner in by_link[outer.link_line]
        )
    ]


def _weight(section: Section, members: int) -> float:
    """The root makes two stories outweigh one section that holds both."""
    headline = {Shape.MARKED: 1, Shape.RUN_IN: 0.9, Shape.UNMARKED: 0.8, Shape.NOTE: 0.3}[section.shape]
    headline *= 0.7 + 0.1 * min(length(section.title), 3)
    return math.sqrt(section.words + 1) * headline * (2 + section.tie) * (1.5 - 0.5 / members)


def _leads_away(url: str, own: str) -> bool:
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


def _is_sentence(line: Line, link: Link) -> bool:
    """Whether the link is a part of running text."""
    around = line.words - length(line.wording(link))
    return around > 3 and bool(_SENTENCE_END.search(line.text)) and ":" not in line.text[-200 : link.start]


def _first_sentence(text: str) -> str:
    text = found[0] if (found := _FIRST_SENTENCE.match(text[:200])) else text
    return text if len(text) <= 140 else text[:140].rpartition(" ")[0] + "…"
