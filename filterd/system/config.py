"""config.toml. The options of each source and sink are checked by its plugin."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from datetime import time, timedelta
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from filterd.api import Duration, UsageError
from filterd.api.config import OwnConfig
from filterd.kit.files import read_within
from filterd.model import INBOX_DAYS
from filterd.system.validation import validate

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MAX_CONFIG = 10_000_000


class Section(OwnConfig):
    """The keys that the host reads from a source's or sink's table. The rest are the plugin's."""

    model_config = ConfigDict(extra="allow")

    type: str
    timeout: Duration = timedelta(minutes=2)

    @property
    def plugin_options(self) -> Mapping[str, Any]:
        return self.model_extra or {}


class SourceSection(Section):
    interval: Duration | None = None
    split_roundups: bool = True


class SinkSection(Section):
    interests: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


class Attention(OwnConfig):
    per_day: int | None = Field(default=None, ge=1)
    release_at: time = time(18)
    confident: float = Field(default=0.8, ge=0, le=1)


class Fetch(OwnConfig):
    interval: Duration = timedelta(minutes=15)
    longest_interval: Duration = timedelta(hours=6)
    deadline: Duration = timedelta(seconds=60)
    max_megabytes: float = Field(default=64, gt=0)
    workers: int = Field(default=16, ge=1, le=128)
    per_host: int = Field(default=4, ge=1)


class Semantic(OwnConfig):
    enabled: bool = True
    model: str = Field(default=DEFAULT_MODEL, min_length=1)


class Retention(OwnConfig):
    feed_days: int = Field(default=90, ge=INBOX_DAYS + 1)
    feed_megabytes: float = Field(default=450, gt=0)
    mail_megabytes: float = Field(default=500, gt=0)


class Web(OwnConfig):
    enabled: bool = True
    """Whether the daemon serves it too."""
    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    public_url: str | None = Field(default=None, pattern=r"^https?://[\w.:\[\]-]+/?$")


class Settings(OwnConfig):
    languages: tuple[str, ...] = ("en",)
    fold_duplicates: bool = True
    learn_from_opens: bool = True
    attention: Attention = Field(default_factory=Attention)
    fetch: Fetch = Field(default_factory=Fetch)
    retention: Retention = Field(default_factory=Retention)
    semantic: Semantic | None = None
    web: Web | None = None
    sources: dict[str, SourceSection] = Field(default_factory=dict)
    sinks: dict[str, SinkSection] = Field(default_factory=dict)


def load_settings(path: Path) -> Settings:
    try:
        return validate(Settings, _parse(read_config(path)), folder=path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Text pasted from a page has spaces and quotes that only look right.
        place = re.search(r"line (\d+), column (\d+)", str(error))
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
        hint = "" if found.isascii() else f". The character there is a {unicodedata.name(found, 'control')}."
        raise UsageError(f"{error}{hint}") from None


def read_config(path: Path) -> str:
    try:
        with path.open("rb") as file:
            if (data := read_within(file, _MAX_CONFIG)) is None:
                raise UsageError(f"The file is larger than {_MAX_CONFIG // 10**6} MB.")
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise UsageError("The file is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"The file cannot be read: {error.strerror}.") from None
