"""Invented stories and essays, in the layouts that newsletters and other mail have today."""

# ruff: noqa: E501

import random
import re
import textwrap
from dataclasses import dataclass
from email.message import EmailMessage
from html import escape

from filterd.api import Item
from filterd.kit import mail

_NEWS = """
Harbour tunnel opens two years late|Traffic began to flow under the estuary on Monday. The toll will be higher than promised, and cyclists must still take the ferry.
A faster way to vacuum large tables|The database's next version skips pages that have not changed. On a terabyte of orders, maintenance fell from hours to minutes.
Beavers return to the upper valley|Rangers counted eleven lodges along the river this spring. Farmers downstream report less flooding, but more felled orchards.
Central bank holds rates for a third time|Inflation in services has not eased, the governor said. Markets now expect the first cut in autumn at the earliest.
Telescope finds water around a young star|The disc holds three oceans' worth of vapour, close to where rocky planets form. Astronomers had expected the radiation to destroy it.
Why sourdough rises better in winter|A cool kitchen slows the yeast more than the bacteria. Bakers who tried a long proof got a taller loaf and a sharper taste.
Chip maker delays its northern factory|A shortage of skilled welders has set construction back by a year. The subsidy will be paid in stages instead of at once.
Night trains are selling out again|Three operators have added sleeper routes since January. Carriages are the bottleneck, since nobody has built any for decades.
Malaria vaccine passes its largest trial|Severe cases among infants fell by a third over four seasons. Clinics will need refrigerators that many villages lack.
The compiler that fits on a floppy disk|One retired engineer wrote it over six winters. It builds itself in a second, and its error messages are a delight to read.
Museum returns forty bronze plaques|The trustees voted unanimously after a decade of talks. Replicas will stay on display, with the history of the theft beside them.
Heat pumps outsell gas boilers at last|Installers say that word of mouth did more than any grant. Older houses still need larger radiators to stay comfortable.
Underdogs take the cup on penalties|The goalkeeper saved three kicks, playing with a broken finger. The club was nearly wound up only two summers ago.
Court strikes down the drone ban|Judges found that the council had no power over airspace. An appeal is likely, and the parks stay closed to pilots meanwhile.
Glaciers lost a tenth of their ice|Two dry winters left no snow to shield them from the sun. Several measuring stations have been given up for good.
A passkey flaw leaves old phones exposed|Researchers could copy credentials from handsets without a secure element. A patch is out, though many devices will never get it.
"""
_ESSAYS = {
    "What a year of beekeeping taught me": """
Starting with a single hive|I bought my first colony in April from a neighbour who was moving away. Everybody says to begin with two, so that you can compare them, and everybody is right. With one hive I could never tell whether the bees were ailing or merely resting.
The swarm that I failed to stop|By June the box was crowded and I missed the queen cells along the bottom of the frames. Half of the colony left on a warm afternoon. They hung in the pear tree for an hour while I looked for a ladder.
Mites are the real enemy here|Nothing in the books prepared me for how quietly a colony declines. I counted mites in August, late, and found far too many. The treatment worked, but the bees went into autumn weaker than they should have.
Was the honey worth the trouble|We took nine jars, which makes it the dearest honey that I have ever eaten. It tastes of lime blossom. I left the rest in the hive, since the bees had earned it more than I had.
What I will do differently next spring|I have ordered a second hive and joined the local club. I will inspect the frames every week from May, and write down what I see, because my memory of the colony proved worthless.
""",
    "Moving our queue into the database": """
Background|For six years our jobs went through a separate broker. It was fast, but a job could be sent for a row that was then rolled back, and we spent many nights on the consequences.
Design|A job is now a row, written in the same transaction as the change that calls for it. Workers claim rows with a lock that skips those already taken, so that none waits for another.
Measurements|One modest server handles four thousand jobs a second, which is ten times our peak. Latency rose by a few milliseconds. The table needs more frequent cleaning than the defaults give it.
Conclusion|We have one system fewer to run, and the nightly pages have stopped. If your load is like ours, try a table before you reach for a broker.
""",
    "The case for slower streets": """
1. Speed decides who survives|A person struck at thirty kilometres an hour usually lives, and at fifty often does not. No helmet or campaign changes that arithmetic, so the limit on a street is a choice about its residents.
2. Signs alone change very little|Drivers go as fast as the street feels safe. Towns that only swapped the signs saw average speed fall by a hair, while those that narrowed lanes and planted trees saw it drop at once.
3. Shops gain more than they fear|Traders always overestimate how many customers come by car. Where a street was calmed, people on foot lingered, and takings rose within two years.
4. Journeys take hardly any longer|In a town, drivers spend their time at junctions and not between them. A lower speed adds about a minute to a typical trip across the centre.
""",
}
SPONSOR = (
    "Ship dashboards in an afternoon",
    "Chartwell turns any spreadsheet into a live report that your whole team can use. Try it free for thirty days.",
    "https://chartwell.example/trial",
)
GREETING = (
    "Good morning, and welcome to the many new readers. It was a busy week, so let us get straight to it."
)
FOOTER = (
    '<p style="font-size:12px">You are receiving this because you signed up at our site. 12 Mill Lane, Exampleton.<br>'
    '<a href="https://letter.example/prefs">Update your preferences</a> or '
    '<a href="https://letter.example/leave">unsubscribe</a>.</p>'
)
TEXT_FOOTER = (
    "You are receiving this because you signed up at our site.\nUnsubscribe: https://letter.example/leave\n"
)
MENU = " | ".join(
    f'<a href="https://letter.example/{name}">{name}</a>' for name in ("Home", "Archive", "Jobs", "Shop")
)
TOP = f'<p><a href="https://letter.example/web">View this email in your browser</a></p><p>{MENU}</p>'


