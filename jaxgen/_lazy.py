"""Package exports that are imported on first use, so array code loads without file libraries."""

import ast
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any


def lazy_exports(package: str) -> Callable[[str], Any]:
    """A module-level `__getattr__` for the names that the package imports for type checkers."""
    homes = {
        alias.asname or alias.name: (node.module or "", alias.name)
        for node in ast.walk(ast.parse(inspect.getsource(sys.modules[package])))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name][0]), homes[name][1])

    return load
