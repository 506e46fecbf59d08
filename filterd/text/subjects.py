"""What stays the same in a subject as people reply to it."""

import re
import unicodedata

# Mail apps put their own language's word for "reply" or "forward" in front, and lists their name in brackets.
_PREFIX = re.compile(
    r"(?:re|fwd?|aw|antw|wg|sv|vs|vb|tr|rif?|r|i|res|enc|rv|odp|pd|ynt|ilt|atb|vá|απ|отв|ответ|回复|回覆|答复|转发|返信|답장|회신)"
    r" ?(?:[\[(^*]?\d{1,3}[\])]?)? ?: ?|\[[^\]]{0,60}\] ?"
)


def base_subject(subject: str) -> str:
    """Without prefixes, case and spaces. Apps fold a long subject wherever they like, even inside a word."""
    text, start = " ".join(unicodedata.normalize("NFKC", subject).casefold().split()), 0
    while (found := _PREFIX.match(text, start)) and found.end() < len(text):
        start = found.end()
    return text[start:].removesuffix("(fwd)").replace(" ", "")
