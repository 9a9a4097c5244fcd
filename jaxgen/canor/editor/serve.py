"""Serve the editor for a rig folder."""

import contextlib
from pathlib import Path

from jaxgen.canor.editor.page import Page
from jaxgen.canor.editor.server import make_server
from jaxgen.canor.pipeline.rig_file import locate_rig, read_rig
from jaxgen.errors import require


def edit(folder: str | Path, *, port: int = 8080, pose: Path | None = None) -> None:
    """Serve the editor to this machine alone, until Ctrl-C. The file `pose` joins its poses.

    If `port` is busy or 0, a free one is taken. The address is printed.
    """
    require(0 <= port < 2**16, f"a port is from 0 to 65535, not {port}")
    folder = locate_rig(folder)
    page = Page(read_rig(folder), folder, pose)
    page.session.warm()
    with contextlib.suppress(KeyboardInterrupt), make_server(page, port) as server:
        busy = "" if port in (0, server.server_port) else f", as port {port} is taken"
        address = f"http://127.0.0.1:{server.server_port}"
        print(f"Editing {folder} until Ctrl-C{busy}, at {address}", flush=True)
        server.serve_forever()
