"""Which mail must not be taken out of the inbox."""

import email.utils
from collections.abc import Set

from filterd.kit import mail
from filterd_plugins.mail.finding import Found
from filterd_plugins.mail.mailbox import Letter, Mailbox

_REFERENCES_CHECKED = 10


def reason_to_stay(mailbox: Mailbox, found: Found, own: Set[str], *, personal_mail: bool) -> str | None:
    """`own` are the user's addresses. `personal_mail` lets personal mail be moved."""
    if not mail.is_bulk(found.letter.message) and not personal_mail:
        return "it is personal mail"
    if _answers_the_user(mailbox, found, own):
        return "it replies to your own mail"
    return None


def _answers_the_user(mailbox: Mailbox, found: Found, own: Set[str]) -> bool:
    letter = found.letter
    references = mail.replies_to(letter.message)
    if not references:
        return False
    if not mail.is_bulk(letter.message) or own & _addresses(letter, "to", "cc"):
        return True
    # The user's own post is among their sent mail, or came back to them through the list.
    sent = [each.name for each in mailbox.folders() if each.role == "sent"]
    for name in [*sent, *([found.folder] if own else [])]:
        mailbox.open(name)
        for reference in {*references[:_REFERENCES_CHECKED], references[-1]}:
            uids = mailbox.with_header("message-id", reference)
            if uids and (
                name in sent or any(own & _addresses(each, "from") for each in mailbox.letters(uids[:5]))
            ):
                return True
    return False


def _addresses(letter: Letter, *headers: str) -> set[str]:
    values = [value for name in headers if (value := mail.raw_header(letter.message, name))]
    return {address.lower() for _, address in email.utils.getaddresses(values)}
