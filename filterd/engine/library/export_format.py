"""The lines of an export. docs/data.md describes them for users."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import islice
from typing import IO, Annotated, Any, Literal, Self, get_args

from pydantic import AwareDatetime, Field, model_validator

from filterd.api import Config, Enclosure, UsageError
from filterd.kit.formats import refuse_other_than
from filterd.model import InterestOptions
from filterd.store.choices import Origin, Place
from filterd.store.threads import Wish
from filterd.system.validation import suggest, validate, without_unknown_keys

VERSION = 1
_LONGEST_LINE = 20_000_000
_Hash = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class Header(Config):
    type: Literal["filterd"] = "filterd"
    version: int = Field(ge=1)


class FeedRecord(Config):
    type: Literal["feed"] = "feed"
    url: str
    title: str | None = None
    folder: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)


class InterestRecord(Config):
    type: Literal["interest"] = "interest"
    name: str
    description: str = ""
    paused: bool = False
    options: InterestOptions = Field(default_factory=InterestOptions)


class JudgmentRecord(Config):
    interest: str
    relevant: bool
    origin: str = Field(default="import", max_length=50)
    at: AwareDatetime


class RowRecord(Config):
    """Its fields are named after a table's columns, so that one more field carries one more column."""

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> Self:
        return cls(**{name: value for name, value in row.items() if name in cls.model_fields})

    def as_row(self) -> dict[str, Any]:
        return {name: value.timestamp() if isinstance(value, datetime) else value for name, value in self}


class MuteRecord(RowRecord):
    type: Literal["mute"] = "mute"
    query: str
    added: AwareDatetime
    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)


class ChoiceRecord(Config):
    type: Literal["choice"] = "choice"
    source: str = Field(min_length=1)
    sender: str = Field(min_length=1, max_length=1000)
    place: Place
    origin: Origin = "command"
    at: AwareDatetime | None = None
    form: _Hash | None = None
    words: tuple[_Hash, ...] | None = None
    """These two are the shape of the message that was moved."""


class ThreadRecord(Config):
    type: Literal["thread"] = "thread"
    keys: tuple[_Hash, ...] = Field(min_length=1)
    wish: Wish
    interest: str | None = None


class _Scored(RowRecord):
    interest: str
    probability: float = Field(ge=0, le=1)
    standard_score: float | None = Field(default=None, allow_inf_nan=False)


class QuestionRecord(_Scored):
    at: AwareDatetime | None = None
    of_the_day: bool = False


class PickRecord(_Scored):
    at: AwareDatetime
    shown: AwareDatetime | None = None
    done: bool = False
    backlog: bool = False
    current: float | None = Field(default=None, ge=0, le=1)
    rule: str | None = Field(default=None, max_length=10_000)
    words: str = Field(default="", max_length=10_000)
    released: AwareDatetime | None = None
    waiting: bool = False
    """A daily limit is holding it back."""
    withdrawn: int = Field(default=0, ge=0, le=3)
    rejected: bool = False
    taught: bool = True
    edited: bool = False
    """Whether its interest has been judged, and edited, since it was made."""
    risen: bool = False
    """It was a near miss at first."""


class ItemRecord(RowRecord):
    """The fields of an `Item`, then its place among the others, then its row in `states`."""

    type: Literal["item"] = "item"
    source: str = Field(min_length=1)
    source_title: str | None = None
    id: str
    title: str = ""
    text: str = ""
    topic_text: str | None = None
    html: str | None = None
    url: str | None = None
    author: str | None = None
    published: AwareDatetime | None = None
    facets: dict[str, list[str]] = Field(default_factory=dict)
    private: bool = False
    backlog: bool = True
    location: dict[str, Any] = Field(default_factory=dict)
    boilerplate: str = ""
    enclosures: tuple[Enclosure, ...] = ()
    image: str | None = None
    discussion: str | None = None
    arrived: AwareDatetime | None = None
    repeats: tuple[str, str] | None = None
    """The source and ID of an earlier item that told the same story."""
    roundup: str | None = Field(default=None, max_length=1000)
    """For a clipping, the title of what it was cut from."""
    roundup_id: str | None = None
    is_split: bool = False
    sample: bool = False
    """It was drawn at random, and so may stand for the stream in the statistics."""
    neighbour_of: dict[str, int] = Field(default_factory=dict)
    """Its place among the items nearest to an interest's description, by the interest's name."""
    shown: AwareDatetime | None = None
    opened: AwareDatetime | None = None
    cleared: AwareDatetime | None = None
    saved: AwareDatetime | None = None
    changed: AwareDatetime | None = None
    cleared_by_judgment: bool | None = None
    saved_by_judgment: bool | None = None
    judgments: tuple[JudgmentRecord, ...] = ()
    picks: tuple[PickRecord, ...] = ()
    questions: tuple[QuestionRecord, ...] = ()

    @model_validator(mode="after")
    def _shown_with_its_picks(self) -> Self:
        """A pick also counts as shown when a sink delivered it, and deliveries stay behind."""
        times = [self.shown, *(pick.shown for pick in self.picks if pick.shown != self.cleared)]
        # The record is frozen.
        object.__setattr__(self, "shown", min(filter(None, times), default=None))
        return self


Line = Header | FeedRecord | InterestRecord | MuteRecord | ChoiceRecord | ThreadRecord | ItemRecord
_TYPES: dict[str, type[Line]] = {model.model_fields["type"].default: model for model in get_args(Line)}


def lines_of(file: IO[bytes]) -> Iterator[bytes]:
    """One that is too long is cut short, for `read_records` to refuse."""
    return iter(partial(file.readline, _LONGEST_LINE + 1), b"")


def read_records(lines: Iterable[bytes], unknown: set[str] | None = None) -> Iterator[tuple[int, Line]]:
    """Each with its line number. Keys that a later filterd may have added are left out, and noted in `unknown`."""
    rest = iter(lines)
    for number, line in enumerate(rest, 1):
        fits = len(line) <= _LONGEST_LINE
        if line.strip() or not fits:
            try:
                yield number, _record(line, set() if unknown is None else unknown)
            except UsageError as error:
                if number == 1:
                    refuse_other_than(
                        "export", line + b"".join(each[:1000] for each in islice(rest, 200 * fits))
                    )
                raise refusal(number, error) from None


def refusal(number: int, error: Exception) -> UsageError:
    return UsageError(f"Line {number}: {error} Nothing was imported.")


def _record(line: bytes, unknown: set[str]) -> Line:
    if len(line) > _LONGEST_LINE:
        raise UsageError(f"It is longer than {_LONGEST_LINE // 10**6} MB, as no line of an export is.")
    try:
        values = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise UsageError("This is not JSON in UTF-8. Give a whole file from `filterd export`.") from None
    if not isinstance(values, dict) or str(values.get("type")) not in _TYPES:
        raise UsageError(f'Each line is an object with a "type". {suggest("", _TYPES)}')
    model = _TYPES[values["type"]]
    record = validate(model, without_unknown_keys(model, values, unknown))
    if isinstance(record, Header) and record.version > VERSION:
        raise UsageError("A newer filterd wrote this file. Upgrade filterd to import it.")
    return record
