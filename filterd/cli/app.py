"""The `filterd` command."""

import importlib
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from filterd.api import FilterdError, UsageError
from filterd.cli import output

# Section of the help, then command and "module:attribute". Only the module that is needed gets imported.
_COMMANDS = {
    "Set up": {
        "demo": "demo:demo",
        "feed": "feeds:app",
        "account": "accounts:app",
        "login": "accounts:login",
        "interest": "interests:app",
        "run": "running:run",
        "service": "service:app",
    },
    "Read": {
        "inbox": "items:inbox",
        "items": "items:items",
        "show": "items:show",
        "open": "items:open_item",
        "why": "items:why",
        "done": "judging:done",
        "save": "saved:save",
        "unsave": "saved:unsave",
        "saved": "saved:app",
        "web": "web:web",
        "app": "apps:app",
    },
    "Teach": {
        "mark": "judging:mark",
        "teach": "teaching:teach",
        "mute": "mutes:app",
        "undo": "judging:undo",
        "judgments": "judging:judgments",
    },
    "Mail": {"file": "filing:file", "moves": "filing:moves", "senders": "senders:senders"},
    "Check": {
        "status": "status:status",
        "doctor": "status:doctor",
        "evaluate": "evaluating:evaluate",
        "replay": "replay:replay",
    },
    "Extend": {"plugin": "plugins:app", "source": "plugins:sources"},
    "Keep": {
        "backup": "keeping:backup",
        "restore": "keeping:restore",
        "export": "keeping:export",
        "import": "keeping:import_records",
        "rebuild": "keeping:rebuild",
        "forget": "keeping:forget",
    },
}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"filterd {version('filterd')}")
        raise typer.Exit


def _options(
    home: Annotated[
        Path | None,
        typer.Option(
            envvar="FILTERD_HOME",
            help="One folder for config.toml and filterd.db.",
            show_default="XDG folders",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Picks what matches your interests out of your feeds and mail, and learns from every star."""


def build(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="filterd",
        callback=_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    known = any(only in commands for commands in _COMMANDS.values())
    for section, commands in _COMMANDS.items():
        for name, target in commands.items():
            if known and name != only:
                continue
            module, attribute = target.split(":")
            command = getattr(importlib.import_module(f"filterd.cli.{module}"), attribute)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, rich_help_panel=section)
            else:
                app.command(name, rich_help_panel=section)(command)
    return app


def run(arguments: list[str]) -> int:
    """Returns the exit status: 2 if the call or the config is wrong, 1 if the work failed."""
    home, rest = _split_home(arguments)
    if rest and rest[0] in ("items", "saved", "mute") and rest[:2] != ["saved", "import"]:
        # A query's -word is no option. The space hides it from typer, and means nothing in a query.
        rest = [f" {each}" if re.match(r"-(?![hi]$)[^-]", each) else each for each in rest]
    try:
        build(next(iter(rest), None))([*home, *rest], prog_name="filterd")
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception as error:
        if os.environ.get("FILTERD_DEBUG") and not isinstance(error, FilterdError):
            raise
        priority = "<3>" if rest[:1] == ["run"] and output.on_journal() else ""
        for line in f"filterd: {_sentence(error)}".splitlines():
            output.note(priority + line)
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _sentence(error: Exception) -> str:
    if isinstance(error, FilterdError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'The system'}: {error.strerror or error}."
    return f"{type(error).__name__}: {error}. Set FILTERD_DEBUG=1 for the details."


def _split_home(arguments: list[str]) -> tuple[list[str], list[str]]:
    """People put --home after the command as often as before it."""
    for place, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.partition("=")[0] == "--home":
            end = place + (1 if "=" in argument else 2)
            return arguments[place:end], arguments[:place] + arguments[end:]
    return [], arguments
