"""An empty plan as a drawing: its rooms numbered and named, its openings and a scale."""

from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image

from jaxgen.physcene.export.picture import _DOOR, _INK, _OVERSAMPLE, _WINDOW, _font, _Panel
from jaxgen.physcene.pipeline.scenes.footprints import strips
from jaxgen.physcene.pipeline.scenes.walls import THICKEST, THICKNESS, gaps_behind
from jaxgen.physcene.plans.plan import Plan, inward_normals

_ENTRANCE, _UNTYPED, _IGNORED = "#c0262d", "#f0f0f0", "#b48ad0"
_FLOORS = {
    "living_room": "#fbf0d2", "living_kitchen": "#fbf0d2", "studio": "#fbf0d2",
    "dining_room": "#f9e3c8", "kitchen": "#f6d9d0", "bedroom": "#dfecd5", "office": "#e6dff0",
    "bathroom": "#d6eaf2", "hall": "#f7f4ec", "kitchen_living": "#fbf0d2",
}  # fmt: skip
_ARROW = 0.028  # Of the picture's side.


def _openings(panel: _Panel, plan: Plan, floors: shapely.Geometry, house: bool) -> None:
    """In a `house`, a door with no room behind it is an entrance."""
    for pane in strips(plan.window_edges, -THICKNESS):
        panel.fill(pane.exterior.coords, _WINDOW)
    edges = plan.door_edges
    gaps = gaps_behind(edges, floors)
    for edge, inward, gap in zip(edges, inward_normals(edges), gaps, strict=True):
        entrance = house and np.isinf(gap)
        depth = max(gap, THICKNESS) if np.isfinite(gap) else THICKNESS
        panel.fill([*edge, *(edge[::-1] - depth * inward)], _ENTRANCE if entrance else _DOOR)
        if entrance:
            tip, wing = edge.mean(axis=0) - 1.2 * depth * inward, inward[::-1] * (-0.6, 0.6)
            size = _ARROW * panel.side / panel.scale
            panel.fill([tip, *(tip + size * (s * wing - inward) for s in (-1, 1))], _ENTRANCE)


def _margins(panel: _Panel, title: str, ignored: bool) -> None:
    """The title, the scale bar and the key."""
    draw, font, edge, base = panel.draw, _font(panel.text), 0.03 * panel.side, 0.975 * panel.side
    draw.text((edge, 0.025 * panel.side), title, _INK, font=_font(panel.text + 2), anchor="lm")
    metres = next((m for m in (1, 2, 5, 10, 20) if m * panel.scale > panel.side / 12), 50)
    end = edge + metres * panel.scale
    draw.line([(edge, base - 8), (edge, base), (end, base), (end, base - 8)], _INK, 4)
    draw.text((end + 10, base), f"{metres} m", _INK, font=font, anchor="lm")
    key = (0.52, "entrance", _ENTRANCE), (0.7, "door", _DOOR), (0.83, "window", _WINDOW)
    for at, name, fill in (*key, *[(0.35, "left out", _IGNORED)] * ignored):
        draw.regular_polygon((at * panel.side, base, panel.side / 100), 4, fill=fill)
        draw.text(((at + 0.016) * panel.side, base), name, _INK, font=font, anchor="lm")


def plan_picture(
    plans: Sequence[Plan], name: str, ignored: Sequence[np.ndarray] = ()
) -> Image.Image:
    """The rooms of one storey, and the lines that were `ignored`. Rooms are numbered in order."""
    corners = np.concatenate([plan.outline for plan in plans])
    panel = _Panel(corners, 720 if len(plans) <= 10 else 1080 if len(plans) <= 40 else 2000)
    panel.text = min(panel.text, 17)
    floors = shapely.union_all([plan.polygon for plan in plans])
    joined = floors.buffer(THICKEST / 2, join_style="mitre")
    for part in shapely.get_parts(joined.buffer(THICKNESS - THICKEST / 2, join_style="mitre")):
        panel.fill(part.exterior.coords, _INK)
        for yard in part.interiors:
            panel.fill(yard.coords, "white")
    for plan in sorted(plans, key=lambda plan: -plan.polygon.envelope.area):
        panel.fill(plan.polygon.exterior.coords, _FLOORS.get(plan.room or "", _UNTYPED), _INK)
        for hole in plan.polygon.interiors:
            panel.fill(hole.coords, _INK)
    for line in ignored:
        spots = np.clip(panel.pixels(line), -8 * panel.side, 8 * panel.side)
        panel.draw.line(spots.ravel().tolist(), _IGNORED, _OVERSAMPLE)
    for plan in plans:
        _openings(panel, plan, floors, len(plans) > 1)
    for number, plan in enumerate(plans):
        # Of the many points that are farthest from a long room's walls, the middle one is best.
        spot = shapely.maximum_inscribed_circle(plan.polygon, 0.05)
        core = plan.polygon.buffer(-0.8 * spot.length)
        centre = core.centroid if core.contains(core.centroid) else core.representative_point()
        words = (plan.room or "no type")[:30].replace("_", " ")
        panel.label(np.array(centre.coords[0]), f"{number} {words}\n{plan.polygon.area:.1f} sq m")
    _margins(panel, f"{name}: {floors.area:.0f} sq m", len(ignored) > 0)
    return panel.image.reduce(_OVERSAMPLE)
