"""What keeps a reply in its thread, though its subject or its headers have changed on the way."""

import base64

import pytest

from filterd.kit import envelopes, mail
from filterd.text.subjects import base_subject, lasting_parts
from support.mail import message

SAME = [
    *(
        ("Tea at four", tagged.format("Re: Tea at four"))
        for tagged in (
            *(
                "#External: {}",
                "EXTERNAL: {}",
                "EXTERNAL {}",
                "{} [EXTERNAL]",
                "{} - External Email",
                "{} #ext",
            ),
            *("***SPAM*** {}", "{{Extern}} {}", "(Outside sender) {}", "CAUTION - {}", "⚠ Not from us | {}"),
            *("Re: EXT: Re: EXT: Re: EXT: {}", "{} (encrypted) [EXT]", "<External> {}"),
        )
    ),
    ("Q: tea (green)", "EXTERNAL: Re: Q: tea (green) [EXT]"),
    ("[a/b] [WIP] Crash at start (PR #412)", "Re: [a/b] Read empty files (PR #412)"),
    ("b | Draft: Crash at start (!7)", "Re: b | Read empty files (!7)"),
    ("[Bug 5521] New: Crash at start", "[Bug 5521] Empty files are not read"),
    ("[JIRA] (GAUGE-12) Crash at start", "[JIRA] (GAUGE-12) Empty files are not read"),
    ("Cake (was: Tea at four)", "Re: Cake"),
]
OTHER = [
    ("Tea at four", "Cake (was: Tea at four)"),
    ("Tea at four", "Cake, was: Re: Tea at four"),
    ("[list] Tea at four", "Re: [list] Cake"),
    ("EXTERNAL: Tea [EXT]", "EXTERNAL: Cake [EXT]"),
    ("Tea - External", "Cake - External"),
    ("[a/b] Crash (#412)", "[a/b] Units (#413)"),
]


def test_a_tag_or_a_tickets_new_title_is_no_new_subject():
    assert [pair for pair in SAME + OTHER if set.intersection(*map(lasting_parts, pair))] == SAME


def test_a_reply_still_has_the_key_that_earlier_formats_stored():
    assert all(base_subject(subject) in lasting_parts(subject) for pair in SAME + OTHER for subject in pair)


def index(conversation, replies=0):
    return base64.b64encode(bytes([conversation]) * 22 + b"reply" * replies).decode()


@pytest.mark.parametrize(
    ("first", "reply", "threads"),
    [
        ({}, {"Subject": "#External: Re: Tea", "References": "<1@a.example>"}, 1),
        ({}, {"Subject": "Re: Cake", "References": "<1@a.example>"}, 2),
        (
            {"From": "notifications@example.org"},
            {"From": "notifications@example.org", "Subject": "Re: Cake", "References": "<1@a.example>"},
            1,
        ),
        ({"Thread_Index": index(1)}, {"Subject": "RE: Tea", "Thread_Index": index(1, 12)}, 1),
        ({"Thread_Index": index(1)}, {"Subject": "RE: Tea", "Thread_Index": index(2, 1)}, 2),
        ({"Thread_Index": "é"}, {"Subject": "RE: Tea", "Thread_Index": "A"}, 2),
    ],
)
def test_a_thread_has_one_line_in_the_inbox(app, news, first, reply, threads):
    for folder in ("cur", "new", "tmp"):
        (app.home / "mail" / folder).mkdir(parents=True)
    app.configure(sources={"mail": {"type": "maildir", "path": "mail"}})
    app("interest", "add", "all", "--always", "sender:example.org")
    app.cycle()
    for name, headers in enumerate([first | {"Subject": "Tea", "Message_ID": "<1@a.example>"}, reply]):
        (app.home / f"mail/new/{name}").write_bytes(message(news.about("rail"), **headers).as_bytes())
    app.cycle()
    assert (len(app.items()), len(app.json("inbox"))) == (2, threads)


@pytest.mark.parametrize(
    "value",
    [
        "<mailto:leave@a.example>,\n <https://a.example/leave?id=7&k=a_b>",
        "=?us-ascii?Q?=3Chttps=3A=2F=2Fa=2Eexam?=\n =?us-ascii?Q?ple=2Fleave=3Fid=3D7&k=3Da=5Fb=3E?=",
        "=?utf-8?B?PGh0dHBzOi8vYS5leGFtcGxlL2xlYXZlP2lkPTcmaz1hX2I+?=",
    ],
)
def test_the_address_to_unsubscribe_may_be_encoded(value):
    header = mail.parse_header(f"List-Unsubscribe: {value}\n\n".encode())
    assert envelopes.envelope(header).unsubscribe == "https://a.example/leave?id=7&k=a_b"
