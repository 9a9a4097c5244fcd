"""A session as viser shows it: upright with z up, at the model's size whatever the mesh's own."""

import numpy as np
import viser
from PIL import Image
from scipy.spatial.transform import Rotation

from jaxgen.canor.editor.session import Session
from jaxgen.canor.export.preview import blob_colours
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, unit

_COLOURS = 12  # A mesh that viser can reshape has one colour, so there is a mesh for each.
_SEE_THROUGH, _BLOB_SIZE, _GIZMO = 0.55, 0.7, 0.22
_CLICK = 0.06  # Radians. A click further than this from every blob selects none.
_EYE = np.array([0.85, -0.45, 0.3])


def _wxyz(rotation: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(rotation).as_quat(scalar_first=True)


def _palette(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few 8-bit colours, and which of them stands for each."""
    image = Image.fromarray(np.round(255 * colours[None]).astype(np.uint8))
    few = image.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    return np.reshape(few.getpalette() or [], (-1, 3)), np.asarray(few)[0]


class Scene:
    """The mesh, the blobs with their numbers, and a gizmo."""

    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self._server, self._session = server, session
        rig, scene = session.rig, server.scene
        self._frame = rig.frame._replace(turn=Z_UP_FROM_Y_UP @ rig.frame.turn)
        points = self._points()
        scene.configure_default_lights(cast_shadow=False)
        floor = (0, 0, self._frame.inward(session.preview.mesh.vertices)[:, 2].min())
        scene.add_grid("/floor", 2, 2, cell_size=0.1, section_color=(200, 200, 200), position=floor)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        server.initial_camera.look_at, server.initial_camera.fov = middle, 0.6
        diagonal = np.linalg.norm(np.ptp(points, axis=0))
        server.initial_camera.position = middle + 1.5 * diagonal * _EYE

        palette, chosen = _palette(session.colours)
        self._pieces = []
        for index in np.unique(chosen):
            own = session.preview.mesh.faces[chosen == index]
            rows, faces = np.unique(own, return_inverse=True)
            looks: dict = {"color": palette[index], "flat_shading": True, "side": "double"}
            surface = points[rows], faces.reshape(-1, 3)
            piece = scene.add_mesh_simple(f"/mesh/{index}", *surface, **looks)
            self._pieces.append((piece, rows))
        self._blobs = [
            scene.add_icosphere(f"/blobs/{name}", _BLOB_SIZE, colour, subdivisions=2)
            for name, colour in zip(rig.names, blob_colours(len(rig.names)), strict=True)
        ]
        label = scene.add_label
        self._numbers = [label(f"/numbers/{n}", n[-2:], anchor="center-center") for n in rig.names]
        self.gizmo = scene.add_transform_controls("/gizmo", _GIZMO, depth_test=False, visible=False)

    def _points(self) -> np.ndarray:
        return self._frame.inward(self._session.vertices()).astype(np.float32)

    def draw(self) -> None:
        blobs, points, frame = self._session.blobs, self._points(), self._frame
        places = frame.inward(blobs.position), _wxyz(frame.turn @ blobs.rotation), blobs.scale
        with self._server.atomic():
            for piece, rows in self._pieces:
                piece.vertices = points[rows]
            for blob, number, *place in zip(self._blobs, self._numbers, *places, strict=True):
                number.position, blob.position, blob.wxyz = place[0], place[0], place[1]
                blob.scale = tuple((frame.scale * place[2]).tolist())

    def show_blobs(self, shown: bool) -> None:
        for piece, _ in self._pieces:
            piece.opacity = _SEE_THROUGH if shown else None
        for handle in (*self._blobs, *self._numbers):
            handle.visible = shown

    def blob_on(self, origin: np.ndarray, direction: np.ndarray) -> int | None:
        """The blob that looks nearest to a click's ray. The mesh in front of it is no obstacle."""
        cosines = unit(self._frame.inward(self._session.blobs.position) - origin) @ unit(direction)
        return int(cosines.argmax()) if cosines.max() > np.cos(_CLICK) else None

    def put_gizmo(self, blob: int | None) -> None:
        """Its arrows lie along the scene's axes while the blob is not turned."""
        self.gizmo.visible = blob is not None
        if blob is not None:
            blobs, rest, turn = self._session.blobs, self._session.rig.rest, self._frame.turn
            self.gizmo.position = self._frame.inward(blobs.position[blob])
            self.gizmo.wxyz = _wxyz(turn @ blobs.rotation[blob] @ rest.rotation[blob].T @ turn.T)

    def gizmo_pose(self, blob: int) -> tuple[np.ndarray, np.ndarray]:
        """The position and rotation that the gizmo asks of a blob, in the mesh's frame."""
        turn, rest = self._frame.turn, self._session.rig.rest
        turned = Rotation.from_quat(self.gizmo.wxyz, scalar_first=True).as_matrix()
        position = self._frame.outward(self.gizmo.position)
        return position, turn.T @ turned @ turn @ rest.rotation[blob]
