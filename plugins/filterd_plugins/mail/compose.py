"""Feed items and notices as messages."""

import hashlib
import html
from datetime import datetime

from filterd.api import Notice, Pick
from filterd.kit import media
from filterd.kit.html import sanitise
from filterd.kit.mail import own_message

STORY_HEADER = "X-Filterd-Story"
_PAGE = """<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<style>img {{ max-width: 100%; height: auto }} pre {{ white-space: pre-wrap }}
blockquote {{ margin-left: 0; padding-left: 1em; border-left: 3px solid #8884 }}</style></head>
<body><div style="max-width:40em;margin:0 auto;padding:8px;font:17px/1.55 Georgia,serif;overflow-wrap:break-word">
<p style="{small};margin:0">{byline}</p>
<h1 style="font:600 24px/1.25 system-ui,sans-serif;margin:6px 0 18px">{title}</h1>
{body}
{link}
<p style="{small};border-top:1px solid #8884;padding-top:12px;margin-top:24px">{footer}</p>
</div></body></html>
"""
_SMALL = "font:14px/1.5 system-ui,sans-serif;color:#767676"


def story_of(pick: Pick) -> str:
    """Names the item in the same way in every home, which its ref does not."""
    # The source's query is blanked, so there the link tells two feeds of one site apart.
    names = pick.source, pick.item.id, *[pick.item.url] * ("?" in pick.source)
    return hashlib.blake2b(ascii(names).encode(), digest_size=12).hexdigest()


def pick_message(pick: Pick, *, images: bool) -> bytes:
    item = pick.item
    title = item.headline
    byline = " · ".join(filter(None, [pick.source_title, item.author]))
    footer = [f"Picked for {pick.why}."]
    sender = pick.source_title
    if pick.roundup:
        footer.append(f"From “{pick.roundup.title}”.")
        # The account's name would not say which newsletter it was.
        sender = item.author.partition(" <")[0] if item.private and item.author else sender
    if pick.also:
        footer.append(f"Also in {', '.join(pick.also)}.")
    footer.append(f"Star it for more like this, or move it to “Not interested”. Item {pick.number}.")
    message = own_message(sender, title, pick.ref, item.published or pick.picked)
    message[STORY_HEADER] = story_of(pick)
    message.set_content(
        "\n\n".join(
            filter(
                None,
                [
                    f"{title}\n{byline}",
                    item.url,
                    *media.as_lines(item),
                    item.text,
                    "-- \n" + "\n".join(footer),
                ],
            )
        )
    )
    address = html.escape(item.url or "")
    message.add_alternative(
        _PAGE.format(
            small=_SMALL,
            byline=html.escape(byline),
            title=f'<a href="{address}" style="color:inherit;text-decoration:none">{html.escape(title)}</a>'
            if address
            else html.escape(title),
            body=sanitise(media.as_html(item), images=images),
            link=f'<p style="font-family:system-ui,sans-serif"><a href="{address}">Read on the web →</a></p>'
            if address
            else "",
            footer="<br>".join(map(html.escape, footer)),
        ),
        subtype="html",
    )
    return message.as_bytes()


def notice_message(notice: Notice, now: datetime) -> bytes:
    message = own_message("filterd", notice.title, notice.key, now)
    message.set_content(f"{notice.text}\n\n`filterd status` shows how things stand now.")
    return message.as_bytes()
