"""Pictures of a rig and of its poses: upright, from three sides, without OpenGL."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw, ImageFont

from jaxgen.canor.export.preview import blob_colours, mesh_preview, rig_preview
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.mesh import render
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh
from jaxgen.mesh.triangles import corner_normals

MAX_POSES = 16

_MAX_FACES, _OVERSAMPLE, _DISTANCE = 100_000, 2, 8.0
_RIG_PANEL, _POSE_PANEL, _BADGE = 560, 360, 11  # Pixels: two sides, and a radius.
_INK, _FAINT, _SKY = "#2b2b33", "#73737f", "#f7f6f3"
# Azimuth and elevation in degrees, for a mesh that faces -y. Seen askew, no leg hides another.
_VIEWS = {"its left": (-22, 12), "its right": (202, 12), "front": (-72, 24)}


def _upright(frame: Frame, points: np.ndarray) -> np.ndarray:
    return frame.inward(points) @ Z_UP_FROM_Y_UP.T


def _cameras(points: Float[np.ndarray, "points 3"], side: int) -> list[render.Camera]:
    """One for each view, at one scale, each as wide as it needs to be."""
    target = (points.min(axis=0) + points.max(axis=0)) / 2
    distance = _DISTANCE * max(np.ptp(points, axis=0).max(), 1e-9)
    views = np.radians(list(_VIEWS.values()))
    cameras = [render.Camera(target, a, e, distance).centred(points) for a, e in views]
    cameras = render.framed(cameras, [points] * len(views), (side, side), 0.85)
    spans = np.array([camera.span(points) for camera in cameras])
    spans[:, 1] = spans[:, 1].max()
    scale, sizes = cameras[0].scale, np.round(spans + 0.15 * side) * _OVERSAMPLE
    return [
        dataclasses.replace(camera, scale=scale * _OVERSAMPLE, size=(int(width), int(height)))
        for camera, (width, height) in zip(cameras, sizes, strict=True)
    ]


def _panels(
    cameras: list[render.Camera], points: np.ndarray, faces: np.ndarray, colours: np.ndarray
) -> list[Image.Image]:
    panels, normals = [], corner_normals(points, faces)
    for camera in cameras:
        image = np.array(Image.new("RGB", camera.size, _SKY))
        render.paint(image, camera, points[faces], normals, colours)
        panels.append(Image.fromarray(image))
    return panels


def _spread(spots: Float[np.ndarray, "blobs 2"], gap: float) -> np.ndarray:
    """Push spots apart until they are `gap` from each other."""
    angles = np.arange(len(spots))
    spots = spots + 0.01 * np.c_[np.cos(angles), np.sin(angles)]  # Equal spots part too.
    for _ in range(60):
        ways = spots[:, None] - spots
        lengths = np.linalg.norm(ways, axis=-1, keepdims=True) + 1e-9
        spots = spots + 0.4 * (ways / lengths * np.maximum(gap - lengths, 0)).sum(axis=1)
    return spots


def _number(panel: Image.Image, spots: np.ndarray, colours: np.ndarray) -> None:
    draw, radius = ImageDraw.Draw(panel), _BADGE * _OVERSAMPLE
    badges, font = _spread(spots, 2.1 * radius), ImageFont.load_default(1.15 * radius)
    for spot, badge in zip(spots, badges, strict=True):
        draw.line([*spot, *badge], _INK, _OVERSAMPLE)
    for index, (badge, colour) in enumerate(zip(badges, colours, strict=True)):
        ring = tuple(int(255 * channel) for channel in colour)
        draw.ellipse([*(badge - radius), *(badge + radius)], "white", ring, 2 * _OVERSAMPLE)
        draw.text(tuple(badge), f"{index:02d}", _INK, font, "mm")


def _bones(panel: Image.Image, camera: render.Camera, rig: Rig) -> None:
    draw, armature = ImageDraw.Draw(panel), rig.armature
    joints, tips = (
        camera.project(_upright(rig.frame, x))[:, :2] for x in (armature.joints, armature.tips)
    )
    for joint, tip, parent in zip(joints, tips, armature.parents, strict=True):
        draw.line([*joint, *joints[max(parent, 0)]], "white", _OVERSAMPLE)
        draw.line([*joint, *tip], _INK, 2 * _OVERSAMPLE)
    for joint in joints:
        draw.circle(tuple(joint), 3.5 * _OVERSAMPLE, "white", _INK, _OVERSAMPLE)


def _sheet(rows: list[list[Image.Image]], titles: list[str]) -> bytes:
    lefts = np.cumsum([0, *(panel.width for panel in rows[0])]).tolist()
    height, font = rows[0][0].height, ImageFont.load_default(14 * _OVERSAMPLE)
    sheet = Image.new("RGB", (lefts[-1], len(rows) * height))
    for row, panels in enumerate(rows):
        for left, view, panel in zip(lefts, _VIEWS, panels, strict=False):
            caption = titles[row] + view
            ImageDraw.Draw(panel).text((panel.width / 2, 8), caption, _FAINT, font, "ma")
            sheet.paste(panel, (left, row * height))
    return render.png_of(sheet.reduce(_OVERSAMPLE))


def rig_png(rig: Rig) -> bytes:
    """The mesh in the colours of its blobs with their numbers, and in those of its bones."""
    small, palette = rig_preview(rig, _MAX_FACES)[0], blob_colours(len(rig.names))
    points, faces = _upright(rig.frame, small.mesh.vertices), small.mesh.faces
    cameras = _cameras(points, _RIG_PANEL)
    colours = (small.skin @ x for x in (palette, palette[rig.armature.bone_of_blob]))
    rows = [_panels(cameras, points, faces, each[faces]) for each in colours]
    for camera, blobs, bones in zip(cameras, *rows, strict=True):
        _number(blobs, camera.project(_upright(rig.frame, rig.rest.position))[:, :2], palette)
        _bones(bones, camera, rig)
    return _sheet(rows, ["blobs, ", "bones, "])


def _rows(shapes: list[np.ndarray], faces: np.ndarray, colours: np.ndarray) -> bytes:
    cameras = _cameras(np.concatenate(shapes), _POSE_PANEL)
    titles = [f"pose {row + 1}, " * (len(shapes) > 1) for row in range(len(shapes))]
    return _sheet([_panels(cameras, points, faces, colours[:, None]) for points in shapes], titles)


def poses_png(rig: Rig, poses: Sequence[Blobs]) -> bytes:
    """A row for each pose, in the mesh's own colours. The cameras are the same in all."""
    small, colours = rig_preview(rig, _MAX_FACES)
    shapes = [_upright(rig.frame, small.vertices(blobs)) for blobs in poses]
    return _rows(shapes, small.mesh.faces, colours)


def mesh_png(mesh: Mesh, frame: Frame) -> bytes:
    rows, faces, colours = mesh_preview(mesh, _MAX_FACES)
    return _rows([_upright(frame, mesh.vertices[rows])], faces, colours)
