"""`filterd web`."""

import logging
import queue
import signal
from contextlib import suppress
from typing import Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import opened
from filterd.cli.logs import start_logging
from filterd.daemon.fallback import FallbackFetcher
from filterd.engine.facade import Filterd
from filterd.system.config import load_settings
from filterd.web.server import WebServer, login_links


def web(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 takes any free one.", show_default="8765")
    ] = None,
) -> None:
    start_logging(logging.WARNING)
    filterd = opened(context, Filterd)
    served = filterd.access.daemon_port if filterd.home.runner() else None
    if served and port in (None, served):
        output.note("The daemon serves the page already.")
        output.say("\n".join(login_links(filterd, served)))
        return
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, frame: signals.put(received))
    server = WebServer(filterd, port)
    output.say("\n".join(login_links(filterd, server.port)))
    output.note(
        "Keep the link to yourself: it logs in. Feeds are fetched while no daemon runs. Ctrl-C stops."
    )
    settings, fallback = filterd.settings, FallbackFetcher(filterd.home, filterd.settings)
    while _is_quiet(signals):
        # With a fault in the file it carries on as it was, and the Sources view names the fault.
        with suppress(UsageError):
            if (reread := load_settings(filterd.home.config)) != settings:
                fallback.stop()
                server.use(settings := reread)
                fallback = FallbackFetcher(filterd.home, settings)
    fallback.stop()
    server.stop()


def _is_quiet(signals: queue.SimpleQueue[int]) -> bool:
    try:
        signals.get(timeout=1)
    except queue.Empty:
        return True
    return False