@dataclass(frozen=True)
class Story:
    title: str
    text: str
    url: str


NEWS = [
    Story(*line.split("|"), f"https://news{number}.example/2026/{line.split()[1].lower()}-{number}")
    for number, line in enumerate(_NEWS.strip().split("\n"))
]
ESSAYS = {
    title: [
        Story(*line.split("|"), f"https://source{n}.example/paper/{n}")
        for n, line in enumerate(text.strip().split("\n"))
    ]
    for title, text in _ESSAYS.items()
}


def some(seed, count=6):
    return random.Random(seed).sample(NEWS, count)


def message(subject, *, html=None, text=None, number=1):
    """A newsletter as it is sent."""
    sent = EmailMessage()
    sent["From"], sent["To"] = "The Weekly Letter <editor@letter.example>", "reader@example.org"
    sent["Subject"], sent["Message-ID"] = subject, f"<issue{number}@letter.example>"
    sent["Date"] = "Mon, 05 Jan 2026 08:00:00 +0000"
    sent["List-Unsubscribe"] = "<https://letter.example/leave>"
    sent.set_content(html or text, subtype="html" if html else "plain")
    return sent


def as_item(sent) -> Item:
    return mail.to_item(mail.parse_message(sent.as_bytes()), "issue")


def _each(template, stories, between=""):
    return between.join(
        template.format(
            n=n,
            title=escape(story.title, False),
            upper=story.title.upper(),
            text=story.text,
            wrapped=textwrap.fill(story.text, 72),
            indented=textwrap.fill(story.text, 72, initial_indent="   ", subsequent_indent="   "),
            cited=_cite(story),
            url=story.url,
            site=story.url.split("/")[2],
        )
        for n, story in enumerate(stories, 1)
    )


def _cite(story):
    """The text, with a link on some words in its first sentence."""
    return re.sub(r"^(\S+ \S+ )(\S+ \S+ \S+)", rf'\1<a href="{story.url}">\2</a>', story.text)


def _table(*rows):
    return "<table><tbody>" + "".join(f"<tr><td>{row}</td></tr>" for row in rows) + "</tbody></table>"


def _page(body):
    return {
        "html": _table(
            _table(TOP), _table(f"<h1>The Weekly Letter</h1><p>{GREETING}</p>"), body, _table(FOOTER)
        )
    }


def _with_sponsor(template, label, stories, between=""):
    parts = (stories[:2], [Story(*SPONSOR)], stories[2:])
    before, paid, after = (_each(template, part, between) for part in parts)
    return between.join((before, label + paid, after))


def headings(stories):
    return _page(
        _with_sponsor('<h2><a href="{url}">{title}</a></h2><p>{text}</p>', "<p>Sponsored</p>", stories)
    )


def headings_under_labels(stories):
    story = '<h3><a href="{url}">{title}</a></h3><p><em>{site}</em></p><p>{text}</p>'
    groups = (("Top story", stories[:1]), ("Around the world", stories[1:4]), ("And finally", stories[4:]))
    contents = _each('<li><a href="{url}">{title}</a></li>', stories)
    sections = "".join(f"<h2>{label}</h2>{_each(story, group)}" for label, group in groups)
    return _page(
        f"<p>In this issue:</p><ul>{contents}</ul>{sections}<p>That is all. See you next week, and do write in.</p>"
    )


