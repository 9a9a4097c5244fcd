"""The TFDS data set of furnished rooms, whatever their source."""

import functools
import hashlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from jaxgen.data import folders
from jaxgen.errors import Notify
from jaxgen.physcene.datasets import sources
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, numbered
from jaxgen.physcene.plans.plan import Opening, Plan

FORMAT = "jaxgen.rooms/1"
SPLITS = ("train", "validation", "test")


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
    doors, windows = (
        tuple(Opening((a, b), (c, d), sill) for a, b, c, d, sill in rows(name, 5))
        for name in ("doors", "windows")
    )
    names = [categories[label] for label in record["categories"]]
    codes = record["shape_codes"].reshape(len(names), -1).tolist()
    objects = tuple(
        SceneObject(key, name, (x, y, z), (depth, width, height), yaw, shape_code=tuple(code))
        for key, name, (x, y, z, depth, width, height, yaw), code in zip(
            numbered(names), names, rows("boxes", 7), codes, strict=True
        )
    )
    room = rooms[record["room"]]
    return Scene(Plan(outline, room, tuple(holes), doors, windows), objects, room)


class PhysceneRooms(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Furnished rooms, split by house. Metres, z up; tables are flattened row by row."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, houses: Mapping[str, Sequence[Scene]], source: str, **kwargs: Any) -> None:
        self._houses, self._source = houses, source
        super().__init__(**kwargs)

    def _info(self) -> tfds.core.DatasetInfo:
        def table(columns: str) -> tfds.features.Tensor:
            return tfds.features.Tensor(
                shape=(None,), dtype=np.float64, encoding="bytes", doc=columns
            )

        scenes = [scene for rooms in self._houses.values() for scene in rooms]
        categories = sorted({item.category for scene in scenes for item in scene.objects})
        features = {
            "house": tfds.features.Text(),
            "room": tfds.features.ClassLabel(names=sorted({str(scene.room) for scene in scenes})),
            "categories": tfds.features.Sequence(tfds.features.ClassLabel(names=categories)),
            "corners": table("ring (0 is the outline, the rest are holes), x, y"),
            "doors": table("x, y of one end; x, y of the other; sill"),
            "windows": table("x, y of one end; x, y of the other; sill"),
            "boxes": table("centre x, y, z; extent along front, left, up; yaw"),
            "shape_codes": table("one row an object, of any width"),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=f"Furnished rooms from {self._source}.",
            features=tfds.features.FeaturesDict(features),
            metadata=tfds.core.MetadataDict(format=FORMAT, source=self._source),
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        present = {split_of(house) for house, rooms in self._houses.items() if rooms}
        return {split: self._generate_examples(split) for split in SPLITS if split in present}

    def _generate_examples(self, split: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for house, rooms in self._houses.items():
            if split_of(house) == split:
                for index, scene in enumerate(rooms):
                    yield f"{house}/{index}", _record(house, scene)


class RoomData(folders.DataFolder):
    """A data folder of furnished rooms."""

    def scenes(self, split: str) -> list[Scene]:
        """Every room of a split, in a fixed shuffled order."""
        names = self.builder.info.features["room"].names
        categories = self.builder.info.features["categories"].names
        records = self.records(split)
        return [_scene(record, names, categories) for record in records]


def open_rooms(folder: str | Path) -> RoomData:
    """Open what `prepare` wrote."""
    return RoomData(Path(folder), folders.open_folder(Path(folder), FORMAT))


def write_rooms(houses: Mapping[str, Sequence[Scene]], out: Path, *, source: str) -> RoomData:
    """Write each house's rooms as a data folder."""
    folders.build(functools.partial(PhysceneRooms, houses, source), out)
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
    folders.check_destination(Path(out), force=force)
    name, houses = sources.read_source(Path(source), kind, notify)
    return write_rooms(houses, Path(out), source=name)
