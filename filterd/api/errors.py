"""What plugins raise, and what the host does about each."""

from __future__ import annotations

from datetime import timedelta
from functools import cached_property


class FilterdError(Exception):
    """The work failed. The message is shown to the user: name the cause and the mend."""

    field: str | None = None
    """The option or the form's field that is at fault."""
    advice: str = ""
    """The mend, where it is given apart from the `reason`, so that the page can give its own."""

    def __init__(self, *reason: object, field: str | None = None, advice: str = "") -> None:
        super().__init__(*reason)
        self.field, self.advice = field, advice

    def __str__(self) -> str:
        return f"{super().__str__()} {self.advice}" if self.advice else super().__str__()

    @cached_property
    def reason(self) -> str:
        return super().__str__() if self.advice else str(self)


class UsageError(FilterdError):
    """The call or the config is wrong."""


class Unavailable(FilterdError):
    """The other end is down or busy. The host backs off and tries again."""

    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Throttled(Unavailable):
    """The other end wants a pause between requests. A source waits for `retry_after`, and has not failed."""


class Postponed(Unavailable):
    """A sink cannot handle this pick now, but may others. The host goes on with them, and then backs off."""


class Gone(FilterdError):
    """The source has closed for good. The host pauses it until the next start or reload; a feed, until `feed edit`."""


class Obsolete(FilterdError):
    """A delivery no longer makes sense. The host drops it without complaint."""
