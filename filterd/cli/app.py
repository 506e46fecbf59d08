"""The `filterd` command."""

import os
import re
from collections.abc import Container
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from filterd.api import FilterdError, UsageError
from filterd.cli import output

# By section of the help: each command's "module:attribute", and its line in the help.
# Only the module of the command that is called is imported, which keeps the others' libraries out of it.
_COMMANDS = {
    "Set up": {
        "demo": (
            "demo:demo",
            "Try filterd in a throw-away home: offline on a bundled feed and mailbox, or on your own feeds.",
        ),
        "feed": ("feeds:app", "Add, list and change feeds."),
        "account": ("accounts:app", "Add a mail account or a feed reader."),
        "login": ("accounts:login", "Log in to an OAuth2 account. The browser can be on another device."),
        "interest": ("interests:app", "Add and change interests."),
        "run": ("running:run", "Run the daemon: fetch, pick, deliver and learn. SIGHUP reloads the config."),
        "service": ("service:app", "Run filterd under systemd."),
    },
    "Read": {
        "inbox": (
            "inbox:inbox",
            "List the picks of the last 14 days that are not yet judged or done, best first.",
        ),
        "items": ("items:items", "List or search everything stored, newest first."),
        "show": ("items:show", "Read one item, or the whole thread of a message."),
        "open": ("items:open_item", "Open an item's link in the browser."),
        "why": ("items:why", "Say why an item was, or was not, picked."),
        "done": ("judging:done", "Clear items from the inbox without judging them."),
        "save": ("judging:save", "Keep items for good, teaching nothing."),
        "unsave": ("judging:unsave", "Take items off the saved list. Their judgments stay."),
        "saved": ("saved:app", "List, search, export or import your saved items."),
        "web": ("web:web", "Serve the page for reading and judging, and print the link that logs in."),
        "app": ("apps:app", "Read and star in a feed app, through the Google Reader API."),
    },
    "Teach": {
        "mark": (
            "judging:mark",
            "Judge items, by default for the interest that picked them. The profile learns at once.",
        ),
        "teach": (
            "teaching:teach",
            "Answer, one key each, the questions that help most. Off a terminal, just list them.",
        ),
        "mute": ("mutes:app", "Keep what matches a query from all interests."),
        "undo": ("judging:undo", "Take back the last command, star or move that judged."),
        "judgments": ("items:judgments", "List the judgments in force."),
    },
    "Mail": {
        "file": ("filing:file", "File mail that was already there. Shows what it would do, and asks first."),
        "moves": ("filing:moves", "List what filterd did in your mail and your feed reader."),
        "senders": (
            "senders:senders",
            "List who sends you mail, how much of it you open and where it goes, and change that.",
        ),
        "thread": ("threads:app", "Follow or mute a thread of mail."),
    },
    "Check": {
        "status": ("status:status", "Show the home, whether a daemon uses it, and any errors."),
        "doctor": (
            "doctor:doctor",
            "Check the config, the database, and each account's login, capabilities and folders.",
        ),
        "evaluate": (
            "evaluating:evaluate",
            "Is it working for you? See how each learner would have done on your own judgments or folders.",
        ),
        "replay": ("replay:replay", "Measure learners on a labelled stream, with a simulated reader."),
    },
    "Extend": {
        "plugin": ("plugins:app", "List, write and try plugins."),
        "source": ("plugins:sources", "Manage any source."),
    },
    "Keep": {
        "backup": (
            "keeping:backup",
            "Copy the database, also while the daemon runs. The config is not in it.",
        ),
        "restore": (
            "keeping:restore",
            "Bring a backup back, also while the daemon runs. The database that it replaces is kept.",
        ),
        "export": (
            "keeping:export",
            "Write the feeds, the interests, and the judgments with their text, as JSON Lines.",
        ),
        "import": ("keeping:import_records", "Add an export to what is here."),
        "rebuild": (
            "keeping:rebuild",
            "Derive the statistics, the search index and the profiles afresh, and shrink the database.",
        ),
        "forget": (
            "keeping:forget",
            "Erase all that came from a source, with its judgments. No mail is touched.",
        ),
    },
}


def _show_version(wanted: bool) -> None:
    if wanted:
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


def _build(called: Container[str]) -> typer.Typer:
    """The commands that are not called are only listed."""
    app = typer.Typer(
        name="filterd",
        callback=_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for section, commands in _COMMANDS.items():
        for name, (target, summary) in commands.items():
            module, attribute = target.split(":")
            command = (
                getattr(import_module(f"filterd.cli.{module}"), attribute) if name in called else lambda: None
            )
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, help=summary, rich_help_panel=section)
            else:
                app.command(name, help=summary, rich_help_panel=section)(command)
    return app


def run(arguments: list[str]) -> int:
    """Returns the exit status: 2 if the call or the config is wrong, 1 if the work failed."""
    home, rest = _split_home(arguments)
    if rest and rest[0] in ("items", "saved", "mute") and rest[:2] != ["saved", "import"]:
        # A query's -word is no option. The space hides it from typer, and means nothing in a query.
        rest = [f" {each}" if re.match(r"-(?![hi]$)[^-]", each) else each for each in rest]
    try:
        _build(_called(rest))([*home, *rest], prog_name="filterd")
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


def _called(arguments: list[str]) -> list[str]:
    """The words that may name the command. A shell that wants a completion gives them in a variable."""
    if arguments and not arguments[0].startswith("-"):
        return arguments[:1]
    return arguments or os.environ.get("COMP_WORDS", os.environ.get("_TYPER_COMPLETE_ARGS", "")).split()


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
