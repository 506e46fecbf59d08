"""A digest as text and as HTML."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from filterd.api import Pick
from filterd.kit import media
from filterd.kit.html import links_line

Links = Callable[[Pick], Mapping[str, str]]

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>{title}</title></head>
<body><div style="max-width:38em;margin:0 auto;padding:12px;font:16px/1.5 system-ui,sans-serif;overflow-wrap:anywhere">
<h1 style="font-size:22px;margin:8px 0">{title}</h1>
{sections}
</div></body></html>
"""
_HEADING = (
    '<h2 style="font-size:17px;margin:28px 0 0;padding-bottom:4px;border-bottom:2px solid #8884">{}</h2>\n'
)
_SMALL = '<p style="margin:2px 0;font-size:14px;color:#767676">{}</p>\n'


@dataclass(frozen=True)
class Section:
    heading: str
    picks: Sequence[Pick] = ()
    notes: Sequence[str] = ()
    excerpts: bool = True
    messages: Mapping[int, int] = field(default_factory=dict)
    """By thread, how many picks its one row stands for."""
    addresses: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By note, its links."""


def chance(pick: Pick) -> float:
    return pick.probability if pick.current is None else pick.current


def as_text(sections: Sequence[Section], links: Links) -> str:
    blocks = []
    for section in sections:
        blocks.append(f"{section.heading}\n{'=' * len(section.heading)}")
        for pick in section.picks:
            judging = [f"{label}: {address}" for label, address in links(pick).items()]
            lines = [pick.item.headline, _byline(pick, section), _excerpt(pick, section), pick.item.url]
            lines += [*media.as_lines(pick.item), *judging]
            blocks.append("\n".join(filter(None, lines)))
        for note in section.notes:
            blocks.append("\n".join([note, *map(": ".join, section.addresses.get(note, {}).items())]))
    return "\n\n".join(blocks)


def as_html(title: str, sections: Sequence[Section], links: Links) -> str:
    parts = []
    for section in sections:
        parts.append(_HEADING.format(escape(section.heading)))
        for pick in section.picks:
            name = escape(pick.item.headline)
            linked = f'<a href="{escape(pick.item.url)}">{name}</a>' if pick.item.url else name
            addresses = dict(media.links(pick.item)[: 1 + bool(pick.item.discussion)]) | dict(links(pick))
            parts += [
                f'<p style="margin:16px 0 0;font-weight:600">{linked}</p>\n',
                _SMALL.format(
                    " · ".join(filter(None, [escape(_byline(pick, section)), links_line(addresses)]))
                ),
                f'<p style="margin:2px 0">{escape(_excerpt(pick, section))}</p>\n',
            ]
        for note in section.notes:
            line = " · ".join(filter(None, [escape(note), links_line(section.addresses.get(note, {}))]))
            parts.append(f'<div style="margin-top:12px">{_SMALL.format(line)}</div>')
    return _PAGE.format(title=escape(title), sections="".join(parts))


def _byline(pick: Pick, section: Section) -> str:
    count = section.messages.get(pick.thread or 0, 1)
    source = pick.item.author if pick.item.private and pick.item.author else pick.source_title
    source += f", in “{pick.roundup.title}”" if pick.roundup else ""
    match = f"{chance(pick):.0%} {pick.interest}" + " (a guess)" * pick.guess
    mailing_list = next(iter(pick.item.facets.get("list", ())), None)
    facts = [", ".join([source, *pick.also]), mailing_list, pick.folder and f"in {pick.folder}", match]
    return " · ".join(filter(None, [*facts, f"item {pick.number}", f"{count} messages" * (count > 1)]))


def _excerpt(pick: Pick, section: Section) -> str:
    text = pick.passage if section.excerpts else ""
    return text if len(text) <= 240 else f"{textwrap.wrap(text, 240)[0]} …"
