"""`filterd account add` and `filterd login`."""

import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import opened
from filterd.engine.facade import Filterd

app = typer.Typer(no_args_is_help=True)


class Treatment(StrEnum):
    copy = "copy"
    move = "move"
    tag = "tag"
    leave = "leave"
    none = "none"


@dataclass(frozen=True)
class Provider:
    host: str
    domains: tuple[str, ...]
    app_password: str | None
    """Where to make one; None if the provider has none."""
    oauth: str | None = None


def _domains(name: str, endings: str) -> tuple[str, ...]:
    return tuple(f"{name}.{ending}" for ending in endings.split())


# Whole domains only: the password goes to the host that is chosen here.
_PROVIDERS = (
    Provider(
        "imap.gmail.com",
        ("gmail.com", "googlemail.com"),
        "https://myaccount.google.com/apppasswords",
        "gmail",
    ),
    Provider(
        "outlook.office365.com",
        (
            *_domains("outlook", "com com.au com.br de es fr it jp"),
            *_domains("hotmail", "com be ca co.uk de es fr it nl se"),
            *_domains("live", "com be ca co.uk com.au de fr it nl se"),
            "msn.com",
        ),
        None,
        "outlook",
    ),
    Provider(
        "imap.fastmail.com", _domains("fastmail", "com fm net org co.uk de"), "Settings, Privacy & Security"
    ),
    Provider("imap.mail.me.com", ("icloud.com", "me.com", "mac.com"), "https://account.apple.com"),
    Provider(
        "imap.mail.yahoo.com",
        (*_domains("yahoo", "com ca co.in co.uk com.au com.br de es fr it"), "ymail.com", "rocketmail.com"),
        "Account Info, Security",
    ),
)


@app.command()
def add(
    context: typer.Context,
    user: Annotated[
        str | None, typer.Argument(metavar="[ADDRESS]", help="Your address, or the login name.")
    ] = None,
    reader: Annotated[
        str | None, typer.Option(metavar="URL", help="Add FreshRSS or Miniflux at this address, not mail.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What the config calls the account.", show_default="mail, or reader")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The IMAP server. Known for the large providers.")] = None,
    port: Annotated[int, typer.Option(help="143 means STARTTLS.")] = 993,
    starttls: Annotated[bool, typer.Option("--starttls", help="Use STARTTLS on another port.")] = False,
    ca_file: Annotated[Path | None, typer.Option(help="A private CA's certificate.")] = None,
    password_file: Annotated[
        Path | None, typer.Option(help="A file whose first line is the password.")
    ] = None,
    password_command: Annotated[str | None, typer.Option(help="A command that prints the password.")] = None,
    client_id: Annotated[
        str | None, typer.Option(help="Log in to Gmail or Outlook by OAuth2, as this client.")
    ] = None,
    client_secret: Annotated[str | None, typer.Option(help="The OAuth2 client's secret, for Gmail.")] = None,
    tenant: Annotated[
        str | None,
        typer.Option(
            help="A Microsoft 365 organisation's domain or ID.", show_default="the address's domain"
        ),
    ] = None,
    mail: Annotated[
        Treatment | None, typer.Option(help="What to do with picks. none only reads.", show_default="copy")
    ] = None,
    rest: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER",
            help="Move list and bulk mail that is not picked there, such as Later. "
            "For a reader, `read` marks new entries that are not picked as read.",
        ),
    ] = None,
) -> None:
    """Ask for an account's details, check them, and write its source and sink into the config."""
    filterd = opened(context, Filterd)
    name = name or ("mail" if reader is None else "reader")
    if name in filterd.settings.sources and output.interactive():
        name = str(typer.prompt(f"There is an account called {name}. A name for this one"))
    filterd.accounts.check_name(name, "imap" if reader is None else "greader")
    ways = {
        "password_file": password_file and str(password_file.absolute()),
        "password_command": password_command,
    }
    secret = {key: value for key, value in ways.items() if value}
    if reader is not None:
        if any((host, port != 993, starttls, ca_file, client_id, client_secret, tenant, mail)):
            raise UsageError(
                "--reader goes only with --name, --password-file, --password-command and --rest."
            )
        _add_reader(filterd, name, reader.strip(), user, secret, rest)
        return
    user = user or _ask("Your mail address", "the address")
    domain = user.rpartition("@")[2].lower()
    if not host:
        known = next((each.host for each in _PROVIDERS if domain in each.domains), None)
        host = known or _ask("IMAP server", "--host", default=f"imap.{domain}")
    provider = next((each for each in _PROVIDERS if each.host == host), None)
    given = {
        "security": "starttls" if starttls else None,
        "ca_file": ca_file and str(ca_file.absolute()),
        **secret,
    }
    source: dict[str, Any] = {"type": "imap", "host": host, "port": port, "user": user}
    source |= {key: value for key, value in given.items() if value}
    password = None
    if not secret:
        password = None if client_id else _ask_password(provider)
        if password is None:
            source["oauth"] = _oauth(provider, client_id, client_secret)
            at_work = provider and provider.oauth == "outlook" and domain not in provider.domains
            if tenant or at_work:
                source["oauth"]["tenant"] = tenant or domain
    filterd.accounts.add(name, source, _sink(mail, rest), password, output.say, _read_line)
    _say_added(filterd, name, "See what it would do: filterd run --once --dry-run")


