"""Items in: from a source's plugin to the store."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filterd.engine.ingest.ingest import Ingest

GetIngest = Callable[[], "Ingest"]
"""For a part that seldom needs it. The first call imports numpy."""
