"""Doors, windows and stairs, told by how they are drawn. Metres throughout."""

from collections.abc import Sequence

import numpy as np
import shapely

from jaxgen.errors import require
from jaxgen.physcene.plans.findings import Findings, counted
from jaxgen.physcene.plans.recognition.gaps import (
    NARROWEST_DOOR,
    WIDEST_TO_WALL,
    segments_of,
    tree_of,
)
from jaxgen.physcene.plans.recognition.openings import (
    MAX_MARKS,
    NARROWEST,
    PARALLEL,
    THICKEST_WALL,
    Mark,
    ends_of_marks,
)
from jaxgen.physcene.plans.recognition.strokes import Stroke, lines_of

_LEAF = (0.35, 1.5)  # Across a door's leaf.
_HINGE = 0.08  # By which a drawn leaf may miss the radius of its swing.
_GOING, _TREAD, _LEAST_TREADS = (0.2, 0.36), (0.6, 2.0), 5


def _require_few(count: int) -> None:
    require(
        count <= MAX_MARKS,
        f"it has {count} lines of doors and windows, over the limit of {MAX_MARKS}",
    )


def swings(strokes: Sequence[Stroke]) -> tuple[list[Mark], list[Stroke]]:
    """The doors drawn as an arc and a leaf, on any layer, and the strokes that are left."""
    lines = lines_of(strokes)
    tree, lengths, marks, used = shapely.STRtree(lines), shapely.length(lines), [], set()
    arcs = [
        (index, arc, radius)
        for index, arc in enumerate(strokes)
        if arc.centre is not None and arc.role not in ("room", "stairs")
        if _LEAF[0] <= (radius := np.hypot(*(arc.points[0] - arc.centre))) <= _LEAF[1]
        if lengths[index] <= 2 * radius
    ]
    _require_few(2 * len(arcs))
    for index, arc, radius in arcs:
        radii = np.array([(arc.centre, tip) for tip in arc.points[[0, -1]]])
        side, leaves = tree.query(
            shapely.buffer(shapely.linestrings(radii), _HINGE, quad_segs=2), "contains"
        )
        side, leaves = (x[lengths[leaves] > 0.8 * radius] for x in (side, leaves))
        if len(leaves) or arc.role in ("door", "window", "opening"):
            used |= {index, *leaves.tolist()}
            # The door closes along the radius that is not drawn. If that can't be told, the
            # one that lies along a wall will be kept.
            shut = [ends for i, ends in enumerate(radii) if i not in side] or list(radii)
            marks += [Mark("door", ends) for ends in shut if arc.role != "window"]
    return marks, [stroke for index, stroke in enumerate(strokes) if index not in used]


def straight_marks(strokes: Sequence[Stroke]) -> list[Mark]:
    """The straight pieces on layers of doors and windows that are long enough to be one."""
    marks = []
    for kind in ("door", "window", "opening"):
        lines = lines_of([s for s in strokes if s.role == kind and s.centre is None])
        pieces = segments_of(shapely.simplify(lines, 0.002, preserve_topology=False))
        pieces = pieces[np.hypot(*(pieces[:, 1] - pieces[:, 0]).T) >= NARROWEST]
        marks += [Mark(kind, ends) for ends in pieces]
    _require_few(len(marks))
    return marks


def lie_in_walls(strokes: Sequence[Stroke], walls: shapely.STRtree) -> bool:
    """Whether a layer holds little but lines as long as doors, which start and end at walls."""
    pieces = segments_of(lines_of(strokes))
    lengths = np.hypot(*(pieces[:, 1] - pieces[:, 0]).T)
    pieces = pieces[lengths >= NARROWEST_DOOR]
    probes = shapely.points(pieces.reshape(-1, 2))
    near = np.zeros(len(probes), bool)
    near[walls.query(probes, "dwithin", 0.03)[0]] = True
    short = lengths[lengths >= NARROWEST_DOOR] <= 3
    return len(pieces) > 0 and (near.reshape(-1, 2).all(axis=1) & short).mean() >= 0.8


