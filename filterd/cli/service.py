"""`filterd service`."""

import os
import pwd
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import filterd
from filterd.api import FilterdError, UsageError
from filterd.cli import output
from filterd.cli.common import home_of
from filterd.daemon import units
from filterd.daemon.reloading import request_reload
from filterd.kit.files import make_folder
from filterd.system.config import Settings, load_settings
from filterd.system.home import Home

app = typer.Typer(no_args_is_help=True)


@app.command()
def install(
    context: typer.Context,
    system: Annotated[
        bool, typer.Option("--system", help="Write a hardened system unit. Needs root.")
    ] = False,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --system: whose home it serves.")
    ] = None,
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the unit instead of writing it.")
    ] = False,
) -> None:
    """Write a systemd unit for this installation."""
    if system != (user is not None):
        raise UsageError("--system and --user NAME go together.")
    if user is None:
        path = Path(
            os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user/filterd.service"
        )
        unit = _user_unit(home_of(context), only_print=only_print)
        advice = (
            f"Start it:                    {_start('systemctl --user')}\n"
            "Keep it alive after logout:  loginctl enable-linger\n"
            "Read its log:                journalctl --user -u filterd -f"
        )
    else:
        path = Path("/etc/systemd/system/filterd.service")
        unit = _system_unit(context.find_root().params.get("home"), user, prepare=not only_print)
        advice = (
            f"Start it:      {_start('systemctl')}\n"
            "Read its log:  journalctl -u filterd -f\n"
            "Run this again after adding a Maildir, a credential or a sink that writes files."
        )
    if only_print:
        print(unit, end="")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(unit)
    output.say(f"Wrote {path}\n\n{advice}")


@app.command()
def reload(context: typer.Context) -> None:
    """Have the daemon read its config again, and wait until it has. Fails if the config is refused."""
    request_reload(home_of(context))


def _start(systemctl: str) -> str:
    """`enable --now` would leave a service that is running under its old unit."""
    return f"{systemctl} daemon-reload && {systemctl} enable filterd && {systemctl} restart filterd"


def _credentials(settings: Settings, folder: Path, *, only_print: bool) -> list[str]:
    """Without the file of one, systemd does not start the service at all."""
    names = units.configured_credentials(settings)
    # Only root may look into the system's store.
    with suppress(PermissionError):
        if missing := [str(folder / name) for name in names if not (folder / name).exists()]:
            trouble = f"The config names a credential whose file is missing: {', '.join(missing)}."
            if not only_print:
                raise UsageError(f"{trouble} Put the secret there, and run this again.")
            output.note(trouble)
    return names


def _user_unit(home: Home, *, only_print: bool) -> str:
    # Password commands are looked for on the same PATH as in this shell.
    environment = _home_variables(home) | {"PATH": units.escape(os.environ.get("PATH", os.defpath))}
    folder = units.direct(home.config_folder / "secrets")
    credentials = _credentials(load_settings(home.config), folder, only_print=only_print)
    return units.user_unit(_command(), environment, credentials, units.escape(folder))


def _system_unit(chosen: Path | None, user: str, *, prepare: bool) -> str:
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise UsageError(f"There is no user called {user}.") from None
    if prepare and os.geteuid():
        raise FilterdError("Only root can write a system unit. Use sudo, or --print.")
    own = Path(account.pw_dir)
    home = Home.locate(chosen) if chosen or account.pw_uid == os.geteuid() else Home.under(own)
    settings = load_settings(home.config)
    credentials = _credentials(settings, units.CREDENTIAL_STORE, only_print=not prepare)
    writable, readable = units.configured_paths(settings, home.config_folder, own)
    writable.insert(0, home.data_folder)
    if prepare:
        # The sandbox can only open up folders that exist.
        for folder in map(units.direct, writable):
            for made in make_folder(folder, 0o700 if folder == units.direct(home.data_folder) else 0o755):
                os.chown(made, account.pw_uid, account.pw_gid)
    sections = (*settings.sources.values(), *settings.sinks.values())
    if any(key.endswith("command") for each in sections for key in each.plugin_options):
        output.note(
            "In the sandbox a command cannot write to the home, reach a keyring, or gain rights as sudo and "
            "sendmail do. If yours must, use password_credential or the user unit."
        )
    program = [Path(sys.prefix), Path(sys.base_prefix), Path(filterd.__file__).parents[1], home.config_folder]
    paths = units.access(writable, [path for path in (*program, *readable) if path not in writable])
    return units.system_unit(_command(), _home_variables(home), credentials, user, paths)


def _command() -> list[str]:
    script = units.direct(Path(sysconfig.get_path("scripts"), "filterd"))
    return [units.quote(script)] if script.exists() else [units.quote(sys.executable), "-P", "-m", "filterd"]


def _home_variables(home: Home) -> dict[str, str]:
    if home.config_folder == home.data_folder:
        return {"FILTERD_HOME": units.escape(home.data_folder)}
    return {
        "XDG_CONFIG_HOME": units.escape(home.config_folder.parent),
        "XDG_DATA_HOME": units.escape(home.data_folder.parent),
    }
