"""Comparing individuals' rest poses: to make them face one way, and to keep twins in one split."""

import fnmatch
import hashlib
import re
from collections.abc import Sequence

import numpy as np

from jaxgen.canor.config import SIZE
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.paper.voxels import grid_points
from jaxgen.errors import Notify, require
from jaxgen.geometry.transforms import Y, about
from jaxgen.io.documents import suggestion
from jaxgen.mesh.surface import Shape, components

_CELLS, _REACH = 64, 1.1
_CLEARLY_BETTER = 1.4  # Times the overlap with the others, for a turn to be made.
_ALIKE = 0.3  # The mean IoU of bodies of one kind.
_TWINS = 0.8  # The least IoU of twins, who must also differ under half as much as most pairs.
_SHARES = {"test": 0.15, "validation": 0.1}


def _voxels(shape: Shape) -> np.ndarray:
    points = grid_points(_CELLS, _REACH) * np.sqrt(shape.areas.sum()) / SIZE + shape.centroid
    boxed = ((points >= shape.vertices.min(axis=0)) & (points <= shape.vertices.max(axis=0))).all(1)
    boxed[boxed] = shape.contains(points[boxed])
    return boxed.reshape([_CELLS] * 3)


def _overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    used = a.any(axis=0) | b.any(axis=0)
    a, b = a[:, used].astype(np.float32), b[:, used].astype(np.float32)
    both = a @ b.T
    return both / np.maximum(a.sum(axis=1)[:, None] + b.sum(axis=1) - both, 1)


def aligned(
    individuals: Sequence[Individual], notify: Notify
) -> tuple[list[Individual], np.ndarray]:
    """The individuals, those that stand sideways turned to face as most do, and their IoUs."""
    grids, result = np.array([_voxels(one.frames[0]) for one in individuals]), list(individuals)
    turned = np.array([np.rot90(grids, quarters, axes=(3, 1)) for quarters in range(4)])
    scores = np.array([_overlaps(option, grids) for option in turned])
    scores[:, np.eye(len(grids), dtype=bool)] = 0
    for index, options in enumerate(scores.sum(axis=2).T):
        quarters, own = int(options.argmax()), grids[index : index + 1]
        # Among several kinds, overlap says little. A body that is symmetric in x faces along z.
        in_x, in_z = (_overlaps(own, np.flip(own, axis))[0, 0] for axis in (1, 3))
        likely = in_x < in_z if quarters % 2 else options[quarters] > _ALIKE * (len(grids) - 1)
        if len(grids) > 2 and likely and options[quarters] > _CLEARLY_BETTER * options[0]:
            result[index] = result[index].turned(about(Y, quarters * np.pi / 2))
            grids[index] = turned[quarters, index]
            who = result[index].name
            notify(f"turned {who} by {90 * quarters} degrees, to face as the others do")
    return result, _overlaps(grids, grids)


def named(names: Sequence[str], chosen: dict[str, Sequence[str]]) -> dict[int, str]:
    """The split of each individual that a pattern in `chosen` matches. The first match counts."""
    homes: dict[int, str] = {}
    for home, patterns in chosen.items():
        for pattern in patterns:
            glob = re.compile("|".join(fnmatch.translate(p + pattern.lower()) for p in ("", "*/")))
            found = [index for index, name in enumerate(names) if glob.match(name.lower())]
            hint = suggestion(pattern, (name.rpartition("/")[2].lower() for name in names))
            require(bool(found), f"--{home}: no individual is named {pattern!r}{hint}")
            homes |= {index: home for index in found if index not in homes}
    return homes


def split(
    names: Sequence[str], overlaps: np.ndarray, chosen: dict[str, Sequence[str]]
) -> dict[str, list[int]]:
    """Who is in each split. The names' hashes fill the splits that `chosen` has no patterns for."""
    typical = np.median(1 - overlaps[np.triu_indices(len(names), 1)]) if len(names) > 2 else 1
    groups = components(len(names), np.argwhere(overlaps > max(_TWINS, 1 - typical / 2)))
    homes: dict[int, str] = {}
    for index, home in named(names, chosen).items():
        homes.setdefault(groups[index], home)
    order = sorted(range(len(names)), key=lambda i: hashlib.sha256(names[i].encode()).digest())
    free = [group for group in dict.fromkeys(groups[order]) if group not in homes]
    require(bool(free), "no individual is left to train on; name fewer in `test` and `validation`")
    for (home, share), fewest in zip(_SHARES.items(), (2, 5), strict=True):
        if not chosen.get(home) and len(free) >= fewest:
            homes |= {free.pop(): home for _ in range(max(round(share * len(free)), 1))}
    members: dict[str, list[int]] = {"train": [], "validation": [], "test": []}
    for index, group in enumerate(groups):
        members[homes.get(group, "train")].append(index)
    return {home: indices for home, indices in members.items() if indices}
