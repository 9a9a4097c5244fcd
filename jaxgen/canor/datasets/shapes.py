"""The TFDS data set of individuals in their poses, whatever their source."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.skeleton import Skeleton
from jaxgen.data import folders
from jaxgen.mesh.surface import Shape

FORMAT = "jaxgen.shapes/1"

_TABLES = {
    "sizes": (np.int32, "vertices, faces and rim edges of each frame; of the first, if matched"),
    "vertices": (np.float32, "x, y, z; frame after frame"),
    "faces": (np.int32, "three vertices of the frame, anticlockwise from outside"),
    "rims": (np.int32, "the two vertices of an edge round a hole, and the hole"),
    "parents": (np.int32, "each bone's parent; empty without a skeleton"),
    "pivots": (np.float32, "x, y, z of each bone's joint at rest"),
    "weights": (np.float32, "vertices by bones"),
    "motions": (np.float32, "frames by bones by 3 by 4: affine maps from the rest pose"),
}


def _record(one: Individual) -> dict[str, Any]:
    distinct = one.frames[:1] if one.matched else one.frames
    tables = {
        "sizes": [(len(shape.vertices), len(shape.faces), len(shape.rims)) for shape in distinct],
        "vertices": np.concatenate([shape.vertices for shape in one.frames]),
        "faces": np.concatenate([shape.faces for shape in distinct]),
        "rims": np.concatenate([np.c_[shape.rims, shape.holes] for shape in distinct]),
        **(vars(one.skeleton) if one.skeleton else {}),
    }
    flat = {
        name: np.array(tables.get(name, ()), kind).ravel() for name, (kind, _) in _TABLES.items()
    }
    return {"name": one.name, "clips": list(one.clips), "matched": one.matched, **flat}


def _individual(record: Mapping[str, Any]) -> Individual:
    sizes, clips = record["sizes"].reshape(-1, 3), tuple(clip.decode() for clip in record["clips"])
    vertices, faces, rims = (record[name].reshape(-1, 3) for name in ("vertices", "faces", "rims"))
    cuts = np.cumsum(sizes, axis=0).T
    pieces = (
        np.split(rows, at)[:-1] for rows, at in zip((vertices, faces, rims), cuts, strict=True)
    )
    frames = [
        Shape(points, corners.astype(int), edges[:, :2].astype(int), edges[:, 2].astype(int))
        for points, corners, edges in zip(*pieces, strict=True)
    ]
    if record["matched"]:
        frames = [frames[0].moved(frame) for frame in vertices.reshape(len(clips), -1, 3)]
    skeleton = None
    if bones := len(record["parents"]):
        skeleton = Skeleton(
            record["parents"].astype(int),
            record["pivots"].reshape(bones, 3).astype(float),
            record["weights"].reshape(-1, bones),
            record["motions"].reshape(-1, bones, 3, 4).astype(float),
        )
    return Individual(
        record["name"].decode(), tuple(frames), clips, bool(record["matched"]), skeleton
    )


class CanorShapes(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Individuals of one category, split by identity. y up; tables are flattened row by row."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(
        self, splits: Mapping[str, Sequence[Individual]], source: str, **kwargs: Any
    ) -> None:
        self._splits, self._source = splits, source
        super().__init__(**kwargs)

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            "name": tfds.features.Text(),
            "clips": tfds.features.Sequence(tfds.features.Text()),
            "matched": np.bool_,
        } | {
            name: tfds.features.Tensor(shape=(None,), dtype=kind, encoding="bytes", doc=doc)
            for name, (kind, doc) in _TABLES.items()
        }
        names = {home: [one.name for one in members] for home, members in self._splits.items()}
        return tfds.core.DatasetInfo(
            builder=self,
            description=f"Animated shapes from {self._source}.",
            features=tfds.features.FeaturesDict(features),
            metadata=tfds.core.MetadataDict(format=FORMAT, source=self._source, names=names),
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        return {home: self._generate_examples(home) for home in self._splits}

    def _generate_examples(self, home: str) -> Iterator[tuple[str, dict[str, Any]]]:
        return ((one.name, _record(one)) for one in self._splits[home])


class ShapeData(folders.DataFolder):
    """A data folder of individuals."""

    @property
    def names(self) -> dict[str, list[str]]:
        """Who is in each split that has anyone."""
        return self.builder.info.metadata["names"]

    def individuals(self, split: str) -> list[Individual]:
        """A split's individuals, in the order of their names."""
        return sorted(
            map(_individual, self.records(split)),
            key=lambda one: one.name,
        )


def open_shapes(folder: str | Path) -> ShapeData:
    """Open what `prepare` wrote."""
    return ShapeData(Path(folder), folders.open_folder(Path(folder), FORMAT))


def write_shapes(
    splits: Mapping[str, Sequence[Individual]], out: Path, *, source: str
) -> ShapeData:
    folders.build(functools.partial(CanorShapes, splits, source), out)
    return open_shapes(out)
