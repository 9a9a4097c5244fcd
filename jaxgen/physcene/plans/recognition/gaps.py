"""Gaps in drawn walls: slips of the pen, and doorways. Lines are in metres, and noded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.physcene.plans.recognition.openings import (
    NARROWEST,
    PARALLEL,
    THICKEST_WALL,
    Kind,
    Mark,
)

SLIP = 0.02
"""Metres by which a line may stop short of another."""

NARROWEST_DOOR = 0.55
WIDEST_TO_WALL, WIDEST_TO_END, WIDEST_MARKED = 1.25, 2.05, 6.0
"""Metres of gap from a wall's end to the side of another, to a facing end, and with a symbol."""

_HAIR = 0.002  # Metres by which a corner may miss a line.
_BEAM = 0.005  # Half the width of the strip in which a wall's line is continued.


class End(NamedTuple):
    """Where a straight line stops, and the way that it would go on.

    It is `free` if nothing joins it there, and `capped` if it is one face of a double-line wall
    that ends there. `long` tells a wall from a pillar or an overshoot.
    """

    point: np.ndarray
    onward: np.ndarray
    free: bool
    capped: bool
    long: bool


class Gap(NamedTuple):
    """A line across a gap. It is `marked` if a door or window is drawn there."""

    mark: Mark
    marked: bool


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), 1e-12)


def segments_of(lines: shapely.Geometry | Sequence[shapely.Geometry]) -> np.ndarray:
    """Every straight piece, with shape (count, 2, 2)."""
    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]


def tree_of(segments: np.ndarray) -> shapely.STRtree:
    return shapely.STRtree(np.asarray(shapely.linestrings(segments)))


def joining(start: np.ndarray, end: np.ndarray) -> shapely.LineString:
    """A line to a point on another, and a hair beyond, so that rounding can't part the two."""
    return shapely.LineString([start, end, end + 1e-4 * _unit(end - start)])


def ends_of(lines: shapely.Geometry) -> list[End]:
    """Both ends of every straight run of `lines`."""
    nodes, counts = np.unique(segments_of(lines).reshape(-1, 2), axis=0, return_counts=True)
    loose = set(map(tuple, nodes[counts == 1].tolist()))
    ends = []
    for chain in shapely.get_parts(shapely.line_merge(lines)):
        shape = shapely.Polygon(chain) if chain.is_ring else chain
        points = shapely.get_coordinates(shapely.simplify(shape, 0.002))
        for path in (points, points[::-1]):
            steps = np.diff(path, axis=0)
            lengths, ways, count = np.hypot(*steps.T), _unit(steps), len(steps)
            for i in range(count):
                cap, back = (i + 1) % count, (i + 2) % count
                capped = (chain.is_closed or i + 2 < count) and lengths[cap] <= THICKEST_WALL
                capped = capped and ways[i] @ ways[back] < -PARALLEL
                reach = max(lengths[[i, back]]) / max(2 * lengths[cap], NARROWEST) if capped else 0
                free = tuple(path[i + 1].tolist()) in loose
                long = reach >= 1 if capped else chain.length >= NARROWEST
                ends.append(End(path[i + 1], ways[i], free, bool(capped), bool(long)))
    return ends


def slips(lines: shapely.Geometry) -> Iterator[shapely.LineString]:
    """Short lines from each free end, or corner, to whatever it almost touches."""
    segments = segments_of(lines)
    tree = tree_of(segments)
    nodes, counts = np.unique(segments.reshape(-1, 2), axis=0, return_counts=True)
    reaches = np.where(counts == 1, SLIP + 1e-6, _HAIR)
    hits = np.bincount(tree.query(shapely.points(nodes), "dwithin", reaches)[0])
    for node, reach in zip(nodes[hits > counts], reaches[hits > counts], strict=True):
        point = shapely.Point(node)
        near = tree.geometries[tree.query(point, "dwithin", reach)]
        own = near[shapely.distance(near, point) == 0]
        others = near[~shapely.intersects(near, shapely.union_all(own))]
        if len(others):
            link = shapely.shortest_line(point, shapely.multilinestrings(others))
            yield joining(node, shapely.get_coordinates(link)[1])


def _first_hit(tree: shapely.STRtree, end: End) -> np.ndarray | None:
    ray = shapely.LineString(end.point + np.outer([SLIP, WIDEST_MARKED], end.onward))
    strip = ray.buffer(_BEAM, cap_style="flat")
    met = shapely.intersection(tree.geometries[tree.query(strip, "intersects")], strip)
    link = shapely.shortest_line(shapely.Point(end.point), shapely.geometrycollections(met))
    return None if link is None else shapely.get_coordinates(link)[1]


def _symbol(span: np.ndarray, drawn: np.ndarray, kinds: np.ndarray) -> Kind | None:
    """The kind of the marks that lie along most of a gap."""
    way, width = _unit(span[1] - span[0]), np.hypot(*(span[1] - span[0]))
    along, aside = (drawn - span[0]) @ way, (drawn - span[0]) @ (way[::-1] * (-1, 1))
    beside = np.abs(_unit(drawn[:, 1] - drawn[:, 0]) @ way) >= PARALLEL
    beside &= np.abs(aside).max(axis=1) <= THICKEST_WALL
    probes = np.linspace(0.05, 0.95, 10)[:, None] * width
    covers = beside & (along.min(axis=1) <= probes) & (probes <= along.max(axis=1))
    choices: tuple[Kind, ...] = ("door", "window")
    return next((k for k in choices if covers[:, kinds == k].any(axis=1).mean() >= 0.7), None)


def find_gaps(lines: shapely.Geometry, marks: Sequence[Mark]) -> list[Gap]:
    """Continue each wall's end to what it meets, if that is a doorway away or a symbol fills it."""
    tree, ends = tree_of(segments_of(lines)), ends_of(lines)
    drawn = np.reshape([mark.ends for mark in marks], (-1, 2, 2))
    symbols, kinds = tree_of(drawn), np.array([m.kind for m in marks])
    stops = [end for end in ends if end.free or end.capped]
    places = np.reshape([end.point for end in stops], (-1, 2))
    gaps = []
    for end in ends:
        is_stop = end.free or end.capped
        if not is_stop and not len(symbols.query(shapely.Point(end.point), "dwithin", NARROWEST)):
            continue
        hit = _first_hit(tree, end)
        if hit is None or (width := np.hypot(*(hit - end.point))) < NARROWEST:
            continue
        span = np.stack([end.point, hit])
        near = symbols.query(shapely.LineString(span), "dwithin", THICKEST_WALL)
        kind = _symbol(span, drawn[near], kinds[near])
        met = [stops[i] for i in np.flatnonzero(np.hypot(*(places - hit).T) <= SLIP)]
        facing = [other for other in met if other.onward @ end.onward < -PARALLEL]
        if facing:
            is_door = width <= WIDEST_TO_END and (end.long or facing[0].long)
        else:  # Two free ends that don't face each other are a corner left open.
            is_door = width <= WIDEST_TO_WALL and end.long and not any(o.free for o in met)
        if kind or (is_stop and is_door and width >= NARROWEST_DOOR):
            gaps.append(Gap(Mark(kind or "door", span), kind is not None))
    return gaps
