"""Reading the page's answers without a browser."""

import html
import re


def text_of(answer):
    return html.unescape(" ".join(re.sub(r"<[^>]+>", "", answer.text).split()))


def field(answer, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', answer.text)[1])
