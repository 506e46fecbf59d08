"""The daemon as a process, and its units."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import uuid
from contextlib import closing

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
    assert app.json("status")["daemon"] is None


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
    assert "enable --now filterd" in said
    assert "enable-linger" in said
    unit = tmp_path / "xdg-config/systemd/user/filterd.service"
    assert f"ExecStart={COMMAND} run" in unit.read_text()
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
    lines = (ROOT / "systemd" / name).read_text().splitlines()
    start = f"ExecStart={shutil.which('true')}"
    (unit := tmp_path / name).write_text("\n".join(start if "ExecStart=" in line else line for line in lines))
    analyse(
        *([] if "system" in name else ["--user"]), "verify", "--recursive-errors=no", unit, folder=tmp_path
    )
    if "system" in name:
        analyse("security", "--offline=true", "--threshold=20", unit, folder=tmp_path)
