"""One formula for NumPy and JAX. Host code stays in float64, and compiles nothing."""

from typing import Any

import numpy as np


def namespace(*arrays: Any) -> Any:
    """`jax.numpy` if any of the arrays is JAX's, and else `numpy`."""
    found = (x.__array_namespace__() for x in arrays if hasattr(x, "__array_namespace__"))
    return next((module for module in found if module is not np), np)


def check(**arguments: tuple[Any, str]) -> None:
    """`check_shapes`, which is imported late: it loads JAX, and reading a file needs none."""
    from jaxgen.checks import check_shapes

    check_shapes(dict(arguments))
