"""Serves the page with waitress, on a thread and a database connection of its own."""

import logging
import socket
import threading
from typing import Any

from waitress import wasyncore
from waitress.server import TcpWSGIServer

from filterd.api import FilterdError
from filterd.engine.facade import Filterd
from filterd.system.config import Settings, Web
from filterd.web.app import create_app
from filterd.web.warming import Warmer


def login_links(filterd: Filterd, port: int) -> list[str]:
    local = filterd.access.local_url(port)
    return [f"{base}/?token={filterd.access.token}" for base in (local, filterd.access.public_url) if base]


class WebServer:
    def __init__(self, filterd: Filterd, port: int | None = None) -> None:
        self._filterd = Filterd(filterd.home, filterd.clock, filterd.settings)
        web = filterd.settings.web or Web()
        port = web.port if port is None else port
        try:
            family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
            listener = socket.create_server((web.host, port), family=family)
        except OSError as error:
            self._filterd.close()
            reason = (error.strerror or str(error)).partition(" (")[0]
            raise FilterdError(f"The page cannot listen on {web.host}, port {port}: {reason}.") from None
        self.port: int = listener.getsockname()[1]
        logging.getLogger("waitress").setLevel(logging.ERROR)
        self._app = app = create_app(self._filterd)
        self._warmer = Warmer(app)
        self._retired: list[Filterd] = []
        self._channels: dict[int, Any] = {}
        self._server: Any = TcpWSGIServer(
            app,
            self._channels,
            _sock=listener,
            sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
            bind_socket=False,
            ident="filterd",
            max_request_body_size=app.config["MAX_CONTENT_LENGTH"],
            asyncore_use_poll=True,
        )
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def use(self, settings: Settings) -> None:
        """From the next request on. The address that it listens on stays."""
        self._retired.append(self._filterd)
        self._app.extensions["filterd"] = self._filterd = Filterd(
            self._filterd.home, self._filterd.clock, settings
        )

    def stop(self) -> None:
        self._server.task_dispatcher.shutdown(timeout=3)
        # Only the loop's own thread may close its sockets. With none left, the loop ends.
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join(3)
        self._warmer.stop()
        for each in (*self._retired, self._filterd):
            each.close()
