"""`filterd plugin` and `filterd source`."""

import json
import re
import shlex
import sys
import textwrap
import tomllib
import traceback
from enum import StrEnum
from pathlib import Path
from string import Template
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from filterd.api import FilterdError, UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, home_of, opened
from filterd.engine.facade import Filterd
from filterd.kit.urls import without_secrets
from filterd.system.plugin_loader import Plugin, Plugins, config_model, describe
from filterd.text.wording import count

app = typer.Typer(no_args_is_help=True)
sources = typer.Typer(no_args_is_help=True)

_TEMPLATES = Path(__file__).with_name("templates")


class Kind(StrEnum):
    source = "source"
    sink = "sink"
    learner = "learner"


@app.command("list")
def list_plugins(context: typer.Context, as_json: AsJson = False) -> None:
    """List the plugins: where each came from, its options, and any error in loading it."""
    plugins = Plugins(home_of(context).plugins).all()
    if as_json:
        output.print_json_array(
            {key: getattr(each, key) for key in ("kind", "name", "origin", "error")}
            | {"options": _options(each)}
            for each in plugins
        )
        return
    for each in plugins:
        output.heading(f"{each.kind or 'file':8}{each.name}  ({each.origin})")
        names = [option["name"] + "*" * option["required"] for option in _options(each)]
        if details := f"Failed to load: {each.error}" if each.error else ", ".join(names):
            output.say(textwrap.fill(details, 100, initial_indent=" " * 8, subsequent_indent=" " * 8))
    output.note("* is required. --json describes each option.")


@app.command()
def new(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="What the config will call it.")],
    kind: Annotated[Kind, typer.Option(help="What it is.")] = Kind.source,
) -> None:
    """Write an installable plugin, with a working example and tests, into the current folder."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", name) or len(name) > 40 or name == "plugins":
        raise UsageError("A plugin's name is made of small letters, digits and single hyphens.")
    if Plugins(home_of(context).plugins).exists(kind.value, name):
        raise UsageError(f"There is already a {kind} called {name}. Choose another name.")
    if (folder := Path(f"filterd-{name}")).exists():
        raise UsageError(f"{folder} is in the way. Nothing was written.")
    module = f"filterd_{name.replace('-', '_')}"
    title = "".join(map(str.capitalize, [*re.split("[_-]", name), kind]))
    files = {"pyproject.toml": "pyproject", f"{module}.py": kind, f"test_{module}.py": f"test_{kind}"}
    folder.mkdir()
    for file, template in files.items():
        text = Template((_TEMPLATES / f"{template}.txt").read_text())
        (folder / file).write_text(text.substitute(name=name, kind=kind, module=module, title=title))
    python = shlex.quote(sys.executable)
    output.say(f"Wrote {folder}/ with {', '.join(files)}.\n")
    output.say(f"Install it:  {python} -m pip install -e './{folder}[test]'")
    output.say(f"Test it:     {python} -m pytest {folder}")
    if kind is Kind.source:
        output.say(f"Try it:      filterd plugin try {folder}/{module}.py --option path=notes.txt")


@app.command("try")
def try_source(
    context: typer.Context,
    target: Annotated[
        str, typer.Argument(metavar="SOURCE|FILE.py", help="One of your sources, a plugin's name, or a file.")
    ],
    options: Annotated[
        list[str] | None, typer.Option("--option", "-o", metavar="KEY=VALUE", help="As in the config.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="Stop after so many items. 0 means no limit.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Run a source once from an empty cursor and print its items, storing nothing."""
    given = dict(map(_option, options or ()))
    try:
        items, cursor = opened(context, Filterd).trials.source(target, given, limit)
    except FilterdError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = next((each for each in reversed(frames) if each.name == "fetch"), frames[-1])
        raise FilterdError(
            f"{frame.filename}, line {frame.lineno}: {without_secrets(describe(error))}"
        ) from None
    if as_json:
        keys = "id", "title", "text", "url", "author", "facets"
        output.print_json_array(
            {key: getattr(item, key) for key in keys}
            | {"published": item.published and item.published.isoformat()}
            for item in items
        )
        return
    for item in items:
        output.heading(item.headline)
        output.say(
            "  "
            + " · ".join(map(str, filter(None, [f"id {item.id}", item.author, item.published, item.url])))
        )
        output.say("  " + " ".join(item.text[:200].split()))
    output.note(
        without_secrets(f"{count(len(items), 'item')}, none stored. Cursor: {json.dumps(cursor)[:300]}")
    )


@sources.command()
def reset(
    context: typer.Context, name: Annotated[str, typer.Argument(help="Its name, address or title.")]
) -> None:
    """Read a source again from the start, as backlog. Nothing is delivered or stored twice."""
    output.say(
        f"{without_secrets(opened(context, Filterd).reset_source(name).label)} will be read again at the next run."
    )


def _options(plugin: Plugin) -> list[dict[str, Any]]:
    fields: dict[str, FieldInfo] = config_model(plugin.loaded).model_fields if plugin.loaded else {}
    return [
        {"name": name, "required": field.is_required(), "description": field.description}
        for name, field in fields.items()
    ]


def _option(text: str) -> tuple[str, Any]:
    key, separator, value = text.partition("=")
    if not separator:
        raise UsageError(f"Write an option as KEY=VALUE, not as {key}.")
    if value.startswith(("[", "{")):
        try:
            return key, tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"The value of {key} is not TOML: {error}.") from None
    # Where a relative path starts is plain on a command line: here.
    return key, str(Path(value).absolute()) if key == "path" or key.endswith("_file") else value
