"""Scenes as MJCF, for MuJoCo. docs/physcene/simulation.md lists what the file holds."""

import functools
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from jaxgen.mesh.parts import Mesh
from jaxgen.physcene.export.markup import JOINT_DAMPING, JOINT_FRICTION, add, mesh_file, write_xml
from jaxgen.physcene.export.stage import FLOOR, START, Body, Stage, bodies_of, stage_of, wall_shape
from jaxgen.physcene.furniture.meshing import inertia_of
from jaxgen.physcene.furniture.piece import UNTURNED, Shape, Vector
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene

_Assets = dict[tuple[Mesh, Vector], str]


@functools.lru_cache(maxsize=1024)
def _quaternion(turn: Vector) -> np.ndarray | None:
    """As wxyz, which is MuJoCo's order."""
    from scipy.spatial.transform import Rotation  # Slow to import, and most runs write no MJCF.

    return None if turn == UNTURNED else np.roll(Rotation.from_euler("xyz", turn).as_quat(), 1)


def _geom(
    body: Element, shape: Shape, origin: np.ndarray, assets: _Assets, name: str | None = None
) -> None:
    x, y, z = (side / 2 for side in shape.size)
    size = {"box": (x, y, z), "cylinder": (x, z), "sphere": x, "mesh": None}[shape.kind]
    add(
        body, "geom", name=name, type=shape.kind, size=size, pos=(shape.centre - origin).round(7),
        quat=_quaternion(shape.turn), rgba=np.round(shape.finish.rgba, 3),
        mesh=shape.mesh and assets.setdefault((shape.mesh, shape.size), f"mesh_{len(assets)}"),
        class_="visual" if not shape.solid else None if shape.visible else "collider",
    )  # fmt: skip


def _body(parent: Element, body: Body, assets: _Assets) -> Element:
    name, origin, (mass, centre, tensor) = body.name, body.origin, inertia_of(body.link)
    element = add(parent, "body", name=name, pos=body.place, quat=_quaternion((0, 0, body.yaw)))
    if body.free:
        add(element, "freejoint", name=name)
    moments = tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
    add(element, "inertial", pos=centre - origin, mass=mass, fullinertia=moments)
    if joint := body.link.joint:
        add(element, "joint", name=name, type=joint.kind, axis=joint.axis, range=joint.limits)
        add(element, "site", name=f"{name}_handle", pos=joint.handle - origin)
    for shape in body.link.shapes:
        _geom(element, shape, origin, assets)
    return element


def _header(root: Element) -> None:
    add(root, "compiler", angle="radian", autolimits="true")
    add(add(root, "option", timestep=0.002, integrator="implicitfast"), "flag", multiccd="enable")
    add(add(root, "visual"), "headlight", ambient=(0.45, 0.45, 0.45), diffuse=(0.5, 0.5, 0.5))
    defaults = add(root, "default")
    add(defaults, "joint", damping=JOINT_DAMPING, frictionloss=JOINT_FRICTION, armature=0.01)
    add(defaults, "site", size=0.015, rgba=(0.1, 0.8, 0.2, 1), group=4)
    add(add(defaults, "default", class_="visual"), "geom", contype=0, conaffinity=0, group=2)
    add(add(defaults, "default", class_="collider"), "geom", group=3)


def _room(world: Element, stage: Stage) -> None:
    x0, y0, x1, y1 = (-5, -5, 5, 5) if stage.floor.is_empty else stage.floor.bounds
    middle, half = ((x0 + x1) / 2, (y0 + y1) / 2), ((x1 - x0) / 2 + 0.1, (y1 - y0) / 2 + 0.1)
    sun = {"dir": (0.2, 0.3, -1), "directional": "true", "diffuse": (0.3, 0.3, 0.3)}
    add(world, "light", pos=(*middle, 6), **sun)
    add(world, "camera", name="overhead", pos=(*middle, 3 + 2.5 * max(half)))
    plane = {"type": "plane", "pos": (*middle, 0), "size": (*half, 1)}
    add(world, "geom", name="floor", **plane, rgba=FLOOR.rgba)
    for index, wall in enumerate(stage.walls):
        _geom(world, wall_shape(wall), np.zeros(3), {}, f"{wall.kind}_{index}")
    if stage.start:
        x, y, yaw = stage.start
        add(world, "site", name=START, pos=(x, y, 0), quat=_quaternion((0, 0, yaw)))


def write_mjcf(path: str | Path, scene: Scene | HouseScene) -> None:
    """Write a room or a house, with each object as a top-level body that is named by its id."""
    stage, root, assets = stage_of(scene), Element("mujoco", model="jaxgen"), _Assets()
    _header(root)
    library, world = add(root, "asset"), add(root, "worldbody")
    _room(world, stage)
    for whole, *moving in map(bodies_of, stage.objects):
        element = _body(world, whole, assets)
        for body in moving:
            _body(element, body, assets)
    for (mesh, scale), name in assets.items():
        add(library, "mesh", name=name, file=mesh_file(mesh)[0], scale=scale, inertia="shell")
    write_xml(Path(path), root, (mesh for mesh, _ in assets))
