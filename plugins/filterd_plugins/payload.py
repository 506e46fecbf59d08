"""The JSON that the `webhook` and `command` sinks send."""

import json
from dataclasses import asdict

from filterd.api import Notice, Pick
from filterd.kit import media


def pick_json(pick: Pick) -> bytes:
    item = pick.item
    fields = {
        "type": "pick",
        "key": pick.key,
        "id": pick.number,
        "title": item.title,
        "headline": item.headline,
        "text": item.text,
        "url": item.url,
        "author": item.author,
        "published": item.published and item.published.isoformat(),
        **media.as_json(item),
        "source": pick.source,
        "roundup": pick.roundup and {"id": pick.roundup.number, "title": pick.roundup.title},
        "interest": pick.interest,
        "interests": list(pick.interests),
        "probability": pick.probability,
        "guess": pick.guess,
        "why": pick.why,
    }
    return json.dumps(fields).encode() + b"\n"


def notice_json(notice: Notice) -> bytes:
    return json.dumps({"type": "notice", **asdict(notice)}).encode() + b"\n"
