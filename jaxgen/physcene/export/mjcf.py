"""Scenes as MJCF, for MuJoCo. docs/physcene/simulation.md lists what the file holds."""

import functools
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from jaxgen.mesh.parts import Mesh
from jaxgen.physcene.export.markup import JOINT_DAMPING, JOINT_FRICTION, add, mesh_file, write_xml
from jaxgen.physcene.export.stage import (
    FLOOR,
    START,
    Stage,
    channels,
    is_free,
    origin_of,
    part_name,
    stage_of,
    wall_shape,
)
from jaxgen.physcene.furniture.meshing import inertia_of
from jaxgen.physcene.furniture.piece import UNTURNED, Link, Shape, Vector
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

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
        quat=_quaternion(shape.turn), rgba=np.round(channels(shape.finish), 3),
        mesh=shape.mesh and assets.setdefault((shape.mesh, shape.size), f"mesh_{len(assets)}"),
        class_="visual" if not shape.solid else None if shape.visible else "collider",
    )  # fmt: skip


def _link(body: Element, item: SceneObject, link: Link, assets: _Assets) -> None:
    origin, (mass, centre, tensor) = origin_of(item, link), inertia_of(link)
    moments = tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
    add(body, "inertial", pos=centre - origin, mass=mass, fullinertia=moments)
    if joint := link.joint:
        name = part_name(item, link)
        add(body, "joint", name=name, type=joint.kind, axis=joint.axis, range=joint.limits)
        add(body, "site", name=f"{name}_handle", pos=joint.handle - origin)
    for shape in link.shapes:
        _geom(body, shape, origin, assets)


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
    add(
        world,
        "light",
        pos=(*middle, 6),
        dir=(0.2, 0.3, -1),
        directional="true",
        diffuse=(0.3, 0.3, 0.3),
    )
    add(world, "camera", name="overhead", pos=(*middle, 3 + 2.5 * max(half)))
    add(
        world,
        "geom",
        name="floor",
        type="plane",
        pos=(*middle, 0),
        size=(*half, 1),
        rgba=channels(FLOOR),
    )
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
    for item in stage.objects:
        body = add(
            world, "body", name=item.id, pos=item.position, quat=_quaternion((0, 0, item.yaw))
        )
        if is_free(item):
            add(body, "freejoint", name=item.id)
        fixed, *moving = item.built.links
        _link(body, item, fixed, assets)
        for link in moving:
            place = origin_of(item, link) - origin_of(item, fixed)
            _link(add(body, "body", name=part_name(item, link), pos=place), item, link, assets)
    for (mesh, scale), name in assets.items():
        add(library, "mesh", name=name, file=mesh_file(mesh)[0], scale=scale, inertia="shell")
    write_xml(Path(path), root, (mesh for mesh, _ in assets))
