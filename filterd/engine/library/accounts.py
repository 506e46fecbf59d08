"""Trying a mail account out, and then writing it into the config."""

import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import tomlkit

from filterd.api import LogsIn, UsageError
from filterd.engine.core import Core
from filterd.engine.hosting.context import Instances, check_config
from filterd.engine.hosting.trials import scratch_core
from filterd.host.config import Settings, read_config
from filterd.host.validation import validate
from filterd.kit.files import write_atomically

Say = Callable[[str], None]
Ask = Callable[[str], str]


def log_in(core: Core, account: str, say: Say, ask: Ask) -> None:
    source = core.source(account)
    with closing(Instances(core, keep_state=False)) as instances:
        plugin = instances.get(source).plugin
        if not isinstance(plugin, LogsIn):
            raise UsageError(f"The source {account} needs no login.")
        plugin.login(say, ask)
    core.store.endpoints.update(source.id, due=0)


def check_name(core: Core, name: str) -> None:
    if not re.fullmatch(r"[\w-]{1,40}", name, re.ASCII):
        raise UsageError("An account's name is made of letters, digits, - and _.")
    if name in core.settings.sources or _sink_name(name) in core.settings.sinks:
        raise UsageError(f"{core.home.config} already has {name}. Choose another name with --name.")


def add_account(
    core: Core,
    name: str,
    source: Mapping[str, Any],
    sink: Mapping[str, Any] | None,
    password: str | None,
    say: Say,
    ask: Ask,
) -> None:
    """Nothing is kept unless the account works. The rest of the config stays as the user wrote it."""
    check_name(core, name)
    secret = core.home.config_folder / "secrets" / name
    if password is not None:
        if secret.exists():
            raise UsageError(f"{secret} is in the way. Remove it, or use it with --password-file.")
        source = {**source, "password_file": str(secret)}
    tables = {"sources": {name: source}} | (
        {"sinks": {_sink_name(name): {**sink, "account": name}}} if sink else {}
    )
    text = "\n\n".join(filter(None, [read_config(core.home.config).rstrip(), tomlkit.dumps(tables)]))
    try:
        settings = validate(Settings, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"The account cannot be appended to {core.home.config} ({error}). Add it by hand."
        ) from None
    try:
        if password is not None:
            write_atomically(secret, password.encode())
        _try_out(core, settings, name, say, ask)
    except BaseException:
        if password is not None:
            secret.unlink(missing_ok=True)
        raise
    write_atomically(core.home.config.resolve(), text.encode())


def _try_out(core: Core, settings: Settings, name: str, say: Say, ask: Ask) -> None:
    with scratch_core(core.home, settings, core.clock) as trial, closing(Instances(trial)) as instances:
        check_config(trial)
        if "oauth" in settings.sources[name].plugin_options:
            log_in(trial, name, say, ask)
        for endpoint in (trial.source(name), trial.store.endpoints.named("sink", _sink_name(name))):
            for finding in instances.get(endpoint).plugin.check() if endpoint else ():
                say(finding)


def _sink_name(account: str) -> str:
    return f"{account}-folders"
