"""Contract suites for plugins, run by pytest. Subclass one, and set `plugin` to your class."""

import pytest

pytest.register_assert_rewrite("filterd.testing.learners", "filterd.testing.sinks", "filterd.testing.sources")

from filterd.testing.learners import LearnerContract  # noqa: E402
from filterd.testing.sinks import SinkContract  # noqa: E402
from filterd.testing.sources import SourceContract  # noqa: E402

__all__ = ["LearnerContract", "SinkContract", "SourceContract"]
