"""`filterd status`."""

from typing import Any

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, library
from filterd.engine.library.status import EndpointStatus
from filterd.text.wording import ago, count


def status(context: typer.Context, as_json: AsJson = False) -> None:
    report = library(context).status()
    if as_json:
        lists = {"sources": list(map(_json, report.sources)), "sinks": list(map(_json, report.sinks))}
        output.print_json(vars(report) | lists)
        return
    feeds = [source for source in report.sources if source.type == "feed"]
    failing = [feed for feed in feeds if feed.error]
    output.say(f"Home:    {report.home}")
    output.say(f"Config:  {report.config}")
    output.say(
        f"Daemon:  {'not running' if report.daemon is None else f'running as process {report.daemon}'}"
    )
    output.say(f"Stored:  {count(report.items, 'item')}, {count(report.interests, 'interest')}")
    if feeds:
        latest = max(feed.succeeded or 0 for feed in feeds) or None
        output.say(f"Feeds:   {len(feeds)}, {len(failing) or 'none'} failing, last fetched {ago(latest)}")
    for feed in failing:
        # Two feeds may differ only in their query, which is not shown.
        name = feed.name if feed.title == feed.name else f"{feed.title}, {feed.name}"
        output.say(f"  {name}{' (paused)' if feed.paused else ''}: {feed.error}")
    for source in report.sources:
        if source.type != "feed":
            backlog = "; backlog {:,} of {:,} read".format(*source.backlog) if source.backlog else ""
            output.say(f"Source {source.name} ({source.type}): {_state(source)}{backlog}")
    for sink in report.sinks:
        queue = [
            f"{number} {state}"
            for state, number in (("waiting", sink.pending), ("parked", sink.parked))
            if number
        ]
        output.say(
            f"Sink {sink.name} ({sink.type}): {_state(sink)}" + (f" [{', '.join(queue)}]" if queue else "")
        )
    for warning in report.warnings:
        output.say(f"Warning: {warning}")
    if not report.sources:
        output.say("There are no sources yet. Add one with `filterd feed add URL` or `filterd account add`.")


def _state(endpoint: EndpointStatus) -> str:
    return endpoint.error or (f"ok, {ago(endpoint.succeeded)}" if endpoint.succeeded else "not run yet")


def _json(endpoint: EndpointStatus) -> dict[str, Any]:
    return vars(endpoint) | {"succeeded": output.iso(endpoint.succeeded)}