def read_more(stories):
    story = '<h3>{title}</h3><p>{text}</p><p><a href="{url}">Read more →</a></p>'
    return _page(_with_sponsor(story, "<h4>A message from our sponsor</h4>", stories, "<hr>"))


def read_more_in_the_paragraph(stories):
    return _page(
        _each('<p><strong>{title}</strong></p><p>{text} <a href="{url}">Continue reading</a></p>', stories)
    )


def cards(stories):
    picture = '<a href="{url}"><img src="https://letter.example/{n}.jpg"></a>'
    button = _table('<a style="font-weight:bold;font-size:16px" href="{url}">Read the story</a>')
    words = _table(
        '<span style="font-size:11px">NEWS</span>',
        '<div style="font-size:22px;font-weight:700">{title}</div>',
        '<div style="font-size:15px">{text}</div>',
        button,
    )
    card = f"<table><tr><td>{picture}</td><td>{words}</td></tr></table>"
    return _page(_with_sponsor(card, _table("ADVERTISEMENT"), stories))


def unstyled_rows(stories):
    rows = '<tr><td class="a">{title}</td></tr><tr><td class="b">{text}</td></tr><tr><td><a href="{url}">More</a></td></tr>'
    return _page(f"<table>{_each(rows, stories)}</table>")


def minutes_to_read(stories):
    story = _table(
        '<div><span><a href="{url}"><strong>{title} (4 minute read)</strong></a><br><br><span>{text}</span></span></div>'
    )
    paid = _each(story.replace("4 minute read", "Sponsor"), [Story(*SPONSOR)])
    label = _table("<div>🚀</div>", "<h1><strong>{}</strong></h1>")
    referral = _table("<strong>Love the letter? Tell your friends and get rewards!</strong>") + _table(
        "Share your referral link below with friends to get free stickers and a mug!",
        '<a href="https://letter.example/refer/81">https://letter.example/refer/81</a>',
    )
    first, second = _each(story, stories[:3]), _each(story, stories[3:])
    return _page(
        _table("Together With Chartwell")
        + paid
        + label.format("Big News")
        + first
        + label.format("Quick Links")
        + second
        + referral
    )


def search_alert(stories):
    story = (
        '<h3 style="font-weight:normal;font-size:17px"><span style="font-size:11px;font-weight:bold">[PDF]</span> '
        '<a href="{url}" style="font-size:17px">{title}</a></h3>'
        '<div style="color:#006621">A Okafor, B Lindqvist - Journal of Examples, 2026</div><div>{text} …</div>'
        '<table><tr><td><a href="https://alerts.example/save?{n}"><img alt="Save" src="https://alerts.example/s.png"></a></td>'
        '<td><a href="https://alerts.example/share?{n}"><img alt="Share" src="https://alerts.example/t.png"></a></td></tr></table><br>'
    )
    end = '<p>This message was sent by Alerts because you follow new results.</p><a href="https://alerts.example/c">Cancel alert</a>'
    return {"html": f"<div>{_each(story, stories)}{end}</div>"}


def bullets(stories):
    return _page(
        "<h2>Worth your time</h2><ul>"
        + _each('<li><p><a href="{url}">{title}</a> — {text}</p></li>', stories)
        + "</ul>"
    )


def bold_openings(stories):
    return _page(_each('<p>{n}. <strong>{title}.</strong> {text} (<a href="{url}">{site}</a>)</p>', stories))


def line_breaks(stories):
    return _page(_each('<b>{title}</b><br>{text}<br><a href="{url}">{url}</a><br><br>', stories))


def headlines_only(stories):
    return _page(
        _each(
            '<p><a href="{url}">{title}</a><br><small>{site} // <a href="https://talk.example/{n}">comments</a></small></p>',
            stories,
        )
    )


def authors_first(stories):
    story = (
        '<div><div><a href="https://blogs.example/@writer{n}">Writer Number{n}</a> in <a href="https://blogs.example/p{n}">Ideas</a></div>'
        '<div><a href="{url}"><h2>{title}</h2><h3 style="font-weight:400;font-size:16px">{text}</h3></a></div>'
        "<div><span>6 min read</span></div></div>"
    )
    return _page(_each(story, stories))


