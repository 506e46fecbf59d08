import os
from contextlib import closing

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

pytest.register_assert_rewrite("support")

from support.app import App  # noqa: E402
from support.cyrus import UNPACKED, Cyrus  # noqa: E402
from support.dovecot import Dovecot, make_certificates  # noqa: E402
from support.mail import Account  # noqa: E402
from support.news import News  # noqa: E402
from support.smtp import SmtpServer  # noqa: E402
from support.web import WebServer  # noqa: E402

SHAPES = {
    "full": {},
    "outlook": {
        "capabilities": "IMAP4rev1 SASL-IR UIDPLUS MOVE ID UNSELECT CHILDREN IDLE NAMESPACE LITERAL+"
    },
    "no-move": {
        "capabilities": "IMAP4rev1 UIDPLUS IDLE NAMESPACE ENABLE CONDSTORE",
        "prefix": "INBOX.",
        "separator": ".",
        "storage": "maildir",
    },
    "quota": {
        "extra": "mail_plugins = quota\nplugin {\nquota = count\nquota_vsizes = yes\nquota_rule = *:storage=300K\n}\n"
    },
    "bare": {"capabilities": "IMAP4rev1", "prefix": "INBOX.", "separator": ".", "storage": "maildir"},
}


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in (
            "FILTERD_HOME",
            "FILTERD_DEBUG",
            "JOURNAL_STREAM",
            "NOTIFY_SOCKET",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))


@pytest.fixture
def app(tmp_path, capsys):
    return App(tmp_path / "home", capsys)


@pytest.fixture
def news():
    return News()


@pytest.fixture
def web():
    with closing(WebServer()) as server:
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificates(folder)
    return folder


@pytest.fixture
def smtp(certificates):
    with closing(SmtpServer(certificates)) as server:
        yield server


@pytest.fixture(scope="session")
def dovecot(certificates):
    """Gives the server of a shape, started on first use."""
    servers = {}

    def of_shape(shape):
        if shape not in servers:
            servers[shape] = Dovecot(certificates, **SHAPES[shape])
        return servers[shape]

    yield of_shape
    for server in servers.values():
        server.stop()


@pytest.fixture
def shape():
    return "full"


@pytest.fixture(scope="session")
def cyrus(certificates):
    if not UNPACKED.exists():
        pytest.skip("needs Cyrus, which scripts/unpack-cyrus fetches where there is apt")
    yield (server := Cyrus(certificates))
    server.stop()


@pytest.fixture
def server(request, dovecot, shape):
    return request.getfixturevalue("cyrus") if shape == "cyrus" else dovecot(shape)


@pytest.fixture
def account(server, shape, app):
    with closing(Account(server, app)) as account:
        if shape == "outlook":
            account.proxy.imitate_no_keywords()
        yield account
        # Whatever a test did, filterd must never have sent these.
        for command in account.proxy.commands:
            assert not command.startswith(("EXPUNGE", "CLOSE", "DELETE")), command
            assert "\\Seen" not in command, command
            assert "BODY[" not in command and "RFC822 " not in command, command


@pytest.fixture
def mailbox(account, app, news):
    """Starts an account with a backlog that has been read, and the interests coffee and space."""

    def start(mail=None, **options):
        account.receive(*news.backlog())
        account.configure(mail, **options)
        app("run", "--once")
        app.add_interests()
        app("run", "--once")
        assert app.errors() == {}
        return account

    return start


@pytest.fixture
def feed(app, news):
    """A file feed with a backlog, and the interests coffee and space. Call it to publish more and poll."""
    stories = news.backlog()
    app("feed", "add", app.publish(stories))
    app.add_interests()

    def publish(*more):
        stories.extend(more)
        app.publish(stories)
        app.cycle()
        return more[0] if len(more) == 1 else more

    return publish


@pytest.fixture
def mixtures(app, feed, news):
    """Publishes what a function makes, after a round of the like: a sudden flood would move every score."""

    def publish(make):
        feed(*(first := make()), *news.dull(4 * len(first)))
        app("done", "--all")
        return feed(*make())

    return publish
