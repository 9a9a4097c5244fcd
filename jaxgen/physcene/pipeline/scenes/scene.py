"""A furnished room, in its plan's own coordinates."""

import collections
import dataclasses
import math
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from jaxgen.geometry.transforms import Z, about
from jaxgen.mesh.parts import Mesh
from jaxgen.physcene.furniture.designs.built_in import PLAIN
from jaxgen.physcene.furniture.meshing import mesh_of, visible
from jaxgen.physcene.furniture.names import is_rug
from jaxgen.physcene.furniture.piece import Design, Piece
from jaxgen.physcene.model.standards import ON_FLOOR
from jaxgen.physcene.plans.plan import Plan

ROBOT_WIDTH = 0.3
ROBOT_WIDTHS = (0.1, 1.0)
THICKEST_RUG = 0.05  # Metres.


@dataclasses.dataclass(frozen=True)
class SceneObject:
    """A box: its centre, its full extent along front, left and up, and where its front points.

    `piece` is the design that fills it, `mirrored` left for right or not.
    """

    id: str
    category: str
    position: tuple[float, float, float]
    size: tuple[float, float, float]
    yaw: float
    on: str | None = None
    shape_code: tuple[float, ...] = ()
    piece: Design | None = None
    mirrored: bool = False

    @property
    def built(self) -> Piece:
        """Its parts and joints, in its own frame."""
        return (self.piece or PLAIN).build(self.size, self.mirrored)

    @property
    def mesh(self) -> Mesh:
        """What shows of it, closed and with its materials, in the plan's coordinates."""
        whole = Mesh.joined(map(mesh_of, visible(self.built.links)))
        return whole.transformed(about(Z, self.yaw), (*self.position[:2], self.bottom))

    @property
    def axes(self) -> np.ndarray:
        """The rows point to its front and its left."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, sin], [-sin, cos]])

    def in_plan(self, points: np.ndarray) -> np.ndarray:
        """Where points of its own frame lie on the plan. A third coordinate is left out."""
        return points[..., :2] @ self.axes + self.position[:2]

    @property
    def bottom(self) -> float:
        return self.position[2] - self.size[2] / 2

    @property
    def on_floor(self) -> bool:
        return self.on is None and self.bottom < ON_FLOOR

    @property
    def underfoot(self) -> bool:
        """Whether it is a rug that lies flat, which things stand on and people walk over."""
        return self.bottom + self.size[2] <= THICKEST_RUG and is_rug(self.category)


@dataclasses.dataclass(frozen=True)
class Sampling:
    """How a sampled scene came about.

    `draws` counts the layouts drawn for it, `dropped` names the categories of what was removed to
    make it valid, and `moved` is how far the final projection moved each object, in metres.
    `options` is a digest of the libraries, the controls and the settings, if there were any.
    """

    index: int
    guidance: str
    steps: int
    draws: int = 1
    dropped: tuple[str, ...] = ()
    moved: tuple[float, ...] = ()
    options: str = ""


@dataclasses.dataclass(frozen=True)
class Scene:
    """Objects in a room. `plan` is None for a room sampled without one."""

    plan: Plan | None
    objects: tuple[SceneObject, ...]
    room: str | None = None
    seed: int | None = None
    valid: bool | None = None
    sampling: Sampling | None = None
    robot_width: float = ROBOT_WIDTH

    def holding(self, objects: Iterable[SceneObject], **changes: Any) -> "Scene":
        """The same room with these objects in place of its own, and other fields changed."""
        return dataclasses.replace(self, objects=tuple(objects), **changes)


def numbered(categories: Iterable[str], taken: Container[str] = ()) -> list[str]:
    """An id for each, that is not `taken`: `chair_0`, `chair_1`, `bed_0`."""
    seen: collections.Counter[str] = collections.Counter()
    ids = []
    for category in categories:
        while f"{category}_{seen[category]}" in taken:
            seen[category] += 1
        ids.append(f"{category}_{seen[category]}")
        seen[category] += 1
    return ids


def renumbered(
    objects: Sequence[SceneObject], kept: Sequence[SceneObject] = ()
) -> tuple[SceneObject, ...]:
    """The objects with new ids, but for those `kept`."""
    taken = {item.id for item in kept}
    ids = iter(numbered((item.category for item in objects if item not in kept), taken))
    return tuple(o if o in kept else dataclasses.replace(o, id=next(ids)) for o in objects)


def box_arrays(objects: Sequence[SceneObject]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centres (n, 3), sizes (n, 3) and unit fronts (n, 2), in float64."""
    rows = np.array([(*item.position, *item.size, item.yaw) for item in objects]).reshape(-1, 7)
    return rows[:, :3], rows[:, 3:6], np.stack([np.cos(rows[:, 6]), np.sin(rows[:, 6])], axis=-1)


def fall_of(item: SceneObject, support: SceneObject) -> float:
    """Metres from a thing's underside down to the solid part of its support that is under it.

    It is infinite if the thing is beside the support. One with no piece is a plain box.
    """
    centre = support.axes @ np.subtract(item.position[:2], support.position[:2])
    height = item.bottom - support.bottom
    if support.piece is None:
        over = (2 * np.abs(centre) <= support.size[:2]).all()
        return max(height - support.size[2], 0.0) if over else math.inf
    (lows, highs), reach = support.built.bounds.swapaxes(0, 1), min(item.size[:2]) / 3
    under = ((lows[:, :2] <= centre + reach) & (centre - reach <= highs[:, :2])).all(axis=1)
    return max(float((height - highs[under & (lows[:, 2] < height), 2]).min(initial=math.inf)), 0)
