"""Text in and out of the LaTeX that BibTeX fields hold."""

import re
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

_PIECE = re.compile(
    r"""
      (?P<command>
          \$(?:[^$\s]{1,40}|(?=[^$]{0,100}?\\[A-Za-z])[^$]{1,100})\$(?!\d)   # mathematics, but not two prices
        | \\[`'^"~=.]\s*(?:\{[^{}]{0,10}\}|\\?[A-Za-z])                      # \"u
        | \\[bcdHkrtuv](?:\s+[A-Za-z]|\{[^{}]{1,10}\})                       # \c c
        | \\(?:text)?color\{[^{}]{0,30}\}                                    # with the colour's name
        | \\[A-Za-z]+\s*                                                     # \ss, or \emph without its argument
      )
    | \\(?P<escaped>.) | [{}~] | ---? | `` | ''
    """,
    re.VERBOSE | re.DOTALL,
)
_PLAIN = {"{": "", "}": "", "~": " ", "--": "–", "---": "—", "``": "“", "''": "”"}
_SPACING = dict.fromkeys("\\,;: \n", " ") | dict.fromkeys("-/@!()[]", "")
# BibTeX counts escaped braces too, so a lone \{ would break the file.
_COMMANDS = {
    "\\": r"\textbackslash",
    "{": r"\textbraceleft",
    "}": r"\textbraceright",
    "~": r"\textasciitilde",
    "^": r"\textasciicircum",
    "<": r"\textless",
    ">": r"\textgreater",
    "|": r"\textbar",
    "`": r"\textasciigrave",
}
_CHARACTERS = {command: character for character, command in _COMMANDS.items()}
# Crossref's own, which no package defines.
_CHARACTERS |= {r"$\less$": "<", r"$\greater$": ">", r"$\mathsemicolon$": ";"}
_DECODER = LatexNodes2Text()
_ESCAPES = str.maketrans(
    {character: f"{{{command}}}" for character, command in _COMMANDS.items()}
    | {character: f"\\{character}" for character in "#$%&_"}
    # Some parsers start a new entry at any "@name{".
    | {"@": "{@}"}
)


def from_latex(source: str) -> str:
    """pylatexenc takes 8 ms for an abstract and drops all after a bare %, so it gets only the commands."""
    return " ".join(_PIECE.sub(_piece, source).split())


def to_latex(text: str) -> str:
    # An empty group keeps "--", "''" and "&amp;" from becoming one sign.
    return re.sub(r"([-'])(?=\1)|&(?=(?:\\#)?\w+;)", r"\g<0>{}", " ".join(text.split()).translate(_ESCAPES))


def _piece(found: re.Match[str]) -> str:
    if found["command"]:
        return _command(found["command"].rstrip())
    return _SPACING.get(found["escaped"], found["escaped"]) if found["escaped"] else _PLAIN[found[0]]


@lru_cache(maxsize=10_000)
def _command(source: str) -> str:
    if source.endswith("TeX"):
        return source[1:]
    if source.startswith((r"\url", r"\color", r"\textcolor")):
        return ""
    # The subscript of "CO$_2$" is markup, as it is in "CO<sub>2</sub>".
    source = re.sub(r"(?<=^\$)[_^](?=[{\w])|(?<!\\)_(?=\{?\d)", "{}", source)
    try:
        return _CHARACTERS.get(source) or str(_DECODER.latex_to_text(source)).replace("%s", "")
    except (LookupError, AttributeError, TypeError, ValueError):
        # Such as \href, which cannot do without its arguments.
        return ""
