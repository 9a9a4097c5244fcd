"""The browser editor. Only its page needs viser, which the extra `editor` installs."""

from jaxgen.canor.editor.serve import edit
from jaxgen.canor.editor.session import Session

__all__ = ["Session", "edit"]
