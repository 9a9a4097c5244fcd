"""Measure a library's pieces for the device: what each needs to open, and where a seat fits."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from jaxgen.physcene.furniture.piece import Bounds, Design, Piece, Vector, vector
from jaxgen.physcene.model.catalogue import Catalogue, Category
from jaxgen.physcene.model.standards import SEAT_BACK
from jaxgen.physcene.model.stock import CELLS, HANDLES, LEGS, Parts, Stock, Styles, no_parts
from jaxgen.physcene.pipeline.retrieval import Retriever, styles_of
from jaxgen.physcene.pipeline.scenes.scene import SceneObject

_KNEE = 0.6  # A part is a leg if it starts below this share of a table's height.
_TABLE_HEIGHT = 0.8  # Metres. What is taller has shelves on its top.
_SIZE_STEP = 0.05  # Metres. Near sizes share a build.
_WIDTH_STEP = 0.015  # Metres, to which the width with the widest doors is found.
_Built = tuple[Piece, Vector]


def _margins(piece: Piece, size: Vector) -> np.ndarray:
    if not piece.moving:
        return np.zeros(4)
    low, high = piece.sweeps[:, 0].min(axis=0), piece.sweeps[:, 1].max(axis=0)
    reach = np.array([high[0], -low[0], max(high[1], -low[1]), high[2]])
    return np.maximum(reach - (size[0] / 2, size[0] / 2, size[1] / 2, size[2]), 0)


def margins_of(item: SceneObject) -> np.ndarray:
    """How far its joints carry it past its box: in front, behind, at either side and above."""
    return _margins(item.built, item.size)


def _is_leg(piece: Piece, size: Vector) -> np.ndarray:
    return piece.bounds[:, 0, 2] < _KNEE * min(size[2], _TABLE_HEIGHT)


def _hull(boxes: Sequence[Bounds] | Bounds) -> Bounds:
    return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])


def _legs(builds: Sequence[_Built]) -> np.ndarray:
    """Rectangles that hold the legs and the sweeps of all the builds, in shares of their sizes."""
    low = (np.vstack([p.bounds[_is_leg(p, size)], p.sweeps]) / size for p, size in builds)
    boxes = np.vstack(list(low))[..., :2]
    zones = np.digitize(boxes.mean(axis=1), (-0.1, 0.1)) @ (3, 1)
    groups = [_hull(boxes[zones == zone]) for zone in np.unique(zones)]

    def growth(pair: tuple[int, int]) -> float:
        a, b = (groups[index] for index in pair)
        return float(np.diff([_hull([a, b]), a, b], axis=1).prod(axis=(1, 2)) @ (1, -1, -1))

    while len(groups) > LEGS:
        first, second = min(itertools.combinations(range(len(groups)), 2), key=growth)
        groups[first] = _hull([groups[first], groups.pop(second)])
    rows = [np.concatenate([(low + high) / 2, (high - low) / 2]) for low, high in groups]
    return np.array(rows + [np.zeros(4)] * (LEGS - len(rows)))


def _handles_of(piece: Piece, size: Vector) -> np.ndarray:
    rows = []
    for link, joint in ((link, link.joint) for link in piece.moving if link.joint):
        axes = np.array([joint.facing, (-joint.facing[1], joint.facing[0])])
        corners = np.array(list(itertools.product(*link.sweep[:, :2].T)))
        seen = (corners - joint.handle[:2]) @ axes.T
        face = np.abs(axes[0]) @ size[:2] / 2 - axes[0] @ joint.handle[:2]
        sweep = max(seen[:, 0].max(), face), seen[:, 1].min(), seen[:, 1].max()
        rows.append([*np.divide(joint.handle[:2], size[:2]), *joint.facing, *sweep])
    handles = np.array(rows).reshape(-1, 7)
    if piece.blocks and len(ahead := handles[handles[:, 2] > 0.9]):
        # A corner counter is worked from inside its box, so the robot needs only a way in.
        return np.array([[0.5, ahead[:, 1].mean(), 1, 0, 0, 0, 0]])
    return handles


def _handles(builds: Sequence[_Built]) -> np.ndarray:
    """The handles that lie furthest apart. Each takes the widest sweep of those near it."""
    handles, kept = np.vstack([_handles_of(*build) for build in builds]), np.zeros((HANDLES, 7))
    if not len(handles):
        return kept
    apart = np.linalg.norm(handles[:, None, :4] - handles[:, :4], axis=-1)
    chosen = [int(handles[:, 1].argmax())]
    while len(chosen) < HANDLES and apart[chosen].min(axis=0).max() > 0.1:
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    for row, index in enumerate(chosen):
        sweeps = handles[apart[chosen].argmin(axis=0) == row, 4:]
        kept[row] = *handles[index, :4], sweeps[:, 0].max(), sweeps[:, 1].min(), sweeps[:, 2].max()
    return kept


def _level(builds: Sequence[_Built], *, seat: bool) -> np.ndarray:
    """How high a seat is ahead of its back, or the underside of the middle of a table's top."""
    levels = []
    for piece, size in builds:
        bounds = piece.bounds
        if seat:
            levels.append(
                bounds[bounds[:, 1, 0] > (SEAT_BACK - 0.5) * size[0], 1, 2].max(initial=0)
            )
        else:
            over_knees = ~_is_leg(piece, size) & (bounds[:, :, 1].prod(axis=1) <= 0)
            levels.append(bounds[over_knees, 0, 2].min(initial=size[2]))
    return np.array([0 if seat else builds[0][1][2] - levels[0], max(levels)])


