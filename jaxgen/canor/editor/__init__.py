"""The browser editor."""

from jaxgen.canor.editor.serve import edit
from jaxgen.canor.editor.session import Session

__all__ = ["Session", "edit"]
