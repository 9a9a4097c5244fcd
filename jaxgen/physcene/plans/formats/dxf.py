"""A DXF drawing as plans."""

import contextlib
import logging
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely

from jaxgen.errors import InputError, require
from jaxgen.io.documents import suggestion
from jaxgen.io.units import METRES_IN, metres_in
from jaxgen.physcene.plans.findings import Findings, listed
from jaxgen.physcene.plans.formats.dxf_entities import Lines, Sketch, Source, Tracer
from jaxgen.physcene.plans.formats.dxf_file import load
from jaxgen.physcene.plans.formats.units import usual_doors
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import MAX_COORDINATE
from jaxgen.physcene.plans.recognition.drawing import NoRoom, find_rooms
from jaxgen.physcene.plans.recognition.linework import MAX_SEGMENTS
from jaxgen.physcene.plans.recognition.rooms import Label, is_too_large, plans_of
from jaxgen.physcene.plans.recognition.strokes import Stroke
from jaxgen.physcene.plans.words import Role, label_type

USUAL_SPAN = (2.5, 120.0)
"""Metres across the walls of a home."""

USUAL_AREA = (2.0, 250.0)
"""Square metres of the largest room. Outside them, a header's units are not believed."""

_INSUNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 14: "dm", 21: "ft", 22: "in"}
_LARGEST_BLOCK = 5.0  # Metres. The name of a larger block, such as "2 Bed Flat", is no role.
_BROAD = 0.04  # Metres across the pen with which a line is a wall's two faces.
_MOST_SHOWN = 5000  # Lines of one layer that is left out.
_TRIED_POINTS = 12_000  # Of lines, over all the readings that are tried in other units.


class _Doubt(InputError):
    """The rooms have no likely size in these units."""


@contextlib.contextmanager
def _refusing_damage() -> Iterator[None]:
    logger = logging.getLogger("ezdxf")  # It logs each flaw that it repairs.
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    except (InputError, OSError):
        raise
    except Exception as error:  # ezdxf raises whatever a damaged entity leads to.
        raise InputError(f"the DXF is damaged ({' '.join(str(error).split()):.120})") from None
    finally:
        logger.setLevel(level)


def _role(source: Source, scale: float, walls: Collection[str]) -> Role | None:
    """A small block called BED or DOOR is one on any layer. Fills count only as walls or rooms."""
    role, small = source.role, source.size * scale <= _LARGEST_BLOCK
    if (source.named == "wall" and not role) or (
        source.named not in (None, "wall", "room") and small
    ):
        role = source.named
    if walls and role in (None, "wall", "room"):
        role = "wall" if source.layer.casefold() in walls else "note"
    return "note" if source.fill and role not in ("wall", "room") else role


def _strokes(lines: Lines, role: Role | None, layer: str, scale: float) -> Iterator[Stroke]:
    near = bool((np.abs(scale * lines.points) <= MAX_COORDINATE).all())
    require(near, f"a line on layer {layer!r} is at NaN, or over 1e8 m away")
    centres = [
        None if np.isnan(x) else centre
        for x, centre in zip(lines.centres[:, 0].tolist(), scale * lines.centres, strict=True)
    ]
    for points, centre, width in zip(lines.split(), centres, scale * lines.widths, strict=True):
        if width >= _BROAD and role in ("wall", None):
            body = shapely.LineString(scale * points).buffer(
                width / 2, cap_style="flat", join_style="mitre"
            )
            rings = shapely.get_rings(shapely.get_parts(body))
            yield from (Stroke(np.array(ring.coords), role, layer) for ring in rings)
        else:
            yield Stroke(scale * points, role, layer, centre)


def _chosen(sketch: Sketch, scale: float, walls: Collection[str]) -> dict[Source, Role | None]:
    """The sources that may matter. Beside named walls, the largest unnamed ones may not fit."""
    roles = {source: _role(source, scale, walls) for source in sketch.lines}
    roles = {source: role for source, role in roles.items() if role not in ("note", "clutter")}
    sizes = {s: len(sketch.lines[s].points) - len(sketch.lines[s].counts) for s in roles}
    if {"wall", "room"} & {*roles.values()}:
        spare = (source for source, role in roles.items() if role in (None, "stairs"))
        for source in sorted(spare, key=sizes.__getitem__, reverse=True):
            if sum(sizes.values()) > MAX_SEGMENTS // 4:
                del roles[source], sizes[source]
    count = sum(sizes.values())
    require(count <= MAX_SEGMENTS, f"it has {count} lines, over the limit of {MAX_SEGMENTS}")
    return roles


def _span(sketch: Sketch, walls: Collection[str]) -> float:
    """Across its walls, in its own units."""
    for roles in (("wall", "room"), (None,)):
        chosen = (x for s, x in sketch.lines.items() if _role(s, np.inf, walls) in roles)
        if points := [lines.points for lines in chosen]:
            return float(np.ptp(np.concatenate(points), axis=0).max())
    layers = listed(sorted(source.layer for source in sketch.lines))
    advice = f"; name them with --layers, from {layers}" * bool(layers)
    raise InputError(f"its model space has no lines on layers of walls{advice}")


