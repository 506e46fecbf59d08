"""Setting accounts up, OAuth2, and the connection."""

import base64
import hashlib
import json
import stat
import sys
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from filterd_plugins.imap import connection
from support.app import eventually
from support.dovecot import PASSWORD, access_token


def add(account, *more, status=0):
    server = ["--host", "127.0.0.1", "--port", account.proxy.port, "--ca-file", account.ca_file]
    return account.app("account", "add", account.user, *server, *more, status=status)


def test_account_add_checks_and_then_writes_a_source_and_its_sink(account, app, news):
    (app.home / "config.toml").write_text('# mine\nlanguages = ["en"]\n')
    account.receive(*news.dull(2))
    assert "INBOX holds 2" in add(account, "--password-file", app.home / "password", "--mail", "move").out
    assert (app.home / "config.toml").read_text().startswith("# mine\n")
    assert account.proxy.writes() == []
    app("run", "--once")
    assert (len(app.items()), app.errors()) == (2, {})
    assert "filterd/Not interested" in account.everything()
    assert "--name" in add(account, "--password-file", app.home / "password", status=2).err


def test_account_add_keeps_nothing_of_an_account_that_fails(account, app):
    assert "Check the password" in add(account, "--password-command", "echo wrong", status=1).err
    assert not (app.home / "config.toml").exists()


def test_an_app_password_is_offered_first_where_there_is_one(app):
    assert "app password" in app("account", "add", "someone@gmail.com", status=2).err
    assert "--client-id" in app("account", "add", "someone@outlook.com", status=2).err


@pytest.mark.parametrize(
    ("shape", "told"), [("full", []), ("outlook", ["no keywords"]), ("bare", ["no IDLE", "never moved"])]
)
def test_doctor_says_what_the_server_cannot_do(account, app, told):
    account.configure("move")
    said = app("doctor").out
    assert "Logged in" in said
    assert [each for each in ("no keywords", "no IDLE", "never moved") if each in said] == told
    assert account.proxy.writes() == []


@pytest.fixture
def provider(web, account):
    """An OAuth2 server whose tokens Dovecot accepts, and whose refresh tokens work once."""
    state = SimpleNamespace(lifetime=3600, refresh=0, challenge=None, waits=1)

    def token(request, handler):
        form = dict(parse_qsl(request.body.decode()))
        proof = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        if "device_code" in form and state.waits:
            state.waits -= 1
            return 400, {}, b'{"error": "authorization_pending"}'
        if not (
            form.get("device_code") == "device"
            or form.get("refresh_token") == f"refresh-{state.refresh}"
            or (form.get("code"), base64.urlsafe_b64encode(proof).decode().rstrip("="))
            == ("code", state.challenge)
        ):
            return 400, {}, b'{"error": "invalid_grant"}'
        state.refresh += 1
        tokens = {"access_token": access_token(account.user, state.lifetime), "expires_in": 3600}
        return 200, {}, json.dumps(tokens | {"refresh_token": f"refresh-{state.refresh}"}).encode()

    offer = {
        "device_code": "device",
        "user_code": "ABCD",
        "verification_uri": web.url("/enter"),
        "interval": 0,
    }
    state.urls = {"device_url": web.serve("/device", json.dumps(offer).encode())}

    def configure(sinks=(), **urls):
        oauth = {"client_id": "client", "scope": "mail", "token_url": web.serve("/token", token)}
        source = account.source(password_file=None, oauth=oauth | (urls or state.urls))
        account.app.configure(sources={"mail": source}, sinks=dict(sinks))

    state.configure = configure
    return state


def test_logging_in_by_device_code(provider, account, app, news):
    provider.configure()
    account.receive(*news.dull(1))
    app("run", "--once", status=1)
    assert "filterd login mail" in app.errors()["mail"]
    assert "ABCD" in app("login", "mail").out
    app("run", "--once")
    assert (len(app.items()), app.errors()) == (1, {})
    assert stat.S_IMODE((app.home / "sources/mail/token.json").stat().st_mode) == 0o600


@pytest.mark.parametrize("honest", [True, False])
def test_logging_in_by_a_pasted_address(provider, app, capsys, monkeypatch, web, honest):
    provider.configure(authorize_url=f"https://127.0.0.1:{web.port}/authorize")

    def browse():
        address = next(word for word in capsys.readouterr().out.split() if word.startswith("https:"))
        query = dict(parse_qsl(urlsplit(address).query))
        provider.challenge = query["code_challenge"]
        return f"{query['redirect_uri']}/?code=code&state={query['state'] if honest else 'other'}\n"

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(readline=browse, isatty=lambda: False))
    app("login", "mail", status=0 if honest else 1)
    app("doctor", status=0 if honest else 1)


