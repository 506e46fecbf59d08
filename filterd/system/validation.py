"""Pydantic's findings as sentences."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from pydantic import BaseModel, ValidationError

from filterd.api import UsageError

ModelT = TypeVar("ModelT", bound=BaseModel)

_PLAIN = {
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), "Give a whole number, in digits alone"),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "Give a number"),
    "int_parsing_size": "That number is too large",
    "greater_than": "Give a number above {gt}",
    "greater_than_equal": "Give {ge} or more",
    "less_than": "Give a number below {lt}",
    "less_than_equal": "Give {le} or less",
    "string_too_short": "It is too short",
    "string_too_long": "Give at most {max_length} characters",
}


class Invalid(UsageError):
    """Options that a model refuses. `field` is the first of them."""

    findings: Sequence[tuple[str, str]] = ()
    """Each option's key, and what follows it in a sentence."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    names = sorted(choices)
    if nearest := difflib.get_close_matches(wrong, names, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(names)}." if 0 < len(names) <= 20 else ""


def validate(
    model: type[ModelT],
    values: Mapping[str, Any],
    *,
    section: str = "",
    folder: Path | None = None,
    other_keys: Iterable[str] = (),
) -> ModelT:
    """Values never appear in the error, since they may be secrets."""
    try:
        return model.model_validate(values, context={"folder": folder or ""})
    except ValidationError as error:
        findings = []
        for finding in sorted(error.errors(), key=lambda finding: finding["type"] != "extra_forbidden"):
            *parents, last = [str(part) for part in finding["loc"]] or [""]
            key = ".".join(filter(None, [section, *parents, last]))
            if finding["type"] == "extra_forbidden":
                known = [*_keys(model, parents), *other_keys]
                findings.append(("", f"Unknown key {key}. {suggest(last, known)}"))
            elif finding["type"] == "missing":
                findings.append((key, " is missing."))
            else:
                plain = _PLAIN.get(finding["type"], "").format_map(finding.get("ctx", {}))
                reason = plain or finding["msg"].removeprefix("Value error, ").rstrip(".")
                findings.append((key, f": {reason}." if key else f"{reason}."))
        invalid = Invalid(" ".join(map("".join, findings)), field=findings[0][0] or None)
        invalid.findings = findings
        raise invalid from None


def without_unknown_keys(model: type[BaseModel], values: dict[str, Any], unknown: set[str]) -> dict[str, Any]:
    """Removes them from `values`, at any depth, and adds their names to `unknown`."""
    try:
        model.model_validate(values)
    except ValidationError as error:
        # Beside a missing key, an unknown one is likely its misspelling, which `validate` points out.
        findings = [] if any(each["type"] == "missing" for each in error.errors()) else error.errors()
        for finding in findings:
            if finding["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
                *parents, key = finding["loc"]
                reduce(getitem, parents, cast(Any, values)).pop(key)
                unknown.add(str(key))
    return values


def _keys(model: type[BaseModel], path: list[str]) -> list[str]:
    for name in path:
        if field := model.model_fields.get(name):
            for candidate in (field.annotation, *get_args(field.annotation)):
                if isinstance(candidate, type) and issubclass(candidate, BaseModel):
                    model = candidate
    return list(model.model_fields)
