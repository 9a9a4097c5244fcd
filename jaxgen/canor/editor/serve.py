"""Serve the editor for a rig folder."""

import contextlib
import importlib.util
import time
from pathlib import Path

from jaxgen.canor.editor.session import Session
from jaxgen.canor.pipeline.pose_file import read_pose
from jaxgen.canor.pipeline.rig_file import locate_rig, read_rig
from jaxgen.errors import require


def edit(folder: str | Path, *, port: int = 8080, pose: Path | None = None) -> None:
    """Serve the editor to this machine alone, until Ctrl-C. It starts from the file `pose`, if any.

    If `port` is busy or 0, a free one is taken. The address is printed.
    """
    advice = "install it with `pip install '.[editor]'`, or `make setup`, in a clone of jaxgen"
    require(importlib.util.find_spec("viser") is not None, f"the editor needs viser; {advice}")
    require(0 <= port < 2**16, f"a port is from 0 to 65535, not {port}")
    from jaxgen.canor.editor.page import Page
    from jaxgen.canor.editor.server import serving

    folder = locate_rig(folder)
    rig = read_rig(folder)
    session = Session(rig, None if pose is None else read_pose(pose, rig))
    session.warm()
    with contextlib.suppress(KeyboardInterrupt), serving(port) as server:
        Page(server, session, folder)
        busy = "" if port in (0, server.get_port()) else f", as port {port} is taken"
        address = f"http://{server.get_host()}:{server.get_port()}"
        print(f"Editing {folder} at {address}{busy}. Ctrl-C stops.", flush=True)
        while True:
            time.sleep(3600)
