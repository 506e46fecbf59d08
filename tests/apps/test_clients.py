"""Real clients against the real server."""

import os
import pty
import select
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from filterd.web.server import WebServer
from support.app import eventually


@pytest.fixture
def picks(feed, news):
    return feed(*map(news.about, ["coffee", "coffee", "coffee", "space"]))


@pytest.fixture
def login(app, picks):
    with app.library() as filterd:
        server = WebServer(filterd, 0)
    app.configure(web={"port": server.port})
    with app.library() as filterd:
        yield filterd.apps.add("laptop")
    server.stop()


@contextmanager
def terminal(command, environment):
    """Gives a function that types keys, and then waits until the program has shown a text."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)

    def press(keys, until=""):
        os.write(ours, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 65536)

    try:
        yield press
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.skipif(not shutil.which("newsboat"), reason="needs newsboat")
def test_newsboat_lists_reads_and_stars_with_the_config_that_is_printed(
    app, feed, news, picks, login, tmp_path
):
    (config := tmp_path / "config").write_text(login.hints["newsboat"].partition("\n")[2] + "\n")
    command = ["newsboat", "-C", config, "-c", tmp_path / "cache.db"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "vt100", "LANG": "C.UTF-8"}

    def unread():
        done = subprocess.run(
            [*command, "-x", "reload", "print-unread"], env=environment, capture_output=True, text=True
        )
        return done.stdout.strip()

    assert unread() == "4 unread articles"
    with terminal(command, environment) as press:
        press("", until="coffee")
        press("\r", until="Coffee")
        press("\r", until="Picked for coffee")
        press("q")
        [read] = eventually(lambda: app.json("items", "--state", "opened"))
        press("\x05", until="Flags:")
        press("s\r")
        assert eventually(app.verdicts) == {(read["title"], "coffee", True)}
        press("qA")
        eventually(lambda: app.picks() == [picks[3].title])
    app("done", "--all")
    assert unread() == "0 unread articles"
    feed(*(news.about("coffee") for _ in range(25)))
    assert unread() == "25 unread articles"
    app("mute", "add", "arabica")
    assert unread() == "0 unread articles"


def test_the_client_of_miniflux(app, picks, login, web):
    library = pytest.importorskip("google_reader", reason="google-reader needs Python 3.12")
    client = library.Client(login.url)
    with pytest.raises(library.AuthenticationError):
        client.login(login.user, "wrong")
    auth = client.login(login.user, login.password)
    token = client.get_token(auth)
    assert client.get_user_info(auth).user_name == "laptop"
    assert [tag.id for tag in client.list_tags(auth)] == [library.STREAM_STARRED]
    coffee, _ = client.list_subscriptions(auth)
    unread = client.get_stream_items_ids(auth, coffee.id, direction="asc", exclude_target=library.STREAM_READ)
    items = client.get_stream_items_contents(auth, token, [ref.id for ref in unread.item_refs]).items
    assert {item.title for item in items} == {story.title for story in picks[:3]}
    client.edit_tags(auth, token, [items[0].id], add_tags=[library.STREAM_STARRED])
    client.mark_all_as_read(auth, token, coffee.id)
    assert (app.verdicts(), app.picks()) == ({(items[0].title, "coffee", True)}, [picks[3].title])
    assert client.quick_add_subscription(
        auth, token, web.serve("/feed", app.publish([], "new.xml").read_bytes())
    ).num_results
