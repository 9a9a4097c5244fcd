"""An HTTP server that only this machine can reach, and that answers only its own page."""

import functools
import http.server
import json
import threading
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jaxgen.canor.editor.page import Page
from jaxgen.errors import InputError, require
from jaxgen.mesh.formats.files import MAX_BYTES

_STATIC = Path(__file__).parent / "static"
_FILES = {
    "/": ("index.html", "text/html"),
    "/editor.css": ("editor.css", "text/css"),
    "/editor.js": ("editor.js", "text/javascript"),
    "/view.js": ("view.js", "text/javascript"),
}
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
_MOST_JSON = 2**16


class _Handler(http.server.BaseHTTPRequestHandler):
    def __init__(self, page: Page, lock: threading.Lock, *arguments: Any) -> None:
        self._page, self._lock = page, lock
        super().__init__(*arguments)

    def log_message(self, *_: Any) -> None:
        pass

    def _send(self, status: int, content: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def _is_own(self) -> bool:
        """Another site's page has its own Origin, or its own name in Host if that leads here."""
        host = self.headers.get("Host", "")
        local = host.rsplit(":", 1)[0] in ("127.0.0.1", "localhost")  # A tunnel changes the port.
        followed = self.command == "GET" and self.path == "/"
        near = followed or self.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        return local and near and self.headers.get("Origin", f"http://{host}") == f"http://{host}"

    def _body(self, most: int) -> bytes:
        length = int(self.headers.get("Content-Length", 0))
        require(0 <= length <= most, f"the upload is over the limit of {most >> 20 or 1} MiB")
        return self.rfile.read(length)

    def _answer(self) -> tuple[bytes, str] | dict[str, Any] | None:
        address, page = urlsplit(self.path), self._page
        query = dict(parse_qsl(address.query))
        match self.command, address.path:
            case "GET", path if path in _FILES:
                return (_STATIC / _FILES[path][0]).read_bytes(), f"{_FILES[path][1]}; charset=utf-8"
            case "GET", "/mesh":
                return page.mesh()
            case "GET", "/state":
                return page.state()
            case "GET", "/film":
                return page.film()
            case "GET", "/download":
                return page.download(query["what"]), "application/octet-stream"
            case "POST", "/like":
                return page.take_pose(query["name"], self._body(MAX_BYTES))
            case "POST", "/do":
                return page.do(**json.loads(self._body(_MOST_JSON)))
        return None

    def do_GET(self) -> None:
        if not self._is_own():
            return self._send(403, b'{"error": "only the editor\'s own page may use it"}')
        try:
            with self._lock:
                answer = self._answer()
        except (InputError, OSError) as error:
            return self._send(400, json.dumps({"error": str(error)}).encode())
        except (LookupError, TypeError, ValueError):
            return self._send(400, b'{"error": "the editor does not understand this request"}')
        if isinstance(answer, tuple):
            return self._send(200, *answer)
        return self._send(200 if answer else 404, json.dumps(answer or {}).encode())

    do_POST = do_GET


def make_server(page: Page, port: int) -> http.server.ThreadingHTTPServer:
    """On `port`, or on any that is free."""
    handler = functools.partial(_Handler, page, threading.Lock())
    try:
        return http.server.ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError:
        return http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
