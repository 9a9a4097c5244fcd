"""Find places for small things on a room's furniture.

It is plain Python on floats, which for a few dozen boxes is several times faster than NumPy.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jaxgen.physcene.furniture.piece import Design, Surface, Vector
from jaxgen.physcene.model.standards import ABOVE_SILL, WINDOW_SPACE
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject, numbered

GAP = 0.015
"""Metres between a thing and anything else, or the edge of what it stands on."""

Bounds = tuple[float, float, float, float, float, float]
"""The least x, y and z of a box in its support's frame, and then the greatest."""


class _Obstacle(NamedTuple):
    """A box of the plan, by its centre, its front and its half extents."""

    x: float
    y: float
    cos: float
    sin: float
    ahead: float
    aside: float
    bottom: float
    top: float
    item: SceneObject | None = None


def _obstacles(scene: Scene) -> Iterator[_Obstacle]:
    """Each object, each joint's sweep and each window's light."""
    for item in scene.objects:
        (x, y, _), (depth, width, height), base = item.position, item.size, item.bottom
        cos, sin = math.cos(item.yaw), math.sin(item.yaw)
        yield _Obstacle(x, y, cos, sin, depth / 2, width / 2, base, base + height, item)
        for link in item.built.moving if item.piece else ():
            (x0, y0, z0), (x1, y1, z1) = link.sweep.tolist()
            u, v = (x0 + x1) / 2, (y0 + y1) / 2
            centre = x + u * cos - v * sin, y + u * sin + v * cos
            yield _Obstacle(*centre, cos, sin, x1 - u, y1 - v, base + z0, base + z1)
    if scene.plan is not None and scene.plan.windows:
        edges, half = scene.plan.window_edges.tolist(), WINDOW_SPACE / 2
        for ((x0, y0), (x1, y1)), window in zip(edges, scene.plan.windows, strict=True):
            length = math.hypot(x1 - x0, y1 - y0)
            cos, sin = (y0 - y1) / length, (x1 - x0) / length
            centre = (x0 + x1) / 2 + half * cos, (y0 + y1) / 2 + half * sin
            yield _Obstacle(*centre, cos, sin, half, length / 2, window.sill + ABOVE_SILL, math.inf)


def _over(support: SceneObject, obstacles: list[_Obstacle]) -> Iterator[Bounds]:
    """The bounds of the obstacles that reach over a support's footprint."""
    (x, y, _), (depth, width, _), base = support.position, support.size, support.bottom
    cos, sin = math.cos(support.yaw), math.sin(support.yaw)
    for ox, oy, ocos, osin, ahead, aside, bottom, top, item in obstacles:
        along, across = abs(ocos * cos + osin * sin), abs(osin * cos - ocos * sin)
        u, du = (ox - x) * cos + (oy - y) * sin, along * ahead + across * aside
        if abs(u) < du + depth / 2 and item is not support:
            v, dv = (oy - y) * cos - (ox - x) * sin, across * ahead + along * aside
            if abs(v) < dv + width / 2:
                yield u - du, v - dv, bottom - base, u + du, v + dv, top - base


class Placer:
    """Lays things wholly on surfaces, clear of each other, of other objects, of every joint's sweep
    and of the windows. `random` draws a number from 0 to 1.
    """

    def __init__(self, scene: Scene, random: Callable[[], float]) -> None:
        self._scene, self._random, self._obstacles = scene, random, list(_obstacles(scene))
        self._taken: dict[str, list[Bounds]] = {}
        self._laid: list[tuple[str, Vector, Vector, float, str, Design]] = []

    def __len__(self) -> int:
        return len(self._laid)

    def _taken_on(self, support: SceneObject) -> list[Bounds]:
        if support.id not in self._taken:
            self._taken[support.id] = list(_over(support, self._obstacles))
        return self._taken[support.id]

    def spot(
        self,
        support: SceneObject,
        surface: Surface,
        size: Vector,
        turn: float,
        ahead: float | None = None,
        aside: float | None = None,
    ) -> Bounds | None:
        """A place on a surface, or None if the one that is tried is not free.

        `ahead` runs from 0 at its back to 1 at its front, and `aside` from its right to its left.
        Each is random if it is None.
        """
        cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
        depth, width = cos * size[0] + sin * size[1], sin * size[0] + cos * size[1]
        (back, front), (right, left), z0, headroom, _ = surface
        if (play := front - back - depth - 2 * GAP) < 0:
            return None
        x0 = back + GAP + play * (self._random() if ahead is None else ahead)
        if (play := left - right - width - 2 * GAP) < 0:
            return None
        y0 = right + GAP + play * (self._random() if aside is None else aside)
        if size[2] + GAP > headroom:
            return None
        x1, y1, z1 = x0 + depth, y0 + width, z0 + size[2]
        a0, b0, c0, a1, b1, c1 = x0 - GAP, y0 - GAP, z0 - GAP, x1 + GAP, y1 + GAP, z1 + GAP
        for u0, v0, w0, u1, v1, w1 in self._taken_on(support):
            if c0 < w1 and w0 < c1 and b0 < v1 and v0 < b1 and a0 < u1 and u0 < a1:
                return None
        return x0, y0, z0, x1, y1, z1

    def lay(
        self,
        support: SceneObject,
        spot: Bounds,
        kind: str,
        size: Vector,
        turn: float,
        piece: Design,
    ) -> None:
        """Put a thing in a place that `spot` found."""
        self._taken_on(support).append(spot)
        (x, y, _), cos, sin = support.position, math.cos(support.yaw), math.sin(support.yaw)
        u, v, z = (spot[0] + spot[3]) / 2, (spot[1] + spot[4]) / 2, spot[2] + size[2] / 2
        x, y = round(x + u * cos - v * sin, 4), round(y + u * sin + v * cos, 4)
        yaw = round(math.remainder(support.yaw + turn, math.tau), 6)
        self._laid.append(
            (kind, (x, y, round(support.bottom + z, 5)), size, yaw, support.id, piece)
        )

    def scene(self) -> Scene:
        """The room with all that was laid."""
        old = self._scene.objects
        ids = numbered((row[0] for row in self._laid), {item.id for item in old})
        new = (
            SceneObject(name, kind, position, size, yaw, on, piece=piece)
            for name, (kind, position, size, yaw, on, piece) in zip(ids, self._laid, strict=True)
        )
        return self._scene.holding((*old, *new))