def _read_in(
    sketch: Sketch, units: str, walls: Collection[str], *, trusted: bool
) -> tuple[list[Plan], Findings]:
    scale, findings = metres_in(units), Findings()
    span = scale * _span(sketch, walls)
    roles = _chosen(sketch, scale, walls)
    texts = sorted((t for t in sketch.texts if t.role != "clutter"), key=lambda text: -text.height)
    labels = [Label(x, scale * t.point, t.text) for t in texts if (x := label_type(t.text))]
    strokes = [
        x for s, role in roles.items() for x in _strokes(sketch.lines[s], role, s.layer, scale)
    ]
    try:
        if span < USUAL_SPAN[0] / 3:
            raise NoRoom
        floors, marks, flights, unused = find_rooms(strokes, labels, findings)
    except NoRoom:
        if USUAL_SPAN[0] <= span <= USUAL_SPAN[1]:
            raise
        raise _Doubt(f"it is {span:.4g} m across") from None
    area = max(floor.area for floor in floors)
    if any(map(is_too_large, floors)) or not (trusted or USUAL_AREA[0] <= area <= USUAL_AREA[1]):
        raise _Doubt(f"its largest room has {area:.4g} m²")
    plans = plans_of(floors, marks, findings, labels, flights)
    named, left_out = (
        {*roles.values()} & {"wall", "room"},
        sorted(sketch.lines.keys() - roles, key=str),
    )
    findings.ignored += [stroke.points for stroke in unused]
    for points, counts, *_ in map(sketch.lines.__getitem__, left_out[:200]):
        ends = np.cumsum(counts[:_MOST_SHOWN])
        findings.ignored += np.split(scale * points[: ends[-1]], ends[:-1])
    layers = {source.layer for source in left_out} | {stroke.layer for stroke in unused if named}
    if layers:
        findings.note(f"left out lines on the layers {listed(sorted(layers))}")
    return plans, findings


def _other_readings(
    sketch: Sketch, tried: str | None, walls: Collection[str]
) -> dict[str, tuple[list[Plan], Findings]]:
    """The readings that succeed in other units, as far as there is time to try them."""
    span, readings = _span(sketch, walls), {}
    fit = [k for k, size in METRES_IN.items() if USUAL_SPAN[0] <= span * size <= USUAL_SPAN[1]]
    fit.sort(key=lambda units: abs(np.log(span * METRES_IN[units] / 12)))
    size = sum(len(sketch.lines[source].points) for source in _chosen(sketch, np.inf, walls))
    for units in [units for units in fit if units != tried][: max(_TRIED_POINTS // size, 1)]:
        with contextlib.suppress(InputError):
            readings[units] = _read_in(sketch, units, walls, trusted=False)
    return readings


def _reading(
    sketch: Sketch, units: str | None, code: int, walls: Collection[str]
) -> tuple[list[Plan], Findings]:
    """In the units that are given, or that the header has, or else that its doors show."""
    name = units or _INSUNITS.get(code)
    problem = f"it has no units that jaxgen reads ($INSUNITS is {code})"
    if name:
        try:
            return _read_in(sketch, name, walls, trusted=units is not None)
        except _Doubt as doubt:
            problem = f"read in {name}, as {'--units' if units else 'its $INSUNITS'} says, {doubt}"
            if not units and "room" in str(doubt):
                with contextlib.suppress(InputError):
                    _read_in(sketch, name, walls, trusted=True)
                    problem += f"; if that is right, pass --units {name}"
    readings = _other_readings(sketch, name, walls)
    doors = {other: usual_doors(plans) for other, (plans, _) in readings.items()}
    shown = [other for other, count in doors.items() if 2 * count > max(doors.values())]
    if len(shown) == 1 and not units:
        plans, findings = readings[shown[0]]
        findings.notes.insert(
            0, f"{problem.split(';')[0]}; its doors fit --units {shown[0]}, so those were used"
        )
        return plans, findings
    span = _span(sketch, walls)
    choices = " or ".join(f"--units {k} ({span * METRES_IN[k]:.3g} m across)" for k in readings)
    raise InputError(problem + (f"; pass {choices}" if choices else "; no other units give rooms"))


def read_dxf(
    path: Path, units: str | None, layers: Sequence[str], findings: Findings
) -> list[Plan]:
    """The rooms of a drawing. `units` overrides its $INSUNITS, and `layers` names its walls."""
    walls = {name.strip().casefold() for name in layers}
    with _refusing_damage():
        document, code, thinned = load(path, walls)
        tracer = Tracer(document, walls)
        sketch = tracer.block(document.modelspace().block_record_name)
    used = {source.layer.casefold(): source.layer for source in sketch.lines}
    for name in sorted(walls - set(used)):
        hint = f"{suggestion(name, used)}; it uses {', '.join(sorted(used.values())):.300}"
        raise InputError(f"--layers: nothing is on a layer {name!r}{hint}")
    plans, found = _reading(sketch, units, code, walls)
    findings.notes += found.notes
    findings.ignored += found.ignored
    if tracer.hidden:
        findings.note(
            f"left out the layers that are off or frozen: {listed(sorted(tracer.hidden))}"
        )
    if thinned:
        findings.note(f"the file is large, so left out the layers {listed(thinned)}")
    return plans
