"""An articulated URDF as one individual, z up: at rest, then with its joints set at random."""

import fnmatch
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.canor.datasets.individual import Individual, animated, require_size
from jaxgen.errors import require
from jaxgen.geometry.transforms import transform
from jaxgen.io.documents import naming
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.urdf import read_urdf


def identity(path: Path) -> Path:
    """PartNet-Mobility calls every file `mobility.urdf`, so there the folder is the name."""
    return path.parent if path.stem.lower() == "mobility" else path.with_suffix("")


def read_articulated(
    path: Path, name: str, *, frames: int, without: Sequence[str] = ()
) -> Individual:
    """Links whose names match a pattern in `without`, in any case, are left out."""
    model = read_urdf(path)
    links = {
        link: Mesh.joined(shown)
        for link, shown in model.links.items()
        if shown and not any(fnmatch.fnmatchcase(link.lower(), p.lower()) for p in without)
    }
    free = [joint for joint in model.free if joint.limits[0] < joint.limits[1]]
    rng = np.random.default_rng(zlib.crc32(identity(path).name.encode(errors="replace")))
    count, whole = frames if free else 1, Mesh.joined(links.values())
    with naming(path):
        require(bool(links), "none of its links has a shape")
        require_size(count, len(whole.vertices))
        vertices = np.empty((count, *whole.vertices.shape))
        for index, frame in enumerate(vertices):
            world = model.placed({j.name: rng.uniform(*j.limits) for j in free} if index else {})
            frame[:] = np.concatenate([transform(world[n], m.vertices) for n, m in links.items()])
        return animated(name, vertices, whole.faces, ["rest", *["moved"] * (count - 1)])[0]
