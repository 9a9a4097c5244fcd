"""Scenes as one URDF, rooted at the link `world`. docs/physcene/simulation.md describes it."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from jaxgen.physcene.export.markup import JOINT_DAMPING, JOINT_FRICTION, add, mesh_file, write_xml
from jaxgen.physcene.export.stage import (
    FLOOR,
    START,
    WORLD,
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

_SLAB, _MARGIN = 0.1, 1.0
_EFFORT, _VELOCITY = 200.0, 3.0  # URDF demands both, though nothing drives these joints.


def _shapes(link: Element, shapes: Sequence[Shape], origin: np.ndarray) -> None:
    for shape in shapes:
        for tag in ["visual"] * shape.visible + ["collision"] * shape.solid:
            element = add(link, tag)
            add(element, "origin", xyz=(shape.centre - origin).round(7), rpy=shape.turn)
            geometry, radius = add(element, "geometry"), shape.size[0] / 2
            if shape.mesh is not None:
                add(geometry, "mesh", filename=mesh_file(shape.mesh)[0], scale=shape.size)
            elif shape.kind == "box":
                add(geometry, "box", size=shape.size)
            else:
                add(
                    geometry,
                    shape.kind,
                    radius=radius,
                    length=shape.size[2] if shape.kind == "cylinder" else None,
                )
            if tag == "visual":
                add(element, "material", name=shape.finish.colour[1:])


def _joint(
    robot: Element,
    kind: str,
    parent: str,
    child: str,
    place: np.ndarray | Vector,
    turn: Vector = UNTURNED,
) -> Element:
    joint = add(robot, "joint", name=child, type=kind)
    add(joint, "parent", link=parent)
    add(joint, "child", link=child)
    add(joint, "origin", xyz=place, rpy=turn)
    return joint


def _link(robot: Element, name: str, item: SceneObject, link: Link) -> None:
    element, origin = add(robot, "link", name=name), origin_of(item, link)
    inertial, (mass, centre, tensor) = add(element, "inertial"), inertia_of(link)
    add(inertial, "origin", xyz=centre - origin, rpy=UNTURNED)
    add(inertial, "mass", value=mass)
    add(
        inertial,
        "inertia",
        **{f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i in range(3) for j in range(i, 3)},
    )
    _shapes(element, link.shapes, origin)


def _object(robot: Element, item: SceneObject) -> None:
    fixed, *moving = item.built.links
    _link(robot, item.id, item, fixed)
    _joint(
        robot,
        "floating" if is_free(item) else "fixed",
        WORLD,
        item.id,
        item.position,
        (0, 0, item.yaw),
    )
    for link in moving:
        assert link.joint is not None
        name, origin, (low, high) = part_name(item, link), origin_of(item, link), link.joint.limits
        _link(robot, name, item, link)
        kind = "revolute" if link.joint.kind == "hinge" else "prismatic"
        joint = _joint(robot, kind, item.id, name, origin - origin_of(item, fixed))
        add(joint, "axis", xyz=link.joint.axis)
        add(joint, "limit", lower=low, upper=high, effort=_EFFORT, velocity=_VELOCITY)
        add(joint, "dynamics", damping=JOINT_DAMPING, friction=JOINT_FRICTION)
        add(robot, "link", name=f"{name}_handle")
        _joint(robot, "fixed", name, f"{name}_handle", link.joint.handle - origin)


def _slab(stage: Stage) -> Shape:
    places = [item.position[:2] for item in stage.objects] or [(0, 0)]
    corners = np.array(places) if stage.floor.is_empty else np.reshape(stage.floor.bounds, (2, 2))
    (x, y), (width, depth) = (
        (corners.min(axis=0) + corners.max(axis=0)) / 2,
        np.ptp(corners, axis=0),
    )
    margin = 2 * _MARGIN + max((max(item.size) for item in stage.objects), default=0)
    return Shape("box", (x, y, -_SLAB / 2), (width + margin, depth + margin, _SLAB), FLOOR)


def write_urdf(path: str | Path, scene: Scene | HouseScene) -> None:
    """Write a room or a house, with each object as a link that is named by its id."""
    stage, robot = stage_of(scene), Element("robot", name="jaxgen")
    add(add(robot, "mujoco"), "compiler", strippath="false", fusestatic="false")
    room = [_slab(stage), *map(wall_shape, stage.walls)]
    shapes = [
        *room,
        *(s for item in stage.objects for link in item.built.links for s in link.shapes),
    ]
    for colour, finish in {shape.finish.colour[1:]: shape.finish for shape in shapes}.items():
        add(add(robot, "material", name=colour), "color", rgba=np.round(channels(finish), 3))
    _shapes(add(robot, "link", name=WORLD), room, np.zeros(3))
    if stage.start:
        x, y, yaw = stage.start
        add(robot, "link", name=START)
        _joint(robot, "fixed", WORLD, START, (x, y, 0), (0, 0, yaw))
    for item in stage.objects:
        _object(robot, item)
    write_xml(Path(path), robot, (shape.mesh for shape in shapes if shape.mesh is not None))
