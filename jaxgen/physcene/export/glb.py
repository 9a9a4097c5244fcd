"""Scenes as binary glTF, y up, with an animation that opens every joint."""

import collections
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from jaxgen.io import atomic
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.parts import (
    Z_UP_FROM_Y_UP,
    Material,
    Part,
    carried,
    linear_from_srgb,
    plain_material,
)
from jaxgen.mesh.render import Triangles, face_normals
from jaxgen.physcene.export.stage import (
    FLOOR,
    START,
    channels,
    is_free,
    origin_of,
    part_name,
    stage_of,
    wall_shape,
)
from jaxgen.physcene.furniture.meshing import triangles_of
from jaxgen.physcene.furniture.piece import Finish, Joint, Shape
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

_Y_UP = Z_UP_FROM_Y_UP  # On the right of a row vector, it undoes itself.
_TIMES, _SHARES = np.array([0.0, 0.75, 1.5, 2.5, 3.25, 4.0]), np.array([0, 0.5, 1, 1, 0.5, 0])
_UP = (0.0, 0.0, 1.0)


def floor_triangles(floor: shapely.Geometry) -> Triangles:
    """Facing up, at z = 0."""
    pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(floor))
    triangles = np.pad(
        shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3], ((0, 0), (0, 0), (0, 1))
    )
    return np.where(face_normals(triangles)[:, None, 2:] < 0, triangles[:, ::-1], triangles)


def _material(finish: Finish) -> Material:
    *colour, opacity = channels(finish)
    material = plain_material(
        finish.colour, (*linear_from_srgb(colour), opacity), roughnessFactor=0.8
    )
    return material | ({"alphaMode": "BLEND"} if opacity < 1 else {})


def _mesh(
    builder: Builder,
    name: str,
    shapes: Sequence[Shape],
    origin: np.ndarray,
    floor: Triangles | None = None,
) -> int:
    groups: dict[Finish, list[Triangles]] = collections.defaultdict(list)
    vertices, parts = [np.zeros((0, 3))], []
    for shape in (shape for shape in shapes if shape.visible):
        if shape.mesh is None:
            groups[shape.finish._replace(density=0)].append(triangles_of(shape))
            continue
        stretch, first = _Y_UP.T @ np.diag(shape.size), sum(map(len, vertices))
        vertices.append(shape.mesh.vertices * shape.size + shape.centre)
        parts += [
            dataclasses.replace(
                part,
                sources=part.sources + first,
                faces=part.faces[:, :: -1 if np.prod(shape.size) < 0 else 1],
                attributes=carried(part.attributes, stretch),
                material=part.material or _material(shape.finish),
            )
            for part in shape.mesh.parts
        ]
    if floor is not None:
        groups[FLOOR].append(floor)
    for finish, triangles in groups.items():
        corners, first = np.concatenate(triangles).reshape(-1, 3), sum(map(len, vertices))
        vertices.append(corners)
        points = np.arange(len(corners))
        parts.append(Part(first + points, points.reshape(-1, 3), material=_material(finish)))
    return builder.mesh(name, (np.concatenate(vertices) - origin) @ _Y_UP, parts)


def _turns(axis: Sequence[float], angles: Any) -> np.ndarray:
    half = np.asarray(angles)[..., None] / 2
    return np.concatenate([np.sin(half) * (np.array(axis) @ _Y_UP), np.cos(half)], axis=-1)


def _node(builder: Builder, name: str, place: Any, **fields: Any) -> int:
    return builder.add("nodes", {"name": name, "translation": (place @ _Y_UP).tolist(), **fields})


def _track(joint: Joint, place: np.ndarray) -> dict[str, np.ndarray]:
    values = _SHARES * joint.limits[1]
    if joint.kind == "hinge":
        return {"rotation": _turns(joint.axis, values)}
    return {"translation": (place + np.outer(values, joint.axis)) @ _Y_UP}


def _object(builder: Builder, item: SceneObject, tracks: dict[int, dict[str, np.ndarray]]) -> int:
    fixed, *moving = item.built.links
    centre, children = origin_of(item, fixed), []
    for link in moving:
        assert link.joint is not None
        name, origin, joint = part_name(item, link), origin_of(item, link), link.joint
        handle = _node(builder, f"{name}_handle", joint.handle - origin)
        extras = {
            "joint": joint.kind,
            "axis": (joint.axis @ _Y_UP).tolist(),
            "limits": joint.limits,
        }
        mesh = _mesh(builder, name, link.shapes, origin)
        children.append(
            _node(builder, name, origin - centre, mesh=mesh, children=[handle], extras=extras)
        )
        tracks[children[-1]] = _track(joint, origin - centre)
    return _node(
        builder, item.id, np.array(item.position), rotation=_turns(_UP, item.yaw).tolist(),
        mesh=_mesh(builder, item.id, fixed.shapes, centre),
        extras={"category": item.category, "free": is_free(item)},
        **({"children": children} if children else {}),
    )  # fmt: skip


def write_glb(path: str | Path, scene: Scene | HouseScene) -> None:
    """Write a room or a house, with each object as a top-level node that is named by its id."""
    stage, builder, tracks = stage_of(scene), Builder(), dict[int, dict[str, np.ndarray]]()
    nodes = [_object(builder, item, tracks) for item in stage.objects]
    if stage.start:
        x, y, yaw = stage.start
        origin = np.array([x, y, 0])  # Vertices are float32, and a plan may lie kilometres out.
        walls = _mesh(builder, "walls", list(map(wall_shape, stage.walls)), origin)
        floor = _mesh(builder, "floor", [], origin, floor_triangles(stage.floor))
        nodes += [
            _node(builder, "walls", origin, mesh=walls),
            _node(builder, "floor", origin, mesh=floor),
            _node(builder, START, origin, rotation=_turns(_UP, yaw).tolist()),
        ]
    if tracks:
        builder.animation("open", _TIMES, tracks)
    builder.json["scene"] = builder.add("scenes", {"nodes": nodes})
    atomic.write_bytes(Path(path), builder.glb())
