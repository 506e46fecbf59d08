"""The keywords that judge a message, and those that filterd sets."""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence


def slug(interest: str) -> str:
    """A keyword is ASCII, has no spaces, and on some servers at most 50 characters."""
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", interest.lower()) if not unicodedata.combining(c)
    )
    plain = re.sub(r"[^a-z0-9._]+", "-", unaccented).strip("-")
    if unaccented.isascii() and len(plain) <= 30:
        return plain
    return f"{plain[:21]}-{zlib.crc32(interest.encode()):08x}".lstrip("-")


def tag_for(interest: str) -> str:
    name = slug(interest)
    return f"filterd-pick-{name}" if re.match(r"(yes|no)(-|$)", name) else f"filterd-{name}"


def meanings(
    relevant: Sequence[str], irrelevant: Sequence[str], interests: Mapping[int, str]
) -> dict[str, tuple[bool, int | None]]:
    """The verdict of each keyword, and the interest that it names, if any."""
    found: dict[str, tuple[bool, int | None]] = {}
    for verdict, keywords in ((True, relevant), (False, irrelevant)):
        for keyword in map(str.lower, keywords):
            found[keyword] = verdict, None
            found |= {f"{keyword}-{slug(name)}": (verdict, number) for number, name in interests.items()}
    return found
