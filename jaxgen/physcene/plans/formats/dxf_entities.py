"""What a DXF's model space shows, with its blocks expanded, in the file's own units.

A block is traced once. Its lines are held in arrays by layer, which a reference only moves.
"""

import collections
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import ezdxf.path
import numpy as np
from ezdxf.document import Drawing

from jaxgen.errors import require
from jaxgen.physcene.plans.plan_file import MAX_COORDINATE
from jaxgen.physcene.plans.words import Role, role_of

MAX_POINTS, MAX_TEXTS, MAX_NESTING = 2_000_000, 20_000, 16

_SAG = 1 / 1500  # Of a curve's size: how far its facets may leave it.
_MOST_CURVES = 50_000  # Control points of the curves that are flattened.
_LINES = {"LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE"}
_FILLS = {"HATCH", "MPOLYGON", "SOLID", "TRACE"}
_TEXT = {"TEXT", "MTEXT", "ATTRIB"}
_NOWHERE = (np.nan, np.nan)


class Source(NamedTuple):
    """The layer that lines show on, and what the names of their layers say.

    If they are in a block whose name says more, `named` is that, and `size` the block's.
    """

    layer: str
    role: Role | None
    fill: bool = False
    named: Role | None = None
    size: float = 0.0


class Lines(NamedTuple):
    """Polylines of `counts` points each. An arc has a centre, and a broad line a width."""

    points: np.ndarray
    counts: np.ndarray
    centres: np.ndarray
    widths: np.ndarray

    def split(self) -> list[np.ndarray]:
        return np.split(self.points, np.cumsum(self.counts)[:-1])


class Text(NamedTuple):
    text: str
    point: np.ndarray
    height: float
    role: Role | None


class Sketch(NamedTuple):
    lines: dict[Source, Lines]
    texts: list[Text]


def _text(entity: Any) -> Text:
    if entity.dxftype() == "MTEXT":
        point, height = entity.dxf.insert, entity.dxf.char_height
    else:
        point, height = entity.ocs().to_wcs(entity.get_placement()[1]), entity.dxf.height
    words = " ".join(entity.plain_text()[:300].split())
    return Text(words, np.array([point.x, point.y]), height, role_of(entity.dxf.layer))


