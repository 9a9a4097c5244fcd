"""A person who follows a script in a furnished home. See docs/act.md."""

from typing import TYPE_CHECKING

from jaxgen._lazy import lazy_exports

if TYPE_CHECKING:
    from jaxgen.act.acting import perform
    from jaxgen.act.character import read_character
    from jaxgen.act.export.glb import write_glb
    from jaxgen.act.export.picture import write_gif, write_png
    from jaxgen.act.export.replay import Replay
    from jaxgen.act.scripts.commands import Command
    from jaxgen.act.scripts.read import read_script
    from jaxgen.act.take import Take, read_take, write_take

__all__ = [
    "Command", "Replay", "Take", "perform", "read_character", "read_script", "read_take",
    "write_gif", "write_glb", "write_png", "write_take",
]  # fmt: skip

__getattr__ = lazy_exports(__name__)
