"""Stands between filterd and a server: records the commands, and imitates providers and bad networks."""

import re
import selectors
import socket
import ssl
import threading
from contextlib import suppress

WRITING = re.compile(r"(UID )?(STORE|COPY|MOVE|EXPUNGE)|APPEND|CREATE|DELETE|RENAME|(UN)?SUBSCRIBE|CLOSE")


class ImapProxy:
    def __init__(self, server):
        self.commands = []
        self.bytes_down = 0
        self.connections = 0
        self.serving = set()
        self.rewrite_command = self.rewrite_response = lambda data: data
        self.refuse = lambda command: None
        """Returns the server's answer in its place, such as "NO [UNAVAILABLE] later"."""
        self.hang_up_after = lambda command: False
        """Whether the server is to carry the command out, and its answer be lost with the connection."""
        self._upstream = server.port
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(server.certificates / "server.pem", server.certificates / "server.key")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._open = []
        self._silent = []
        threading.Thread(target=self._accept, daemon=True).start()

    def writes(self):
        return [command for command in self.commands if WRITING.match(command)]

    def drop_connections(self):
        while self._open:
            with suppress(OSError):
                socket.socket.shutdown(self._open.pop(), socket.SHUT_RDWR)

    def fall_silent(self):
        """The open connections stay open and pass nothing on, as after a suspend."""
        self._silent = list(self._open)

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.drop_connections()

    def imitate_no_keywords(self):
        self.rewrite_response = lambda data: data.replace(b" \\*)]", b")]")
        self.refuse = lambda command: (
            "BAD Command Argument Error. 11" if re.search("KEYWORD|STORE.*filterd", command) else None
        )

    def imitate_proton(self, *, recognisable=True):
        """COPY moves unless its target is a label, and SUBSCRIBE is refused as done already."""
        self.rewrite_command = lambda line: (
            line if b"Labels/" in line else line.replace(b"UID COPY", b"UID MOVE")
        )
        self.refuse = lambda command: "NO already subscribed" if command.startswith("SUBSCRIBE") else None
        if recognisable:
            self.rewrite_response = lambda data: re.sub(rb"Dovecot.* ready", b"Proton Mail Bridge", data)

    def imitate_gmail_threads(self):
        """Serves a message's X-Thread header as its X-GM-THRID."""
        self.rewrite_command = lambda data: data.replace(
            b"X-GM-THRID", b"BODY.PEEK[HEADER.FIELDS (X-THREAD)]"
        )
        asked = re.compile(rb"BODY\[HEADER.FIELDS \(X-THREAD\)\] \{\d+\}\r\n(?:X-Thread: (\d+)\r\n)?\r\n")

        def rewrite(data):
            data = asked.sub(lambda found: b"X-GM-THRID %d" % int(found[1] or abs(hash(data))), data)
            return data.replace(b"CAPABILITY IMAP4rev1", b"CAPABILITY IMAP4rev1 X-GM-EXT-1")

        self.rewrite_response = rewrite

    def _accept(self):
        with suppress(OSError):
            while True:
                plain, _ = self._listener.accept()
                self.connections += 1
                self.serving.add(plain)
                threading.Thread(target=self._serve, args=(plain,), daemon=True).start()

    def _serve(self, plain):
        try:
            self._relay(plain)
        finally:
            self.serving.remove(plain)

    def _relay(self, plain):
        with suppress(OSError), self._tls.wrap_socket(plain, server_side=True) as client:
            self._open.append(client)
            with (
                socket.create_connection(("127.0.0.1", self._upstream)) as server,
                selectors.DefaultSelector() as ready,
            ):
                pending = {client: b"", server: b""}
                for end in pending:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    ready.register(end, selectors.EVENT_READ)
                # One thread for both directions, since a TLS socket cannot be shared.
                while data := (end := ready.select()[0][0].fileobj).recv(1 << 20):
                    if client in self._silent:
                        continue
                    forward = self._from_client if end is client else self._from_server
                    pending[end] = forward(pending[end] + data, client, server)

    def _from_client(self, data, client, server):
        *lines, rest = data.split(b"\r\n")
        for line in lines:
            if found := re.match(rb"([A-Z]+\d+) (.*)", line):
                command = found[2].decode(errors="replace")
                self.commands.append(command)
                if answer := self.refuse(command):
                    client.sendall(b"%s %s\r\n" % (found[1], answer.encode()))
                    continue
                if not command.startswith("APPEND") and self.hang_up_after(command):
                    self._cut_short(found[1], line, server)
            server.sendall(self.rewrite_command(line) + b"\r\n")
        return rest

    def _cut_short(self, tag, line, server):
        server.sendall(self.rewrite_command(line) + b"\r\n")
        with server.makefile("rb") as answers:
            next((answer for answer in answers if answer.startswith(tag + b" ")), None)
        raise ConnectionAbortedError

    def _from_server(self, data, client, server):
        start = position = 0
        while (end := data.find(b"\r\n", position)) >= 0:
            literal = re.search(rb"\{(\d+)\}$", data[position:end])
            position = end + 2 + (int(literal[1]) if literal else 0)
            if not literal:
                self.bytes_down += position - start
                client.sendall(self.rewrite_response(data[start:position]))
                start = position
        return data[start:]