def _placings(insert: Any) -> tuple[np.ndarray, np.ndarray]:
    """The linear map of a reference, on the right of points, and the place of each copy."""
    matrix, dxf = np.array(list(insert.matrix44().rows())), insert.dxf
    require(insert.mcount <= MAX_POINTS // 2, f"it shows over the limit of {MAX_POINTS} points")
    shifts = np.zeros((1, 2))
    if insert.mcount > 1:
        spacings = (dxf.column_count, dxf.column_spacing), (dxf.row_count, dxf.row_spacing)
        x, y = np.meshgrid(*(np.arange(count if step else 1) * step for count, step in spacings))
        turned, ocs = (x + 1j * y).ravel() * np.exp(1j * np.radians(dxf.rotation)), insert.ocs()
        shifts = np.outer(turned.real, ocs.ux.vec2) + np.outer(turned.imag, ocs.uy.vec2)
    return matrix[:2, :2], matrix[3, :2] + shifts


class Tracer:
    """Traces a drawing. Layers that are off or frozen are `hidden`, unless they are `wanted`."""

    def __init__(self, document: Drawing, wanted: Collection[str]) -> None:
        off = {x.dxf.name.casefold() for x in document.layers if x.is_off() or x.is_frozen()}
        self._document, self._off, self._wanted = document, off - set(wanted), wanted
        self._blocks: dict[str, Sketch] = {}
        self._points = self._texts = self._curves = 0
        self.hidden: set[str] = set()

    def _spend(self, points: int, texts: int = 0) -> None:
        self._points, self._texts = self._points + points, self._texts + texts
        require(self._points <= MAX_POINTS, f"it shows over the limit of {MAX_POINTS} points")
        require(self._texts <= MAX_TEXTS, f"it shows over the limit of {MAX_TEXTS} texts")

    def _paths(self, entity: Any, role: Role | None) -> Iterator[tuple[Any, Any, float]]:
        """An entity's polylines, each with its centre and width."""
        kind = entity.dxftype()
        if kind == "LINE":
            yield [entity.dxf.start.vec2, entity.dxf.end.vec2], _NOWHERE, 0
        elif kind == "POLYLINE" and not (entity.is_2d_polyline or entity.is_3d_polyline):
            return
        elif (
            kind.endswith("LINE")
            and kind != "SPLINE"
            and entity.has_arc
            and (role in ("door", "opening") or not entity.is_closed)
        ):
            self._curves += 8 * len(entity)
            for part in entity.virtual_entities():  # It may be a door's leaf and swing.
                yield from self._paths(part, role)
        else:
            centre, width = _NOWHERE, entity.dxf.const_width if kind == "LWPOLYLINE" else 0
            if kind in ("ARC", "ELLIPSE"):
                centre = entity.dxf.center
                centre = (entity.ocs().to_wcs(centre) if kind == "ARC" else centre).vec2
            for path in ezdxf.path.make_path(entity).sub_paths():
                points = np.reshape([(p.x, p.y) for p in path.control_vertices()], (-1, 2))
                if (
                    path.has_curves
                    and np.isfinite(points).all()
                    and (size := np.ptp(points, axis=0).max())
                ):
                    self._curves += len(points)
                    require(self._curves <= _MOST_CURVES, "it has too many curves for a plan")
                    rough = 20 if role in ("note", "clutter") else 1
                    sag = max(rough * _SAG * size, 1e-9 * np.abs(points).max())
                    points = np.array([(p.x, p.y) for p in path.flattening(sag, segments=2)])
                if len(points) >= 2:
                    yield points, centre, width

    def _placed(self, insert: Any, depth: int) -> Iterator[tuple[Source, Lines] | Text]:
        inner, layer = self.block(insert.dxf.name, depth + 1), insert.dxf.layer
        linear, shifts = _placings(insert)
        role, scale = self._role(layer), float(np.abs(np.linalg.det(linear)) ** 0.5)
        count = sum(len(lines.points) for lines in inner.lines.values())
        self._spend(len(shifts) * (count + 20 * len(inner.lines)), len(shifts) * len(inner.texts))
        named, size = role_of(insert.dxf.name), 0.0
        if named and count:
            points = np.concatenate([lines.points for lines in inner.lines.values()])
            size = float(f"{scale * np.ptp(points, axis=0).max():.1g}")
        for source, (points, counts, centres, widths) in inner.lines.items():
            if not (source.role or source.named):
                source = source._replace(named=named, size=size)
            # In a block, layer 0 means the layer of the reference.
            source = source._replace(
                layer=layer if source.layer == "0" else source.layer, role=source.role or role
            )
            points, centres = (
                (x @ linear + shifts[:, None]).reshape(-1, 2) for x in (points, centres)
            )
            yield (
                source,
                Lines(
                    points,
                    np.tile(counts, len(shifts)),
                    centres,
                    np.tile(scale * widths, len(shifts)),
                ),
            )
        for text in inner.texts:
            moved = text._replace(height=scale * text.height, role=text.role or role)
            yield from (moved._replace(point=text.point @ linear + shift) for shift in shifts)
        yield from (_text(each) for each in insert.attribs if not each.is_invisible)

    def _role(self, layer: str) -> Role | None:
        return "wall" if layer != "0" and layer.casefold() in self._wanted else role_of(layer)

    def block(self, name: str, depth: int = 0) -> Sketch:
        """What a block shows, in its own coordinates."""
        require(depth <= MAX_NESTING, f"its blocks are nested over {MAX_NESTING} deep")
        if name in self._blocks:
            return self._blocks[name]
        paths: dict[Any, list] = collections.defaultdict(list)
        parts, texts = collections.defaultdict(list), []
        for entity in list[Any](self._document.blocks.get(name) or []):
            if not entity.dxf.is_supported("layer") or entity.dxf.invisible:
                continue
            kind, layer = entity.dxftype(), entity.dxf.layer
            if layer.casefold() in self._off and not (depth and layer == "0"):
                self.hidden.add(layer)
            elif kind == "INSERT":
                for part in self._placed(entity, depth):
                    texts.append(part) if isinstance(part, Text) else parts[part[0]].append(part[1])
            elif kind in _TEXT:
                texts.append(_text(entity))
            elif (
                kind in _LINES
                or kind == "MLINE"
                or (kind in _FILLS and self._role(layer) in (None, "wall", "room"))
            ):
                role = self._role(layer)
                for shape in entity.virtual_entities() if kind == "MLINE" else [entity]:
                    paths[Source(layer, role, shape.dxftype() in _FILLS)] += self._paths(
                        shape, role
                    )
        for source, found in ((source, found) for source, found in paths.items() if found):
            lines, centres, widths = zip(*found, strict=True)
            points = np.concatenate([np.array(list(map(tuple, line))) for line in lines])
            near = bool((np.abs(points) <= 1000 * MAX_COORDINATE).all())
            require(near, f"a line on layer {source.layer!r} is at NaN, or over 1e8 m away")
            columns = list(map(len, lines)), list(map(tuple, centres)), widths
            parts[source].append(Lines(points, *map(np.array, columns)))
        joined = {
            s: Lines(*map(np.concatenate, zip(*own, strict=True))) for s, own in parts.items()
        }
        return self._blocks.setdefault(name, Sketch(joined, texts))
