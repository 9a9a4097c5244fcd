"""Builders of small inputs."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import affinity

ROOT = Path(__file__).parent.parent

ROOM = {
    "room": "bedroom",
    "outline": [[0, 0], [5, 0], [5, 4], [0, 4]],
    "doors": [{"from": [0.3, 0], "to": [1.2, 0]}],
    "windows": [{"from": [5, 1], "to": [5, 2.4], "sill": 0.9}],
}
L_SHAPE = [[0, 0], [6, 0], [6, 3], [3, 3], [3, 5], [0, 5]]
U_SHAPE = [[0, 0], [6, 0], [6, 5], [3.2, 5], [3.2, 2], [2.8, 2], [2.8, 5], [0, 5]]


def missing(reason):
    """Skip for want of something optional; in CI, where it must be there, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(name):
    """A path in the folder of public data that lies beside the checkout."""
    if not (path := ROOT.parent / "shared" / name).exists():
        missing(f"needs ../shared/{name}")
    return path


def run_python(*arguments, python=sys.executable, cwd=None, **environment):
    done = subprocess.run(
        [python, *map(str, arguments)],
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(folder):
    """Without the hidden record."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def rectangle(position, size, yaw):
    """A footprint built by Shapely alone."""
    box = shapely.box(-size[0] / 2, -size[1] / 2, size[0] / 2, size[1] / 2)
    return affinity.translate(affinity.rotate(box, yaw, (0, 0), use_radians=True), *position[:2])


def thing(name, x, y, depth=1.0, width=1.0, *, yaw=0.0, height=0.8, bottom=0.0, on=None):
    from jaxgen.physcene import SceneObject

    position = (x, y, bottom + height / 2)
    return SceneObject(name, name.rsplit("_", 1)[0], position, (depth, width, height), yaw, on)


def scene_of(*objects, **changes):
    from jaxgen.physcene import Scene, parse_plan

    plan = parse_plan(ROOM | changes)
    return Scene(plan, objects, plan.room)


def arrays_of(scene, model):
    """A scene's layout and floor, as JAX arrays."""
    import jax

    from jaxgen.physcene import encode_plan
    from jaxgen.physcene.pipeline.floors import frame_of, layout_arrays

    layout = layout_arrays(scene.objects, frame_of(scene.plan), model.catalogue, model.config.model)
    return jax.device_put(layout), encode_plan(model, scene.plan)


def moved_plan(document, angle, offset=(0, 0), scale=1):
    cos, sin = np.cos(angle), np.sin(angle)

    def move(points):
        return (scale * (np.array(points) @ [[cos, sin], [-sin, cos]] + offset)).tolist()

    def openings(items):
        return [
            {key: value * scale if key == "sill" else move(value) for key, value in item.items()}
            for item in items
        ]

    lists = {key: openings(document.get(key, [])) for key in ("doors", "windows")}
    return document | lists | {"outline": move(document["outline"])}


def procthor_house(width, depth, room="Bedroom"):
    """A bed against the wall z = 0, a dresser against the wall x = 0, and a painting."""

    def at(x, z, y=0.0):
        return {"x": x, "y": y, "z": z}

    def item(asset, position, degrees):
        return {"assetId": asset, "position": position, "rotation": at(0, 0, degrees)}

    opening = {"room0": "room|1", "room1": "room|1", "wall0": "north"}
    corners = [at(0, 0), at(0, depth), at(width, depth), at(width, 0)]
    return {
        "rooms": [{"id": "room|1", "roomType": room, "floorPolygon": corners}],
        "walls": [{"id": "north", "polygon": [at(width, depth), at(0, depth)]}],
        "doors": [opening | {"holePolygon": [at(0.2, 0), at(1.1, 0, 2.1)]}],
        "windows": [opening | {"holePolygon": [at(1.5, 0, 1.0), at(2.5, 0, 2.0)]}],
        "objects": [
            item("Bed_1", at(width - 1, 1.02, 0.4), 0),
            item("Stand_1", at(0.27, 2.5, 0.3), 90),
            item("Painting_1", at(0.02, 1, 1.5), 90),
        ],
    }


def write_procthor(folder, houses):
    def asset(name, x, y, z):
        return [{"assetId": name, "boundingBox": {"x": x, "y": y, "z": z}}]

    database = {
        "Bed": asset("Bed_1", 1.4, 0.8, 2.0),
        "TVStand": asset("Stand_1", 1.2, 0.6, 0.5),
        "Painting": asset("Painting_1", 0.6, 0.4, 0.03),
    }
    (folder / "db").mkdir(parents=True)
    (folder / "db" / "asset-database.json").write_text(json.dumps(database))
    lines = [
        json.dumps(procthor_house(4 + i / 20, 5 - i / 50, "LivingRoom" if i % 3 else "Bedroom"))
        for i in range(houses)
    ]
    (folder / "houses.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return folder


def assert_distilled(model, teacher):
    """The model holds its teacher, to within float16, and a student that has learned something."""
    import jax

    def distance(params):
        pairs = zip(*map(jax.tree.leaves, (params, teacher.params)), strict=True)
        return max(float(abs(a - b.astype("float16")).max()) for a, b in pairs)

    assert distance(model.params) == 0 < distance(model.student.params) < 0.1
