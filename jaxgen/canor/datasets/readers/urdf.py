"""An articulated URDF as one individual, z up: at rest, then with its joints set at random."""

import fnmatch
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.canor.datasets.individual import Individual, animated, require_size
from jaxgen.errors import require
from jaxgen.io.documents import naming
from jaxgen.mesh.urdf import read_urdf


def identity(path: Path) -> Path:
    """PartNet-Mobility calls every file `mobility.urdf`, so there the folder is the name."""
    return path.parent if path.stem.lower() == "mobility" else path.with_suffix("")


def read_articulated(
    path: Path, name: str, *, frames: int, without: Sequence[str] = ()
) -> Individual:
    """Links whose names match a pattern in `without`, in any case, are left out."""
    model = read_urdf(path)
    solids = [
        (link, solid)
        for link, shown in model.links.items()
        if not any(fnmatch.fnmatchcase(link.lower(), pattern.lower()) for pattern in without)
        for solid in shown
    ]
    starts = np.cumsum([0, *(len(solid.vertices) for _, solid in solids)])
    free = [joint for joint in model.free if joint.limits[0] < joint.limits[1]]
    rng = np.random.default_rng(zlib.crc32(identity(path).name.encode(errors="replace")))
    count = frames if free else 1
    with naming(path):
        require(bool(solids), "none of its links has a shape")
        require_size(count, starts[-1])
        vertices = np.empty((count, starts[-1], 3))
        for index, frame in enumerate(vertices):
            world = model.placed({j.name: rng.uniform(*j.limits) for j in free} if index else {})
            frame[:] = np.concatenate(
                [s.vertices @ world[link][:3, :3].T + world[link][:3, 3] for link, s in solids]
            )
        faces = np.concatenate([s.faces + at for (_, s), at in zip(solids, starts, strict=False)])
        return animated(name, vertices, faces, ["rest", *["moved"] * (count - 1)])[0]
