"""From what a robot's laser saw to the rooms that a person would draw. Metres, or pixels."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy import ndimage

from jaxgen.physcene.plans.outline import edges_of
from jaxgen.physcene.plans.recognition.necks import thin_walls
from jaxgen.physcene.plans.recognition.openings import long_axis

_FAN, _FAN_DEPTH, _FAN_FRONTIER = 0.45, 0.4, 0.35
"""A fan is too narrow for a disc of this radius, reaches this far, and has this share of its edge
on the unknown."""

_PARTITION = (1.5, 0.35)  # The least length and the greatest thickness of a wall that stands free.
_PILLAR = (0.28, 0.8)  # Its least and greatest side.
_COURTYARD = 6.0  # Square metres. A larger obstacle is no piece of furniture.
_STRAIGHT, _LINE, _LEAST_LINE = np.radians(20), 0.12, 0.5
_WIDEST_PIECE = 3.0


def without_fans(
    free: np.ndarray, unseen: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """The free cells without the fans of rays that end in `unseen` cells, and those fans."""
    open_floor = ndimage.binary_fill_holes(free) if free.any() else free
    core = ndimage.distance_transform_edt(np.pad(open_floor, 1))[1:-1, 1:-1] * scale > _FAN
    if not core.any():
        return free, np.zeros_like(free)
    beyond = ndimage.distance_transform_edt(~core) * scale - _FAN
    labels, count = ndimage.label(free & (beyond > scale))
    edge, frontier = ndimage.binary_dilation(~free), ndimage.binary_dilation(unseen)
    rims, open_rims, far = (
        np.bincount(labels[x], minlength=count + 1) for x in (edge, frontier, beyond > _FAN_DEPTH)
    )
    fans = np.r_[False, ((open_rims > _FAN_FRONTIER * rims) & (far > 0))[1:]][labels]
    return free & ~fans, fans


def is_furniture(island: shapely.Polygon) -> bool:
    """Whether an obstacle that stands free is neither a wall, a pillar nor a courtyard."""
    length = float(np.hypot(*np.diff(long_axis(island), axis=0)[0]))
    box = shapely.oriented_envelope(island).area
    wall = length >= _PARTITION[0] and 2 * island.area / island.length <= _PARTITION[1]
    pillar = _PILLAR[0] <= box / length and length <= _PILLAR[1] and island.area > 0.88 * box
    return not ((wall and island.area > 0.5 * box) or pillar or island.area > _COURTYARD)


def _lines(places: np.ndarray, lengths: np.ndarray, limits: Sequence[float]) -> np.ndarray:
    """The places along one axis at which much wall lies. The `limits` close what is left open."""
    lines = list[float]()
    while len(places):
        near = np.abs(places[:, None] - places) <= _LINE
        best = near[(near @ lengths).argmax()]
        if lengths[best].sum() < _LEAST_LINE:
            break
        lines.append(float(np.average(places[best], weights=lengths[best] ** 2)))
        apart = np.abs(places - lines[-1]) > 2 * _LINE
        places, lengths = places[apart & ~best], lengths[apart & ~best]
    return np.sort([*lines, *(x for x in limits if all(abs(x - y) > 2 * _LINE for y in lines))])


def squared(floor: shapely.Polygon, *, furnished: bool) -> shapely.Polygon:
    """A ragged room on its longest lines, without the notches that any furniture cut in it.

    A tidy room stays as it is, and so does one whose walls run many ways.
    """
    walls = edges_of(floor)
    steps = (walls[:, 1] - walls[:, 0]) @ (1, 1j)
    lengths = np.abs(steps)
    if (lengths < 0.5).sum() < 8:
        return floor
    turn = np.exp(1j * np.angle((lengths**2 * (steps / lengths) ** 4).sum()) / 4)
    off = np.angle((steps / turn) ** 4) / 4
    turn *= np.exp(1j * np.average(off, weights=lengths**2 * (np.abs(off) < 0.1) + 1e-9))
    frame = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
    slant = np.abs(np.angle((steps / turn) ** 2)) / 2
    along = slant < _STRAIGHT, slant > np.pi / 2 - _STRAIGHT
    if lengths[(lengths > 1) & ~(along[0] | along[1])].sum() > 0.15 * lengths.sum():
        return floor
    local = shapely.transform(floor, lambda points: (points - walls[0, 0]) @ frame)
    middles = (walls.mean(axis=1) - walls[0, 0]) @ frame
    xs, ys = (
        _lines(middles[along[1 - axis], axis], lengths[along[1 - axis]], local.bounds[axis::2])
        for axis in (0, 1)
    )
    cells = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:]).ravel()
    covered = shapely.area(shapely.intersection(cells, local)) > 0.5 * shapely.area(cells)
    reach = _WIDEST_PIECE / 2 if furnished else _LINE
    whole = shapely.union_all(cells[covered]).buffer(reach, join_style="mitre")
    parts = shapely.get_parts(whole.buffer(-reach, join_style="mitre"))
    room = max(parts, key=shapely.area, default=local).simplify(1e-4)
    room = shapely.transform(room, lambda points: points @ frame.T + walls[0, 0])
    stubs = [
        shapely.LineString(ends).buffer(0.06, cap_style="square") for ends in thin_walls(floor)
    ]
    stubs = [
        stub
        for stub in stubs
        if room.boundary.dwithin(stub, 0.02) and not room.boundary.dwithin(stub.centroid, 2 * _LINE)
    ]
    holes = shapely.union_all([*stubs, *(shapely.Polygon(ring) for ring in floor.interiors)])
    return max(shapely.get_parts(room - holes), key=shapely.area)