def links_in_sentences(stories):
    return _page(_each("<h2>{title}</h2><p>{cited}</p>", stories))


def text_with_addresses_last(stories):
    body = _with_sponsor("{title}\n{wrapped}\n{url}\n\n", "--- SPONSOR ---\n\n", stories)
    return {"text": f"THE WEEKLY LETTER\n\n{textwrap.fill(GREETING)}\n\n{body}{TEXT_FOOTER}"}


def text_numbered(stories):
    contents, body = (
        _each("  {n}. {title}\n", stories),
        _each("{n}. {title}\n   <{url}>\n\n{indented}\n\n", stories),
    )
    return {"text": f"In this issue:\n\n{contents}\n{'=' * 60}\n\n{body}-- \n{TEXT_FOOTER}"}


def text_underlined(stories):
    body = _each("** {title} ({url})\n" + "-" * 60 + "\n{text}\n\n", stories)
    return {
        "text": f"View this email in your browser (https://letter.example/web)\n\n{GREETING}\n\n{body}{'=' * 60}\n{TEXT_FOOTER}"
    }


def text_with_footnotes(stories):
    body, notes = (
        _each(" {upper} (3 MINUTE READ) [{n}]\n\n{wrapped}\n\n", stories),
        _each("[{n}] {url}\n", stories),
    )
    return {"text": f"BIG NEWS\n\n{body}{TEXT_FOOTER}\nLinks:\n------\n{notes}"}


def text_between_rules(stories):
    return {
        "text": _each("{title}\n\n{wrapped}\n\nRead more: {url}\n\n" + "-" * 40 + "\n\n", stories)
        + TEXT_FOOTER
    }


def markdown(stories):
    return {
        "text": f"# The Weekly Letter\n\n{GREETING}\n\n"
        + _each("- [{title}]({url}): {text}\n", stories)
        + f"\n{TEXT_FOOTER}"
    }


def abstracts(stories):
    entry = (
        "-" * 78
        + "\n\\\\\nPaper:2601.0000{n}\nDate: Fri, 2 Jan 2026 10:00:00 GMT\n\nTitle: {title}\nAuthors: A. Okafor\n\\\\\n{indented}\n\\\\ ( {url} ,  12kb)\n"
    )
    return {"text": _each(entry, stories)}


def mailman_digest(stories):
    rule = "-" * 30
    post = "Message: {n}\nDate: Mon, 5 Jan 2026 0{n}:00:00 +0000\nFrom: writer{n} at example.org (Writer {n})\nTo: talk@lists.example\nSubject: {title}\n\n{wrapped}\n\n"
    topics, posts = _each("   {n}. {title} (Writer {n})\n", stories), _each(post, stories, f"{rule}\n\n")
    footer = f"{rule}\n\nSubject: Digest Footer\n\n{'_' * 47}\nTalk mailing list\n\n{rule}\n\nEnd of Talk Digest, Vol 3, Issue 4\n{'*' * 34}\n"
    return {
        "text": f"Send Talk mailing list submissions to\n\ttalk@lists.example\n\nToday's Topics:\n\n{topics}\n\n{'-' * 70}\n\n{posts}{footer}"
    }


ROUNDUPS = [
    *(
        headings,
        headings_under_labels,
        read_more,
        read_more_in_the_paragraph,
        cards,
        unstyled_rows,
        minutes_to_read,
    ),
    *(search_alert, bullets, bold_openings, line_breaks, headlines_only, authors_first, links_in_sentences),
    *(
        text_with_addresses_last,
        text_numbered,
        text_underlined,
        text_with_footnotes,
        text_between_rules,
        markdown,
    ),
    *(abstracts, mailman_digest),
]


def essay(parts):
    return _page(_each("<h2>{title}</h2><p>{cited}</p>", parts))


def essay_with_anchors(parts):
    picture = (
        '<figure><a href="https://cdn.example/{n}.png"><img src="https://cdn.example/{n}.png"></a></figure>'
    )
    return _page(_each('<h2><a href="#part{n}">{title}</a></h2><p>{cited}</p>' + picture, parts))


def essay_with_sources(parts):
    return _page(_each('<h2>{title}</h2><p>{text}</p><p>Source: <a href="{url}">{site}</a></p>', parts))


def essay_with_bold_openings(parts):
    return _page(_each("<p><b>{title}.</b> {cited}</p>", parts))


