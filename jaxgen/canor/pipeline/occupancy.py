"""The paper's output: a new surface, by marching cubes of the decoder's occupancy."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array
from scipy.ndimage import binary_dilation
from skimage.measure import marching_cubes

from jaxgen.canor.model.blobs import Cloud, Identity, Pose
from jaxgen.canor.model.decoder import Decoder, Volume
from jaxgen.canor.model.encoder import Encoding
from jaxgen.canor.model.trained import Model, encode
from jaxgen.canor.pipeline.estimate import clouds_of
from jaxgen.canor.pipeline.frame import Frame, righting
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import InputError, require
from jaxgen.geometry import fields
from jaxgen.mesh.fields import lattice, solid_field
from jaxgen.mesh.parts import Mesh, plain_material

CELLS = range(16, 385)
_CHUNK = 8192
_COARSE = 2  # Cells to a side in the first pass.
_SURE = 6.0  # A logit past which the first pass stands.


class _Scene(NamedTuple):
    volume: Volume
    source: Encoding
    pose: Pose
    edited: Identity


@jax.jit
def _prepare(model: Model, cloud: Cloud, rest: Blobs, posed: Blobs) -> _Scene:
    source = encode(model, cloud)
    start, pose = Pose(*rest[:2]), Pose(*posed[:2])
    own, edited = (Identity(*blobs[2:], source.identity.feature) for blobs in (rest, posed))
    variables = {"params": model.params["decoder"]}
    source = source._replace(pose=start, identity=own)
    arguments = source._replace(identity=edited), cloud, pose
    volume: Any = model.decoder.apply(variables, *arguments, method=Decoder.volume)
    return _Scene(volume, source, pose, edited)


@jax.jit
def _read(model: Model, scene: _Scene, field: fields.Field, queries: Array) -> Any:
    arguments = *scene[:3], lambda points: fields.distance(field, points.T), queries, scene.edited
    return model.decoder.apply({"params": model.params["decoder"]}, *arguments, method=Decoder.read)


def _inward(frame: Frame, blobs: Blobs) -> Blobs:
    opacity = np.maximum(blobs.opacity, 1e-9)  # Its log is taken.
    position, rotation = frame.inward(blobs.position), frame.turn @ blobs.rotation
    return Blobs(position, rotation, frame.scale * blobs.scale, opacity)


class SurfaceDecoder:
    """Decodes one rig in any number of poses."""

    def __init__(self, rig: Rig) -> None:
        if rig.model is None:
            problem = "this rig was fitted to its mesh alone, and has no decoder for `decode_mesh`"
            raise InputError(problem)
        shape = rig.surface[0]
        self._rig, self._model = rig, rig.model
        inward = shape.moved(rig.frame.inward(shape.vertices))
        self._field = jax.device_put(solid_field(inward, size=96, samples=30_000, reach=0.1))
        clouds = clouds_of(shape, rig.frame, 1, rig.model.config.encoder.points)
        self._cloud = jax.tree.map(lambda rows: rows[0], clouds)

    def _frame(self, blobs: Blobs) -> Frame:
        """Centred and upright, as the training frames were."""
        rig = self._rig
        turn = righting(rig.frame.inward(rig.rest.position), rig.frame.inward(blobs.position))
        mass, turn = rig.rest.opacity * rig.rest.scale.prod(axis=1), turn @ rig.frame.turn
        start, end = (np.average(b.position, axis=0, weights=mass) for b in (rig.rest, blobs))
        return Frame(turn, end - rig.frame.inward(start) @ turn / rig.frame.scale, rig.frame.scale)

    def __call__(self, blobs: Blobs, *, cells: int = 160) -> Mesh:
        """The surface in the mesh's frame, from a grid with `cells` along its longest side."""
        require(cells in CELLS, f"`cells` must be from {CELLS[0]} to {CELLS[-1]}, not {cells}")
        rig, frame = self._rig, self._frame(blobs)
        posed = _inward(frame, blobs)
        scene = _prepare(self._model, self._cloud, _inward(rig.frame, rig.rest), posed)

        def logits(points: np.ndarray) -> np.ndarray:
            padded = np.resize(points, (-(-len(points) // _CHUNK), _CHUNK, 3)).astype(np.float32)
            parts = [_read(self._model, scene, self._field, part) for part in padded]
            return np.concatenate([np.zeros(0), *parts])[: len(points)]

        reach = 3 * np.linalg.norm(posed.rotation * posed.scale[:, None], axis=2)
        low, high = (posed.position - reach).min(axis=0), (posed.position + reach).max(axis=0)
        cell = (high - low).max() / cells
        counts = np.ceil((high - low) / cell / _COARSE).astype(int)
        coarse = lattice(low + cell * (_COARSE - 1) / 2, cell * _COARSE, counts)
        values = logits(coarse.reshape(-1, 3)).reshape(counts)
        unsure = binary_dilation(values > -_SURE) & binary_dilation(values < _SURE)
        values, unsure = (np.kron(x, np.ones([_COARSE] * 3, x.dtype)) for x in (values, unsure))
        values[unsure] = logits(low + cell * np.argwhere(unsure))
        empty = "the decoder finds nothing solid in this pose; pose the mesh without `decode_mesh`"
        require(bool((values > 0).any()), empty)
        padded = np.pad(values, 1, constant_values=-_SURE)
        found = marching_cubes(padded, 0.0, gradient_direction="ascent", allow_degenerate=False)
        vertices, faces = found[:2]
        grey, vertices = plain_material("decoded", (0.7, 0.7, 0.7)), low + cell * (vertices - 1)
        return Mesh.plain(frame.outward(vertices), faces.astype(int), material=grey)


def decode_mesh(rig: Rig, blobs: Blobs, *, cells: int = 160) -> Mesh:
    """The rig's individual in a pose, as a new untextured surface from the network's occupancy."""
    return SurfaceDecoder(rig)(blobs, cells=cells)
