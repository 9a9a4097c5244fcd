"""A glTF's default scene in motion: node animations, skins and morph targets."""

import dataclasses
import fnmatch
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxgen.errors import require
from jaxgen.geometry.kinematics import accumulate
from jaxgen.geometry.skinning import skin
from jaxgen.mesh.formats import gltf_scene as scene
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.polygons import DAMAGED
from jaxgen.mesh.parts import unit

Matrices = Float[np.ndarray, "times bones 4 4"]


class Track(NamedTuple):
    """One animated property of one node."""

    times: Float[np.ndarray, "keys"]
    values: Float[np.ndarray, "keys 1_or_3 width"]
    """A cubic spline's keys have three rows: the slope in, the value, and the slope out."""
    interpolation: str

    def at(self, times: np.ndarray, *, rotation: bool) -> Float[np.ndarray, "times width"]:
        last = len(self.times) - 1
        before = np.clip(np.searchsorted(self.times, times, "right") - 1, 0, last)
        after = np.minimum(before + 1, last)
        span = (self.times[after] - self.times[before])[:, None]
        t = np.clip((times - self.times[before])[:, None] / np.where(span > 0, span, 1), 0, 1)
        a, b = self.values[before], self.values[after]
        if self.interpolation == "STEP":
            return a[:, 0]
        if self.interpolation == "CUBICSPLINE":
            slopes = span * t * (1 - t) * ((1 - t) * a[:, 2] - t * b[:, 0])
            return a[:, 1] + t * t * (3 - 2 * t) * (b[:, 1] - a[:, 1]) + slopes
        a, b = a[:, 0], b[:, 0]
        if not rotation:
            return a + t * (b - a)
        cosine = (unit(a) * unit(b)).sum(axis=1, keepdims=True)
        angle = np.arccos(np.minimum(np.abs(cosine), 1 - 1e-12))
        b = np.where(cosine < 0, -b, b)
        return (np.sin((1 - t) * angle) * a + np.sin(t * angle) * b) / np.sin(angle)


class Clip(NamedTuple):
    """An animation. `tracks` is keyed by node and property."""

    name: str
    tracks: dict[tuple[int, str], Track]

    @property
    def times(self) -> np.ndarray:
        """Every time that has a key, in seconds."""
        return np.unique(np.concatenate([[], *(track.times for track in self.tracks.values())]))


STILL = Clip("rest", {})


class _Morph(NamedTuple):
    node: int
    rows: slice
    weights: np.ndarray
    offsets: Float[np.ndarray, "targets rows 3"]


@dataclasses.dataclass(frozen=True, eq=False)
class Animated:
    """A bone is whatever carries vertices: a skin's joint, or the node of a rigid mesh."""

    nodes: dict[int, dict[str, Any]]
    """Parents come before their children."""
    parents: dict[int, int]
    points: Float[np.ndarray, "vertices 3"]
    faces: Int[np.ndarray, "faces 3"]
    weights: sparse.csr_array
    """Vertices by bones."""
    bone_nodes: list[int]
    unbind: Float[np.ndarray, "bones 4 4"]
    morphs: list[_Morph]
    clips: list[Clip]

    def placed(self, clip: Clip, times: np.ndarray) -> Matrices:
        """The world matrix of each bone's node."""
        places = {node: place for place, node in enumerate(self.nodes)}
        parents = [places.get(self.parents.get(node, -1), -1) for node in self.nodes]
        local = np.stack([_local(*item, clip, times) for item in self.nodes.items()], axis=1)
        return accumulate(parents, np.matmul, local, axis=1)[:, [*map(places.get, self.bone_nodes)]]

    def vertices(self, clip: Clip, times: np.ndarray) -> Float[np.ndarray, "times vertices 3"]:
        points = self.points[None].repeat(len(times), axis=0)
        for morph in self.morphs:
            track = clip.tracks.get((morph.node, "weights"))
            weights = morph.weights[None] if track is None else track.at(times, rotation=False)
            points[:, morph.rows] += np.tensordot(weights, morph.offsets, 1)
        for frame, bones in zip(points, self.placed(clip, times) @ self.unbind, strict=True):
            frame[:] = skin(frame, self.weights, bones[:, :3])
        return points


