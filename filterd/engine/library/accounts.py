"""Trying a mail account or a reader out, and then writing it into the config."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit

from filterd.api import LogsIn, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.plugins.instances import Borrow, Instances
from filterd.engine.plugins.trials import OpenSandbox
from filterd.kit.files import write_atomically
from filterd.model import Endpoint
from filterd.store.store import Store
from filterd.system.config import Settings, read_config
from filterd.system.home import Home
from filterd.system.validation import validate

Say = Callable[[str], None]
Ask = Callable[[str], str]


@dataclass
class Accounts:
    _store: Store
    _settings: Settings
    _home: Home
    _catalog: Catalog
    _borrow: Borrow
    _sandbox: OpenSandbox

    def log_in(self, account: str, say: Say, ask: Ask) -> None:
        source = self._catalog.source(account)
        with self._borrow() as instances:
            _log_in(instances, source, say, ask)
        self._store.endpoints.update(source.id, due=0)

    def check_name(self, name: str, kind: str = "imap") -> None:
        if not re.fullmatch(r"[\w-]{1,40}", name, re.ASCII):
            raise UsageError("An account's name is made of letters, digits, - and _.")
        if name in self._settings.sources or _sink_name(name, kind) in self._settings.sinks:
            raise UsageError(f"{self._home.config} already has {name}. Choose another name with --name.")

    def add(
        self,
        name: str,
        source: Mapping[str, Any],
        sink: Mapping[str, Any] | None,
        password: str | None,
        say: Say,
        ask: Ask,
    ) -> None:
        """Nothing is kept unless the account works. The rest of the config stays as the user wrote it."""
        self.check_name(name, source["type"])
        secret = self._home.config_folder / "secrets" / name
        if password is not None:
            if secret.exists():
                raise UsageError(f"{secret} is in the way. Remove it, or use it with --password-file.")
            source = {**source, "password_file": str(secret)}
        tables = {"sources": {name: source}} | (
            {"sinks": {_sink_name(name, source["type"]): {**sink, "account": name}}} if sink else {}
        )
        text = "\n\n".join(filter(None, [read_config(self._home.config).rstrip(), tomlkit.dumps(tables)]))
        try:
            settings = validate(Settings, tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise UsageError(
                f"The account cannot be appended to {self._home.config} ({error}). Add it by hand."
            ) from None
        try:
            if password is not None:
                write_atomically(secret, password.encode())
            self._try_out(settings, name, say, ask)
        except BaseException:
            if password is not None:
                secret.unlink(missing_ok=True)
            raise
        write_atomically(self._home.config.resolve(), text.encode())

    def _try_out(self, settings: Settings, name: str, say: Say, ask: Ask) -> None:
        with self._sandbox(settings) as trial:
            trial.configuration.check()
            source = trial.endpoints["source", name]
            if "oauth" in settings.sources[name].plugin_options:
                _log_in(trial.instances, source, say, ask)
            for endpoint in (source, trial.endpoints.get(("sink", _sink_name(name, source.type)))):
                for finding in trial.instances.get(endpoint).plugin.check() if endpoint else ():
                    say(finding)


def _log_in(instances: Instances, source: Endpoint, say: Say, ask: Ask) -> None:
    plugin = instances.get(source).plugin
    if not isinstance(plugin, LogsIn):
        raise UsageError(f"The source {source.name} needs no login.")
    plugin.login(say, ask)


def _sink_name(account: str, kind: str) -> str:
    return f"{account}-labels" if kind == "greader" else f"{account}-folders"
