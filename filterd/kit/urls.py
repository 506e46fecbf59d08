"""Reading and showing URLs."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

_TRACKING = re.compile(
    r"(utm_\w+|mtm_\w+|pk_\w+|ns_\w+|at_\w+|_hs\w+|mc_[ce]id|\w*clid|igshid|mkt_tok|wt[._]\w+|xtor"
    r"|ref|ref_src|rss|cmp|cmpid|ncid|ocid|smid|phpsessid|jsessionid)=",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def host_of(url: str | None) -> str:
    try:
        return urlsplit(url or "").hostname or ""
    except ValueError:
        return ""


def is_web(url: str | None) -> bool:
    return bool(host_of(url)) and (url or "").lower().startswith(("http://", "https://"))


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
    """Blank the passwords and key-like parameters of any URLs in the text."""
    text = re.sub(r"(?<=://)[^/\s@]+@", "***@", text)
    return re.sub(r"(?i)([?&][\w.-]*(?:token|key|secret|pass|auth|sig)[\w.-]*=)[^&\s]+", r"\1***", text)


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
