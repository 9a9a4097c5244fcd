"""Hinged doors in the doorways. Each swings the way that is clearest, and stops before it hits."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.furniture.designs import kit as k
from jaxgen.physcene.furniture.piece import Design, Finish, Joint, Piece, Vector, vector
from jaxgen.physcene.pipeline.scenes.footprints import Footprints
from jaxgen.physcene.pipeline.scenes.scene import SceneObject, numbered
from jaxgen.physcene.pipeline.scenes.walls import LINTEL, THICKNESS, Wall, gaps_behind
from jaxgen.physcene.plans.findings import listed, place
from jaxgen.physcene.plans.plan import Plan, inward_normals

WIDTHS = (0.5, 1.15, 1.9)
"""Metres across the narrowest door, the widest of one leaf, and the widest of two."""

# Metres.
_JAMB, _LEAF, _PLAY, _UNDER = 0.025, 0.036, 0.004, 0.02
_HANDLE, _HANDLE_HEIGHT, _HANDLE_INSET, _LEVER = 0.05, 1.0, 0.07, 0.11
_ANGLES = np.radians(np.arange(0, 96, 5))
_ENOUGH = math.radians(80)  # A door that opens less is hung as two leaves, if those open more.


class _Way(NamedTuple):
    """A doorway: its middle, the unit vector out of its first room, and its extents."""

    middle: np.ndarray
    out: np.ndarray
    depth: float
    width: float
    height: float
    outer: bool


class _Hanging(NamedTuple):
    """It opens along `out` times `side`. Each leaf has a hinge on the left (1) or right (-1)."""

    side: int
    hinges: tuple[int, ...]
    angle: float


def _ways(
    plans: Sequence[Plan], heights: Sequence[float], walls: shapely.STRtree
) -> Iterator[_Way]:
    """Each doorway once, as wide as the walls leave it."""
    floors, seen = shapely.union_all([plan.polygon for plan in plans]), list[np.ndarray]()
    for plan, height in zip(plans, heights, strict=True):
        edges = plan.door_edges
        for edge, inward, gap in zip(
            edges, inward_normals(edges), gaps_behind(edges, floors), strict=True
        ):
            depth = max(float(gap), 0.05) if np.isfinite(gap) else THICKNESS
            line = shapely.LineString(edge - inward * depth / 2)
            slot = line.buffer(depth / 2 - 0.004, cap_style="flat")
            along, width = (edge[1] - edge[0]) / line.length, line.length
            span = np.array([0, width])
            for wall in walls.geometries[walls.query(slot, "intersects")]:
                places = (shapely.get_coordinates(wall & slot) - edge[0]) @ along
                if places.mean() < width / 2:
                    span[0] = max(span[0], places.max())
                else:
                    span[1] = min(span[1], places.min())
            middle = edge[0] + span.mean() * along - inward * depth / 2
            fresh = all(math.dist(middle, other) > WIDTHS[0] / 2 + 0.1 for other in seen)
            if fresh and WIDTHS[0] <= (clear := float(span[1] - span[0]) - 0.002) <= WIDTHS[2]:
                seen.append(middle)
                yield _Way(
                    middle, -inward, depth, clear, min(LINTEL, height) - 0.001, np.isinf(gap)
                )


def _leaf_width(width: float, leaves: int) -> float:
    return (width - 2 * _JAMB) / leaves - 2 * _PLAY


def _clear_angle(
    way: _Way, side: int, hinge: int, leaves: int, obstacles: shapely.STRtree
) -> float:
    """How far one leaf turns before it, or a handle, meets an obstacle."""
    width, grip = _leaf_width(way.width, leaves), _HANDLE_INSET + _LEVER
    # From the hinge: real toward the free edge, and imaginary the way that it opens.
    leaf = np.array([0.003, width, width - 1j * _LEAF, 0.003 - 1j * _LEAF])
    handles = np.add.outer(
        [width - grip, width - 0.04], [1j * _HANDLE, -1j * (_LEAF + _HANDLE)]
    ).ravel()
    front, left = side * way.out, side * way.out[::-1] * (-1, 1)
    pivot = way.middle + front * way.depth / 2 + hinge * left * (way.width / 2 - _JAMB - _PLAY)
    turned = np.stack([leaf, handles]) * np.exp(1j * _ANGLES)[:, None, None]
    points = pivot - turned.real[..., None] * hinge * left + turned.imag[..., None] * front
    swept = shapely.convex_hull(
        shapely.multipoints(np.concatenate([points[:-1], points[1:]], axis=2))
    )
    steps = obstacles.query(np.ravel(np.asarray(swept)), "intersects")[0] // 2
    return float(_ANGLES[steps.min(initial=len(_ANGLES) - 1)])


def _hanging(way: _Way, obstacles: shapely.STRtree) -> _Hanging:
    """Of those that open alike, one that opens into its first room is chosen."""

    def hung(side: int, hinges: tuple[int, ...]) -> _Hanging:
        angles = (_clear_angle(way, side, hinge, len(hinges), obstacles) for hinge in hinges)
        return _Hanging(side, hinges, min(angles))

    sides = (-1, 1) if way.outer else (1, -1)
    options = [
        hung(side, (hinge,)) for side in sides for hinge in (1, -1) if way.width <= WIDTHS[1]
    ]
    if all(option.angle < _ENOUGH for option in options):
        options += [hung(side, (1, -1)) for side in sides]
    return max(options, key=lambda option: min(option.angle, math.pi / 2))


def _door(size: Vector, hanging: _Hanging, finish: Finish) -> Piece:
    """A frame, and leaves that open toward the front."""
    kit = k.Kit(size)
    for ys in k.ends(kit.ys, _JAMB):
        kit.box(kit.xs, ys, (0, kit.h), finish)
    kit.box(kit.xs, k.inset(kit.ys, _JAMB), (kit.h - _JAMB, kit.h), finish)
    xs, width = k.ends(kit.xs, _LEAF)[1], _leaf_width(kit.w, len(hanging.hinges))
    for hinge in hanging.hinges:
        pivot = hinge * (kit.w / 2 - _JAMB - _PLAY)

        def from_hinge(
            near: float, far: float, pivot: float = pivot, hinge: int = hinge
        ) -> tuple[float, float]:
            low, high = sorted((pivot - hinge * near, pivot - hinge * far))
            return low, high

        spindle, z = width - _HANDLE_INSET, _HANDLE_HEIGHT
        lever, reach = from_hinge(spindle - _LEVER, spindle + 0.01), k.inset(xs, -_HANDLE)
        grip = reach[1] - 0.008, k.middle(lever), z
        joint = Joint("hinge", (xs[1], pivot, 0), (0, 0, hinge), (0, hanging.angle), grip)
        with kit.moving("leaf", joint):
            kit.box(xs, from_hinge(0, width), (_UNDER, kit.h - _JAMB - _PLAY), finish)
            kit.box(reach, from_hinge(spindle - 0.008, spindle + 0.008), k.about(z, 0.016), k.STEEL)
            for bar in k.ends(reach, 0.016):
                kit.box(bar, lever, k.about(z, 0.018), k.STEEL)
    return kit.piece()


def doors_of(
    plans: Sequence[Plan],
    heights: Sequence[float],
    walls: Sequence[Wall],
    objects: Sequence[SceneObject],
    finish: Finish,
) -> list[SceneObject]:
    """A door for each doorway of a door's width, unless furniture leaves it no way to open."""
    solid = [wall.footprint() for wall in walls if wall.bottom < LINTEL - 0.05]
    ways = list(_ways(plans, heights, shapely.STRtree(solid)))
    low = Footprints([o for o in objects if o.bottom < LINTEL and not o.underfoot]).polygons()
    shut = [
        shapely.LineString(
            w.middle + np.outer((-0.5, 0.5), w.out[::-1] * (-w.width, w.width))
        ).buffer(w.depth / 2 + _HANDLE, cap_style="flat")
        for w in ways
    ]
    everything, doors, blocked = shapely.STRtree([*solid, *low, *shut]), [], []
    for way, own in zip(ways, shut, strict=True):
        near = everything.geometries[everything.query(own, "dwithin", WIDTHS[1])]
        hanging = _hanging(way, shapely.STRtree([shape for shape in near if shape is not own]))
        if hanging.angle >= _ANGLES[3]:
            size, (dx, dy) = (way.depth - 0.001, way.width, way.height), hanging.side * way.out
            make = functools.partial(_door, hanging=hanging, finish=finish)
            centre, piece = (
                vector(np.r_[way.middle, way.height / 2]),
                Design("door/hinged", "door", size, make),
            )
            doors.append(SceneObject("door", "door", centre, size, math.atan2(dy, dx), piece=piece))
        else:
            blocked.append(way.middle)
    if blocked:
        places = listed(map(place, blocked))
        warnings.warn(f"no door could open at {places}, so there is no leaf", stacklevel=2)
    ids = numbered(["door"] * len(doors), {item.id for item in objects})
    return [dataclasses.replace(door, id=name) for name, door in zip(ids, doors, strict=True)]
