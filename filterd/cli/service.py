"""`filterd service`."""

import os
import pwd
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

import filterd
from filterd.api import FilterdError, UsageError
from filterd.cli import output
from filterd.cli.common import home_of
from filterd.daemon import units
from filterd.host.config import load_settings
from filterd.host.home import Home

app = typer.Typer(help="Run filterd under systemd.", no_args_is_help=True)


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
        unit = _user_unit(home_of(context))
        advice = (
            "Start it:                    systemctl --user daemon-reload && systemctl --user enable --now filterd\n"
            "Keep it alive after logout:  loginctl enable-linger\n"
            "Read its log:                journalctl --user -u filterd -f"
        )
    else:
        path = Path("/etc/systemd/system/filterd.service")
        unit = _system_unit(context.find_root().params.get("home"), user, prepare=not only_print)
        advice = (
            "Start it:      systemctl daemon-reload && systemctl enable --now filterd\n"
            "Read its log:  journalctl -u filterd -f\n"
            "Run this again after adding a Maildir, a credential or a sink that writes files."
        )
    if only_print:
        print(unit, end="")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(unit)
    output.say(f"Wrote {path}\n\n{advice}")


def _user_unit(home: Home) -> str:
    # Password commands are looked for on the same PATH as in this shell.
    environment = _home_variables(home) | {"PATH": units.escape(os.environ.get("PATH", os.defpath))}
    credentials = units.configured_credentials(load_settings(home.config))
    return units.user_unit(
        _command(), environment, credentials, units.escape(units.direct(home.config_folder / "secrets"))
    )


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
    writable, readable = units.configured_paths(settings, home.config_folder, own)
    writable.insert(0, home.data_folder)
    if prepare:
        # The sandbox can only open up folders that exist.
        for folder in map(units.direct, writable):
            for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
                missing.mkdir(mode=0o700 if missing == home.data_folder else 0o755)
                os.chown(missing, account.pw_uid, account.pw_gid)
    if any(key.endswith("_command") for each in settings.sources.values() for key in each.plugin_options):
        output.note(
            "In the sandbox a password command cannot write to the home or reach a keyring. "
            "If yours must, use password_credential."
        )
    program = [Path(sys.prefix), Path(sys.base_prefix), Path(filterd.__file__).parents[1], home.config_folder]
    paths = units.access(writable, [path for path in (*program, *readable) if path not in writable])
    return units.system_unit(
        _command(), _home_variables(home), units.configured_credentials(settings), user, paths
    )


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