def _add_reader(
    filterd: Filterd, name: str, url: str, user: str | None, secret: dict[str, str], rest: str | None
) -> None:
    if rest not in (None, "read"):
        raise UsageError("For a reader, --rest takes only `read`.")
    user = user or _ask("Your user name there", "the user name")
    password = None
    if not secret:
        output.note(
            "A reader has a password of its own for apps: see Profile in FreshRSS, or Settings, Integrations,\n"
            "Google Reader in Miniflux."
        )
        password = _ask("API password", "--password-file or --password-command", hide_input=True)
    if rest is None and output.interactive():
        output.say(
            "filterd can mark new entries that it does not pick as read, so that your unread list is the picks.\n"
            "Miniflux, which has no labels, shows them in no other way. `filterd moves undo` takes it back."
        )
        rest = "read" if typer.confirm("Mark them read?", default=False) else None
    source = {"type": "greader", "url": url if "://" in url else f"https://{url}", "user": user, **secret}
    sink = {"type": "greader"} | ({"rest": rest} if rest else {})
    filterd.accounts.add(name, source, sink, password, output.say, _read_line)
    _say_added(filterd, name, "Read its entries and stars: filterd run --once")


def _say_added(filterd: Filterd, name: str, next_step: str) -> None:
    output.say(f"Added {name} to {filterd.home.config}.")
    running = filterd.home.runner()
    output.say(f"Have the daemon read it: kill -HUP {running}" if running else next_step)


def _sink(mail: Treatment | None, rest: str | None) -> dict[str, str] | None:
    if mail is None and output.interactive():
        if rest is None:
            output.say(
                "filterd can calm your inbox: newsletters and list mail that match none of your interests move to a\n"
                "folder called Later. Mail from people stays, nothing is deleted, and `filterd moves undo` puts it back."
            )
            rest = "Later" if typer.confirm("Move them to Later?", default=False) else None
        output.say(
            "Picks get a folder per interest. filterd can copy picked mail there, move it, tag it, leave it in the\n"
            "inbox, or (none) only read this account."
        )
        question, usual = "copy, move, tag, leave or none", "leave" if rest else "copy"
        while (answer := typer.prompt(question, default=usual)) not in list(Treatment):
            pass
        mail = Treatment(answer)
    if mail is Treatment.none and not rest:
        return None
    chosen = (
        Treatment.leave if mail is Treatment.none else mail or (Treatment.leave if rest else Treatment.copy)
    )
    return {"type": "imap", "mail": str(chosen)} | ({"rest": rest} if rest else {})


def login(
    context: typer.Context, account: Annotated[str, typer.Argument(help="Its name in the config.")]
) -> None:
    opened(context, Filterd).accounts.log_in(account, output.say, _read_line)
    output.say(f"Logged in to {account}. Its tokens now renew themselves.")


def _ask(question: str, instead: str, **options: Any) -> str:
    if not output.interactive():
        raise UsageError(f"Give {instead}, or run this on a terminal to be asked.")
    return str(typer.prompt(question, **options))


def _ask_password(provider: Provider | None) -> str | None:
    """None means OAuth2."""
    instead = "--password-file or --password-command"
    if provider is None:
        return _ask("Password", instead, hide_input=True)
    if provider.app_password is None:
        output.note("This provider has no app passwords, so filterd logs in by OAuth2.")
        return None
    output.note(f"The simplest way in is an app password. Make one at: {provider.app_password}")
    if not provider.oauth:
        return _ask("App password", instead, hide_input=True)
    return (
        _ask("App password (or Enter for OAuth2)", instead, hide_input=True, default="", show_default=False)
        or None
    )


def _oauth(provider: Provider | None, client_id: str | None, client_secret: str | None) -> dict[str, str]:
    if provider is None or provider.oauth is None:
        raise UsageError(
            "--client-id is for Gmail and Outlook. For another provider, write its oauth table by hand."
        )
    table = {
        "provider": provider.oauth,
        "client_id": client_id or _ask("OAuth2 client ID (see docs/providers.md)", "--client-id"),
    }
    if provider.oauth == "gmail":
        table["client_secret"] = client_secret or _ask(
            "OAuth2 client secret", "--client-secret", hide_input=True
        )
    return table


def _read_line(question: str) -> str:
    return str(typer.prompt(question)) if output.interactive() else sys.stdin.readline()
