"""`filterd web`."""

import logging
import queue
import signal
from typing import Annotated

import typer

from filterd.cli import output
from filterd.cli.common import library
from filterd.cli.running import start_logging


def web(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 takes any free one.", show_default="8765")
    ] = None,
) -> None:
    """Serve the page for reading and judging, and print the link that logs in."""
    from filterd.web.server import WebServer, login_links

    start_logging(logging.WARNING)
    filterd = library(context)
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
    output.note("Keep the link to yourself: it logs in. Ctrl-C stops serving.")
    signals.get()
    server.stop()
