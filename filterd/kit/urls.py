"""Reading and showing URLs."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote, urlsplit

_TRACKING = re.compile(
    r"(utm_\w+|mtm_\w+|pk_\w+|ns_\w+|at_\w+|_hs\w+|mc_[ce]id|\w*clid|igshid|mkt_tok|wt[._]\w+|xtor"
    r"|ref|ref_src|rss|cmp|cmpid|ncid|ocid|smid|phpsessid|jsessionid)=",
    re.IGNORECASE,
)
_TARGET_NAME = re.compile(
    r"(?:url|uri|u|r|ru|z|to|go|goto|out|link|href|target|dest|destination|redir|redirect)(?:_?(?:url|to))?",
    re.IGNORECASE,
)
# These take an address in order to say something about it.
_ABOUT_A_PAGE = re.compile(r"share|submit|intent|login|signin|search|translate|check|embed|save|archive")
_MOST_REDIRECTORS = 3
_LONGEST = 4000


@lru_cache(maxsize=256)
def host_of(url: str | None) -> str:
    try:
        return urlsplit(url or "").hostname or ""
    except ValueError:
        return ""


def is_web(url: str | None) -> bool:
    return (url or "")[:8].lower().startswith(("http://", "https://")) and bool(host_of(url))


def site_of(url: str | None) -> str:
    return host_of(url).removeprefix("www.")


def service_of(url: str) -> str:
    """The unit that shares a rate limit: a domain with its subdomains, or one address and port."""
    labels = host_of(url).split(".")
    if len(labels) == 1 or labels[-1].isdigit():
        return urlsplit(url).netloc.rpartition("@")[2] if labels[0] else ""
    under_country = len(labels[-1]) == 2 and labels[-2] in {
        "ac",
        "co",
        "com",
        "edu",
        "gov",
        "net",
        "or",
        "org",
    }
    return ".".join(labels[-3 if under_country else -2 :])


def without_secrets(text: str) -> str:
    """Blank the login and every value of the query, in any URLs in the text. A key may have any name."""
    text = re.sub(r"(?<=://)[^/\s]+@", "***@", text)
    return re.sub(r"\S+", _without_values, text) if "?" in text else text


def _without_values(word: re.Match[str]) -> str:
    """Libraries also quote a URL's path and query alone."""
    bare = word[0].rstrip(".,:;)]>'\"”’")
    path, _, query = bare.partition("?")
    if not query or ("/" not in path and "=" not in query):
        return word[0]
    # A part with no name, or with only the padding of base64, is a value.
    pairs = (part.partition("=") for part in query.split("&"))
    blanked = "&".join(f"{name}=***" if value.strip("=") else "***" for name, _, value in pairs)
    return f"{path}?{blanked}{word[0][len(bare) :]}"


def unwrapped(url: str) -> str:
    """Where a redirector leads, if its address holds the target. Nothing is fetched."""
    for _ in range(_MOST_REDIRECTORS):
        if len(url) > _LONGEST or not is_web(url):
            break
        elsewhere = (each for each in _held_in(url) if is_web(each) and site_of(each) != site_of(url))
        if (target := next(elsewhere, None)) is None:
            break
        url = target
    return url


def _held_in(url: str) -> Iterator[str]:
    if "http" not in url[4:] and "aHR0c" not in url:
        return
    parts = urlsplit(url)
    if found := re.search(r"/v3/__(http.+?)__;", url):
        yield found[1]
    if _ABOUT_A_PAGE.search(parts.path.partition("http")[0]):
        return
    yield parts.query
    for pair in parts.query.split("&"):
        name, _, value = pair.partition("=")
        if _TARGET_NAME.fullmatch(name) or (name == "q" and parts.path in ("/url", "/redirect")):
            yield _spelled_out(value)
    yield from (_spelled_out(segment.removeprefix("RU=")) for segment in parts.path.split("/"))


def _spelled_out(value: str) -> str:
    value = unquote(value)
    # "http" in base64.
    if value.startswith("aHR0c"):
        with suppress(ValueError):
            return base64.urlsafe_b64decode(f"{value}==").decode()
    return value


@lru_cache(maxsize=256)
def canonical(url: str) -> str:
    """Without scheme, `www.`, tracking parameters or a closing slash. For comparing, not for fetching."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    query = "&".join(sorted(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair)))
    fragment = "" if _TRACKING.match(parts.fragment) else parts.fragment
    site = parts.netloc.lower().removeprefix("www.")
    return f"{site}{parts.path.rstrip('/')}{query and '?'}{query}{fragment and '#'}{fragment}"
