"""A headline with the lines under it, and which of their links it is about."""

import re
from dataclasses import dataclass
from enum import IntEnum

from filterd.text.roundups import furniture
from filterd.text.roundups.layout import SENTENCE_END, SHORTEST_BLURB, Layout, Shape, leads_away
from filterd.text.roundups.lines import Line, Link, length

_LONGEST_POINTER = 14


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


def find_link(layout: Layout, section: Section) -> None:
    section.link_line, words = section.start, 0
    for at in range(section.start, section.end):
        for link in layout.links[at]:
            if (tie := _tie(layout, section, at, link, words)) > section.tie:
                section.url, section.tie, section.link_line = link.url, tie, at
                section.pointer = layout.lines[at].wording(link)
        words += (
            layout.prose[at] if at > section.start else length(layout.lines[at].text[section.title_end :])
        )
    picture = layout.lines[section.start].picture
    if section.tie < Tie.CLOSING and section.url in ("", picture) and leads_away(picture, ""):
        section.url, section.tie = picture, Tie.CLOSING


def before_link(layout: Layout, section: Section) -> str:
    line = layout.lines[section.link_line]
    return (line if line.words else layout.lines[section.link_line - 1]).text[-60:]


def _tie(layout: Layout, section: Section, at: int, link: Link, words_before: int) -> Tie:
    line = layout.lines[at]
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
        under_headline = words_before < SHORTEST_BLURB * 2 and not layout.lines[at - 1].text.endswith(":")
        return Tie.HEADLINE if under_headline and section.shape is not Shape.NOTE else Tie.CLOSING
    clause = re.split(r"[.!?…。][\"'”’)]* ", f"{lead} ")[-1]
    ends_line = len(line.text) - link.end < 40 and length(line.text[link.end :].strip(" .)]→»>›")) == 0
    if at > section.start and line.words <= _LONGEST_POINTER and not _is_sentence(line, link):
        return (
            Tie.CLOSING if length(clause) <= 5 or wording or furniture.points_onward(clause) else Tie.INLINE
        )
    short = length(clause) + length(wording) <= 6 and (not clause.strip() or clause.rstrip().endswith(":"))
    onward = furniture.points_onward(f"{clause} {wording}") or (not wording and length(clause) <= 3)
    return Tie.CLOSING if ends_line and (short or onward) else Tie.INLINE


def _is_sentence(line: Line, link: Link) -> bool:
    """Whether the link is a part of running text."""
    around = line.words - length(line.wording(link))
    return around > 3 and bool(SENTENCE_END.search(line.text)) and ":" not in line.text[-200 : link.start]