def without_leaves(marks: Sequence[Mark]) -> list[Mark]:
    """Drop a door line that starts, at right angles, from a jamb of a door that comes earlier."""
    ends = ends_of_marks(marks)
    ways = ends[:, 1] - ends[:, 0]
    widths = np.hypot(*ways.T)
    tree = shapely.STRtree(np.asarray(shapely.multipoints(ends)))
    first, later = tree.query(tree.geometries, "dwithin", _HINGE)
    square = np.abs((ways[first] * ways[later]).sum(axis=1)) < 0.2 * widths[first] * widths[later]
    alike = np.abs(widths[first] - widths[later]) < 2 * _HINGE
    leaves = set(later[(first < later) & square & alike].tolist())
    return [mark for i, mark in enumerate(marks) if i not in leaves or mark.kind == "window"]


def told_apart(
    marks: Sequence[Mark], floors: Sequence[shapely.Polygon], findings: Findings
) -> list[Mark]:
    """Make each `opening` a door or a window.

    It is a door if it has a swing, if it joins two rooms, or if it is a lone narrow line.
    """
    ends, kinds = ends_of_marks(marks), np.array([mark.kind for mark in marks])
    unsure, middles = np.flatnonzero(kinds == "opening"), ends.mean(axis=1)
    if not len(unsure):
        return list(marks)
    widths = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
    ways = (ends[:, 1] - ends[:, 0]) / widths[:, None]
    across = ways[unsure, ::-1] * (-1, 1) * (THICKEST_WALL - 0.1)
    rays = np.stack([middles[unsure] - across, middles[unsure] + across], axis=1)
    sides = shapely.STRtree(floors).query(shapely.linestrings(rays), "intersects")[0]
    sides = np.bincount(sides, minlength=len(unsure))
    i, j = tree_of(ends).query(shapely.linestrings(rays), "intersects")
    i, j = (x[np.abs((ways[unsure[i]] * ways[j]).sum(axis=1)) >= PARALLEL] for x in (i, j))
    aside = np.abs(((middles[j] - middles[unsure[i]]) * across[i]).sum(axis=1)) > 0.005
    swung, glazed, paired = (
        np.bincount(i[chosen], minlength=len(unsure)) > 0
        for chosen in (kinds[j] == "door", kinds[j] == "window", aside)
    )
    lone = ~(paired | glazed) & (widths[unsure] <= WIDEST_TO_WALL)
    doors = swung | (sides > 1) | lone
    kinds[unsure] = np.where(doors, "door", "window")
    if (windows := unsure[~doors & ~glazed & (sides == 1)]).size:
        panes = shapely.union_all(
            shapely.buffer(shapely.linestrings(ends[windows]), 0.15, quad_segs=1)
        )
        some = counted(len(shapely.get_parts(panes)), "opening")
        findings.note(f"took {some} in outer walls, with no door's swing, for windows")
    return [mark._replace(kind=kind) for mark, kind in zip(marks, kinds.tolist(), strict=True)]


def flights(strokes: Sequence[Stroke]) -> list[shapely.Polygon]:
    """The floor under each flight of stairs: a row of like lines, a step apart."""
    pieces = segments_of(lines_of([s for s in strokes if s.role in (None, "stairs")]))
    lengths = np.hypot(*(pieces[:, 1] - pieces[:, 0]).T)
    pieces = pieces[(lengths >= _TREAD[0]) & (lengths <= _TREAD[1])][:MAX_MARKS]
    middles, spans = pieces.mean(axis=1), pieces[:, 1] - pieces[:, 0]
    points = np.asarray(shapely.points(middles))
    i, j = shapely.STRtree(points).query(points, "dwithin", _GOING[1])
    step = middles[j] - middles[i]
    alike = np.minimum(*(np.hypot(*(spans[i] + s * spans[j]).T) for s in (1, -1))) < 0.05
    next_one = (np.hypot(*step.T) >= _GOING[0]) & (np.abs((step * spans[i]).sum(axis=1)) < 0.05)
    pairs = np.concatenate([pieces[i], pieces[j]], axis=1)[alike & next_one & (i < j)][:MAX_MARKS]
    treads = shapely.buffer(
        shapely.convex_hull(shapely.multipoints(pairs)), 0.002, join_style="mitre"
    )
    rows = shapely.get_parts(shapely.union_all(treads))
    counts = np.bincount(shapely.STRtree(points).query(rows, "intersects")[0], minlength=len(rows))
    # Tiles and boards cross each other, or lie side by side, and so cover a wider patch.
    widths = shapely.length(shapely.maximum_inscribed_circle(rows, 0.05))
    flight = (counts >= _LEAST_TREADS) & (counts <= 40) & (2 * widths <= _TREAD[1])
    return list(shapely.oriented_envelope(rows[flight]))
