"""Trace networks sooner when their initial values are not wanted."""

import contextlib
from collections.abc import Callable
from typing import Any

import flax.linen as nn


def _zeroing(method: Callable[..., Any], arguments: Any, options: Any, context: Any) -> Any:
    if isinstance(context.module, nn.Dense):
        object.__setattr__(context.module, "kernel_init", nn.initializers.zeros)
    return method(*arguments, **options)


def without_random_kernels() -> contextlib.AbstractContextManager[Any]:
    """For `apply`, and for `init` under `eval_shape`.

    Flax traces each parameter's initialiser even to check its shape, and a truncated normal takes
    longer to trace than its layer does.
    """
    return nn.intercept_methods(_zeroing)
