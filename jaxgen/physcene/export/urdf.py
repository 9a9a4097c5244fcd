"""Scenes as one URDF, rooted at the link `world`. docs/physcene/simulation.md describes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from jaxgen.physcene.export import stage as staging
from jaxgen.physcene.export.markup import JOINT_DAMPING, JOINT_FRICTION, add, mesh_file, write_xml
from jaxgen.physcene.export.stage import FLOOR, START, WORLD, Body, Stage, bodies_of, stage_of
from jaxgen.physcene.furniture.meshing import inertia_of
from jaxgen.physcene.furniture.piece import UNTURNED, Shape
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene

_JOINTS = {"hinge": "revolute", "slide": "prismatic"}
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
                length = shape.size[2] if shape.kind == "cylinder" else None
                add(geometry, shape.kind, radius=radius, length=length)
            if tag == "visual":
                add(element, "material", name=shape.finish.colour[1:])


def _joint(
    robot: Element, kind: str, parent: str, child: str, place: Any, yaw: float = 0.0
) -> Element:
    joint = add(robot, "joint", name=child, type=kind)
    add(joint, "parent", link=parent)
    add(joint, "child", link=child)
    add(joint, "origin", xyz=place, rpy=(0, 0, yaw))
    return joint


def _body(robot: Element, body: Body) -> None:
    name, origin, joint = body.name, body.origin, body.link.joint
    link, (mass, centre, tensor) = add(robot, "link", name=name), inertia_of(body.link)
    inertial = add(link, "inertial")
    add(inertial, "origin", xyz=centre - origin, rpy=UNTURNED)
    add(inertial, "mass", value=mass)
    moments = {f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i in range(3) for j in range(i, 3)}
    add(inertial, "inertia", **moments)
    _shapes(link, body.link.shapes, origin)
    kind = _JOINTS[joint.kind] if joint else "floating" if body.free else "fixed"
    element = _joint(robot, kind, body.parent, name, body.place, body.yaw)
    if joint:
        low, high = joint.limits
        add(element, "axis", xyz=joint.axis)
        add(element, "limit", lower=low, upper=high, effort=_EFFORT, velocity=_VELOCITY)
        add(element, "dynamics", damping=JOINT_DAMPING, friction=JOINT_FRICTION)
        add(robot, "link", name=f"{name}_handle")
        _joint(robot, "fixed", name, f"{name}_handle", joint.handle - origin)


def _slab(stage: Stage) -> Shape:
    places = [item.position[:2] for item in stage.objects] or [(0, 0)]
    corners = np.array(places) if stage.floor.is_empty else np.reshape(stage.floor.bounds, (2, 2))
    x, y = (corners.min(axis=0) + corners.max(axis=0)) / 2
    width, depth = np.ptp(corners, axis=0)
    margin = 2 * _MARGIN + max((max(item.size) for item in stage.objects), default=0)
    return Shape("box", (x, y, -_SLAB / 2), (width + margin, depth + margin, _SLAB), FLOOR)


def write_urdf(path: str | Path, scene: Scene | HouseScene) -> None:
    """Write a room or a house, with each object as a link that is named by its id."""
    stage, robot = stage_of(scene), Element("robot", name="jaxgen")
    add(add(robot, "mujoco"), "compiler", strippath="false", fusestatic="false")
    room = [_slab(stage), *map(staging.wall_shape, stage.walls)]
    bodies = [body for item in stage.objects for body in bodies_of(item)]
    shapes = room + [shape for body in bodies for shape in body.link.shapes]
    for colour, finish in {shape.finish.colour[1:]: shape.finish for shape in shapes}.items():
        add(add(robot, "material", name=colour), "color", rgba=np.round(finish.rgba, 3))
    _shapes(add(robot, "link", name=WORLD), room, np.zeros(3))
    if stage.start:
        x, y, yaw = stage.start
        add(robot, "link", name=START)
        _joint(robot, "fixed", WORLD, START, (x, y, 0), yaw)
    for body in bodies:
        _body(robot, body)
    write_xml(Path(path), robot, (shape.mesh for shape in shapes if shape.mesh is not None))
