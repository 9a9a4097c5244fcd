"""A mesh or a URDF as a piece of furniture, in its own proportions and with a longest side of 1."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.geometry.transforms import Z, about, transform
from jaxgen.io.documents import naming
from jaxgen.mesh import urdf
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh
from jaxgen.mesh.read import read_mesh
from jaxgen.mesh.triangles import Triangles, face_normals
from jaxgen.physcene.furniture.colliders import THINNEST, boxes_round, carved
from jaxgen.physcene.furniture.meshing import triangles_of
from jaxgen.physcene.furniture.piece import (
    Bounds,
    Finish,
    Joint,
    Link,
    Piece,
    Shape,
    Surface,
    Vector,
    vector,
)

FRONTS = {"+x": 0.0, "+y": np.pi / 2, "-x": np.pi, "-y": -np.pi / 2}
MAX_JOINTS = 64

_BODY, _FRONT = Finish("#c9b79c", 250), Finish("#ded2bd", 250)
_LEAST_TRAVEL = {"revolute": 0.1, "prismatic": 1e-4}
_MOST_TURN = 4 * np.pi  # From rest. Beyond it, a limit is in degrees, or stands for none.
_CLEARANCE = np.array([[-0.001], [0.001]])
_GROUNDED = 0.05  # Of its height: how near to zero the foot of a standing piece is.
_LEVEL = 0.004  # Of the longest side: how uneven a top may be.


class _Body(NamedTuple):
    """A link in the file's frame: what shows, what collides, and its joint."""

    mesh: Mesh
    colliders: list[Triangles]
    joint: Joint | None = None


def _is_y_up(path: Path, model: urdf.Articulated) -> bool:
    """URDF is z up, but Habitat's are not: they have its config, or stand on y = 0."""
    frames = model.placed({})
    shown = [transform(frames[n], s.vertices) for n in frames for s in model.links[n]]
    points = np.concatenate([*shown, np.zeros((0 if shown else 1, 3))])
    _, on_y, on_z = np.abs(points.min(axis=0)) < _GROUNDED * np.ptp(points, axis=0)
    return bool(on_y and not on_z) or path.with_suffix(".ao_config.json").exists()


def _urdf_bodies(path: Path, up: str | None, notify: Notify) -> list[_Body]:
    """The fixed body, then each door or drawer. What moves on one of those moves with it."""
    model, colliding = urdf.read_urdf(path), urdf.read_urdf(path, collisions=True)
    base, owner = np.eye(4), {model.root: model.root}
    if up == "y" or (up is None and _is_y_up(path, model)):
        base[:3, :3] = Z_UP_FROM_Y_UP
    frames = {name: base @ frame for name, frame in model.placed({}).items()}
    joints: dict[str, Joint | None] = {model.root: None}
    for joint in model.joints.values():
        owner[joint.child], (low, high) = owner[joint.parent], joint.limits
        travels = high - low >= _LEAST_TRAVEL.get(joint.kind, np.inf)
        if owner[joint.parent] == model.root and travels:
            frame, owner[joint.child] = frames[joint.child], joint.child
            anchor, axis = vector(frame[:3, 3]), frame[:3, :3] @ joint.axis
            limits = (low - joint.rest, high - joint.rest)
            turns = joint.kind == "revolute"
            if turns and max(-limits[0], limits[1]) > _MOST_TURN:
                cause = f"has the limits {low:g} and {high:g}, which should be in radians"
                notify(f"{path}: the joint {joint.name!r:.60} {cause}; it stops at half a turn")
                limits = (max(limits[0], -np.pi), min(limits[1], np.pi))
            if limits[1] <= 0:
                axis, limits = -axis, (0.0, -limits[0])
            kind: Any = "hinge" if turns else "slide"
            joints[joint.child] = Joint(kind, anchor, vector(axis), limits, anchor)

    def solids(source: urdf.Articulated, name: str) -> list[Mesh]:
        own = [(frames[link], source.links[link]) for link in model.links if owner[link] == name]
        return [solid.transformed(m[:3, :3], m[:3, 3]) for m, shown in own for solid in shown]

    with naming(path):
        require(bool(solids(model, model.root)), "it has no fixed part with a shape")
        require(len(joints) <= MAX_JOINTS + 1, f"it is over the limit of {MAX_JOINTS} joints")
    return [
        _Body(Mesh.joined(shown), [s.vertices[s.faces] for s in solids(colliding, name)], joint)
        for name, joint in joints.items()
        if (shown := solids(model, name))
    ]


def _opening_side(bodies: list[_Body]) -> str:
    """Toward which the moving parts lie and open; +x, as in ROS, if there are none."""
    fixed, way = bodies[0].mesh.vertices, np.zeros(3)
    for mesh, _, joint in bodies[1:]:
        assert joint is not None
        middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0))[None] / 2
        way += joint.moved(middle, np.array([sum(joint.limits) / 2]))[0, 0]
        way -= (fixed.min(axis=0) + fixed.max(axis=0)) / 2
    return max(FRONTS, key=lambda side: round(float(about(Z, FRONTS[side])[:, 0] @ way), 6))


def _boxes(colliders: list[Triangles]) -> Bounds:
    """A box for each collider that is one, and a few round all the others."""
    plain = [np.stack([t.min(axis=(0, 1)), t.max(axis=(0, 1))]) for t in colliders if len(t) == 12]
    rest = [triangles for triangles in colliders if len(triangles) != 12]
    return np.array([*plain, *(boxes_round(np.concatenate(rest)) if rest else ())])


