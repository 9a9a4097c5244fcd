"""Gaps in drawn walls: slips of the pen, and doorways. Lines are in metres, and noded."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.physcene.plans.recognition.openings import (
    NARROWEST,
    PARALLEL,
    THICKEST_WALL,
    Kind,
    Mark,
    ends_of_marks,
)

SLIP = 0.02
"""Metres by which a line may stop short of another."""

NARROWEST_DOOR = 0.55
WIDEST_TO_WALL, WIDEST_TO_END, WIDEST_MARKED = 1.25, 2.05, 6.0
"""Metres of gap from a wall's end to the side of another, to a facing end, and with a symbol."""

MAX_ENDS = 6000

_HAIR = 0.002  # Metres by which a corner may miss a line.
_BEAM = 0.005  # Half the width of the strip in which a wall's line is continued.


class Ends(NamedTuple):
    """Where straight lines stop, and the ways that they would go on.

    One is `free` if nothing joins it there, and `capped` if it is one face of a double-line wall
    that ends there. `long` tells a wall from a pillar or an overshoot.
    """

    point: np.ndarray
    onward: np.ndarray
    free: np.ndarray
    capped: np.ndarray
    long: np.ndarray

    def take(self, rows: np.ndarray) -> "Ends":
        return Ends(*(field[rows] for field in self))


class Gap(NamedTuple):
    """A line across a gap. It is `marked` if a door or window is drawn there."""

    mark: Mark
    marked: bool


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), 1e-12)


def segments_of(lines: shapely.Geometry | Sequence[shapely.Geometry] | np.ndarray) -> np.ndarray:
    """Every straight piece, with shape (count, 2, 2)."""
    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]


def tree_of(segments: np.ndarray) -> shapely.STRtree:
    return shapely.STRtree(np.asarray(shapely.linestrings(segments)))


def joining(start: np.ndarray, end: np.ndarray) -> shapely.LineString:
    """A line to a point on another, and a hair beyond, so that rounding can't part the two."""
    return shapely.LineString([start, end, end + 1e-4 * _unit(end - start)])


def _runs(points: np.ndarray, chain: np.ndarray, lengths: np.ndarray, closed: np.ndarray) -> Ends:
    """The far end of each step along chains. Whether it is free is not yet known."""
    inner = np.flatnonzero(chain[:-1] == chain[1:])
    steps, chain = points[inner + 1] - points[inner], chain[inner]
    sizes, ways = np.hypot(*steps.T), _unit(steps)
    _, firsts, which, counts = np.unique(
        chain, return_index=True, return_inverse=True, return_counts=True
    )
    first, count = firsts[which], counts[which]
    place = np.arange(len(chain)) - first
    cap, back = (np.asarray(first + (place + ahead) % count, int) for ahead in (1, 2))
    capped = (closed[chain] | (place + 2 < count)) & (sizes[cap] <= THICKEST_WALL)
    capped &= (ways * ways[back]).sum(axis=1) < -PARALLEL
    reaches = np.maximum(sizes, sizes[back]) >= np.maximum(2 * sizes[cap], NARROWEST)
    long = np.where(capped, reaches, lengths[chain] >= NARROWEST)
    return Ends(points[inner + 1], ways, np.zeros(len(chain), bool), capped, long)


