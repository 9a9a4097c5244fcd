"""Scenes as URDF: one file for all, or one for each object. See docs/physcene/simulation.md."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from jaxgen.io import atomic
from jaxgen.physcene.export.staging.markup import JOINT_DAMPING, JOINT_FRICTION, add, xml_of
from jaxgen.physcene.export.staging.own_meshes import File, shown_parts, write_files
from jaxgen.physcene.export.staging.stage import START, WORLD, Body, Stage, bodies_of, stage_of
from jaxgen.physcene.furniture.meshing import Inertia
from jaxgen.physcene.furniture.piece import UNTURNED, Shape
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene

FORMAT, OBJECTS = "jaxgen.objects/1", "objects"

_JOINTS = {"hinge": "revolute", "slide": "prismatic"}
_SLAB, _MARGIN = 0.1, 1.0
_EFFORT, _VELOCITY = 200.0, 3.0  # URDF demands both, though nothing drives these joints.
# PyBullet gives 1 kg to a link that states no mass.
_WEIGHTLESS = Inertia(1e-6, np.zeros(3), 1e-12 * np.eye(3))


class _Robot:
    """A URDF in the making, and the files that it names from the folder `up`."""

    def __init__(self, up: str = "") -> None:
        self.root, self.files, self._up = Element("robot", name="jaxgen"), list[File](), up
        add(add(self.root, "mujoco"), "compiler", strippath="false", fusestatic="false")

    def _shape(self, link: Element, tag: str, shape: Shape, origin: np.ndarray) -> Element:
        element = add(link, tag)
        add(element, "origin", xyz=(shape.centre - origin).round(7), rpy=shape.turn)
        geometry = add(element, "geometry")
        if shape.kind == "box":
            add(geometry, "box", size=shape.size)
        elif shape.kind != "mesh":
            length = shape.size[2] if shape.kind == "cylinder" else None
            add(geometry, shape.kind, radius=shape.size[0] / 2, length=length)
        return element

    def _material(self, visual: Element, rgba: Sequence[float], png: File | None = None) -> None:
        name = bytes(round(255 * part) for part in rgba[:3]).hex()
        material = add(visual, "material", name=f"{name}_{Path(png.name).stem}" if png else name)
        add(material, "color", rgba=np.round(rgba, 3))
        if png:
            add(material, "texture", filename=self._up + png.name)

    def link(
        self,
        name: str,
        inertia: Inertia = _WEIGHTLESS,
        shapes: Sequence[Shape] = (),
        origin: Any = np.zeros(3),  # noqa: B008
    ) -> None:
        link = add(self.root, "link", name=name)
        inertial, (mass, centre, tensor) = add(link, "inertial"), inertia
        add(inertial, "origin", xyz=centre - origin, rpy=UNTURNED)
        add(inertial, "mass", value=mass)
        moments = {f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i in range(3) for j in range(i, 3)}
        add(inertial, "inertia", **moments)
        for shape in shapes:
            for obj, png, rgba in shown_parts(shape.mesh) if shape.mesh else ():
                self.files += filter(None, (obj, png))
                visual = self._shape(link, "visual", shape, origin)
                add(visual[1], "mesh", filename=self._up + obj.name, scale=shape.size)
                self._material(visual, rgba or shape.finish.rgba, png)
            if shape.visible and shape.mesh is None:
                self._material(self._shape(link, "visual", shape, origin), shape.finish.rgba)
            if shape.solid:
                self._shape(link, "collision", shape, origin)


def _joint(
    robot: Element, kind: str, parent: str, child: str, place: Any, yaw: float = 0.0
) -> Element:
    joint = add(robot, "joint", name=child, type=kind)
    add(joint, "parent", link=parent)
    add(joint, "child", link=child)
    add(joint, "origin", xyz=place, rpy=(0, 0, yaw))
    return joint


def _body(robot: _Robot, body: Body, *, joined: bool = True) -> None:
    name, origin, joint = body.name, body.origin, body.link.joint
    robot.link(name, body.inertia, body.link.shapes, origin)
    if joined:
        kind = _JOINTS[joint.kind] if joint else "floating" if body.free else "fixed"
        element = _joint(robot.root, kind, body.parent, name, body.place, body.yaw)
    if joint:
        low, high = joint.limits
        add(element, "axis", xyz=joint.axis)
        add(element, "limit", lower=low, upper=high, effort=_EFFORT, velocity=_VELOCITY)
        add(element, "dynamics", damping=JOINT_DAMPING, friction=JOINT_FRICTION)
        robot.link(f"{name}_handle")
        _joint(robot.root, "fixed", name, f"{name}_handle", joint.handle - origin)


def _slab(stage: Stage) -> Shape:
    places = [item.position[:2] for item in stage.objects] or [(0, 0)]
    corners = np.array(places) if stage.floor.is_empty else np.reshape(stage.floor.bounds, (2, 2))
    x, y = (corners.min(axis=0) + corners.max(axis=0)) / 2
    width, depth = np.ptp(corners, axis=0)
    margin = 2 * _MARGIN + max((max(item.size) for item in stage.objects), default=0)
    size = width + margin, depth + margin, _SLAB
    return Shape("box", (x, y, -_SLAB / 2), size, stage.decor.floors[0].finish)


def _shell(stage: Stage) -> list[Shape]:
    return [_slab(stage), *map(stage.wall_shape, stage.walls)]


def write_urdf(path: str | Path, scene: Scene | HouseScene, *, door_leaves: bool = False) -> None:
    """Write a room or a house, with each object as a link that is named by its id."""
    stage, robot = stage_of(scene, door_leaves=door_leaves), _Robot()
    robot.link(WORLD, shapes=_shell(stage))
    if stage.start:
        x, y, yaw = stage.start
        robot.link(START)
        _joint(robot.root, "fixed", WORLD, START, (x, y, 0), yaw)
    for body in (body for item in stage.objects for body in bodies_of(item)):
        _body(robot, body)
    write_files(Path(path).parent, robot.files)
    atomic.write_bytes(Path(path), xml_of(robot.root).encode())


def _entry(name: str, robot: _Robot, place: Any, yaw: float, *, fixed: bool) -> dict[str, Any]:
    """Its file is named by its content, and added to the robot's own."""
    content = xml_of(robot.root).encode()
    robot.files.append(File(f"{OBJECTS}/{hashlib.sha256(content).hexdigest()[:16]}.urdf", content))
    return {"id": name, "urdf": robot.files[-1].name, **_pose(place, yaw), "fixed": fixed}


