"""Passwords and tokens, read when needed and never logged."""

import os
import selectors
import shlex
import subprocess
import time
from pathlib import Path

from filterd.api import Config, FilterdError

_COMMAND_SECONDS = 30
_MAX_SECRET = 1_000_000


def read_secret(config: Config, name: str) -> str:
    """The first line from the option `<name>_command`, `<name>_file` or `<name>_credential`."""
    if command := getattr(config, f"{name}_command", None):
        origin, content = f"{name}_command", _run(f"{name}_command", command)
    elif path := getattr(config, f"{name}_file", None):
        origin, content = str(path), _read(Path(path))
    elif credential := getattr(config, f"{name}_credential", None):
        origin, content = f"the credential {credential}", _read(_credential_path(credential))
    else:
        raise FilterdError(f"Set {name}_command, {name}_file or {name}_credential.")
    if len(content) > _MAX_SECRET:
        raise FilterdError(f"The {name} from {origin} is longer than {_MAX_SECRET // 10**6} MB.")
    try:
        secret = content.decode("utf-8-sig").partition("\n")[0].removesuffix("\r")
    except UnicodeDecodeError:
        raise FilterdError(f"The {name} from {origin} is not UTF-8 text.") from None
    if not secret:
        raise FilterdError(f"The {name} from {origin} is empty.")
    return secret


def _credential_path(name: str) -> Path:
    if folder := os.environ.get("CREDENTIALS_DIRECTORY"):
        return Path(folder, name)
    raise FilterdError(
        f"The credential {name} exists only inside the systemd service. "
        "Elsewhere, set CREDENTIALS_DIRECTORY to a folder that holds it."
    )


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_SECRET + 1)
    except OSError as error:
        raise FilterdError(f"Cannot read {path}: {error.strerror}.") from None


def _run(option: str, command: str) -> bytes:
    # The user wrote this line in their own config, and expects pipes and ~ to work in it.
    # Its output and its arguments stay out of errors: either may hold the secret.
    end, output, nothing = time.monotonic() + _COMMAND_SECONDS, b"", subprocess.DEVNULL
    with (
        subprocess.Popen(
            command, shell=True, env=os.environ, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing
        ) as process,
        selectors.PollSelector() as pipe,
    ):
        assert process.stdout
        pipe.register(process.stdout, selectors.EVENT_READ)
        try:
            while pipe.select(end - time.monotonic()) and (part := os.read(process.stdout.fileno(), 65536)):
                if len(output := output + part) > _MAX_SECRET:
                    return output
            status = process.wait(end - time.monotonic())
        except subprocess.TimeoutExpired:
            raise FilterdError(
                f"{option} gave no answer in {_COMMAND_SECONDS} seconds. Is it waiting for a passphrase?"
            ) from None
        finally:
            process.kill()
    if status:
        program = shlex.quote(command.split()[0].partition("=")[0])
        sandbox = " If it works there, the service's sandbox may be in its way." * (
            "INVOCATION_ID" in os.environ
        )
        raise FilterdError(
            f"{option} ({program}) failed with status {status}. Run it by hand to see why.{sandbox}"
        )
    return output