def _named(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def ends_of(lines: shapely.Geometry) -> Ends:
    """Both ends of every straight run of `lines`."""
    nodes, counts = np.unique(_named(segments_of(lines)), return_counts=True)
    shapes = chains = shapely.get_parts(shapely.line_merge(lines))
    if (rings := np.flatnonzero(shapely.is_ring(chains))).size:
        # As a polygon, a ring loses the point that it starts at too, if that is no corner.
        points, ring = shapely.get_coordinates(chains[rings], return_index=True)
        shapes = chains.copy()
        shapes[rings] = shapely.polygons(shapely.linearrings(points, indices=ring))
    points, chain = shapely.get_coordinates(shapely.simplify(shapes, 0.002), return_index=True)
    measures = shapely.length(chains), shapely.is_closed(chains)
    both = (_runs(points[::way], chain[::way], *measures) for way in (1, -1))
    ends = Ends(*map(np.concatenate, zip(*both, strict=True)))
    return ends._replace(free=np.isin(_named(ends.point), nodes[counts == 1]))


def _firsts(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The row of each group's least value."""
    order = np.lexsort((values, groups))
    return order[np.unique(groups[order], return_index=True)[1]]


def slips(lines: shapely.Geometry) -> list[shapely.LineString]:
    """Short lines from each free end, or corner, to whatever it almost touches."""
    segments = segments_of(lines)
    names, pairs, counts = np.unique(_named(segments), return_inverse=True, return_counts=True)
    nodes, pairs = np.column_stack([names.real, names.imag]), pairs.reshape(-1, 2)
    reaches = np.where(counts == 1, SLIP + 1e-6, _HAIR)
    node, segment = tree_of(segments).query(shapely.points(nodes), "dwithin", reaches)
    # A node's own lines don't count, and nor do those that they meet.
    links = np.vstack([pairs, pairs[:, ::-1], pairs[:, [0, 0]], pairs[:, [1, 1]]]) @ (len(nodes), 1)
    apart = ~np.isin(len(nodes) * node[:, None] + pairs[segment], links).any(axis=1)
    node, (start, end) = node[apart], segments[segment[apart]].swapaxes(0, 1)
    along = ((nodes[node] - start) * (end - start)).sum(axis=1) / ((end - start) ** 2).sum(axis=1)
    feet = start + along.clip(0, 1)[:, None] * (end - start)
    nearest = _firsts(node, np.hypot(*(feet - nodes[node]).T))
    _require_few(len(nearest))
    return list(map(joining, nodes[node[nearest]], feet[nearest]))


def _require_few(count: int) -> None:
    require(count <= MAX_ENDS, f"its walls have {count} loose ends, over the limit of {MAX_ENDS}")


def _first_hits(segments: np.ndarray, ends: Ends) -> np.ndarray:
    """Where each end's line, continued, first meets another; NaN if that is far."""
    tree, hits = tree_of(segments), np.full((len(ends.point), 2), np.nan)
    # Near lines stop most rays, which are then spared a search among the many far ones.
    for near, far in itertools.pairwise((SLIP, NARROWEST, 1.3, WIDEST_MARKED)):
        going = np.flatnonzero(np.isnan(hits[:, 0]))
        rays = ends.point[going, None] + np.array([[near], [far]]) * ends.onward[going, None]
        ray, segment = tree.query(shapely.linestrings(rays), "dwithin", _BEAM)
        ray, (start, end) = going[ray], segments[segment].swapaxes(0, 1)
        way = _named(ends.onward[ray]).conj()
        a, b = (_named(x - ends.point[ray]) * way for x in (start, end))
        # The part of each line that lies in the beam, as shares of it.
        rise = np.where(np.abs((b - a).imag) < 1e-12, 1e-12, (b - a).imag)
        shares = ((np.array([[-_BEAM], [0], [_BEAM]]) - a.imag) / rise).clip(0, 1)
        low, square, high = a + shares * (b - a)
        met = np.where(
            np.abs(low.real - high.real) < 4 * _BEAM,
            square,
            np.where(low.real < high.real, low, high),
        )
        ahead = np.flatnonzero(np.maximum(low.real, high.real) >= SLIP)
        best = ahead[_firsts(ray[ahead], met.real[ahead])]
        spots = met[best] / way[best]
        hits[ray[best]] = ends.point[ray[best]] + np.column_stack([spots.real, spots.imag])
    return hits


def cracks(ends: Ends) -> np.ndarray:
    """The gaps between two facing free ends that are too narrow for a door, as segments."""
    free = ends.take(ends.free & ends.long)
    _require_few(len(free.point))
    points = np.asarray(shapely.points(free.point))
    i, j = shapely.STRtree(points).query(points, "dwithin", NARROWEST_DOOR - 0.01)
    way = _unit(free.point[j] - free.point[i])
    facing = np.minimum((free.onward[i] * way).sum(axis=1), -(free.onward[j] * way).sum(axis=1))
    return np.stack([free.point[i], free.point[j]], axis=1)[(i < j) & (facing > PARALLEL)]


def _symbol(span: np.ndarray, drawn: np.ndarray, kinds: np.ndarray) -> Kind | None:
    """The kind of the marks that lie along most of a gap."""
    way, width = _unit(span[1] - span[0]), np.hypot(*(span[1] - span[0]))
    along, aside = (drawn - span[0]) @ way, (drawn - span[0]) @ (way[::-1] * (-1, 1))
    beside = np.abs(_unit(drawn[:, 1] - drawn[:, 0]) @ way) >= PARALLEL
    beside &= np.abs(aside).max(axis=1) <= THICKEST_WALL
    probes = np.linspace(0.05, 0.95, 10)[:, None] * width
    covers = beside & (along.min(axis=1) <= probes) & (probes <= along.max(axis=1))
    choices: tuple[Kind, ...] = ("door", "window", "opening")
    return next((k for k in choices if covers[:, kinds == k].any(axis=1).mean() >= 0.7), None)


def find_gaps(lines: shapely.Geometry, marks: Sequence[Mark]) -> list[Gap]:
    """Continue each wall's end to what it meets, if that is a doorway away or a symbol fills it."""
    ends, drawn = ends_of(lines), ends_of_marks(marks)
    symbols, kinds = tree_of(drawn), np.array([m.kind for m in marks])
    stops, chosen = ends.take(ends.free | ends.capped), ends.free | ends.capped
    chosen[symbols.query(shapely.points(ends.point), "dwithin", NARROWEST)[0]] = True
    _require_few(int(chosen.sum()))
    ends = ends.take(chosen)
    hits = _first_hits(segments_of(lines), ends)
    wide = np.hypot(*(hits - ends.point).T) >= NARROWEST
    ends, spans = ends.take(wide), np.stack([ends.point, hits], axis=1)[wide]
    widths = np.hypot(*(spans[:, 1] - spans[:, 0]).T)

    tree = shapely.STRtree(np.asarray(shapely.points(stops.point)))
    end, met = tree.query(shapely.points(spans[:, 1]), "dwithin", SLIP)
    faces = (stops.onward[met] * ends.onward[end]).sum(axis=1) < -PARALLEL
    facing, facing_long, cornered = (
        np.bincount(end[which], minlength=len(spans)) > 0
        for which in (faces, faces & stops.long[met], stops.free[met])
    )
    to_end = (widths <= WIDEST_TO_END) & (ends.long | facing_long)
    # Two free ends that don't face each other are a corner left open.
    to_wall = (widths <= WIDEST_TO_WALL) & ends.long & ~cornered
    bare = (
        np.where(facing, to_end, to_wall) & (ends.free | ends.capped) & (widths >= NARROWEST_DOOR)
    )
    span, symbol = symbols.query(shapely.linestrings(spans), "dwithin", THICKEST_WALL)
    near = np.split(symbol, np.searchsorted(span, np.arange(1, len(spans))))
    gaps = []
    for ends_of_gap, is_door, own in zip(spans, bare, near, strict=False):
        kind = _symbol(ends_of_gap, drawn[own], kinds[own]) if len(own) else None
        if kind or is_door:
            gaps.append(Gap(Mark(kind or "door", ends_of_gap), kind is not None))
    return gaps