def _parts(design: Design, builds: Sequence[_Built], level: np.ndarray) -> Parts:
    margins = np.max([_margins(*build) for build in builds], axis=0)
    legs = _legs(builds) if design.knee_room else no_parts().legs
    fields: Any = margins, _handles(builds), legs, level
    return Parts(*fields)


def parts_of(item: SceneObject, *, seat: bool) -> Parts:
    """Those of one object, exactly as it is built."""
    builds = [(item.built, item.size)]
    return _parts(item.piece, builds, _level(builds, seat=seat)) if item.piece else no_parts()


def _widest_doors(design: Design, narrow: _Built, wide: _Built) -> list[_Built]:
    """If the wider has more doors, the build just before it gains them, whose doors are widest."""
    count, (depth, high, height) = len(narrow[0].moving), wide[1]
    hinged = any(link.joint and link.joint.kind == "hinge" for link in narrow[0].moving)
    if not hinged or len(wide[0].moving) == count:
        return []
    while high - narrow[1][1] > _WIDTH_STEP:
        size = depth, (narrow[1][1] + high) / 2, height
        if len((piece := design.build(size)).moving) == count:
            narrow = piece, size
        else:
            high = size[1]
    return [narrow]


@functools.lru_cache(maxsize=8192)
def _cells(design: Design, kind: Category, fitted: bool) -> Parts:
    """Parts that hold for all the sizes in each cell of the category's range.

    They come from its corners. `fitted` rooms leave little slack, so those are taken at the
    greatest height, where a flap is longest, and with the widest doors between them.
    """

    def built(*log_size: float) -> _Built:
        size = np.clip(np.exp(log_size), design.low, design.high)
        rounded = vector(np.maximum((size / _SIZE_STEP).round(), 1) * _SIZE_STEP)
        return design.build(rounded), rounded

    level: Any = no_parts().level
    if kind.seat or design.knee_room:
        ends = built(*kind.low[:3]), built(*kind.high[:3])
        level = _level(ends, seat=kind.seat)
    if not (design.knee_room or design.build(design.size).moving):
        return no_parts(*CELLS)._replace(level=level + no_parts(*CELLS).level)
    ticks = [np.linspace(kind.low[i], kind.high[i], CELLS[i] + 1) for i in range(2)]
    height, cells = kind.high[2] if fitted else kind.mean[2], []
    for xs, ys in itertools.product(*map(itertools.pairwise, ticks)):
        builds = [built(x, y, height) for x in xs for y in ys]
        builds += _widest_doors(design, *builds[2:]) if fitted else []
        cells.append(_parts(design, builds, level))
    return jax.tree.map(lambda *each: np.reshape(each, (*CELLS, *each[0].shape)), *cells)


@functools.lru_cache(maxsize=8)
def stock_of(retriever: Retriever, catalogue: Catalogue) -> Stock:
    """The designs of each of a model's categories, padded to one count."""
    retriever = retriever.among(catalogue.names)
    found = list(map(retriever.designs, catalogue.names))
    most = max(map(len, found))

    def table(rows: Sequence[Any], dtype: type = np.float32) -> Any:
        padded: np.ndarray = np.zeros((len(rows), most, *np.shape(rows[0])[1:]), dtype)
        for index, row in enumerate(rows):
            padded[index, : len(row)] = row
        return padded

    def flags(trait: str) -> Any:
        return table([[getattr(design, trait) for design in designs] for designs in found], bool)

    styles = [styles_of(designs, retriever.shape_model) for designs in found]
    pairs = zip(found, catalogue.categories, strict=True)
    measured = ([_cells(d, kind, retriever.fitted) for d in designs] for designs, kind in pairs)
    cells = [zip(*each, strict=True) for each in measured]
    parts = Parts(*map(table, zip(*cells, strict=True)))
    real = table([np.ones(len(designs)) for designs in found], bool)
    styled = Styles(*map(table, zip(*styles, strict=True)))
    return Stock(styled, real, flags("knee_room"), flags("handed"), flags("blind"), parts)
