"""A scene in perspective, with shadows, the near walls cut away, and some joints ajar."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from jaxgen.io import atomic
from jaxgen.mesh.looks import colours_at, surface_of
from jaxgen.mesh.parts import Mesh, Part, unit
from jaxgen.mesh.render import Camera, framed, png_of, rasterise
from jaxgen.mesh.triangles import Triangles, face_normals
from jaxgen.physcene.export.glb import sheet_mesh
from jaxgen.physcene.export.staging.stage import Stage, stage_of
from jaxgen.physcene.furniture.meshing import mesh_of, visible
from jaxgen.physcene.furniture.names import hangs_from_ceiling
from jaxgen.physcene.pipeline.floors import frame_of
from jaxgen.physcene.pipeline.scenes.house import HouseScene, rooms_of
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

_OVERSAMPLE, _ELEVATION, _AJAR = 1.5, 0.68, 0.65
_CUT, _HIDDEN = 0.2, 2.5  # Metres: a cut wall's height, and how far behind it a whole one hides.
_PARTITION = 0.7  # The height at which a wall between two rooms is cut.
_ON_WALL = 0.2  # Metres from a hung piece's back to the wall that it hangs on.
_SHADOW_PIXELS, _SHADOW_BIAS = 900, 0.02
_BACKGROUND = (255, 255, 255)


def _azimuth(scene: Scene | HouseScene) -> float:
    """The corner from which most of the furniture's front shows."""
    angles = frame_of(rooms_of(scene)[0].plan).angle + 0.6 + np.arange(4) * np.pi / 2
    shown = [sum(o.size[1] * o.size[2] * np.cos(o.yaw - a) for o in scene.objects) for a in angles]
    return float(angles[np.argmax(shown)])


def _shown(objects: tuple[SceneObject, ...], cut: list[np.ndarray]) -> list[SceneObject]:
    """Without what hangs on the walls that are `cut`, which would float before the room."""
    walls, gone = shapely.MultiLineString(cut), set[str | None]()
    for item in objects:
        if item.on is None and not item.on_floor and not hangs_from_ceiling(item.category):
            back = shapely.Point(item.in_plan(np.array([-item.size[0] / 2, 0])))
            if walls.dwithin(back, min(_ON_WALL, 0.49 * item.size[1])):
                gone.add(item.id)
    return [item for item in objects if item.id not in gone and item.on not in gone]


def _meshes(stage: Stage, azimuth: float, joints: Mapping[str, float] | None) -> tuple[Mesh, Mesh]:
    """The floors and walls, and the furniture, which casts a shadow."""
    away, cut = -np.array([np.cos(azimuth), np.sin(azimuth)]), []
    shell, pieces, inside = list(map(sheet_mesh, stage.floors)), [], stage.floor.buffer(-0.12)
    for wall in stage.walls:
        behind = shapely.multipoints([*wall.edge, *(wall.edge + _HIDDEN * away)]).convex_hull
        if behind.intersects(inside):
            wall = wall._replace(top=min(wall.top, _PARTITION if wall.shared else _CUT))
            cut.append(wall.edge)
        if wall.top > wall.bottom:
            shell.append(mesh_of(stage.wall_shape(wall)))
    for item in _shown(stage.objects, cut):
        for index, link in enumerate(item.built.links):
            mesh = Mesh.joined(map(mesh_of, visible([link])))
            points = mesh.vertices
            if link.joint:
                ajar = _AJAR * link.joint.limits[1] * (index % 4 == 1 and "lid" not in link.name)
                value = ajar if joints is None else joints.get(f"{item.id}_{link.name}", 0)
                points = link.joint.moved(points, np.array([value]))[0]
            placed = np.column_stack([item.in_plan(points), points[:, 2] + item.bottom])
            pieces.append(dataclasses.replace(mesh, vertices=placed))
    return Mesh.joined(shell), Mesh.joined(pieces)


