"""Optional dependencies."""

from importlib.util import find_spec

from filterd.api import FilterdError


def require_extra(extra: str, *modules: str) -> None:
    """Checks without importing, which for these libraries takes a second."""
    if not all(map(find_spec, modules)):
        raise FilterdError(
            f'This needs the extra "{extra}". In filterd\'s source folder, with its environment active, '
            f'run: pip install ".[{extra}]"'
        )
