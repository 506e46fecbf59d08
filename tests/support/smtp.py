"""A loopback SMTP server that wants STARTTLS and a login."""

import base64
import email
import email.policy
import ssl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from support.dovecot import PASSWORD, free_port


class SmtpServer:
    def __init__(self, certificates):
        self.messages = []
        self.refusing = False
        self.logins = 0
        self.accepts_token = lambda token: False
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificates / "server.pem", certificates / "server.key")
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=free_port(),
            ready_timeout=60,
            tls_context=tls,
            require_starttls=True,
            auth_required=True,
            authenticator=self._check_password,
        )
        self._controller.start()
        self.options = {
            "to": "me@example.org",
            "host": "127.0.0.1",
            "port": self._controller.port,
            "user": "me",
        }
        self.options |= {"password_command": f"echo {PASSWORD}", "ca_file": str(certificates / "ca.pem")}

    def _check_password(self, server, session, envelope, mechanism, given):
        self.logins += 1
        return AuthResult(success=given.password == PASSWORD.encode(), handled=False)

    async def auth_XOAUTH2(self, server, arguments):
        token = base64.b64decode(arguments[1]).decode().split("\x01")[1].removeprefix("auth=Bearer ")
        if not (accepted := self.accepts_token(token)):
            await server.challenge_auth('{"status": "401"}')
        return AuthResult(success=accepted, handled=False)

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try later"
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def texts(self):
        return [message.get_body(("plain",)).get_content() for message in self.messages]

    def close(self):
        self._controller.stop()
