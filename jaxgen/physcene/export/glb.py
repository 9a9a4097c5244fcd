"""Scenes as binary glTF, y up, with an animation that opens every joint."""

import dataclasses
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen.errors import require
from jaxgen.mesh.builder import Builder, Tracks
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh
from jaxgen.physcene.export.staging.decor import Sheet
from jaxgen.physcene.export.staging.stage import START, Body, bodies_of, stage_of
from jaxgen.physcene.furniture.meshing import mesh_of, painted, visible
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

_Y_UP = Z_UP_FROM_Y_UP  # On the right of a row vector, it undoes itself.
_TIMES, _SHARES = np.array([0.0, 0.75, 1.5, 2.5, 3.25, 4.0]), np.array([0, 0.5, 1, 1, 0.5, 0])
_UP = (0.0, 0.0, 1.0)
_CANDELA = 120.0  # A bulb of 1,500 lumens.


def sheet_mesh(sheet: Sheet) -> Mesh:
    """In the plan's coordinates."""
    return painted(sheet.triangles + sheet.origin, sheet.finish, sheet.uv)


def _one_sided(mesh: Mesh) -> Mesh:
    parts = (
        dataclasses.replace(p, material={**(p.material or {}), "doubleSided": False})
        for p in mesh.parts
    )
    return dataclasses.replace(mesh, parts=tuple(parts))


def _mesh(builder: Builder, name: str, meshes: Iterable[Mesh], origin: np.ndarray) -> int:
    mesh = Mesh.joined(meshes).transformed(_Y_UP.T, -origin @ _Y_UP)
    return builder.mesh(name, mesh.vertices, mesh.parts)


def _turns(axis: Sequence[float], angles: Any) -> np.ndarray:
    half = np.asarray(angles)[..., None] / 2
    return np.concatenate([np.sin(half) * (np.array(axis) @ _Y_UP), np.cos(half)], axis=-1)


def _body(builder: Builder, body: Body, children: list[int], **fields: Any) -> int:
    mesh = _mesh(builder, body.name, map(mesh_of, visible([body.link])), body.origin)
    return builder.node(body.name, children, translation=body.place @ _Y_UP, mesh=mesh, **fields)


def _object(builder: Builder, item: SceneObject, tracks: Tracks) -> int:
    (whole, *moving), children = bodies_of(item), []
    for body in moving:
        joint = body.link.joint
        assert joint is not None
        handle = (joint.handle - body.origin) @ _Y_UP
        grip = builder.node(f"{body.name}_handle", translation=handle)
        axis, values = joint.axis @ _Y_UP, _SHARES * joint.limits[1]
        extras = {"joint": joint.kind, "axis": axis.tolist(), "limits": joint.limits}
        children.append(_body(builder, body, [grip], extras=extras))
        if joint.kind == "hinge":
            tracks[children[-1]] = {"rotation": _turns(joint.axis, values)}
        else:
            tracks[children[-1]] = {"translation": body.place @ _Y_UP + np.outer(values, axis)}
    labels = {"category": item.category, "free": whole.free}
    return _body(builder, whole, children, rotation=_turns(_UP, item.yaw), extras=labels)


def add_to_glb(
    builder: Builder,
    scene: Scene | HouseScene,
    *,
    without: Collection[str] = (),
    ceilings: bool = False,
    door_leaves: bool = False,
    opening: bool = True,
) -> None:
    """Add a room or a house, with each object as a top-level node that is named by its id.

    `without` holds the ids of objects to leave out, such as one that a motion brings along.
    `opening` adds an animation that opens every joint.
    """
    stage, tracks = stage_of(scene, ceilings=ceilings, door_leaves=door_leaves), Tracks()
    without = [without] if isinstance(without, str) else without
    unknown = set(without) - {item.id for item in stage.objects}
    require(not unknown, f"without must list ids of the scene's objects, not {sorted(unknown)}")
    builder.show(*(_object(builder, o, tracks) for o in stage.objects if o.id not in without))
    if stage.start:
        x, y, yaw = stage.start
        origin = np.array([x, y, 0])  # Vertices are float32, and a plan may lie kilometres out.
        shell = {
            "walls": [mesh_of(stage.wall_shape(wall)) for wall in stage.walls],
            "floor": list(map(sheet_mesh, stage.floors)),
            "ceiling": [_one_sided(sheet_mesh(sheet)) for sheet in stage.ceilings],
        }
        for index, place in enumerate(stage.lights):
            builder.show(builder.light(f"light_{index}", place @ _Y_UP, _CANDELA))
        for name, meshes in (pair for pair in shell.items() if pair[1]):
            mesh = _mesh(builder, name, meshes, origin)
            builder.show(builder.node(name, translation=origin @ _Y_UP, mesh=mesh))
        builder.show(builder.node(START, translation=origin @ _Y_UP, rotation=_turns(_UP, yaw)))
    if tracks and opening:
        builder.animation("open", _TIMES, tracks)


def write_glb(
    path: str | Path,
    scene: Scene | HouseScene,
    *,
    ceilings: bool = False,
    door_leaves: bool = False,
) -> None:
    """Write a room or a house alone. `ceilings` come with lights."""
    add_to_glb(builder := Builder(), scene, ceilings=ceilings, door_leaves=door_leaves)
    builder.write(path)
