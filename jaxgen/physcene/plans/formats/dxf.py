"""A DXF drawing as plans."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.units import METRES_IN, metres_in
from jaxgen.physcene.plans.formats import dxf_entities
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.recognition.drawing import NoRoom, Stroke, find_rooms
from jaxgen.physcene.plans.recognition.rooms import is_too_large, plans_of

USUAL_SPAN = (2.5, 60.0)
"""Metres across the walls of a home."""

USUAL_AREA = (2.0, 250.0)
"""Square metres of the largest room. Outside them, a header's units are not believed."""

_INSUNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 21: "ft", 22: "in"}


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


def _span(strokes: Sequence[Stroke]) -> float:
    for roles in (("wall", "room"), (None,)):
        if points := [stroke.points for stroke in strokes if stroke.role in roles]:
            return float(np.ptp(np.concatenate(points), axis=0).max())
    raise InputError("its model space has no lines on layers of walls; name them with --layers")


def _advice(span: float) -> str:
    """The units in which a drawing `span` across has the size of a home."""
    fits = [k for k, size in METRES_IN.items() if USUAL_SPAN[0] <= span * size <= USUAL_SPAN[1]]
    choices = " or ".join(f"--units {k} ({span * METRES_IN[k]:.3g} m across)" for k in fits)
    return f"pass {choices or '--units m, cm, mm, in or ft'}"


def read_dxf(path: Path, units: str | None, layers: Sequence[str], notify: Notify) -> list[Plan]:
    """The rooms of a drawing. `units` overrides its $INSUNITS, and `layers` names its walls."""
    with _refusing_damage():
        document, code = dxf_entities.load(path)
        items = dxf_entities.items_of(document, layers)
        name = units or _INSUNITS.get(code)
        scale = metres_in(name or "mm")
        strokes = dxf_entities.strokes_of(items, scale)
        labels = dxf_entities.labels_of(items, scale)
    span = _span(strokes)
    advice = _advice(span / scale)
    require(name is not None, f"it has no units that jaxgen reads ($INSUNITS is {code}); {advice}")
    doubt = f"read in {name}, as {'--units' if units else 'its $INSUNITS'} says,"
    wrong_span = f"{doubt} it is {span:.4g} m across; if those units are wrong, {advice}"
    notes: list[str] = []
    try:
        floors, marks = find_rooms(strokes, labels, notes.append)
    except NoRoom:
        require(USUAL_SPAN[0] <= span <= 2 * USUAL_SPAN[1], wrong_span)
        raise
    area = max(floor.area for floor in floors)
    require(not any(map(is_too_large, floors)), f"a room is too large: {wrong_span}")
    problem = f"{doubt} its largest room has {area:.4g} m²; confirm that with --units, or {advice}"
    require(units is not None or USUAL_AREA[0] <= area <= USUAL_AREA[1], problem)
    plans = plans_of(floors, marks, labels)
    for note in notes:
        notify(note)
    return plans
