"""From items and judgments to probabilities and picks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filterd.engine.scoring.scoring import Scoring

GetScoring = Callable[[], "Scoring"]
"""For a part that seldom needs it. The first call imports numpy."""