def test_tokens_renew_themselves_until_they_are_revoked(provider, app):
    provider.configure()
    provider.lifetime = -60
    app("login", "mail")
    provider.lifetime = 3600
    app("run", "--once")
    assert (provider.refresh, app.errors()) == (2, {})
    token = app.home / "sources/mail/token.json"
    for revoked in (False, True):
        token.write_text(json.dumps(json.loads(token.read_text()) | {"expires": time.time()}))
        provider.refresh += revoked
        said = app("run", "--once", status=int(revoked)).err
        assert ("invalid_grant. Run: filterd login mail" in said) == revoked
    assert "refresh-" not in said + app("status").out


def test_a_digest_logs_in_with_the_accounts_tokens(provider, app, smtp):
    options = {key: smtp.options[key] for key in ("to", "host", "port", "ca_file")}
    provider.configure(sinks={"morning": {"type": "digest", "account": "mail", **options}})
    app("login", "mail")
    assert "allowed to send" in app("doctor", status=1).out
    renewals = provider.refresh
    smtp.accepts_token = lambda token: provider.refresh > renewals and token.count(".") == 2
    assert "ready to take mail" in app("doctor").out


def test_a_digest_logs_in_with_the_accounts_password(account, app, smtp):
    options = {key: smtp.options[key] for key in ("to", "host", "port", "ca_file")}
    digest = {"type": "digest", "account": "mail", **options}
    app.configure(sources={"mail": account.source()}, sinks={"morning": digest})
    assert "ready to take mail" in app("doctor").out


def test_a_wrong_smtp_password_is_not_retried_like_an_outage(app, news, smtp, feed):
    app.configure(sinks={"morning": {"type": "digest", **smtp.options, "password_command": "echo wrong"}})
    feed(news.about("coffee"))
    app.skew = 86400
    app.cycle()
    (sink,) = app.json("status")["sinks"]
    assert (sink["pending"], sink["parked"]) == (0, 1)
    assert "Check the password" in sink["error"]


@pytest.mark.parametrize(
    "address", ["me@me.company.org", "me@mac.com.au", "me@yahoo.co.jp", "me@live.example"]
)
def test_a_provider_is_known_by_its_whole_domain(app, address):
    assert "Give --host" in app("account", "add", address, "--password-command", "false", status=2).err


def test_a_microsoft_organisation_logs_in_at_its_tenant_by_a_pasted_address(app, monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(readline=lambda: "", isatty=lambda: False))
    options = ["--host", "outlook.office365.com", "--client-id", "ID"]
    said = app("account", "add", "me@work.example", *options, status=1).out
    assert "https://login.microsoftonline.com/work.example/oauth2/v2.0/authorize?" in said
    assert "prompt=consent" not in said


def test_a_token_command_serves_too(account, app):
    account.configure(source={"password_file": None, "token_command": f"echo {access_token(account.user)}"})
    assert "Logged in" in app("doctor").out
    assert not any(PASSWORD in command for command in account.proxy.commands)


def test_idle_wakes_the_daemon_and_survives_a_dropped_connection(mailbox, app, news):
    account = mailbox("move", source={"interval": "1h"})
    filed = []
    with app.daemon():
        for _ in range(2):
            eventually(lambda: "IDLE" in account.proxy.commands)
            account.receive(story := news.about("coffee"))
            filed.append(story.title)
            eventually(lambda: account.subjects("filterd/coffee") == filed)
            account.proxy.drop_connections()
            account.proxy.commands.clear()
    assert account.proxy.connections < 12


def test_a_server_that_is_down_is_retried_ever_more_slowly(account, app):
    account.configure()
    account.proxy.close()
    waits = []
    for _ in range(4):
        app.cycle()
        with app.library() as filterd:
            source = filterd.catalog.source("mail")
            waits.append(round(source.due - source.tried))
    assert waits == [2, 4, 8, 16]


def test_a_silent_connection_is_replaced(mailbox, app, news, monkeypatch):
    monkeypatch.setattr(connection, "_QUICK_TIMEOUT", 0.5)
    account = mailbox()
    with app.library() as filterd:
        runner = filterd.runner()
        runner.run_once()
        account.proxy.fall_silent()
        account.receive(story := news.about("coffee"))
        runner.run_once()
        runner.stop()
    assert (app.picks(), app.errors()) == ([story.title], {})
