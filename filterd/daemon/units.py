"""systemd units."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from filterd.api import UsageError
from filterd.system.config import Settings

CREDENTIAL_STORE = Path("/etc/credstore")
_COMMON = """\
[Unit]
Description=filterd, a personal filter for feeds and mail
{after}
[Service]
Type=notify
{identity}ExecStart={command} run
ExecReload={command} service reload
{environment}{credentials}Restart=on-failure
RestartSec=30
# Status 2 is a wrong config, which a restart will not mend.
RestartPreventExitStatus=2
WatchdogSec=180
# A change of languages has every item counted again at the start.
TimeoutStartSec=30min
TimeoutStopSec=30
# The daemon ends its worker processes itself, and carries on if one is killed.
KillMode=mixed
OOMPolicy=continue
UMask=0077
# filterd gives each line its priority. One without is the interpreter's own complaint.
SyslogLevel=err
{sandbox}
[Install]
WantedBy={target}
"""
# Only for the system unit: `sudo` in a password command, and `sendmail` in a sink, must gain privileges.
_SANDBOX = """\
NoNewPrivileges=yes
ProtectSystem=strict
ProtectHome=read-only
{paths}PrivateTmp=yes
PrivateDevices=yes
PrivateUsers=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
CapabilityBoundingSet=
LockPersonality=yes
RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallFilter=~@privileged @resources
# Workers put a cap on their own memory.
SystemCallFilter=setrlimit
SystemCallErrorNumber=EPERM
"""
_NO_CREDENTIALS = '# For password_credential = "mail":\n#LoadCredential=mail:{folder}/mail\n'


def user_unit(
    command: Sequence[str], environment: Mapping[str, str], credentials: Iterable[str], folder: str
) -> str:
    """Values are taken as they are: pass users' text through `escape`."""
    return _COMMON.format(
        after="",
        identity="",
        command=" ".join(command),
        environment=_environment(environment),
        credentials=_credentials(credentials, folder),
        sandbox="",
        target="default.target",
    )


def system_unit(
    command: Sequence[str], environment: Mapping[str, str], credentials: Iterable[str], user: str, paths: str
) -> str:
    return _COMMON.format(
        after="Wants=network-online.target\nAfter=network-online.target\n",
        identity=f"User={user}\n",
        command=" ".join(command),
        environment=_environment(environment),
        credentials=_credentials(credentials, str(CREDENTIAL_STORE)),
        sandbox=_SANDBOX.format(paths=paths),
        target="multi-user.target",
    )


def access(writable: Iterable[Path], readable: Iterable[Path]) -> str:
    """Everything is readable already, except what the service's private /tmp hides."""
    settings = [("BindPaths" if _hidden(path) else "ReadWritePaths", path) for path in map(direct, writable)]
    settings += [("BindReadOnlyPaths", path) for path in map(direct, readable) if _hidden(path)]
    return "".join(f"{name}={quote(f'-{path}')}\n" for name, path in dict.fromkeys(settings))


def direct(path: Path) -> Path:
    """systemd ignores a path with `..` in it."""
    return path.resolve() if ".." in path.parts else path


def configured_paths(
    settings: Settings, config_folder: Path, user_home: Path
) -> tuple[list[Path], list[Path]]:
    """The writable and the readable. Read from the bare options, as root must not import a user's plugins."""
    filed_into = {section.plugin_options.get("account") for section in settings.sinks.values()}
    writable: list[Path] = []
    readable: list[Path] = []
    for sections, are_sinks in ((settings.sources, False), (settings.sinks, True)):
        for name, section in sections.items():
            for key, value in section.plugin_options.items():
                if isinstance(value, str) and (key == "path" or key.endswith("_file")):
                    path = user_home / value[2:] if value.startswith("~/") else config_folder / value
                    (writable if key == "path" and (are_sinks or name in filed_into) else readable).append(
                        path
                    )
    return writable, readable


def configured_credentials(settings: Settings) -> list[str]:
    sections = (*settings.sources.values(), *settings.sinks.values())
    return sorted(
        {
            str(value)
            for each in sections
            for key, value in each.plugin_options.items()
            if key.endswith("_credential")
        }
    )


def escape(text: object) -> str:
    if not str(text).isprintable():
        raise UsageError(f"A unit cannot hold {text!r}.")
    return str(text).replace("%", "%%")


def quote(text: object) -> str:
    # In a list of paths to bind, a bare colon would start the destination.
    return _quoted(escape(text), ":")


def _quoted(text: str, special: str = "") -> str:
    if not set(text) & set(" \"'\\;" + special):
        return text
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))


def _hidden(path: Path) -> bool:
    return path.is_relative_to("/tmp") or path.is_relative_to("/var/tmp")


def _environment(values: Mapping[str, str]) -> str:
    return "".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in values.items())


def _credentials(names: Iterable[str], folder: str) -> str:
    lines = "".join(f"LoadCredential={escape(name)}:{folder}/{escape(name)}\n" for name in names)
    return lines or _NO_CREDENTIALS.format(folder=folder)
