"""The TFDS data set of individuals in their poses, whatever their source."""

from collections.abc import Mapping, Sequence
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
    flat = {k: np.array(tables.get(k, ()), kind).ravel() for k, (kind, _) in _TABLES.items()}
    return {"name": one.name, "clips": list(one.clips), "matched": one.matched, **flat}


def _individual(record: Mapping[str, Any]) -> Individual:
    sizes, clips = record["sizes"].reshape(-1, 3), tuple(clip.decode() for clip in record["clips"])
    vertices = record["vertices"].reshape(-1, 3)
    faces, rims = (record[name].reshape(-1, 3).astype(int) for name in ("faces", "rims"))
    cuts = np.cumsum(sizes, axis=0).T
    pieces = (np.split(x, at)[:-1] for x, at in zip((vertices, faces, rims), cuts, strict=True))
    frames = [Shape(v, f, e[:, :2], e[:, 2]) for v, f, e in zip(*pieces, strict=True)]
    if record["matched"]:
        frames = [frames[0].moved(frame) for frame in vertices.reshape(len(clips), -1, 3)]
    skeleton = None
    if bones := len(record["parents"]):
        parents = record["parents"].astype(int)
        pivots = record["pivots"].reshape(-1, 3).astype(float)
        motions = record["motions"].reshape(-1, bones, 3, 4).astype(float)
        skeleton = Skeleton(parents, pivots, record["weights"].reshape(-1, bones), motions)
    name = record["name"].decode()
    return Individual(name, tuple(frames), clips, bool(record["matched"]), skeleton)


class ShapeData(folders.DataFolder):
    """A data folder of individuals."""

    @property
    def names(self) -> dict[str, list[str]]:
        """Who is in each split that has anyone."""
        return self.builder.info.metadata["names"]

    def individuals(self, split: str) -> list[Individual]:
        """A split's individuals, in the order of their names."""
        return sorted(map(_individual, self.records(split)), key=lambda one: one.name)


def open_shapes(folder: str | Path) -> ShapeData:
    """Open what `prepare` wrote."""
    return ShapeData(Path(folder), folders.open_folder(Path(folder), FORMAT))


def write_shapes(
    splits: Mapping[str, Sequence[Individual]], out: Path, *, source: str
) -> ShapeData:
    """Write individuals of one category as a data folder. y is up, and tables are flattened."""
    features = {name: folders.table(*column) for name, column in _TABLES.items()}
    features |= {"name": tfds.features.Text(), "matched": np.bool_}
    features["clips"] = tfds.features.Sequence(tfds.features.Text())
    names = {home: [one.name for one in members] for home, members in splits.items()}
    metadata = tfds.core.MetadataDict(format=FORMAT, source=source, names=names)
    records: dict = {k: ((one.name, _record(one)) for one in v) for k, v in splits.items()}
    folders.build(out, "canor_shapes", f"Shapes from {source}.", features, metadata, records)
    return open_shapes(out)
