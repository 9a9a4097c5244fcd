"""Lets a trainer ask, while it traces a loss, that stacked layers recompute their activations."""

import contextlib
import contextvars
from collections.abc import Iterator

_ASKED = contextvars.ContextVar("rematerialise", default=False)


@contextlib.contextmanager
def rematerialising(asked: bool) -> Iterator[None]:
    """Stacks traced in this block keep only each layer's input for the gradient, if `asked`."""
    token = _ASKED.set(asked)
    try:
        yield
    finally:
        _ASKED.reset(token)


def is_rematerialising() -> bool:
    return _ASKED.get()
