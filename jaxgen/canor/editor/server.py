"""A viser server that only this machine can reach."""

import contextlib
import socket
from collections.abc import Iterator

import viser

_HOST = "127.0.0.1"


class _Private(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Do nothing. viser's own opens a public tunnel when a page asks, button or no button."""


def _free(port: int) -> int:
    """`port`, or 0 for any. viser would count upwards, and hang if it found none."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        return 0
    return port


@contextlib.contextmanager
def serving(port: int) -> Iterator[viser.ViserServer]:
    server = _Private(_HOST, _free(port), label="jaxgen", verbose=False)
    try:
        server.gui.configure_theme(show_share_button=False, show_logo=False, control_width="small")
        yield server
    finally:
        server.stop()
