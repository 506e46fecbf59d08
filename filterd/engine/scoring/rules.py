"""`always` and `never` rules, which beat the model."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, get_args

from filterd.api import Item, UsageError
from filterd.host.validation import suggest, validate
from filterd.kit.scripts import UNSPACED
from filterd.kit.urls import site_of
from filterd.model import Rule, RuleField


def parse_rule(verdict: Literal["always", "never"], text: str) -> Rule:
    field, _, value = (part.strip() for part in text.partition(":"))
    if not value:
        raise UsageError(f"Write the rule as FIELD:VALUE, such as sender:ann@example.org or phrase:{text}.")
    if field.lower() not in get_args(RuleField):
        raise UsageError(f"A rule cannot test {field}. {suggest(field, get_args(RuleField))}")
    if field.lower() == "site":
        value = site_of(value if "://" in value else f"//{value}") or value
    return validate(Rule, {"verdict": verdict, "field": field.lower(), "value": value.strip('"<>')})


def ruling(rules: Sequence[Rule], item: Item) -> Rule | None:
    """The rule that settles the item. `never` beats `always`."""
    ordered = sorted(rules, key=lambda rule: rule.verdict != "never")
    return next((rule for rule in ordered if _matches(rule, item)), None)


def _matches(rule: Rule, item: Item) -> bool:
    wanted = _folded(rule.value)
    if rule.field == "phrase":
        # Boilerplate counts, or a rule would stop matching a notice once that had come three times.
        words = f"{item.title} \0 {item.topic_text or item.text} \0 {item.boilerplate}"
        return _contains(words, wanted)
    if rule.field == "author":
        return _contains(item.author or "", wanted)
    if rule.field == "tag":
        return wanted.removeprefix("#") in (
            _folded(tag).removeprefix("#") for tag in item.facets.get("tag", ())
        )
    # A domain stands for everything under it; a list also goes by its first label.
    domain = wanted.removeprefix("@")
    return any(
        value == wanted
        or value.endswith((f"@{domain}", *([] if "@" in domain else [f".{domain}"])))
        or (rule.field == "list" and (value.startswith(f"{wanted}.") or value == wanted.replace("@", ".")))
        for value in map(_folded, item.facets.get(rule.field, ()))
    )


def _contains(text: str, phrase: str) -> bool:
    letter = f"[^\\W{UNSPACED}]"
    before = f"(?<!{letter})" if re.match(letter, phrase) else ""
    after = f"(?!{letter})" if re.match(letter, phrase[-1:]) else ""
    return re.search(before + re.escape(phrase) + after, _folded(text)) is not None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
