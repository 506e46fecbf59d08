"""What the user said outright, which beats the model: `always` and `never` rules, mutes and `must`."""

import re
import unicodedata
from collections.abc import Iterable, Set
from functools import lru_cache
from typing import Literal, get_args

from filterd.api import Item, UsageError
from filterd.kit.scripts import UNSPACED
from filterd.kit.urls import site_of
from filterd.model import Interest, Rule, RuleField
from filterd.query import matches, parse
from filterd.query.tree import FIELDS, AnyOf, Query, Run, leaves, term
from filterd.system.validation import suggest, validate

# Read as FIELD:VALUE, `sender:a.org OR sender:b.org` would quietly match nothing.
_ONLY_AS_QUERY = re.compile(
    rf"""(?i:title|source): | (?i:sender|site):\S+\s | [-("“]
    | (?!(?i:phrase|query)\s*:) (?:\w+:\( | .*\*$ | .*\s(?:OR\s|AND\s|NOT\s|-\S|(?i:{"|".join(FIELDS)}):))""",
    re.VERBOSE,
)


class Muting(Rule):
    """A mute is a `never` rule of every interest."""

    def __str__(self) -> str:
        return f"mute {self.value}"


class Outside(Rule):
    """Stands as the `never` rule of what does not match `must`."""

    def __str__(self) -> str:
        return f"must {self.value}"


def parse_rule(verdict: Literal["always", "never"], text: str) -> Rule:
    name, _, value = (part.strip() for part in text.partition(":"))
    field = name.lower()
    if _ONLY_AS_QUERY.match(text.strip()):
        field, value = "query", text.strip()
    if not value.strip('"“”<> ') and field in get_args(RuleField):
        raise UsageError(f"The rule {text.strip()} does not say what to look for.")
    if not value:
        raise UsageError(f"Write the rule as FIELD:VALUE, such as sender:ann@example.org or query:{text}.")
    if field not in get_args(RuleField):
        raise UsageError(f"A rule cannot test {name}. {suggest(name, get_args(RuleField))}")
    if field == "query":
        parse(value)
    elif field == "site":
        value = site_of(value if "://" in value else f"//{value}") or value
    value = " ".join(value.split()) if field == "query" else value.strip('"“”<>')
    return validate(Rule, {"verdict": verdict, "field": field, "value": value})


def ruling(interest: Interest, item: Item, source_names: Set[str]) -> Rule | None:
    """What settles the item: a mute, else `never`, else `always`, else its lying outside `must`."""
    if rule := first_match(rules_of(interest), item, source_names):
        return rule
    if (must := interest.options.must) and not matches(must, item, source_names):
        return Outside(verdict="never", field="query", value=must)
    return None


def has_rulings(interest: Interest) -> bool:
    return bool(interest.options.rules or interest.mutes or interest.options.must)


def rules_of(interest: Interest) -> list[Rule]:
    """With the mutes, and the strongest first."""
    own = sorted(interest.options.rules, key=lambda rule: rule.verdict != "never")
    return [*map(_muting, interest.mutes), *own]


def first_match(rules: Iterable[Rule], item: Item, source_names: Set[str]) -> Rule | None:
    return next((rule for rule in rules if _matches(rule, item, source_names)), None)


def is_on_origin(rule: Rule) -> bool:
    """Whether it asks only where an item comes from, and not what it says."""
    return rule.field != "phrase" and not any(
        isinstance(leaf, Run) and {"title", "text"}.intersection(leaf.columns)
        for leaf in leaves(_query(rule.field, rule.value))
    )


@lru_cache(maxsize=512)
def _muting(query: str) -> Rule:
    return Muting(verdict="never", field="query", value=query)


@lru_cache(maxsize=512)
def _query(field: str, value: str) -> Query:
    return parse(value) if field == "query" else term(field, value) or AnyOf(())


def _matches(rule: Rule, item: Item, source_names: Set[str]) -> bool:
    if rule.field != "phrase":
        return matches(_query(rule.field, rule.value), item, source_names)
    # Unlike a query it goes letter by letter, so that `[ad]` is not `ads`. It is for the text as it arrived, but
    # a message is not dropped for what it quotes.
    whole = item.text if rule.verdict == "always" or not item.private else ""
    text = _folded(f"{item.title} \0 {item.topic_text or item.text} \0 {item.boilerplate} \0 {whole}")
    phrase, letter = _folded(rule.value), f"[^\\W{UNSPACED}]"
    before = f"(?<!{letter})" if re.match(letter, phrase) else ""
    after = f"(?!{letter})" if re.match(letter, phrase[-1:]) else ""
    return re.search(before + re.escape(phrase) + after, text) is not None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
