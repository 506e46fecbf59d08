"""`filterd app`."""

import textwrap
from dataclasses import asdict
from typing import Annotated

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, opened
from filterd.cli.tables import table
from filterd.engine.facade import Filterd
from filterd.text.wording import ago

app = typer.Typer(no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The device or app, such as phone. It is the user name too.")]


@app.command()
def add(
    context: typer.Context,
    name: Name,
    mail: Annotated[bool, typer.Option("--mail", help="Let the app see picks from your mail too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a login, and print what to enter in the app."""
    filterd = opened(context, Filterd)
    login = filterd.apps.add(name, mail)
    if as_json:
        output.print_json(asdict(login))
        return
    output.say(f"Address   {login.url}\nUser      {login.user}\nPassword  {login.password}\n")
    for client, hint in login.hints.items():
        output.say(f"{client:16}{textwrap.indent(hint, ' ' * 18).lstrip()}")
    output.note("\nThe password is shown only this once.")
    if not filterd.settings.web:
        output.note(
            "Apps are served while `filterd web` runs. With a [web] table in the config, the daemon serves them."
        )
    if not filterd.access.public_url:
        output.note("For a phone, put an HTTPS proxy in front and set web.public_url: see docs/apps.md.")


@app.command("list")
def list_logins(context: typer.Context, as_json: AsJson = False) -> None:
    """List the logins."""
    logins = opened(context, Filterd).apps.all()
    if as_json:
        output.print_json_array(
            {"name": each.name, "user": each.name, "mail": each.mail}
            | {"created_at": output.iso(each.created), "used_at": output.iso(each.used)}
            for each in logins
        )
    elif logins:
        rows = [
            (each.name, "yes" if each.mail else "no", ago(each.created), ago(each.used)) for each in logins
        ]
        table(["Name", "Mail", "Made", "Last used"], rows, flexible=None)
    else:
        output.note("No app has a login yet. Make one: filterd app add phone")


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Lock an app out. What it taught stays."""
    opened(context, Filterd).apps.remove(name)
    output.say(f"Removed the login {name}.")
