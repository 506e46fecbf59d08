"""The page as other programs meet it: a TLS proxy, the browser's page cache, a feed reader and a home screen."""

import html
import re
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest
from playwright.sync_api import expect

from filterd.web import guard
from support.app import ROOT, eventually
from support.dovecot import free_port

NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificates}/server.pem; ssl_certificate_key {certificates}/server.key;
        {location}
    }}
}}
"""


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture
def proxied(app, serve, certificates, tmp_path):
    """The public link, through nginx with the lines that the manual gives."""
    app.configure(web={"public_url": f"https://localhost:{(port := free_port())}"})
    local, public = serve()
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/web.md").read_text(), re.DOTALL)[1]
    location = location.replace("http://127.0.0.1:8765", local.partition("/?")[0])
    (config := tmp_path / "nginx.conf").write_text(
        NGINX.format(folder=tmp_path, port=port, certificates=certificates, location=location)
    )
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", config]) as nginx:
        try:
            eventually(lambda: is_listening(port))
            yield public
        finally:
            nginx.terminate()


def test_reading_judging_and_links_behind_a_tls_proxy(reader, proxied, app):
    me, base = reader(link=proxied, ignore_https_errors=True), proxied.partition("/?")[0]
    title, page = me.title(), me.page
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    me.press("y")
    expect(me.notice).to_contain_text(title)
    page.goto("/interests/1")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert page.url == f"{base}/interests/1"
    atom = page.request.get(page.get_by_label("Atom address").input_value()).text()
    page.context.clear_cookies()
    link = html.unescape(re.search(f"{base}/link/[\\d/]+/irrelevant/\\d+/\\w+", atom)[0])
    page.goto(link)
    page.get_by_role("button", name="Mark as irrelevant").click()
    expect(page.get_by_text("You can close this page")).to_be_visible()
    page.wait_for_load_state()
    page.reload()
    expect(page.get_by_text("This link has been used")).to_be_visible()
    assert any(not relevant for _, _, relevant in app.verdicts())


def test_back_from_the_browsers_page_cache_keeps_the_place_and_shows_the_judgment(reader, app, monkeypatch):
    # Browsers differ in when they keep a page that says no-store. Without it, this one always does.
    monkeypatch.setitem(guard._HEADERS, "Cache-Control", "private, no-cache")
    me = reader()
    tops = me.tops()[:8]
    me.page.evaluate("addEventListener('pageshow', event => window.wasCached = event.persisted)")
    me.press("w")
    expect(me.page.get_by_role("region", name="Why")).to_be_visible()
    me.page.wait_for_load_state()
    me.press("n")
    expect(me.notice).to_contain_text("Irrelevant")
    me.page.go_back(wait_until="commit")
    me.until(lambda: me.page.evaluate("document.querySelectorAll('.cursor .no[aria-pressed=true]').length"))
    assert me.page.evaluate("window.wasCached") is True
    assert (me.place(), me.tops()[:8]) == (6, tops)


def test_newsboat_reads_the_atom_address(app, browse, feed, news, tmp_path):
    stories = feed(news.about("coffee"), news.about("coffee"))
    (urls := tmp_path / "urls").write_text(browse("/interests/1").get_by_label("Atom address").input_value())
    command = ["newsboat", "-u", urls, "-c", tmp_path / "cache.db", "-C", "/dev/null", "-x", "reload"]
    for _ in range(2):
        subprocess.run(
            command, env={"HOME": str(tmp_path), "PATH": "/usr/bin", "LANG": "C.UTF-8"}, check=True
        )
    with closing(sqlite3.connect(tmp_path / "cache.db")) as cache:
        read = cache.execute("SELECT title, url FROM rss_item").fetchall()
    assert {(each.title, each.link) for each in stories} <= set(read) and len(read) == len(set(read))


def test_scripts_and_styles_are_fetched_once(browse, feed):
    page = browse()
    page.goto("/interests")
    fetched = page.evaluate(
        "Object.fromEntries(performance.getEntriesByType('resource').map(each => [each.name, each.transferSize]))"
    )
    sizes = [size for name, size in fetched.items() if name.endswith((".js", ".css"))]
    assert len(sizes) > 5 and not any(sizes)


def test_it_can_be_installed(browse, feed):
    page = browse()
    tools = page.context.new_cdp_session(page)
    assert tools.send("Page.getAppManifest")["errors"] == []
    reasons = {each["errorId"] for each in tools.send("Page.getInstallabilityErrors")["installabilityErrors"]}
    # The tests' browser windows are private ones.
    assert reasons <= {"in-incognito"}
