"""A clip to follow: of an animated glTF, or a folder with a mesh for each frame."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxgen.canor.datasets.individual import animated, require_size
from jaxgen.canor.datasets.readers import frames as folders
from jaxgen.canor.datasets.readers import gltf
from jaxgen.canor.pipeline.asset import GLTF
from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, suggestion
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_animation import STILL, Clip, animated_scene
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.gltf_scene import refusing_damage
from jaxgen.mesh.surface import Shape

MAX_FRAMES = 3600


class Footage(NamedTuple):
    """If they are `matched`, `rest` and all `frames` have the same vertices and faces."""

    name: str
    times: np.ndarray
    rest: Shape
    frames: tuple[Shape, ...]
    matched: bool


def is_animated(path: Path) -> bool:
    return path.suffix.lower() in GLTF and gltf.is_animated(path)


def _short(name: str) -> str:
    """Exporters put the armature's name before the clip's."""
    return name.rpartition("|")[2]


def _chosen(clips: Sequence[Clip], wanted: str | None) -> Clip:
    names = [_short(clip.name) for clip in clips]
    listed = f"its clips are {', '.join(names):.1500}"
    if wanted is None:
        require(len(clips) == 1, f"it has several clips, so name one in `clip`; {listed}")
        return clips[0]
    for same in (str, _short, lambda name: re.sub(r"[\W_]", "", _short(name).casefold())):
        if found := [clip for clip in clips if same(clip.name) == same(wanted)]:
            return found[0]
    raise InputError(f"it has no clip {wanted!r:.60}{suggestion(wanted, names)}; {listed}")


def _require_few(count: int) -> None:
    require(count <= MAX_FRAMES, f"its {count} frames are over the limit of {MAX_FRAMES}")


def _of_gltf(path: Path, wanted: str | None, fps: float, without: Sequence[str]) -> Footage:
    files = Files(path.parent)
    with refusing_damage(), np.errstate(all="ignore"):
        scene = animated_scene(Document(files.read(path), files), without)
        clips = [clip for clip in scene.clips if clip.tracks]
        require(bool(clips), "it has no animation; `jaxgen canor pose --like` takes a still pose")
        first, last = (clip := _chosen(clips, wanted)).times[[0, -1]]
        _require_few(count := int(np.ceil((last - first) * fps - 0.01)) + 1)
        require_size(count, len(scene.points))
        times = np.linspace(first, last, count)
        vertices = np.concatenate([scene.vertices(STILL, times[:1]), scene.vertices(clip, times)])
    rest, *frames = animated("", vertices, scene.faces, ())[0].frames
    return Footage(_short(clip.name), times, rest, tuple(frames), matched=True)


def _of_folder(path: Path, fps: float) -> Footage:
    paths = [p for p in path.iterdir() if p.suffix.lower() in folders.SUFFIXES and p.name[0] != "."]
    require(len(paths) > 1, "a folder of frames holds two or more OBJ, PLY, STL or GLB files")
    _require_few(len(paths))
    found = folders.read_frames(paths, path.name, frames=MAX_FRAMES)
    frames = found.frames[any(folders.is_rest(p.stem) for p in paths) :]
    times = np.arange(len(frames)) / fps
    return Footage(path.resolve().name, times, found.frames[0], frames, found.matched)


def read_footage(
    path: Path, clip: str | None = None, *, fps: float = 30, without: Sequence[str] = ()
) -> Footage:
    """A folder's frames are in the order of their numbers. One named `rest` is not played."""
    require(1 <= fps <= 240, f"`fps` must be from 1 to 240, not {fps}")
    with naming(path):
        if path.is_dir():
            require(clip is None, "a folder of frames is one clip; leave out `clip`")
            return _of_folder(path, fps)
        path.stat()
        advice = "give an animated GLB or glTF, or a folder with a mesh for each frame"
        require(path.suffix.lower() in GLTF, f"no animation is read from such a file; {advice}")
        return _of_gltf(path, clip, fps, without)
