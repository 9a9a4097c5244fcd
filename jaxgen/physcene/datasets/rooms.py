"""The TFDS data set of furnished rooms, whatever their source."""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from jaxgen.data import folders
from jaxgen.errors import Notify, require
from jaxgen.physcene.datasets import sources
from jaxgen.physcene.datasets.teacher import homes
from jaxgen.physcene.datasets.teacher.teach import Roles
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, numbered
from jaxgen.physcene.plans.plan import Opening, Plan

FORMAT = "jaxgen.rooms/1"
SPLITS = ("train", "validation", "test")
MOST_TAUGHT = 1_000_000  # Rooms. They are all held in memory.

_TABLES = {
    "corners": "ring (0 is the outline, the rest are holes), x, y",
    "doors": "x, y of one end; x, y of the other; sill",
    "windows": "x, y of one end; x, y of the other; sill",
    "boxes": "centre x, y, z; extent along front, left, up; yaw",
    "shape_codes": "one row an object, of any width",
}


def split_of(house: str) -> str:
    """A house's split, from its name alone: 80% train, 10% validation and 10% test."""
    tenth = int.from_bytes(hashlib.sha256(house.encode()).digest()[:8]) % 10
    return SPLITS[max(tenth - 7, 0)]


def _record(house: str, scene: Scene) -> dict[str, Any]:
    assert scene.plan is not None
    plan = scene.plan
    rings = (plan.outline, *plan.holes)
    tables = {
        "corners": [(index, *point) for index, ring in enumerate(rings) for point in ring],
        "doors": [(*door.start, *door.end, door.sill) for door in plan.doors],
        "windows": [(*window.start, *window.end, window.sill) for window in plan.windows],
        "boxes": [(*item.position, *item.size, item.yaw) for item in scene.objects],
        "shape_codes": [item.shape_code for item in scene.objects],
    }
    labels = {"house": house, "room": plan.room, "categories": [o.category for o in scene.objects]}
    return labels | {name: np.array(rows, np.float64).ravel() for name, rows in tables.items()}


def _scene(record: Mapping[str, Any], rooms: Sequence[str], categories: Sequence[str]) -> Scene:
    def rows(name: str, width: int) -> list[tuple[float, ...]]:
        return [tuple(row) for row in record[name].reshape(-1, width).tolist()]

    rings: dict[float, list[tuple[float, float]]] = {}
    for ring, x, y in rows("corners", 3):
        rings.setdefault(ring, []).append((x, y))
    outline, *holes = map(tuple, rings.values())
    doors = tuple(Opening((a, b), (c, d), sill) for a, b, c, d, sill in rows("doors", 5))
    windows = tuple(Opening((a, b), (c, d), sill) for a, b, c, d, sill in rows("windows", 5))
    names = [categories[label] for label in record["categories"]]
    codes = record["shape_codes"].reshape(len(names), -1).tolist()
    fields: Any = zip(numbered(names), names, rows("boxes", 7), map(tuple, codes), strict=True)
    objects = tuple(SceneObject(i, n, b[:3], b[3:6], b[6], shape_code=c) for i, n, b, c in fields)
    room = rooms[record["room"]]
    return Scene(Plan(outline, room, tuple(holes), doors, windows), objects, room)


class RoomData(folders.DataFolder):
    """A data folder of furnished rooms."""

    def scenes(self, split: str) -> list[Scene]:
        """Every room of a split, in a fixed shuffled order."""
        names = self.builder.info.features["room"].names
        categories = self.builder.info.features["categories"].names
        records = self.records(split)
        return [_scene(record, names, categories) for record in records]

    def roles(self, split: str) -> list[Roles]:
        """The roles and parents of each room's objects, in the order of `scenes`."""
        has_roles = "roles" in self.builder.info.features
        require(has_roles, f"{self.folder}: its rooms have no roles; only the teacher's do")
        columns = ((record["roles"], record["parents"]) for record in self.records(split))
        return [Roles(tuple(n.decode().split()), tuple(p.tolist())) for n, p in columns]


def open_rooms(folder: str | Path) -> RoomData:
    """Open what `prepare` wrote."""
    return RoomData(Path(folder), folders.open_folder(Path(folder), FORMAT))


def write_rooms(
    houses: Mapping[str, Sequence[Scene]],
    out: Path,
    *,
    source: str,
    roles: Mapping[str, Sequence[Roles]] | None = None,
) -> RoomData:
    """Write each house's rooms as a data folder. Tables are flattened row by row.

    If no house falls in the training split, they all do.
    """
    scenes = [scene for rooms in houses.values() for scene in rooms]
    categories = sorted({item.category for scene in scenes for item in scene.objects})
    features = {name: folders.table(np.float64, doc) for name, doc in _TABLES.items()} | {
        "house": tfds.features.Text(),
        "room": tfds.features.ClassLabel(names=sorted({str(scene.room) for scene in scenes})),
        "categories": tfds.features.Sequence(tfds.features.ClassLabel(names=categories)),
    }
    if roles is not None:
        features["roles"] = tfds.features.Text(doc="one word an object, with spaces between")
        features["parents"] = folders.table(np.int32, "the index of each one's parent, or -1")

    def record(house: str, index: int) -> dict[str, Any]:
        columns = _record(house, houses[house][index])
        if roles is not None:
            names, parents = roles[house][index]
            columns |= {"roles": " ".join(names), "parents": np.array(parents, np.int32)}
        return columns

    def records(split: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for house in (house for house, own in assigned.items() if own == split):
            yield from ((f"{house}/{i}", record(house, i)) for i in range(len(houses[house])))

    assigned = {house: split_of(house) for house, rooms in houses.items() if rooms}
    if "train" not in assigned.values():
        assigned = dict.fromkeys(assigned, "train")
    present = set(assigned.values())
    splits: dict = {split: records(split) for split in SPLITS if split in present}
    metadata = tfds.core.MetadataDict(format=FORMAT, source=source)
    folders.build(out, "physcene_rooms", f"Rooms from {source}.", features, metadata, splits)
    return open_rooms(out)


def prepare(
    source: str | Path,
    out: str | Path,
    *,
    kind: str | None = None,
    force: bool = False,
    notify: Notify = warnings.warn,
) -> RoomData:
    """Turn the houses found anywhere under `source` into the data folder `out`.

    `kind` is by default told from the files. `notify` is told how many rooms are left out, and why.
    """
    with folders.claimed(Path(out), force=force):
        name, houses = sources.read_source(Path(source), kind, notify)
        return write_rooms(houses, Path(out), source=name)


def prepare_taught(
    out: str | Path,
    count: int,
    *,
    seed: int = 0,
    force: bool = False,
    notify: Notify = warnings.warn,
    advance: Callable[[], object] = lambda: None,
    workers: int = 0,
) -> RoomData:
    """Have the teacher furnish `count` rooms as the data folder `out`, with their roles.

    `advance` is called for each room. So many `workers` share the work, and don't change it.
    """
    require(1 <= count <= MOST_TAUGHT, f"`count` must be from 1 to {MOST_TAUGHT}, not {count}")
    with folders.claimed(Path(out), force=force):
        taught = homes.taught_homes(count, seed, notify, advance, workers).items()
        scenes = {home: [room.scene for room in rooms] for home, rooms in taught}
        roles = {home: [room.roles for room in rooms] for home, rooms in taught}
        return write_rooms(scenes, Path(out), source=homes.SOURCE, roles=roles)
