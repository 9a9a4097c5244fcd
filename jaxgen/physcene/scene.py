"""A furnished room, in its plan's own coordinates."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from jaxgen.physcene.plan import Plan

ON_FLOOR = 0.1
"""Metres. An object whose underside is lower than this stands on the floor."""


@dataclasses.dataclass(frozen=True)
class SceneObject:
    """A box: its centre, its full extent along front, left and up, and where its front points."""

    id: str
    category: str
    position: tuple[float, float, float]
    size: tuple[float, float, float]
    yaw: float
    on: str | None = None
    shape_code: tuple[float, ...] = ()

    @property
    def bottom(self) -> float:
        return self.position[2] - self.size[2] / 2

    @property
    def on_floor(self) -> bool:
        return self.on is None and self.bottom < ON_FLOOR


@dataclasses.dataclass(frozen=True)
class Sampling:
    """How a sampled scene came about.

    `draws` counts the layouts drawn for it, `dropped` names the categories of what was removed to
    make it valid, and `moved` is how far the final projection moved each object, in metres.
    """

    index: int
    guidance: str
    steps: int
    draws: int = 1
    dropped: tuple[str, ...] = ()
    moved: tuple[float, ...] = ()


@dataclasses.dataclass(frozen=True)
class Scene:
    """Objects in a room. `plan` is None for a room sampled without one."""

    plan: Plan | None
    objects: tuple[SceneObject, ...]
    room: str | None = None
    seed: int | None = None
    valid: bool | None = None
    sampling: Sampling | None = None


def numbered(categories: Iterable[str]) -> list[str]:
    """An id for each: `chair_0`, `chair_1`, `bed_0`."""
    seen: collections.Counter[str] = collections.Counter()
    ids = []
    for category in categories:
        ids.append(f"{category}_{seen[category]}")
        seen[category] += 1
    return ids


def box_arrays(objects: Sequence[SceneObject]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centres (n, 3), sizes (n, 3) and unit fronts (n, 2), in float64."""
    rows = np.array([(*item.position, *item.size, item.yaw) for item in objects]).reshape(-1, 7)
    return rows[:, :3], rows[:, 3:6], np.stack([np.cos(rows[:, 6]), np.sin(rows[:, 6])], axis=-1)
