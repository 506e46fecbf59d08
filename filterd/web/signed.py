"""Addresses that carry their own signature, for feed readers and for links in mail."""

from datetime import UTC, datetime

from flask import Blueprint, Response, abort, render_template, request

from filterd.kit import atom
from filterd.web.common import interest_or_404, item_or_404, library

views = Blueprint("signed", __name__)

_ENTRIES = 50


@views.get("/atom/<int:number>/<key>")
def feed(number: int, key: str) -> Response:
    access = library().access
    if not access.is_signed(key, "atom", number):
        abort(401, "This feed's address is wrong or revoked. The interest's page has the current one.")
    interest = interest_or_404(number)
    picks = library().reading.public_picks(interest, _ENTRIES)
    updated = max((pick.picked for pick in picks), default=datetime.fromtimestamp(0, UTC))
    entries = (atom.entry(pick, access.judging_links(pick)) for pick in picks)
    response = Response(
        atom.feed(access.sign("feed", number), interest.name, entries, updated),
        mimetype="application/atom+xml",
    )
    response.headers["Cache-Control"] = "private, no-cache"
    response.add_etag()
    response.make_conditional(request)
    return response


@views.route("/keep/<int:item>/<int:last_day>/<key>", methods=["GET", "POST"])
def keep(item: int, last_day: int, key: str) -> str:
    """For the item's sender, whom neither the address nor the page names."""
    _check_link(key, item, "keep", last_day=last_day)
    stored = item_or_404(item)
    if confirmed := request.method == "POST":
        library().senders.keep_sender_of(stored)
    return render_template("keep.html", confirmed=confirmed)


def _check_link(key: str, item: int, *facts: object, last_day: int) -> None:
    if not library().access.is_link(key, item, *facts, last_day):
        abort(403, "This link is damaged or revoked, or its item is gone.")
    if library().access.has_passed(last_day):
        abort(410, "This link has expired. Search for the item on filterd's page.")


@views.route("/link/<int:item>/<int:interest>/<verdict>/<int:last_day>/<key>", methods=["GET", "POST"])
def link(item: int, interest: int, verdict: str, last_day: int, key: str) -> str:
    """Opening it changes nothing, since mail scanners follow links."""
    filterd = library()
    _check_link(key, item, interest, verdict, last_day=last_day)
    stored, name, relevant = item_or_404(item), interest_or_404(interest).name, verdict == "relevant"
    confirmed, standing = request.method == "POST", filterd.judging.verdicts(stored).get(name)
    if confirmed and standing != relevant:
        filterd.judging.mark([item], relevant, name, "link")
    title = "A message of yours" if stored.item.private else stored.item.headline
    return render_template(
        "link.html",
        title=title,
        interest=name,
        verdict=verdict,
        confirmed=confirmed,
        used=standing == relevant,
        contradicts=standing is not None,
    )
