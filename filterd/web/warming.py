"""Does ahead of time, on a thread of its own, what a view would otherwise import, compile or fit.

No view relies on it. One that needs a fit that is under way waits for that, so that no list is ever out of date.
"""

import logging
import threading

from flask import Flask, Response, request

from filterd.engine.facade import Filterd
from filterd.kit.html import sanitise

log = logging.getLogger(__name__)

_LOOK_SECONDS = 30
"""For what was changed elsewhere. What the page changes is followed at once."""


class Warmer:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._due = threading.Event()
        self._stopping = False
        self.idle = threading.Event()
        app.after_request(self._follow_change)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._due.set()
        self._thread.join()

    def _follow_change(self, response: Response) -> Response:
        if request.method == "POST" and request.blueprint != "lists":
            self.idle.clear()
            response.call_on_close(self._due.set)
        return response

    def _run(self) -> None:
        while not self._stopping:
            self._due.clear()
            try:
                self._warm()
            except Exception:
                # The view that needs it will meet the same trouble, and say so.
                log.debug("Nothing could be made ready", exc_info=True)
            self.idle.set()
            self._due.wait(_LOOK_SECONDS)

    def _warm(self) -> None:
        filterd: Filterd = self._app.extensions["filterd"]
        filterd.reading.catch_up()
        if names := filterd.interests.names():
            filterd.scoring.profiles.fitter.load()
            # These load every profile, and weigh the newest items.
            filterd.reading.standings(list(filterd.reading.items(limit=1)))
            filterd.teacher()
            filterd.interests.reading(filterd.interests.get(names[0]))
        sanitise("")
        for name in self._app.jinja_env.list_templates():
            self._app.jinja_env.get_template(name)
