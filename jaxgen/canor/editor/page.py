"""The editor's controls, and what each does to the session."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import viser

from jaxgen.canor.editor.scene import Scene
from jaxgen.canor.editor.session import Session
from jaxgen.errors import InputError

_NONE = "none"
_STILL = 1e-5  # Less than this, in the model's units or in radians, is the browser's rounding.
_SAVES = {"Save pose": ".json", "Export GLB": ".glb", "Export OBJ": ".obj"}


class Page:
    """Handlers that edit are coroutines: viser runs those in order, and others in threads."""

    def __init__(self, server: viser.ViserServer, session: Session, folder: Path) -> None:
        self._session, self._folder = session, folder
        self._scene, gui = Scene(server, session), server.gui
        self._selected: int | None = None
        self._last = np.zeros(3), np.eye(3)  # What the gizmo last asked for.

        names = _NONE, *session.rig.names
        self._menu = gui.add_dropdown("Blob", names, hint="Or click a blob")
        self._follow = gui.add_checkbox("Follow", False, hint="The other blobs move along")
        shown = gui.add_checkbox("Show blobs", True)
        self._undo, self._release = gui.add_button("Undo"), gui.add_button("Reset blob")
        self._menu.on_update(self._handler(self._choose))
        self._follow.on_update(self._handler(lambda: session.follow(self._follow.value)))
        shown.on_update(self._handler(lambda: self._scene.show_blobs(shown.value)))
        self._undo.on_click(self._handler(session.undo))
        self._release.on_click(self._handler(self._release_selected))
        gui.add_button("Reset all").on_click(self._handler(session.reset))
        for label, suffix in _SAVES.items():
            gui.add_button(label, color="gray").on_click(functools.partial(self._save, suffix))
        server.scene.on_click()(self._click)  # type: ignore[arg-type]
        self._scene.gizmo.on_update(self._drag)
        self._scene.show_blobs(True)
        self._refresh()

    def _handler(self, action: Callable[[], None]) -> Callable[[viser.GuiEvent], Any]:
        async def handle(event: viser.GuiEvent) -> None:
            if event.client_id is not None:  # Otherwise it is an echo of `_refresh`.
                action()
                self._refresh()

        return handle

    def _refresh(self) -> None:
        session, blob = self._session, self._selected
        self._scene.draw()
        self._scene.put_gizmo(blob)
        if blob is not None:
            self._last = self._scene.gizmo_pose(blob)
        self._menu.value = _NONE if blob is None else session.rig.names[blob]  # type: ignore[misc]
        self._follow.value = session.following  # type: ignore[misc]
        self._undo.disabled, self._release.disabled = not session.can_undo, blob is None

    def _choose(self) -> None:
        names, name = self._session.rig.names, self._menu.value
        self._selected = names.index(name) if name in names else None

    def _release_selected(self) -> None:
        if self._selected is not None:
            self._session.release(self._selected)

    async def _click(self, event: viser.SceneClickEvent) -> None:
        self._selected = self._scene.blob_on(*np.array([event.ray_origin, event.ray_direction]))
        self._refresh()

    async def _drag(self, event: viser.TransformControlsEvent) -> None:
        session, blob = self._session, self._selected
        if blob is None:
            return
        # Only what the user changes is held, so a paw that is dragged may still turn with its leg.
        position, rotation = self._scene.gizmo_pose(blob)
        moved = np.abs(position - self._last[0]).max() * session.rig.frame.scale > _STILL
        turned = np.abs(rotation - self._last[1]).max() > _STILL
        if moved or turned:
            self._last = position, rotation
            place, turn = position if moved else None, rotation if turned else None
            session.drag(blob, position=place, rotation=turn)
            self._scene.draw()
        if event.phase == "end":
            session.drop()
            self._refresh()

    def _save(self, suffix: str, event: viser.GuiEvent) -> None:
        try:
            title, text = "Saved", str(self._session.save(self._folder, suffix))
        except InputError as error:
            title, text = "Not saved", str(error)
        print(f"{title}: {text}", flush=True)
        if event.client is not None:
            event.client.add_notification(title, text, auto_close_seconds=8)
