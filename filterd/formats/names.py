"""Tells people from organisations in lists of authors. As in BibTeX, an organisation's name stands in braces."""

import re

_ORGANISATION = re.compile(
    r"""\b(?:the|for|of|on|academy|administration|agency|alliance|associat(?:ed|ion)|bank|blog|board|bureau|cent(?:er|re)s?
    |collaborat\w+|college|commission|committee|company|consortium|corp(?:oration)?|council|department|desk|editor\w*
    |federation|foundation|gmbh|group|inc|initiative|institut\w*|international|investigators|journal|lab(?:s|oratory)?
    |llc|ltd|magazine|media|ministry|national|nations|network|news\w*|office|organi[sz]ation|panel|press|program(?:me)?
    |project|research|review|services?|society|staff|study|survey|team|times|union|universi\w+)\b|[\d@<(/:]""",
    re.IGNORECASE | re.VERBOSE,
)
_PARTICLE = re.compile(r"(?:v[ao]n|d[aeiou][lnrs]?|della|l[ae]|te[nr]|bin|ibn|[ae]l|zu|y|[ae]l-\S+|d['’]\S+)")
_INITIAL = re.compile(r"\b[A-Z]\.(?!\w)")
_INITIALS_LAST = re.compile(r"(.*?[^\WA-Z]) ((?:[^\W\da-z](?:\.? ?-?)){1,3})(?<!II)(?<!II\.)")
_BETWEEN = re.compile(r",? (?:and|&) |, (?![JS]r\b)")
_MOST_WORDS = 5


def is_organisation(name: str) -> bool:
    return name.startswith("{") and name.endswith("}")


def bare(name: str) -> str:
    return name[1:-1] if is_organisation(name) else name


def one_name(name: str) -> str:
    """For a format that gives each author a field, but does not say of what kind they are."""
    name = " ".join(name.split())
    surname, comma, rest = name.partition(",")
    # EndNote marks an organisation with a comma at the end.
    if comma and not name.endswith(","):
        return f"{{{name}}}" if " " in surname and _ORGANISATION.search(surname) else name
    if comma or not _is_person(name):
        return f"{{{name.rstrip(',')}}}" if surname or rest else ""
    # Left as they are, PubMed's "Smith JA" and Scopus's "Smith J.A." would have the initials for a surname.
    if not ((found := _INITIALS_LAST.fullmatch(name)) and found[2].isupper()):
        return name
    return f"{found[1]}, {' '.join(re.sub('[. ]', '', found[2])).replace(' - ', '-')}"


def names_in(byline: str) -> list[str]:
    """From "Smith, Jane; Doe, J.", "Jane Smith, John Doe and Ann Ek", "Smith J, Doe J." and the like."""
    parts = [" ".join(part.split()) for part in byline.split(";")]
    if len(parts) == 1:
        listed = _BETWEEN.split(parts[0])
        people = sum(map(_is_person, listed))
        if people == len(listed) or people > 1:
            parts = listed
        elif all(part.count(",") == 1 for part in parts[0].split(" and ")):
            parts = parts[0].split(" and ")
    return list(filter(None, map(one_name, parts)))


def _is_person(name: str) -> bool:
    words = name.split()
    return (
        1 < len(words) <= _MOST_WORDS
        and all((word[0].isalpha() and not word[0].islower()) or _PARTICLE.fullmatch(word) for word in words)
        and bool(_INITIAL.search(name) or not _ORGANISATION.search(name))
    )
