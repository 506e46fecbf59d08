"""A throw-away Dovecot 2.3 on loopback. Any user name logs in, and gets a mailbox of its own."""

import base64
import grp
import hmac
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

PASSWORD = "tr0ub4dor-secret"
_TOKEN_KEY = b"only-for-tests-only-for-tests-32"

_CONFIG = """
protocols = imap
listen = 127.0.0.1
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
default_internal_user = {internal}
default_internal_group = {group}
default_login_user = {login}
first_valid_uid = 1
ssl_cert = <{certificates}/server.pem
ssl_key = <{certificates}/server.key
disable_plaintext_auth = no
auth_failure_delay = 0
auth_mechanisms = plain login xoauth2
mail_location = {storage}:~/mail
mail_fsync = never
mail_max_userip_connections = 200
passdb {{
  driver = static
  mechanisms = plain login
  args = password={password}
}}
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {root}/oauth2.conf
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={root}/homes/%u allow_all_users=yes
}}
namespace inbox {{
  inbox = yes
  prefix = {prefix}
  separator = {separator}
{special_folders}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def make_certificates(folder):
    request = [
        "openssl",
        "req",
        "-x509",
        "-nodes",
        "-days",
        "3",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
    ]
    authority = "-subj /CN=filterd-tests -addext keyUsage=critical,keyCertSign -keyout ca.key -out ca.pem"
    server = (
        "-subj /CN=localhost -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE "
        "-addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout server.key -out server.pem"
    )
    for options in (authority, server):
        subprocess.run([*request, *options.split()], cwd=folder, check=True, capture_output=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def access_token(user, seconds=3600):
    """A signed JWT, which Dovecot checks by itself."""

    def encoded(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    now = int(time.time())
    claims = {"sub": user, "iat": now - 9000, "nbf": now - 9000, "exp": now + seconds}
    signed = ".".join(encoded(json.dumps(part).encode()) for part in ({"alg": "HS256", "typ": "JWT"}, claims))
    return f"{signed}.{encoded(hmac.digest(_TOKEN_KEY, signed.encode(), 'sha256'))}"


class Dovecot:
    def __init__(self, certificates, capabilities=None, prefix="", separator="/", storage="sdbox", extra=""):
        self.prefix, self.separator, self.certificates = prefix, separator, certificates
        self.port, self.tls_port = free_port(), free_port()
        # Not pytest's folder: socket paths must be short, and other users must be able to reach them.
        self.root = Path(tempfile.mkdtemp(prefix="dovecot-"))
        self.root.chmod(0o755)
        as_root = os.geteuid() == 0
        self.owner = owner = pwd.getpwnam("nobody") if as_root else pwd.getpwuid(os.geteuid())
        (self.root / "homes").mkdir()
        os.chown(self.root / "homes", owner.pw_uid, owner.pw_gid)
        key = self.root / "keys/default/HS256/default"
        key.parent.mkdir(parents=True)
        key.write_bytes(base64.b64encode(_TOKEN_KEY))
        (self.root / "oauth2.conf").write_text(
            "introspection_mode = local\nusername_attribute = sub\n"
            f"local_validation_key_dict = fs:posix:prefix={self.root}/keys/\n"
        )
        config = _CONFIG.format(
            **vars(self),
            internal="dovecot" if as_root else owner.pw_name,
            group="dovecot" if as_root else grp.getgrgid(owner.pw_gid).gr_name,
            login="dovenull" if as_root else owner.pw_name,
            uid=owner.pw_uid,
            gid=owner.pw_gid,
            storage=storage,
            password=PASSWORD,
            special_folders="\n".join(
                f"  mailbox {name} {{\n    special_use = \\{name}\n    auto = subscribe\n  }}"
                for name in ("Archive", "Junk", "Sent", "Trash")
            ),
        )
        self.config = self.root / "dovecot.conf"
        self.config.write_text(
            config + extra + (f"imap_capability = {capabilities}\n" if capabilities else "")
        )
        program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "Dovecot is not installed. scripts/test installs it."
        self._process = subprocess.Popen([program, "-F", "-c", self.config], start_new_session=True)
        self._wait_until_listening()

    def new_user(self):
        return f"u{uuid.uuid4().hex[:10]}@example.org"

    def renumber(self, user, folder):
        """Change a folder's UIDVALIDITY."""
        validity = str(time.time_ns() % 2**31)
        command = [
            "doveadm",
            "-c",
            self.config,
            "mailbox",
            "update",
            "-u",
            user,
            "--uid-validity",
            validity,
            folder,
        ]
        subprocess.run(command, check=True)

    def stop(self):
        # Its children leave the process group but stay in the session.
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(ProcessLookupError, PermissionError):
                if os.getsid(int(entry.name)) == self._process.pid:
                    os.kill(int(entry.name), signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    def _wait_until_listening(self):
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as connection:
                if b"CAPABILITY" in connection.recv(1000):
                    return
            time.sleep(0.05)
        raise AssertionError(f"Dovecot did not start: {(self.root / 'log').read_text()}")
