"""The log, on standard error."""

import logging
import os

from filterd.cli import output
from filterd.kit.urls import without_secrets

_SYSLOG_LEVELS = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class _Handler(logging.Handler):
    """One line per record."""

    def __init__(self, *, timed: bool) -> None:
        super().__init__()
        self._journal = output.on_journal()
        self.setFormatter(
            logging.Formatter("%(asctime)s %(message)s" if timed and not self._journal else None, "%F %T")
        )

    def emit(self, record: logging.LogRecord) -> None:
        text = without_secrets(self.format(record))
        prefix = f"<{_SYSLOG_LEVELS.get(record.levelno, 3)}>" if self._journal else ""
        for line in text.splitlines() if record.exc_info else [" ".join(text.split())]:
            output.note(prefix + line)


def start_logging(level: int, *, timed: bool = False) -> None:
    logger = logging.getLogger("filterd")
    logger.handlers = [_Handler(timed=timed)]
    logger.setLevel(logging.DEBUG if os.environ.get("FILTERD_DEBUG") else level)
    logger.propagate = False
