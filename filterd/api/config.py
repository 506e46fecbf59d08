"""The part of the plugin API that declares options. Import it from `filterd.api`."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


class Config(BaseModel):
    """Base for a plugin's options. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class OwnConfig(Config):
    """For filterd's own options, whose descriptions are never shown. Finding those takes a third of a command's start."""


Config.model_config["use_attribute_docstrings"] = True


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "")) / path.expanduser()


ConfigPath: TypeAlias = Annotated[Path, AfterValidator(_beside_config)]
"""An option that names a file: `~` is expanded, and a relative path starts at the config's folder."""

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhdwy])", str(value).strip())
    if not match or not float(match[1]):
        raise ValueError('write a length of time with its unit, such as "30s", "15m", "6h", "30d" or "1y"')
    return timedelta(seconds=min(float(match[1]) * _SECONDS[match[2]], 50 * _SECONDS["y"]))


Duration: TypeAlias = Annotated[timedelta, BeforeValidator(_duration)]
"""An option such as "15m" or "30d"."""
