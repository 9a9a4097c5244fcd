"""3D-FRONT as ATISS (Paschalidou et al. 2021) preprocesses it, and DiffuScene and PhyScene do.

Each room is a folder with a `boxes.npz`. Its class columns are named by the `dataset_stats.txt`
above it. Sizes are half extents; boxes are centred on the floor, and the floor's vertices are not.
"""

import functools
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming, read_json
from jaxgen.io.listing import files_under
from jaxgen.io.npz import read_npz
from jaxgen.physcene.datasets.front_rooms import Box, Collection, room_type, scene_of
from jaxgen.physcene.furniture.names import snake_case
from jaxgen.physcene.pipeline.scenes.scene import Scene

SOURCE = "3D-FRONT (ATISS)"
BOXES, STATISTICS = "boxes.npz", "dataset_stats.txt"
MAX_BYTES = 2**24

_KEYS = (
    "scene_type", "scene_id", "class_labels", "translations", "sizes", "angles",
    "floor_plan_vertices", "floor_plan_faces", "floor_plan_centroid",
)  # fmt: skip
_NO_OBJECT = ("start", "end", "empty")


def _labels(path: Path) -> list[str]:
    with naming(path):
        statistics = read_json(path)
        labels = statistics.get("class_labels") if isinstance(statistics, dict) else None
        if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
            raise InputError("it has no list of class_labels")
        return [snake_case(label) for label in labels]


def _scene(arrays: dict[str, np.ndarray], labels: list[str]) -> Scene:
    room, classes = room_type(str(arrays["scene_type"].astype(str))), arrays["class_labels"]
    columns = classes.shape[1] if len(classes) else len(labels)
    problem = f"it has {columns} classes, but the {STATISTICS} above it names {len(labels)}"
    require(len(set(labels) - set(_NO_OBJECT)) <= columns <= len(labels), problem)
    centres = arrays["translations"].astype(float).reshape(-1, 3) + arrays["floor_plan_centroid"]
    extents = 2 * arrays["sizes"].astype(float).reshape(-1, 3)
    angles = arrays["angles"].astype(float).ravel()
    boxes = [
        Box(labels[row.argmax()], centre, extent, np.array([np.sin(angle), 0, np.cos(angle)]))
        for row, centre, extent, angle in zip(classes, centres, extents, angles, strict=True)
    ]
    vertices = arrays["floor_plan_vertices"].astype(float).reshape(-1, 3)
    triangles = vertices[arrays["floor_plan_faces"].astype(int).reshape(-1, 3)]
    return scene_of(room, triangles, [box for box in boxes if box.category not in _NO_OBJECT])


def read_houses(source: Path, notify: Notify) -> dict[str, list[Scene]]:
    """Every room under `source`, by the name of its house."""
    files = files_under(source)
    labels = {path.parent: _labels(path) for path in files if path.name == STATISTICS}
    paths, rooms = [path for path in files if path.name == BOXES], Collection()
    require(bool(paths), f"{source}: found no {BOXES} under it")
    for path in paths:
        with naming(path):
            above = [labels[folder] for folder in path.parents if folder in labels]
            require(bool(above), f"no {STATISTICS}, which names its classes, is above it in SOURCE")
            arrays = read_npz(path, _KEYS, max_bytes=MAX_BYTES)
            for key in _KEYS:
                require(key in arrays, f"{key} is missing")
            try:
                name = path.parent.name
                house = name.removesuffix(f"_{arrays['scene_id'].astype(str)}")
                rooms.add(house, name, functools.partial(_scene, arrays, above[0]))
            except InputError:
                raise
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(f"its arrays don't fit together ({error!s:.80})") from None
    return rooms.finish(source, notify)
