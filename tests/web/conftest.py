import shutil
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import sync_playwright

from filterd.web.app import create_app
from filterd.web.server import WebServer, login_links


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


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        with closing(playwright.chromium.launch(executable_path=program)) as browser:
            yield browser


@pytest.fixture
def browse(app, chromium):
    """Opens the page, logged in. A script error or a breach of the content policy fails the test."""

    @contextmanager
    def start(**options):
        with app.library() as filterd:
            server = WebServer(filterd.core, 0)
            link = login_links(filterd, server.port)[0]
        faults = []
        try:
            with closing(chromium.new_context(base_url=link.partition("/?")[0], **options)) as context:
                page = context.new_page()
                page.on("pageerror", faults.append)
                page.on(
                    "dialog",
                    lambda dialog: (
                        faults.append(dialog.message) if dialog.type == "alert" else dialog.accept()
                    ),
                )
                page.on(
                    "console",
                    lambda line: "Content Security Policy" in line.text and faults.append(line.text),
                )
                page.goto(link)
                yield page
        finally:
            server.stop()
        assert faults == []

    return start
