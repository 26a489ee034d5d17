"""A viser server that only a page of its own, on this machine, can talk to."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from http import HTTPStatus
from typing import Any
from unittest.mock import patch
from urllib.parse import parse_qs

import viser
import websockets.asyncio.server
from websockets.http11 import Request, Response

from stable_motion.errors import StableMotionError
from stable_motion.view.port import HOST, listen

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for an SSH tunnel
# Other options make viser's page load a scene, scripts included, from wherever a link says.
_HARMLESS_OPTION = re.compile(r"initialCamera[A-Za-z]+|fixedDpr|darkMode")
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: ws://{host}; "
    "frame-ancestors 'none'"
)


class Server(viser.ViserServer):
    """Every site in a browser can open a socket to localhost, and viser accepts them all.

    It has no option against that, nor against moving to another port, so its one call of
    `websockets` is wrapped while it starts.
    """

    def __init__(self, port: int) -> None:
        listener, wrapped = listen(port), []
        serve = websockets.asyncio.server.serve

        def guarded(handler: Any, *_: Any, process_request: Any, **options: Any) -> Any:
            wrapped.append(True)
            return serve(handler, sock=listener, process_request=_guard(process_request), **options)

        with patch("websockets.asyncio.server.serve", guarded), redirect_stdout(io.StringIO()):
            super().__init__(HOST, port, label="stable_motion", verbose=False)
        if not wrapped:
            self.stop()
            raise StableMotionError(
                f"viser {viser.__version__} cannot be closed to other web sites. "
                'In the stable_motion checkout, run: pip install ".[view]"'
            )
        self.gui.configure_theme(show_logo=False, show_share_button=False)
        self.gui.main_panel.dock_right()

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Never: it would put the controls on the internet."""

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()


def _guard(serve_file: Callable[[Any, Request], Response | None]) -> Any:
    def answer(connection: Any, request: Request) -> Response | None:
        host, origin = (", ".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        options = parse_qs(request.path.partition("?")[2], keep_blank_values=True)
        if (
            not _OWN_HOST.fullmatch(host)
            or (origin != f"http://{host}" and (origin or "Upgrade" in request.headers))
            or not all(map(_HARMLESS_OPTION.fullmatch, options))
        ):
            text = "Open this page by the address that was printed when it started.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, text)
        response = serve_file(connection, request)
        if response is not None:
            response.headers["Content-Security-Policy"] = _POLICY.format(host=host)
        return response

    return answer
