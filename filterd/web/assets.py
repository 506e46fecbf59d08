"""Scripts and styles, at addresses that change with their content, so that a browser asks for each only once."""

import hashlib
from pathlib import Path

from flask import Blueprint, Response, send_from_directory

_FOLDER = Path(__file__).with_name("static")
# One version for all, since the scripts import each other by relative addresses.
_VERSION = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_FOLDER.iterdir())))).hexdigest()[:12]
_YEAR = 365 * 86400

views = Blueprint("assets", __name__)


@views.get(f"/static/{_VERSION}/<name>")
def file(name: str) -> Response:
    return send_from_directory(_FOLDER, name, max_age=_YEAR)
