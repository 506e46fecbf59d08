"""Kept apart so that catching it does not import the learning code."""

from filterd.api import FilterdError


class FitError(FilterdError):
    """A profile could not be fitted. Its interest goes on with the last one that was."""
