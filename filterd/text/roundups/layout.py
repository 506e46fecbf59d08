"""What each line might be: a headline, running text, a link, an advertisement or a footer."""

import re
from collections import Counter
from enum import Enum
from itertools import accumulate, pairwise

from filterd.kit.urls import canonical, is_web
from filterd.text.roundups import phrases
from filterd.text.roundups.lines import NORMAL_SIZE, Line, Look, length

SHORTEST_BLURB = 8
"""In words, as all lengths here are."""
SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)\]]*$")
_LONGEST_HEADLINE = 35
_LONGEST_UNMARKED_HEADLINE = 20
_MOST_USES = 4
_LONGEST_AD_SECTION = 20
"""In lines."""
_UNFINISHED = re.compile(r"(?:(?<!\.\.)[.,;:。]|\.[\"”]|--| (?:at|from|see|visit))$")
_AFTER_HEADLINE = re.compile(r" ?[-–—:|·•.(\[：]| [^a-z]")
_SECOND_SENTENCE = re.compile(r"[a-z]{3}\. [A-Z].{0,300}\.$")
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
            _read_card(before, line)
        # What many lines link to is the sender's own page.
        uses = Counter(url for line in lines for url in {link.url for link in line.links})
        self.links = [
            [link for link in line.links if uses[link.url] <= _MOST_USES and leads_away(link.url, own)]
            for line in lines
        ]
        self.prose = [line.prose for line in lines]
        self.ad_labels = [phrases.is_ad_label(line) for line in lines]
        self.ads = [phrases.is_tagged_as_ad(line) for line in lines]
        for at in range(1, len(lines)):
            if (
                lines[at].listed
                and self.ad_labels[at - 1]
                and (lines[at - 1].listed or ":" in lines[at - 1].text)
            ):
                self.ad_labels[at] = True  # "Sponsored by:" may open a list.
        for at, line in enumerate(lines):
            # A heading in the plural, as "Sponsored links", holds for the few smaller headlines under it.
            if self.ad_labels[at] and line.look.size > NORMAL_SIZE and line.text.lower().endswith("s"):
                smaller = [
                    each.look.size < line.look.size for each in lines[at + 1 : at + 1 + _LONGEST_AD_SECTION]
                ]
                if (count := [*smaller, False].index(False)) < min(_LONGEST_AD_SECTION, len(lines) / 2):
                    self.ads[at + 1 : at + 1 + count] = [True] * count
        self.footers = [phrases.is_footer(line) for line in lines]
        self._times = Counter((line.look, line.text[: line.opening]) for line in lines)
        looks: Counter[Look] = Counter()
        for line in lines:
            if not line.look.linked and line.opening > max(80, len(line.text) / 2):
                looks[line.look] += line.prose
        self.body = max(looks, key=looks.__getitem__, default=Look())
        self.shapes = [self._shape(at) if self._may_head(at) else None for at in range(len(lines))]

    def start_of_footer(self) -> int:
        """The first line that speaks as a footer does, with little text after it."""
        total = sum(self.prose)
        before = enumerate(accumulate([0, *self.prose[:-1]]))
        return next(
            (at for at, count in before if self.footers[at] and count * 3 > total * 2), len(self.lines)
        )

    def is_near_ad(self, at: int) -> bool:
        return self.ads[at] or any(self.ad_labels[max(at - 3, 0) : at + 1])

    def _may_head(self, at: int) -> bool:
        line = self.lines[at]
        linked = [length(line.wording(link)) for link in line.links]
        is_menu = len(linked) > 1 and max(linked) < 4 and sum(linked) * 2 > line.words
        return not (
            line.quoted
            or not line.words
            or self.ad_labels[at]
            or phrases.is_byline(line)
            or (line.words <= 4 and phrases.points_onward(line.text))
            or is_menu
            # What recurs is a part of the template. A long headline may still be listed twice.
            or (
                not line.look.mark
                and self._times[line.look, line.text[: line.opening]] > (1 if line.words <= 3 else 2)
            )
        )

    def _shape(self, at: int) -> Shape | None:
        line, look = self.lines[at], self.lines[at].look
        opening, rest = line.text[: line.opening], line.text[line.opening :]
        after = self.lines[at + 1] if at + 1 < len(self.lines) else Line("")
        if (
            look.linked
            and not look.bold
            and not line.after_gap
            and after.after_gap
            and self.prose[at - 1] > 15
        ):
            return None  # The link that closes a paragraph.
        stands_out = look.size > self.body.size + 1 or look.bold > self.body.bold or look.mark.startswith("h")
        linked = look.linked and self.links[at][:1] == line.links[:1]
        if (stands_out or linked) and length(opening) <= _LONGEST_HEADLINE and "://" not in opening[:8]:
            if not rest or (look.mark.startswith("h") and line.words <= _LONGEST_HEADLINE):
                return Shape.MARKED
            if not look.linked or _AFTER_HEADLINE.match(rest) or opening[-1] in ".!?:":
                return Shape.MARKED if length(rest) < 5 else Shape.RUN_IN
        if not line.after_gap or self.footers[at]:
            return None
        if not any(map(line.wording, line.links)):
            # Where its place marks it, a headline may be as long as a paper's, and be written in any way.
            bulleted = line.listed and not after.listed and after.prose > line.words
            placed = line.after_rule or look.mark == "number" or (not after.after_gap and after.words)
            if bulleted and line.words <= _LONGEST_HEADLINE:
                return Shape.UNMARKED
            placed = placed and not _SECOND_SENTENCE.search(line.text)
            if (
                line.words <= (_LONGEST_HEADLINE if placed else _LONGEST_UNMARKED_HEADLINE)
                and not _UNFINISHED.search(line.text.removesuffix(".") if placed else line.text)
                and not line.text.partition(" ")[0].islower()
            ):
                return Shape.UNMARKED
        return (
            Shape.NOTE if line.words >= 4 and (self.links[at] or (after.links and not after.words)) else None
        )


def leads_away(url: str, own: str = "") -> bool:
    if not is_web(url) or _PICTURE.search(url):
        return False
    return not own or own[-12:] not in url or canonical(url).partition("#")[0] != own


def _read_card(before: Line, line: Line) -> None:
    """Where a whole card is one link, the lines under its headline are still text. A post in one is a quotation."""
    if line.look.linked and before.look.linked and line.links[0].url == before.links[0].url:
        if before.quoted or phrases.names_account(before) or phrases.names_account(line):
            before.quoted = line.quoted = True
        elif line.look[:2] < before.look[:2] and line.words >= SHORTEST_BLURB:
            line.links, line.look = [], Look(min(line.look.size, NORMAL_SIZE))