def _pose(place: Any, yaw: float) -> dict[str, list[float]]:
    turn = [0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)]
    return {"position": list(map(float, place)), "orientation": turn}


def write_urdf_objects(
    path: str | Path, scene: Scene | HouseScene, *, door_leaves: bool = False
) -> None:
    """Write a URDF for the walls and floor and one for each object, and their poses as JSON.

    A simulator that has no floating joints, such as PyBullet, then keeps loose things loose.
    """
    stage, shell = stage_of(scene, door_leaves=door_leaves), _Robot("../")
    shell.link("shell", shapes=_shell(stage))
    entries, files = [_entry(WORLD, shell, (0, 0, 0), 0, fixed=True)], shell.files
    for item in stage.objects:
        robot, (whole, *moving) = _Robot("../"), bodies_of(item)
        _body(robot, whole, joined=False)
        for body in moving:
            _body(robot, body)
        entry = _entry(item.id, robot, whole.place, whole.yaw, fixed=not whole.free)
        entries.append(entry | {"category": item.category})
        files += robot.files
    start = stage.start and _pose((*stage.start[:2], 0), stage.start[2])
    rows = ",".join("\n  " + json.dumps(entry) for entry in entries)
    text = f'{{"format": "{FORMAT}",\n "{START}": {json.dumps(start)},\n "objects": [{rows}\n ]}}\n'
    write_files(Path(path).parent, files)
    atomic.write_bytes(Path(path), text.encode())
