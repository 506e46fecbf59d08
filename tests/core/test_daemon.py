"""The daemon as a process, and its units."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from support.app import COMMAND, ROOT, eventually
from support.news import rss


def test_the_daemon_picks_from_feeds_and_mail_and_learns_from_a_star(mailbox, app, news, web):
    account = mailbox("copy", source={"interval": "1s"})
    stories = news.dull(3)
    app("feed", "add", web.serve("/feed", rss(stories)), "--interval", "1s")
    with app.daemon() as daemon:
        assert app.json("status")["daemon"] == daemon.pid
        account.receive(letter := news.about("coffee"))
        web.serve("/feed", rss([*stories, article := news.about("space")]))
        eventually(lambda: account.subjects("filterd/coffee") == [letter.title])
        eventually(lambda: account.subjects("filterd/space") == [article.title])
        account.flag(article, folder="filterd/space")
        app("mark", "irrelevant", app.id_of(letter))
        eventually(
            lambda: app.verdicts() == {(article.title, "space", True), (letter.title, "coffee", False)}
        )
        daemon.terminate()
        assert daemon.wait(60) == 0
    assert "Traceback" not in daemon.log()
    assert f"Delivered item {app.id_of(article)} (space) to folders" in daemon.log()
    assert app.json("status")["daemon"] is None


def test_the_daemon_holds_no_scipy_and_fits_what_a_command_would(feed, app, news, web):
    liked, stories = feed(news.about("coffee")), news.dull(3)
    app("feed", "add", web.serve("/feed", rss(stories)), "--interval", "1s")
    app("mark", "relevant", app.id_of(liked))
    with app.daemon() as daemon:
        web.serve("/feed", rss([*stories, article := news.about("coffee")]))
        eventually(lambda: "1 new" in daemon.log())
        assert "scipy/sparse" not in Path(f"/proc/{daemon.pid}/maps").read_text()
    assert article.title in app.picks("coffee")
    fitted_there = app.json("why", app.id_of(article))
    with app.library() as filterd:
        filterd.store.counts.outdate_profiles()
    assert app.json("why", app.id_of(article)) == fitted_there


def test_it_talks_to_systemd_and_reloads_only_a_good_config(app):
    address = f"filterd-test-{uuid.uuid4().hex}"
    with closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) as systemd:
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)

        def hear(wanted):
            while not systemd.recv(200).decode().startswith(wanted):
                pass

        with app.daemon(NOTIFY_SOCKET=f"@{address}", JOURNAL_STREAM="1:2") as daemon:
            hear("READY=1")
            hear("WATCHDOG=1")
            (app.home / "config.toml").write_text("langauges = 1")
            daemon.send_signal(signal.SIGHUP)
            hear("RELOADING=1")
            hear("READY=1")
            assert "<3>Kept the old config" in daemon.log()
            (app.home / "mail.mbox").write_text("From x\nSubject: Hello\n\nThere\n")
            app.configure(sources={"box": {"type": "mbox", "path": "mail.mbox"}})
            daemon.send_signal(signal.SIGHUP)
            eventually(lambda: [item["title"] for item in app.items()] == ["Hello"])
            daemon.terminate()
            hear("STOPPING=1")
            assert daemon.wait(60) == 0


def test_a_reload_ends_when_the_config_is_in_force_and_fails_when_it_is_refused(app):
    with app.daemon() as daemon:
        (app.home / "config.toml").write_text("langauges = 1")
        assert "Did you mean languages?" in app("service", "reload", status=2).err
        app.configure()
        app("service", "reload")
        assert daemon.log().count("Reloaded") == 1
    assert "No daemon" in app("service", "reload", status=1).err
    assert not list(app.home.glob("reload*"))


def test_the_reason_for_a_failed_start_is_an_error_in_the_journal(app):
    (app.home / "config.toml").write_text("langauges = 1")
    environment = os.environ | {"JOURNAL_STREAM": "1:2"}
    failed = subprocess.run(
        [COMMAND, "--home", app.home, "run"], capture_output=True, text=True, env=environment
    )
    assert (failed.returncode, failed.stderr[:12]) == (2, "<3>filterd: ")


def test_a_web_server_can_read_new_atom_folders_under_the_units_umask(app, feed, news, tmp_path):
    app.configure(sinks={"files": {"type": "atom", "path": "../www/feeds"}})
    before = os.umask(0o077)
    try:
        feed(news.about("coffee"))
    finally:
        os.umask(before)
    modes = [
        (tmp_path / path).stat().st_mode & 0o777 for path in ("www", "www/feeds", "www/feeds/coffee.atom")
    ]
    assert modes == [0o755, 0o755, 0o644]


def test_no_unit_is_written_that_could_not_start_for_want_of_a_credential(app, tmp_path):
    app.configure(
        sources={"mail": {"type": "imap", "host": "localhost", "user": "me", "password_credential": "mail"}}
    )
    secret = app.home / "secrets/mail"
    assert str(secret) in app("service", "install", status=2).err
    assert str(secret) in app("service", "install", "--print").err
    assert not (tmp_path / "xdg-config/systemd").exists()
    secret.parent.mkdir()
    secret.write_text("swordfish")
    assert app("service", "install").err == ""


def test_a_second_runner_is_refused_until_the_first_dies(app):
    with app.daemon() as daemon:
        assert f"process {daemon.pid}" in app("run", "--once", status=1).err
        second = subprocess.run(
            [COMMAND, "--home", app.home, "run"], capture_output=True, text=True, timeout=60
        )
        assert (second.returncode, "already running" in second.stderr) == (1, True)
    app("run", "--once")


def analyse(*arguments, folder):
    environment = os.environ | {"XDG_RUNTIME_DIR": str(folder)}
    result = subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_user_unit_is_written_for_this_installation(app, tmp_path):
    app.home = app.home.rename(tmp_path / "my 100% home")
    said = app("service", "install").out
    assert "daemon-reload && systemctl --user enable filterd && systemctl --user restart filterd" in said
    assert "enable-linger" in said
    unit = tmp_path / "xdg-config/systemd/user/filterd.service"
    assert f"ExecStart={COMMAND} run" in unit.read_text()
    assert f"ExecReload={COMMAND} service reload" in unit.read_text()
    assert "NoNewPrivileges" not in unit.read_text()
    assert f'"FILTERD_HOME={tmp_path}/my 100%% home"' in unit.read_text()
    analyse("--user", "verify", "--recursive-errors=no", unit, folder=tmp_path)


def test_the_system_unit_is_hardened_and_reaches_the_configured_files(app, tmp_path):
    app.configure(
        sources={
            "local": {"type": "maildir", "path": "/srv/other/../My Mail"},
            "odd": {"type": "mbox", "path": "/tmp/a:b/../c:d"},
            "mail": {"type": "imap", "host": "localhost", "user": "me", "password_credential": "mail"},
        },
        sinks={"folders": {"type": "maildir", "account": "local"}},
    )
    user = pwd.getpwuid(os.geteuid()).pw_name
    text = app("service", "install", "--system", "--user", user, "--print").out
    for line in (
        f"User={user}",
        'ReadWritePaths="-/srv/My Mail"',
        'BindReadOnlyPaths="-/tmp/c:d"',
        "LoadCredential=mail:",
        f"FILTERD_HOME={app.home}",
    ):
        assert line in text
    (unit := tmp_path / "filterd.service").write_text(text)
    analyse("verify", "--recursive-errors=no", unit, folder=tmp_path)
    analyse("security", "--offline=true", "--threshold=20", unit, folder=tmp_path)


@pytest.mark.parametrize("name", ["filterd.service", "filterd-system.service"])
def test_the_shipped_units_pass_too(tmp_path, name):
    text = (ROOT / "systemd" / name).read_text()
    (unit := tmp_path / name).write_text(re.sub(r"(?m)^(Exec\w+=)\S+", rf"\1{shutil.which('true')}", text))
    analyse(
        *([] if "system" in name else ["--user"]), "verify", "--recursive-errors=no", unit, folder=tmp_path
    )
    if "system" in name:
        analyse("security", "--offline=true", "--threshold=20", unit, folder=tmp_path)
