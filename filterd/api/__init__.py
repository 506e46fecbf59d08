"""The stable API for plugins: sources yield items, sinks deliver picks, learners score."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from filterd.api.context import Context, Http, Response
from filterd.api.errors import FilterdError, Gone, Obsolete, Postponed, Throttled, Unavailable, UsageError
from filterd.api.feedback import Feedback, Gesture, GestureKind, Sent, Survey
from filterd.api.items import Enclosure, Envelope, Item
from filterd.api.learners import Batch, Evidence, Floats, Learner, Matches, Model, Prediction, Vectors
from filterd.api.picks import Notice, Pick, Roundup, State
from filterd.api.plugins import RESTORED, Cursor, Discovers, HasFolders, LogsIn, Sink, Source
from filterd.kit.charsets import decode
from filterd.kit.files import write_atomically
from filterd.kit.urls import without_secrets

if TYPE_CHECKING:
    from filterd.api.config import Config, ConfigPath, Duration
else:

    def __getattr__(name: str) -> Any:
        # Importing pydantic would double the start of a worker process, which reads no options.
        if name not in ("Config", "ConfigPath", "Duration"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("filterd.api.config"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "RESTORED",
    "Batch",
    "Config",
    "ConfigPath",
    "Context",
    "Cursor",
    "Discovers",
    "Duration",
    "Enclosure",
    "Envelope",
    "Evidence",
    "Feedback",
    "FilterdError",
    "Floats",
    "Gesture",
    "GestureKind",
    "Gone",
    "HasFolders",
    "Http",
    "Item",
    "Learner",
    "LogsIn",
    "Matches",
    "Model",
    "Notice",
    "Obsolete",
    "Pick",
    "Postponed",
    "Prediction",
    "Response",
    "Roundup",
    "Sent",
    "Sink",
    "Source",
    "State",
    "Survey",
    "Throttled",
    "Unavailable",
    "UsageError",
    "Vectors",
    "decode",
    "without_secrets",
    "write_atomically",
]
