"""What the templates can use."""

import secrets
from datetime import datetime

from jinja2 import Environment

from filterd.api import Enclosure
from filterd.formats.references import fields_of
from filterd.kit import media
from filterd.kit.urls import site_of, without_secrets
from filterd.text.wording import ago, count
from filterd.web.common import here
from filterd.web.direction import direction
from filterd.web.messages import for_the_page


def equip(templates: Environment) -> None:
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.globals.update(here=here, nonce=secrets.token_urlsafe)
    templates.filters.update(
        ago=ago,
        counted=count,
        day=_day,
        direction=direction,
        enclosure=media.label,
        for_the_page=for_the_page,
        medium=_medium,
        moment=_moment,
        percent="{:.0%}".format,
        reference=fields_of,
        site=site_of,
        without_secrets=without_secrets,
    )


def _moment(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%A, %H:%M")


def _day(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%-d %B")


def _medium(enclosure: Enclosure) -> str | None:
    """The element that plays it."""
    return next((kind for kind in ("audio", "video") if enclosure.type.startswith(f"{kind}/")), None)
