"""An animated glTF or GLB file as one individual."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.canor.datasets.individual import Individual, animated, require_size, spread
from jaxgen.canor.datasets.skeleton import make_skeleton
from jaxgen.errors import require
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_animation import STILL, Animated, animated_scene
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.gltf_scene import refusing_damage

_RATE = 12  # Frames a second between keys that are further apart.
_MOST_BONES = 256


def _times(keys: np.ndarray, most: int) -> np.ndarray:
    count = max(len(keys), min(int(np.ptp(keys) * _RATE) + 1, most))
    return np.linspace(keys[0], keys[-1], count)[spread(count, most)]


def _bone_parents(scene: Animated) -> list[int]:
    """A bone on the nearest node above; bones on one node hang from the first of them."""
    firsts: dict[int, int] = {}
    parents = []
    for bone, node in enumerate(scene.bone_nodes):
        firsts.setdefault(node, bone)
    for bone, node in enumerate(scene.bone_nodes):
        above = node if firsts[node] != bone else scene.parents.get(node, -1)
        while above >= 0 and above not in firsts:
            above = scene.parents.get(above, -1)
        parents.append(firsts.get(above, -1))
    return parents


def is_animated(path: Path) -> bool:
    files = Files(path.parent)
    with refusing_damage():
        return bool(Document(files.read(path), files).json.get("animations"))


def read_gltf(path: Path, name: str, *, frames: int, without: Sequence[str] = ()) -> Individual:
    """The rest pose, then an even share of each clip: at most `frames` in all."""
    files = Files(path.parent)
    with refusing_damage(), np.errstate(all="ignore"):
        scene = animated_scene(Document(files.read(path), files), without)
        clips = [clip for clip in scene.clips if clip.tracks]
        clips = [clips[index] for index in spread(len(clips), frames - 1)]
        moments = [(STILL, np.zeros(1))]
        for clip in clips:
            left = frames - sum(len(times) for _, times in moments)
            moments.append((clip, _times(clip.times, min(frames // len(clips), left))))
        require_size(sum(len(times) for _, times in moments), len(scene.points))
        vertices = np.concatenate([scene.vertices(clip, times) for clip, times in moments])
        placed = np.concatenate([scene.placed(clip, times) for clip, times in moments])
    require(bool(np.isfinite(vertices).all()), "it has vertices that are NaN or infinite")
    # Exporters put the armature's name before the clip's.
    labels = [clip.name.rpartition("|")[2] for clip, times in moments for _ in times]
    individual, rows = animated(name, vertices, scene.faces, labels)
    morphs = any(path == "weights" for clip in clips for _, path in clip.tracks)
    if morphs or not 1 < len(scene.bone_nodes) <= _MOST_BONES:
        return individual
    parents, weights = _bone_parents(scene), scene.weights[rows].toarray()
    motions = (placed @ np.linalg.pinv(placed[0]))[:, :, :3]
    skeleton = make_skeleton(individual.frames[0], parents, placed[0, :, :3, 3], weights, motions)
    return dataclasses.replace(individual, skeleton=skeleton)
