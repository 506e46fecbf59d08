"""Feed readers for the greader plugins: an imitation of Miniflux, and a real FreshRSS."""

import itertools
import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import urllib3

from support.app import eventually
from support.news import rss

STATE = "user/-/state/com.google/"
LONG = "tag:google.com,2005:reader/item/"
USER, PASSWORD = "ann", "correct horse & co"


@dataclass
class Entry:
    id: int
    story: object
    feed: str
    published: float
    arrived: float = field(default_factory=time.time)
    marks: set = field(default_factory=set)


class Miniflux:
    """After its source (internal/googlereader). Unlike FreshRSS, it compares `ot` with the date of publication,
    pages by offset, answers unknown routes with 200, and has no labels for entries unless `labels` is set.
    """

    def __init__(self, web, *, labels=False):
        self.url, self.labels, self.entries, self.folders = web.url(""), labels, {}, {}
        self.token, self.page_size, self.requests = "ann/1", 10_000, []
        self._numbers = itertools.count(1)
        self.before = self.after = lambda path, form: None
        """Called around each request. What one returns is sent in place of the answer."""
        for path in ("token", "tag/list", "subscription/list", "edit-tag", "unread-count"):
            web.serve(f"/reader/api/0/{path}", self._answer)
        for path in ("stream/items/ids", "stream/items/contents", "stream/contents"):
            web.serve(f"/reader/api/0/{path}", self._answer)
        web.serve("/accounts/ClientLogin", self._answer)

    def publish(self, *stories, feed="Example News", folder="News", published=None):
        self.folders[feed] = folder
        for story in stories:
            number = next(self._numbers)
            self.entries[number] = Entry(number, story, feed, published or time.time())

    def entry(self, story):
        return next(each for each in self.entries.values() if each.story == story)

    def mark(self, story, state, on=True):
        (self.entry(story).marks.add if on else self.entry(story).marks.discard)(STATE + state)

    def marks(self):
        """By title, the states and labels of those entries that have any."""
        entries = (each for each in self.entries.values() if each.marks)
        return {each.story.title: {mark.rpartition("/")[2] for mark in each.marks} for each in entries}

    def _answer(self, request, handler):
        address = urlsplit(request.path)
        path, form = address.path.removeprefix("/reader/api/0/"), parse_qs(address.query)
        form |= parse_qs(request.body.decode())
        self.requests.append(path)
        if answer := self.before(path, form):
            return answer
        status, body = self._serve(request, path, form)
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
        return self.after(path, form) or (status, {}, body)

    def _serve(self, request, path, form):
        if path == "/accounts/ClientLogin":
            if (form.get("Email"), form.get("Passwd")) != ([USER], [PASSWORD]):
                return 401, {"error_message": "access unauthorized"}
            return 200, "".join(f"{key}={self.token}\n" for key in ("SID", "LSID", "Auth"))
        header = request.headers.get("authorization", "").removeprefix("GoogleLogin auth=")
        if (form.get("T") if request.method == "POST" else [header]) != [self.token]:
            return 401, "Unauthorized"
        if path not in ("token", "edit-tag") and form.get("output") != ["json"]:
            return 400, {"error_message": "output only as json supported"}
        named = [self.entries.get(int(each.removeprefix(LONG), 16)) for each in form.get("i", ())]
        match request.method, path:
            case "GET", "token":
                return 200, self.token
            case "GET", "tag/list":
                return 200, {"tags": [self._folder(feed) for feed in self.folders]}
            case "GET", "subscription/list":
                feeds = [
                    {"id": f"feed/{f}", "title": f, "categories": [self._folder(f)]} for f in self.folders
                ]
                return 200, {"subscriptions": feeds}
            case "GET", "stream/items/ids":
                return 200, self._ids({key: values[0] for key, values in form.items()})
            case "POST", "stream/items/contents":
                return 200, {"items": list(map(self._contents, filter(None, named)))}
            case "POST", "edit-tag":
                added, removed = set(form.get("a", ())), set(form.get("r", ()))
                if not self.labels and any("/label/" in each for each in added | removed):
                    return 500, {"error_message": "googlereader: unsupported tag type: LabelStream"}
                for each in filter(None, named):
                    each.marks = each.marks - removed | added
                return 200, "OK"
        return 200, []

    def _folder(self, feed):
        return {"id": f"user/1/label/{self.folders[feed]}", "label": self.folders[feed], "type": "folder"}

    def _ids(self, query):
        found = [
            each
            for each in self.entries.values()
            if query["s"].endswith("reading-list") or query["s"] in each.marks
            if query.get("xt") not in each.marks and each.published > int(query.get("ot", 0))
        ]
        found.sort(key=lambda each: (each.published, each.id), reverse=query.get("r") != "o")
        start = int(query.get("c", 0))
        end = start + min(int(query.get("n", self.page_size)), self.page_size)
        more = {"continuation": str(end)} if end < len(found) else {}
        return {"itemRefs": [{"id": str(each.id)} for each in found[start:end]], **more}

    def _contents(self, entry):
        marks = [each.replace("user/-/", "user/1/") for each in entry.marks]
        return {
            "id": f"{LONG}{entry.id:016x}",
            "title": entry.story.title,
            "published": int(entry.published),
            "crawlTimeMsec": str(int(entry.arrived * 1000)),
            "categories": ["user/1/state/com.google/reading-list", self._folder(entry.feed)["id"], *marks],
            "canonical": [{"href": entry.story.link}],
            "content": {"content": entry.story.text},
            "origin": {"streamId": f"feed/{entry.feed}", "title": entry.feed},
            "enclosure": [],
        }