def essay_with_more_to_read(parts):
    more = _each('<h4><a href="{url}">{title}</a></h4><p>{text}</p>', NEWS[:3])
    return _page(_each("<h2>{title}</h2><p>{cited}</p>", parts) + f"<h3>More from us</h3>{more}")


def essay_with_references(parts):
    references = _each('<li><a href="{url}">{title}</a></li>', NEWS[:7])
    return _page(_each("<p>{text}</p>", parts) + f"<h3>References</h3><ol>{references}</ol>")


def text_essay(parts):
    return {
        "text": _each(
            "{title}\n----------\n\n{wrapped}\nThere is more on this point in the notes at:\n\n  {url}\n\n",
            parts,
        )
    }


def text_essay_with_addresses(parts):
    return {"text": _each("{upper}\n\n{wrapped}\n{url}\n\n", parts)}


ESSAY_LAYOUTS = [
    *(essay, essay_with_anchors, essay_with_sources, essay_with_bold_openings, essay_with_more_to_read),
    *(essay_with_references, text_essay, text_essay_with_addresses),
]


def _other_singles():
    goods = [
        Story(
            name,
            "Sold by Example Retail. Return it within thirty days for a full refund.",
            f"https://shop.example/p/{n}",
        )
        for n, name in enumerate(
            ("Cast iron pan with lid, 28 cm", "Set of six linen napkins", "Pepper mill in oiled beech", "Tea")
        )
    ]
    row = '<tr><td><a href="{url}"><b>{title}</b></a><br>{text}</td><td>Qty: 1</td><td>$1{n}.99</td></tr>'
    yield (
        "Your order has shipped",
        _page(f"<table>{_each(row, goods)}<tr><td>Total</td><td>$53.96</td></tr></table>"),
    )
    yield (
        "Your receipt",
        {"text": _each("{title}\n{wrapped}\n1 x 1{n},99 €\n{url}\n\n", goods) + "Total: 53,96 €\n"},
    )
    changes = [
        Story(name, text, f"https://code.example/lantern/pull/{400 + n}")
        for n, (name, text) in enumerate(
            [
                (
                    "Faster start on large projects",
                    "The index is now read lazily, so that the first window opens at once.",
                ),
                (
                    "Dark theme follows the system",
                    "Colours switch at dusk without a restart, on all three platforms.",
                ),
                (
                    "Fix a crash when pasting images",
                    "An empty clipboard entry no longer takes the whole editor down with it.",
                ),
                (
                    "Drop support for old plugins",
                    "Those written before the manifest existed must be rebuilt by their authors.",
                ),
                (
                    "Search understands regular expressions",
                    "Turn it on with the new button beside the box, or with a slash.",
                ),
            ]
        )
    ]
    yield (
        "Lantern 4.2.0",
        _page(
            "<h2>Changes</h2><ul>"
            + _each('<li>{title} by @dev{n} in <a href="{url}">#40{n}</a></li>', changes)
            + "</ul>"
        ),
    )
    yield (
        "What's new in Lantern",
        _page(
            "<ul>" + _each('<li><b>{title}:</b> {text} (<a href="{url}">#40{n}</a>)</li>', changes) + "</ul>"
        ),
    )
    yield (
        "Lantern 4.2 is out",
        _page(_each('<h3>{title}</h3><p>{text} <a href="{url}">Learn more</a></p>', changes)),
    )
    yield "Lantern v4.2.1 released", {"text": "Changes:\n\n" + _each("* {title}\n  {url}\n", changes)}
    yield (
        "[lantern] 5 new commits",
        _page("<ul>" + _each('<li><a href="{url}">a1b2c3{n}</a> {title}. {text}</li>', changes) + "</ul>"),
    )
    history = _each(
        "-----Original Message-----\nFrom: Writer {n}\nSent: Monday\nTo: Us\nSubject: plans\n\n{wrapped}\n\n",
        NEWS[:3],
    )
    yield "plans", {"text": f"See below.\n\n{history}"}
    yield (
        "Re: The Weekly Letter",
        {"text": "Thanks!\n\n" + textwrap.indent(text_between_rules(NEWS[:5])["text"], "> ")},
    )


SINGLES = {
    **{
        f"{layout.__name__}: {title}": (title, layout(parts))
        for layout in ESSAY_LAYOUTS
        for title, parts in ESSAYS.items()
    },
    **{title: (title, body) for title, body in _other_singles()},
}
"""Messages on one topic, as a subject and the arguments of `message`."""
