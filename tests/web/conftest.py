import shutil
from contextlib import ExitStack, closing

import pytest
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from playwright.sync_api import expect, sync_playwright

from filterd.cli.app import run
from filterd.daemon.fallback import FallbackFetcher
from filterd.web.app import create_app
from filterd.web.server import WebServer, login_links
from support.news import News, rss
from support.reader import Reader

# With no graphics card, Chromium would emulate one. It would also start processes that the tests never use.
THRIFTY = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-smooth-scrolling",
    # This list replaces Playwright's own, so it repeats those that would use the network.
    "--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,MediaRouter,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch,"
    "LensOverlay,DestroyProfileOnBrowserClose,PaintHolding,AvoidUnnecessaryBeforeUnloadCheckSync",
]

expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
def _templates_compiled_once(monkeypatch, tmp_path_factory):
    cache = FileSystemBytecodeCache(tmp_path_factory.getbasetemp())
    monkeypatch.setattr(Flask, "jinja_options", {"bytecode_cache": cache})


@pytest.fixture
def visitor(app):
    """Gives a client that speaks to the page without a browser."""
    with_library = []

    def start(logged_in=True):
        with_library.append(library := app.library())
        filterd = library.__enter__()
        client = create_app(filterd).test_client()
        client.token = filterd.access.token
        if logged_in:
            client.get(f"/?token={client.token}")
            with client.session_transaction() as session:
                client.csrf = session["csrf"]
            client.send = lambda path, **form: client.post(path, data={"csrf": client.csrf, **form})
        return client

    yield start
    for library in with_library:
        library.__exit__(None, None, None)


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        # Playwright would switch off the page cache, which people's browsers have.
        browser = playwright.chromium.launch(
            executable_path=program, args=THRIFTY, ignore_default_args=["--disable-back-forward-cache"]
        )
        with closing(browser):
            yield browser


@pytest.fixture
def serve(app):
    """Serves the page, and gives the links that log in. With `fetching`, as `filterd web` does."""
    with ExitStack() as stack:

        def start(fetching=False):
            with app.library() as filterd:
                stack.callback((server := WebServer(filterd, 0)).stop)
                if fetching:
                    stack.callback(FallbackFetcher(filterd.home, filterd.settings).stop)
                return login_links(filterd, server.port)

        yield start


@pytest.fixture
def browse(serve, chromium):
    """Opens the page, logged in. A script error or a breach of the content policy fails the test."""
    faults = []
    with ExitStack() as stack:

        def start(path="/", *, link=None, fetching=False, **options):
            base, _, token = (link or serve(fetching)[0]).partition("/?")
            options.setdefault("viewport", {"width": 1000, "height": 700})
            page = stack.enter_context(closing(chromium.new_context(base_url=base, **options))).new_page()
            page.on("pageerror", faults.append)
            page.on(
                "dialog",
                lambda dialog: faults.append(dialog.message) if dialog.type == "alert" else dialog.accept(),
            )
            page.on(
                "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
            )
            page.goto(f"{path}{'&' if '?' in path else '?'}{token}")
            return page

        yield start
    assert faults == []


@pytest.fixture(scope="session")
def long_list(tmp_path_factory):
    """A database with 70 waiting picks for the interests coffee and space."""
    home, news = tmp_path_factory.mktemp("long-list"), News(1, after=1000)
    file, stories = home / "feed.xml", [*news.backlog(), *news.dull(100)]

    def command(*arguments):
        assert run(["--home", str(home), *arguments]) == 0

    file.write_bytes(rss(stories))
    command("feed", "add", str(file))
    command("interest", "add", "coffee", "coffee arabica beans", "--eagerness", "eager")
    command("interest", "add", "space", "rocket orbit launch", "--eagerness", "eager")
    command("done", "--all")
    stories += [news.about(topic) for topic in ("coffee", "space") * 35]
    file.write_bytes(rss(stories))
    command("run", "--once")
    return home / "filterd.db"


@pytest.fixture
def reader(app, browse, long_list):
    """At the seventh of 70 picks, which is more than two pages and many screens."""
    shutil.copy(long_list, app.home)

    def start(path="/", **options):
        reader = Reader(browse(path, **options))
        reader.press(*"j" * 7)
        assert reader.place() == 6 and reader.page.evaluate("scrollY") > 0
        return reader

    return start