def _link(name: str, mesh: Mesh, boxes: Bounds, joint: Joint | None) -> Link:
    finish = _FRONT if joint else _BODY
    shown = Shape("mesh", (0, 0, 0), (1, 1, 1), finish, solid=False, mesh=mesh)
    extents = ((vector(box.mean(axis=0)), vector(box[1] - box[0])) for box in boxes)
    solids = (Shape("box", centre, size, finish, visible=False) for centre, size in extents)
    return Link(name, (shown, *solids), joint)


def _handle(vertices: np.ndarray, joint: Joint) -> Vector:
    """The middle of what stands out furthest in front; on a door, at its free edge."""
    if joint.kind == "hinge":
        reach = np.linalg.norm(np.cross(vertices - joint.anchor, joint.axis), axis=1)
        vertices = vertices[reach >= 0.7 * reach.max()]
    tips = vertices[vertices[:, 0] >= vertices[:, 0].max() - _LEVEL]
    return vector((tips.min(axis=0) + tips.max(axis=0)) / 2)


def _top(link: Link, size: np.ndarray) -> tuple[Surface, ...]:
    """The largest collider at the very top, if the mesh is mostly flat there."""
    triangles, boxes = triangles_of(link.shapes[0]), link.bounds
    flat = triangles[(triangles[..., 2] > size[2] - _LEVEL).all(axis=1)]
    tops = boxes[boxes[:, 1, 2] > size[2] - _LEVEL]
    if not len(tops) or np.abs(face_normals(flat)[:, 2]).sum() < size[0] * size[1]:
        return ()
    (x0, y0, _), (x1, y1, z) = max(tops, key=lambda box: (box[1] - box[0])[:2].prod()).tolist()
    return (Surface((x0, x1), (y0, y1), z),)


def _colliders(colliders: list[Triangles], whole: Bounds, hollows: list[Bounds]) -> Bounds:
    """Boxes with some thickness, within the `whole` piece and outside the `hollows`."""
    boxes = _boxes(colliders)
    lows = np.minimum(boxes[:, 0], boxes[:, 1] - THINNEST)
    boxes[:, 0] = lows.clip(whole[0], whole[1] - THINNEST)
    boxes[:, 1] = boxes[:, 1].clip(boxes[:, 0] + THINNEST, whole[1])
    for hollow in hollows:
        left = carved(boxes, hollow)
        left = left[(left[:, 1] - left[:, 0]).min(axis=1) > THINNEST / 4]
        boxes = left if len(left) else boxes
    return boxes


def _piece(bodies: list[_Body], front: str) -> tuple[Piece, Vector, float]:
    turn = about(Z, -FRONTS[front])
    points = np.concatenate([body.mesh.vertices for body in bodies]) @ turn.T
    low, scale = points.min(axis=0), 1 / max(np.ptp(points, axis=0).max(), 1e-30)
    size = np.ptp(points, axis=0) * scale
    require(size.min() > 2 * THINNEST, "it is flat, so it can't be stretched to fill a box")
    whole = np.stack([size * (-0.5, -0.5, 0), size * (0.5, 0.5, 1)])

    def placed(points: np.ndarray) -> np.ndarray:
        return (points @ turn.T - low) * scale + whole[0]

    def link(name: str, body: _Body, hollows: list[Bounds], joint: Joint | None) -> Link:
        mesh = dataclasses.replace(body.mesh.transformed(turn), vertices=placed(body.mesh.vertices))
        boxes = _colliders(list(map(placed, body.colliders)), whole, hollows)
        return _link(name, mesh, boxes, joint)

    # Files give a carcass as a solid, or flush with its doors, and sliding doors that rub each
    # other. Any of these would jam, so what each part sweeps is cut out of what it would hit.
    moving: list[Link] = []
    for index, body in enumerate(bodies[1:]):
        assert body.joint is not None
        kind, anchor, axis, (first, last) = body.joint[:4]
        unit = scale if kind == "slide" else 1
        anchor, limits = vector(placed(np.array(anchor))), (first * unit, last * unit)
        joint = Joint(kind, anchor, vector(turn @ axis), limits, anchor)
        joint = joint._replace(handle=_handle(placed(body.mesh.vertices), joint))
        sliding = (m for m in moving if m.joint and m.joint.kind == kind == "slide")
        slides = [m.sweep + _CLEARANCE for m in sliding]
        noun = "drawer" if kind == "slide" and abs(joint.axis[0]) > 0.7 else "door"
        moving.append(link(f"{noun}_{index}", body, slides, joint))
    fixed = link("body", bodies[0], [part.sweep + _CLEARANCE for part in moving], None)
    return Piece((fixed, *moving), _top(fixed, size)), vector(size), float(1 / scale)


def read_piece(
    path: Path, *, up: str | None = None, front: str | None = None, notify: Notify
) -> tuple[Piece, Vector, float]:
    """A piece, its size, and the length in its file of its longest side, which is now 1.

    `front` is in the z-up frame: glTF's +z, a mesh's default, is -y.
    """
    if path.suffix.lower() == ".urdf":
        bodies = _urdf_bodies(path, up, notify)
        front = front or _opening_side(bodies)
    else:
        mesh = read_mesh(path, up=up, notify=notify)
        bodies = [_Body(mesh, [mesh.vertices[mesh.faces]])]
    with naming(path):
        return _piece(bodies, front or "-y")