class FreshRSS:
    """Serves the installation that FILTERD_FRESHRSS names, with a copy of its data and a new user."""

    labels = True

    def __init__(self, web, folder):
        if not (code := os.environ.get("FILTERD_FRESHRSS")):
            pytest.skip("needs PHP, and FILTERD_FRESHRSS naming the folder of a FreshRSS with its API on")
        self._web, self._code, self._stories = web, Path(code), defaultdict(list)
        self._data = Path(shutil.copytree(self._code / "data", folder / "freshrss"))
        self._environment = os.environ | {"DATA_PATH": str(self._data)}
        # A new user gets this list in place of the default subscription.
        (self._data / "opml.xml").write_text('<opml version="2.0"><head/><body/></opml>')
        self._cli("create-user.php", f"--api-password={PASSWORD}")
        with (log := folder / "php.log").open("w") as file:
            command = ["php", "-S", "127.0.0.1:0", "-t", self._code / "p"]
            self._process = subprocess.Popen(command, env=self._environment, stderr=file)
        self.url = eventually(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()))[0]
        login = self._ask("accounts/ClientLogin", {"Email": USER, "Passwd": PASSWORD}, token="")
        self._token = login.partition("Auth=")[2].strip()
        # The default subscription is on a real host, which a refresh would contact.
        assert self._get("subscription/list")["subscriptions"] == []

    def close(self):
        self._process.kill()
        self._process.wait()

    def publish(self, *stories, feed="Example News", folder="News"):
        is_new = feed not in self._stories
        self._stories[feed] += stories
        answer = 200, {"Content-Type": "application/rss+xml"}, rss(self._stories[feed], feed)
        url = self._web.serve(f"/{feed.encode().hex()}.xml", answer)
        if is_new:
            form = {"ac": "subscribe", "s": f"feed/{url}", "a": f"user/-/label/{folder}"}
            self._ask("reader/api/0/subscription/edit", form)
            return
        with closing(sqlite3.connect(self._data / "users" / USER / "db.sqlite")) as database, database:
            database.execute("UPDATE feed SET lastUpdate = 0")
        for cached in (self._data / "cache").glob("*.spc"):
            cached.unlink()
        self._cli("actualize-user.php")

    def mark(self, story, state, on=True):
        [entry] = [each["id"] for each in self._entries() if each["title"] == story.title]
        self._ask("reader/api/0/edit-tag", {"i": entry, "a" if on else "r": STATE + state})

    def marks(self):
        folders = {each["id"] for each in self._get("tag/list")["tags"] if each.get("type") == "folder"}
        plain = {f"{STATE}reading-list", *folders}
        marks = {each["title"]: set(each["categories"]) - plain for each in self._entries()}
        return {title: {each.rpartition("/")[2] for each in own} for title, own in marks.items() if own}

    def _entries(self):
        return self._get("stream/contents/reading-list")["items"]

    def _get(self, path):
        return json.loads(self._ask(f"reader/api/0/{path}?output=json&n=1000"))

    def _ask(self, path, form=None, token=None):
        headers = {"Authorization": f"GoogleLogin auth={self._token}"} if token is None else {}
        url = f"{self.url}/api/greader.php/{path}"
        with urllib3.PoolManager() as pool:
            if form:
                answer = pool.request("POST", url, fields=form, headers=headers, encode_multipart=False)
            else:
                answer = pool.request("GET", url, headers=headers)
        assert answer.status == 200, answer.data
        return answer.data.decode()

    def _cli(self, script, *arguments):
        command = ["php", self._code / "cli" / script, f"--user={USER}", *arguments]
        subprocess.run(command, env=self._environment, check=True, capture_output=True)