def _colours(
    parts: Sequence[Part], triangles: Triangles, face: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """The base colour at `points`, which lie on these faces."""
    first, sides = triangles[:, 0], triangles[:, 1:] - triangles[:, :1]
    normals = np.cross(sides[:, 0], sides[:, 1])
    normals /= np.maximum((normals**2).sum(axis=1, keepdims=True), 1e-30)
    duals = np.stack([np.cross(sides[:, 1], normals), np.cross(normals, sides[:, 0])], axis=1)
    starts, order = np.cumsum([0, *(len(part.faces) for part in parts)]), np.argsort(face)
    colours = np.empty((len(face), 3), np.float32)
    for part, start, own in zip(
        parts, starts, np.split(order, np.searchsorted(face[order], starts[1:-1])), strict=False
    ):
        if not part.attributes:
            colours[own] = colours_at(part, np.zeros(1, int), np.zeros((1, 3)))
        elif len(own):
            shares = np.einsum("nsx,nx->ns", duals[face[own]], points[own] - first[face[own]])
            colours[own] = colours_at(
                part, face[own] - start, np.c_[1 - shares.sum(axis=1), shares]
            )
    return colours


def _opacity(part: Part) -> float:
    blended = (part.material or {}).get("alphaMode") == "BLEND"
    return surface_of(part.material).get("baseColorFactor", (1,) * 4)[3] if blended else 1


def _framing(
    points: np.ndarray, azimuth: float, elevation: float, far: float, size: tuple[int, int]
) -> Camera:
    """A camera `far` diameters away, whose picture just holds the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    camera = Camera((low + high) / 2, azimuth, elevation, far * float(np.linalg.norm(high - low)))
    seen = camera.project(points)[:, :2]
    right, down = (seen.min(axis=0) + seen.max(axis=0)) / 2
    target = camera.target + right * camera.axes[0] - down * camera.axes[1]
    return framed([dataclasses.replace(camera, target=target)], [points], size, 0.94)[0]


def _sunlit(sun: Camera, casters: Triangles, points: np.ndarray) -> np.ndarray:
    nearness = rasterise(sun.project(casters), sun.size)[1]
    x, y, near = sun.project(points).T
    column, row = (np.clip(v.astype(int), 0, _SHADOW_PIXELS - 1) for v in (x, y))
    return nearness[row, column] < near + _SHADOW_BIAS * near**2


def render(
    scene: Scene | HouseScene, size: tuple[int, int], door_leaves: bool = False
) -> Image.Image:
    return draw_stage(stage_of(scene, door_leaves=door_leaves), size, _azimuth(scene))


def draw_stage(
    stage: Stage,
    size: tuple[int, int],
    azimuth: float,
    *,
    joints: Mapping[str, float] | None = None,
    guest: Mesh | None = None,
    framed_on: np.ndarray | None = None,
) -> Image.Image:
    """From the direction `azimuth`, with the `joints` at these values, and a `guest` in it.

    The picture holds the points `framed_on`, or else everything.
    """
    shell, pieces = _meshes(stage, azimuth, joints)
    pieces = pieces if guest is None else Mesh.joined([pieces, guest])
    triangles = np.concatenate([mesh.vertices[mesh.faces] for mesh in (shell, pieces)])
    parts, casts = shell.parts + pieces.parts, np.arange(len(triangles)) >= len(shell.faces)
    width, height = (round(side * _OVERSAMPLE) for side in size)
    corners = triangles.reshape(-1, 3)
    corners = corners if framed_on is None else framed_on
    far = 2.0 if framed_on is None else 6.0  # Farther, so that nothing lies behind the camera.
    camera = _framing(corners, azimuth, _ELEVATION, far, (width, height))
    corners = corners if framed_on is None else 2 * corners - corners.mean(axis=0)
    sun = _framing(corners, azimuth + 0.9, 1.0, 50.0, (_SHADOW_PIXELS, _SHADOW_PIXELS))

    normals = unit(face_normals(triangles))
    eye = camera.target + camera.distance * camera.axes[2]
    normals *= np.sign((normals * (eye - triangles[:, 0])).sum(axis=1, keepdims=True))
    opacity = np.repeat(list(map(_opacity, parts)), [len(part.faces) for part in parts])
    opacity = np.where(casts, opacity, 1)
    solid, glass = np.flatnonzero(opacity == 1), np.flatnonzero(opacity < 1)
    nearest, nearness = rasterise(camera.project(triangles[solid]), camera.size)
    y, x = np.nonzero(nearest >= 0)
    face, depth = solid[nearest[y, x]], 1 / nearness[y, x]
    pixels = np.column_stack([x + 0.5 - width / 2, height / 2 - y - 0.5])
    across = pixels / camera.scale / camera.distance
    points = eye + depth[:, None] * (across @ camera.axes[:2] - camera.axes[2])

    lit = np.ones((height, width), np.float32)
    casters = triangles[casts & (opacity == 1)]
    lit[y, x] = _sunlit(sun, casters, points + 0.015 * normals[face])
    direct = 0.33 * np.maximum(normals @ sun.axes[2], 0)
    ambient = 0.68 - 0.04 * normals[:, 2] + 0.14 * normals @ camera.axes[2]
    from scipy import ndimage  # Slow to import, and most runs draw no preview.

    light = ambient[face] + direct[face] * ndimage.uniform_filter(lit, 4)[y, x]
    # Creases and outlines are where the depth bends, and one over it is linear on any flat face.
    bend = np.abs(ndimage.laplace(nearness))[y, x] * depth**2 * camera.scale
    light *= 1 - 0.25 * np.clip(bend / 3 - 0.2, 0, 1)
    image = np.full((height, width, 3), _BACKGROUND, np.uint8)
    image[y, x] = np.clip(255 * _colours(parts, triangles, face, points) * light[:, None], 0, 255)
    if len(glass):
        panes, before = rasterise(camera.project(triangles[glass]), camera.size)
        y, x = np.nonzero((panes >= 0) & (before > nearness))
        pane = glass[panes[y, x]]
        tint = 230 * _colours(parts, triangles, pane, triangles[pane, 0])
        image[y, x] = image[y, x] + opacity[pane, None] * (tint - image[y, x])
    return Image.fromarray(image).resize(size, Image.Resampling.LANCZOS)


def write_preview(
    path: str | Path,
    scene: Scene | HouseScene,
    *,
    size: tuple[int, int] = (800, 600),
    door_leaves: bool = False,
) -> None:
    """Draw a room or a house in 3D, as a PNG of this width and height."""
    atomic.write_bytes(Path(path), png_of(render(scene, size, door_leaves)))
