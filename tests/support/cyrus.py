"""A throw-away Cyrus on loopback, run from the packages that scripts/unpack-cyrus has unpacked."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

from support.dovecot import PASSWORD, free_port

UNPACKED = Path(__file__).parents[2] / ".tools/cyrus"

_SETTINGS = """
configdirectory: {root}/state
partition-default: {root}/mail
defaultpartition: default
sievedir: {root}/state
cyrus_user: {user}
cyrus_group: {group}
servername: localhost
admins: postmaster
sasl_pwcheck_method: alwaystrue
sasl_mech_list: PLAIN
allowplaintext: yes
altnamespace: yes
unixhierarchysep: yes
tls_server_cert: {root}/server.pem
tls_server_key: {root}/server.key
tls_session_timeout: 0
"""
_SERVICES = """
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {root}/imapd.conf -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {root}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4"
  imaps cmd="{programs}/imapd -C {root}/imapd.conf -s" listen="127.0.0.1:{tls_port}" proto="tcp4"
}}
"""


class Cyrus:
    """Any password logs in."""

    prefix, separator = "", "/"

    def __init__(self, certificates):
        self.certificates, self.port, self.tls_port = certificates, free_port(), free_port()
        self.root = root = Path(tempfile.mkdtemp(prefix="cyrus-"))
        as_root = os.geteuid() == 0
        owner = pwd.getpwnam("nobody") if as_root else pwd.getpwuid(os.geteuid())
        # Cyrus will not run as root, and another user may be unable to reach the repository.
        for libraries in filter(Path.exists, (UNPACKED / "usr/lib", UNPACKED / "lib")):
            shutil.copytree(libraries, root / "lib", symlinks=True, dirs_exist_ok=True)
        for folder in ("mail", *(f"state/{name}" for name in ("db", "socket", "proc", "lock", "log", "msg"))):
            (root / folder).mkdir(parents=True)
        for name in ("server.pem", "server.key"):
            shutil.copy(certificates / name, root)
        programs, libraries = root / "lib/cyrus/bin", root / "lib" / sysconfig.get_config_var("MULTIARCH")
        facts = vars(self) | {
            "programs": programs,
            "user": owner.pw_name,
            "group": grp.getgrgid(owner.pw_gid).gr_name,
        }
        (root / "imapd.conf").write_text(_SETTINGS.format(**facts))
        (root / "cyrus.conf").write_text(_SERVICES.format(**facts))
        for path in (root, *root.rglob("*")):
            os.chown(path, owner.pw_uid, owner.pw_gid, follow_symlinks=False)
        with (root / "log").open("w") as log:
            self._process = subprocess.Popen(
                [
                    programs / "master",
                    "-D",
                    "-C",
                    root / "imapd.conf",
                    "-M",
                    root / "cyrus.conf",
                    "-p",
                    root / "pid",
                ],
                env={"LD_LIBRARY_PATH": f"{libraries}:{root}/lib/cyrus", "SASL_PATH": f"{libraries}/sasl2"},
                cwd=root,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **({"user": owner.pw_uid, "group": owner.pw_gid} if as_root else {}),
            )
        self._wait_until_listening()

    def new_user(self):
        user = f"u{uuid.uuid4().hex[:10]}"
        with imaplib.IMAP4("127.0.0.1", self.port) as admin:
            admin.login("postmaster", PASSWORD)
            assert admin.create(f"user/{user}")[0] == "OK"
        with imaplib.IMAP4("127.0.0.1", self.port) as client:
            client.login(user, PASSWORD)
            for name in ("Archive", "Junk", "Sent", "Trash"):
                assert client.xatom("CREATE", name, f"(USE (\\{name}))")[0] == "OK"
        return user

    def stop(self):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    def _wait_until_listening(self):
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 30) as connection:
                if b"OK" in connection.recv(1000):
                    return
            if self._process.poll() is not None:
                break
            time.sleep(0.05)
        log = (self.root / "log").read_text()
        self.stop()
        raise AssertionError(f"Cyrus did not start: {log}")
