"""Houses drawn as people draw them. `python -m tests.drawings` writes examples/plans/flat.dxf."""

import itertools

import ezdxf
import numpy as np
import shapely

from jaxgen.physcene import parse_plan
from jaxgen.physcene.pipeline.scenes.footprints import strips
from tests.support import ROOT, moved_plan


def room(kind, left, low, right, high, doors=(), windows=()):
    def ends(lines):
        return [{"from": list(line[:2]), "to": list(line[2:])} for line in lines]

    outline = [[left, low], [right, low], [right, high], [left, high]]
    return {"room": kind, "outline": outline, "doors": ends(doors), "windows": ends(windows)}


FLAT = [
    room(
        "living_room", 0, 0, 6.4, 4.8,
        [(4.9, 0, 5.8, 0), (3.4, 4.8, 4.3, 4.8), (5.2, 4.8, 6.0, 4.8), (6.4, 1.0, 6.4, 1.9)],
        [(1.2, 0, 3.2, 0)],
    ),
    room("bedroom", 0, 4.9, 4.6, 8.9, [(3.4, 4.9, 4.3, 4.9)], [(1.5, 8.9, 3.1, 8.9)]),
    room("bathroom", 4.7, 4.9, 7.7, 8.9, [(5.2, 4.9, 6.0, 4.9)], [(5.8, 8.9, 6.6, 8.9)]),
    room("kitchen", 6.5, 0, 10.7, 4.8, [(6.5, 1.0, 6.5, 1.9)], [(8.0, 0, 9.4, 0)]),
]  # fmt: skip
UNITS = {"m": (6, 1), "cm": (5, 100), "mm": (4, 1000), "in": (1, 1 / 0.0254)}


def moved(rooms, angle, offset):
    return [parse_plan(moved_plan(one, angle, offset)) for one in rooms]


def walls_of(plans, gaps=("door_edges", "window_edges"), thickness=0.2):
    """The walls' solid, with gaps right through it."""
    floors = [plan.polygon for plan in plans]
    solid = shapely.union_all(shapely.buffer(floors, thickness, join_style="mitre"))
    cuts = [strips(getattr(plan, name), -thickness).tolist() for plan in plans for name in gaps]
    cuts = shapely.buffer([cut for some in cuts for cut in some], 1e-5, join_style="mitre")
    return shapely.simplify(solid - shapely.union_all([*floors, *cuts]), 1e-4)


def draw(plans, *, units="mm", layered=True, loose=False, blocks=True, symbols=True):
    """Double-line walls, door swings, windows, labels, furniture, a dimension and a frame."""
    code, scale = UNITS[units]
    document = ezdxf.new("R2000", units=code)
    space = document.modelspace()

    def on(layer):
        return {"layer": layer if layered else "0"}

    def polyline(shape, layer):
        points = scale * shapely.get_coordinates(shape)
        if loose and layer == "A-WALL":
            for start, end in itertools.pairwise(points):
                space.add_line(start, end, on(layer))
        else:
            space.add_lwpolyline(points[:-1].tolist(), close=True, dxfattribs=on(layer))

    solid = walls_of(plans, ("door_edges", "window_edges") if symbols else ("door_edges",))
    for ring in shapely.get_rings(shapely.get_parts(solid)):
        polyline(ring, "A-WALL")
    swing = document.blocks.new("SWING")
    swing.add_line((0, 0), (0, 1))
    swing.add_arc((0, 0), 1, 0, 90)
    drawn = []
    for plan in plans:
        for index, (start, end) in enumerate(plan.door_edges if symbols else []):
            if any(np.hypot(*((start + end) / 2 - other)) < 0.3 for other in drawn):
                continue
            drawn.append((start + end) / 2)
            width, way = scale * np.hypot(*(end - start)), complex(*(end - start))
            placed = {"rotation": np.angle(way, deg=True), "yscale": width, "zscale": width}
            hinge, flip = (end, -1) if index % 2 else (start, 1)
            placed |= {"xscale": flip * width} | on("A-DOOR")
            door = space.add_blockref("SWING", scale * hinge, placed)
            if not blocks:
                door.explode()
        for pane in strips(plan.window_edges, -0.2) if symbols else []:
            polyline(pane, "A-GLAZ")
        centre = plan.polygon.centroid
        text = space.add_text(plan.room.replace("_", " ").upper(), dxfattribs=on("A-ANNO-TEXT"))
        text.dxf.height, text.dxf.insert = 0.2 * scale, (scale * centre.x, scale * centre.y)
        polyline(centre.buffer(0.6, cap_style="square"), "A-FURN")
    polyline(solid.envelope.buffer(2, join_style="mitre"), "A-ANNO-TTLB")
    return document


def assert_same(found, expected, tolerance=1e-3, *, types=True, windows=True):
    """The same rooms and openings, in any order."""
    assert len(found) == len(expected)
    for plan in expected:
        other = min(found, key=lambda one: one.polygon.centroid.distance(plan.polygon.centroid))
        assert plan.polygon.boundary.hausdorff_distance(other.polygon.boundary) <= tolerance
        assert len(other.walls) == len(plan.walls)
        assert other.room == (plan.room if types else None)
        for name in ("door_edges", "window_edges")[: 1 + windows]:
            ours, theirs = getattr(other, name), getattr(plan, name)
            assert len(ours) == len(theirs), (name, ours, theirs)
            for edge in theirs:
                assert np.abs(ours - edge).max(axis=(1, 2)).min() <= tolerance


if __name__ == "__main__":
    draw(moved(FLAT, 0, (0, 0))).saveas(ROOT / "examples" / "plans" / "flat.dxf")
