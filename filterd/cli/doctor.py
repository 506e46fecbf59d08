"""`filterd doctor`."""

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, opened
from filterd.engine.facade import Filterd


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    findings = []
    for finding in opened(context, Filterd).doctor():
        findings.append(finding)
        if not as_json:
            output.say(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.subject}: {finding.text}")
    if as_json:
        output.print_json_array(map(vars, findings))
    raise typer.Exit(0 if all(finding.ok for finding in findings) else 1)