def _local(index: int, node: dict[str, Any], clip: Clip, times: np.ndarray) -> np.ndarray:
    tracks = {path: track for path in scene.REST if (track := clip.tracks.get((index, path)))}
    keyed = {path: track.at(times, rotation=path == "rotation") for path, track in tracks.items()}
    zero = "rotation" in keyed and not keyed["rotation"].any(axis=1).all()
    require(not zero, f"the clip {clip.name!r:.60} has a zero rotation")
    fields = {path: node[path] for path in scene.REST if path in node} | keyed if keyed else node
    return np.broadcast_to(scene.node_matrix(fields), (len(times), 4, 4))


def _clip(document: Document, index: int) -> Clip:
    animation, tracks = document.entry("animations", index), {}
    name = str(animation.get("name", f"animation_{index}"))
    for channel in animation["channels"]:
        if "node" in channel["target"]:  # The others animate materials, cameras or lights.
            sampler = animation["samplers"][channel["sampler"]]
            times, values = (document.accessor(sampler[key]) for key in ("input", "output"))
            finite = np.isfinite(times).all() and np.isfinite(values).all()
            require(finite, f"the clip {name!r:.60} holds NaN; repair or delete it")
            kind = sampler.get("interpolation", "LINEAR")
            values = values.reshape(len(times), 3 if kind == "CUBICSPLINE" else 1, -1)
            track = Track(times[:, 0].astype(float), values.astype(float), kind)
            tracks[channel["target"]["node"], channel["target"]["path"]] = track
    return Clip(name, tracks)


def _morph(document: Document, piece: scene.Piece, start: int) -> _Morph:
    targets, rows = piece.primitive["targets"], piece.rows
    offsets = np.zeros((len(targets), len(rows), 3))
    for offset, target in zip(offsets, targets, strict=True):
        offset += document.accessor(target["POSITION"], rows) if "POSITION" in target else 0
    weights = np.array([*piece.morph_weights, *[0.0] * len(targets)][: len(targets)])
    return _Morph(piece.number, slice(start, start + len(rows)), weights, offsets)


def animated_scene(document: Document, without: Sequence[str] = ()) -> Animated:
    """Meshes on nodes whose names match a pattern in `without`, in any case, are left out."""
    world = scene.placed(document)
    nodes = {index: document.entry("nodes", index) for index in world}
    bones: dict[tuple[int, bytes], int] = {}
    points, faces, morphs, entries, start = [], [], [], [], 0

    def bone(node: int, unbind: np.ndarray) -> int:
        require(node in nodes, f"a skin's joint is not in the scene: {DAMAGED}")
        return bones.setdefault((node, unbind.astype(float).tobytes()), len(bones))

    for piece in scene.pieces(document, world):
        name = str(piece.node.get("name", "")).lower()
        if any(fnmatch.fnmatchcase(name, pattern.lower()) for pattern in without):
            continue
        given = piece.primitive["attributes"]
        for carrier in scene.skins(document, piece):
            numbers = np.array(list(map(bone, carrier.joints, carrier.unbind)))
            points.append(document.accessor(given["POSITION"], piece.rows).astype(float))
            faces.append(start + piece.wound(carrier.blended(world)))
            table = carrier.weights
            entries.append((table.data, start + table.row, numbers[table.col]))
            if piece.primitive.get("targets"):
                morphs.append(_morph(document, piece, start))
            start += len(piece.rows)
    require(bool(points), "it holds no faces; export a surface, not points or lines")
    shares, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    parents = {child: index for index, node in nodes.items() for child in node.get("children", ())}
    surface = np.concatenate(points), np.concatenate(faces)
    weights = sparse.csr_array((shares, (rows, columns)), (start, len(bones)))
    unbind = np.array([np.frombuffer(matrix).reshape(4, 4) for _, matrix in bones])
    clips = [_clip(document, index) for index in range(len(document.json.get("animations", ())))]
    return Animated(nodes, parents, *surface, weights, [n for n, _ in bones], unbind, morphs, clips)
