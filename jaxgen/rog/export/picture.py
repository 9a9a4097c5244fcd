"""Motions as film strips: a mannequin and the object on a floor, one row for each motion."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.mesh import render
from jaxgen.mesh.triangles import corner_normals, simplified
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import PARENTS
from jaxgen.rog.export.mannequin import COLOURS, OBJECT_COLOUR, build_mannequin

MAX_ROWS, MAX_FRAMES, MAX_SIZE = 64, 32, 1024

_OVERSAMPLE = 2
_MAX_FACES = 8000  # A larger object is simplified: its triangles would be smaller than pixels.
_ELEVATION, _DISTANCE = np.radians(17), 7.0
_TILE, _FLOOR_RADIUS = 0.5, 2.6  # Metres.
_LEAD = 0.7  # Seconds shown before the object first moves, and after it stops.
_INK, _FAINT, _SKY, _FLOOR, _GRID, _TRAIL, _SHADOW = (
    "#2b2b33", "#73737f", "#f7f6f3", "#e9e6df", "#cbc7be", "#d9822b", "#3c4053",
)  # fmt: skip


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def moments(motion: Motion, count: int) -> np.ndarray:
    """`count` evenly spaced frames, from just before the object moves to just after."""
    reach = np.abs(motion.object_vertices).max() * np.eye(3)
    marks = motion.object_rotation @ reach + motion.object_position[..., None]
    travel = np.r_[0, np.linalg.norm(np.diff(marks, axis=0), axis=1).max(axis=1).cumsum()]
    first, last = 0.0, len(travel) - 1.0
    if travel[-1] > 0.1:
        start, stop = np.searchsorted(travel, travel[-1] * np.array([0.02, 0.98]))
        lead = max(_LEAD * motion.fps, count)
        first, last = max(start - lead, first), min(stop + lead, last)
    frames = np.linspace(first, last, count) if count > 1 else [(first + last) / 2]
    return np.round(frames).astype(int)


def _hidden(points: np.ndarray, by: np.ndarray, radius: float) -> float:
    """The share of `points` behind a ball round one of `by`; both are (right, up, near)."""
    right, up, near = (by[:, None, :, axis] - points[:, :, None, axis] for axis in range(3))
    return float(((right**2 + up**2 < radius**2) & (near > 0)).any(-1).mean())


def _azimuth(motion: Motion, frames: np.ndarray, objects: np.ndarray) -> float:
    """The side that best shows the person's front, the object and the way they go."""
    joints = motion.joints[frames]
    body = np.concatenate([joints, (joints[:, 1:] + joints[:, PARENTS[1:]]) / 2], axis=1)
    low, high = objects.min(axis=1, keepdims=True), objects.max(axis=1, keepdims=True)
    bulk = low + (high - low) * np.stack(np.meshgrid(*[(0.2, 0.5, 0.8)] * 3), -1).reshape(-1, 3)
    facing = Rotation.from_quat(motion.rotations[frames, 0]).apply([0, 0, 1])
    heading = np.arctan2(facing[:, 1], facing[:, 0])
    way = bulk[-1].mean(axis=0) - bulk[0].mean(axis=0)

    def cost(azimuth: float) -> float:
        axes = render.Camera(np.zeros(3), azimuth, _ELEVATION, _DISTANCE).axes
        person, thing = body @ axes.T, bulk @ axes.T
        off = np.arccos(np.cos(azimuth - heading))
        radius = (high - low).mean() / 4
        hiding = 3 * _hidden(thing, person, 0.12) + 2 * _hidden(person, thing, radius)
        rightward = way @ axes[0] / max(float(np.linalg.norm(way)), 0.5)
        return hiding + 0.5 * np.abs(off - np.radians(55)).mean() - 0.15 * rightward

    return min(heading[0] + np.radians(np.arange(5, 360, 10)), key=cost)


def _cameras(azimuth: float, scenes: np.ndarray, size: tuple[int, int]) -> list[render.Camera]:
    """One for each moment. They follow the action over the floor, at one height and one scale."""
    level = render.Camera(np.zeros(3), azimuth, 0.0, _DISTANCE)
    targets = np.array([level.centred(scene).target for scene in scenes])
    targets[:, 2] = max(scenes[..., 2].max(), 1.7) / 2 - 0.07
    distance = max(_DISTANCE, 2.5 * np.ptp(scenes @ level.axes.T, axis=1).max())
    cameras = [render.Camera(target, azimuth, _ELEVATION, distance) for target in targets]
    return render.framed(cameras, scenes, size, 0.95, least=(0.2, 2.0))


def _floor(camera: render.Camera, trail: np.ndarray, triangles: np.ndarray) -> Image.Image:
    """The grid, which is fixed in the world, the object's track so far, and shadows."""

    def pixels(points: Any, camera: render.Camera = camera) -> list[float]:
        return camera.project(np.pad(points, ((0, 0), (0, 1))))[:, :2].ravel().tolist()

    image = Image.new("RGB", camera.size, _FLOOR)
    draw, pen = ImageDraw.Draw(image), max(camera.size[1] // 320, 1)
    centre = np.round(camera.target[:2] / _TILE) * _TILE
    lines = np.array([[(step, -6), (step, 6)] for step in range(-6, 7)]) * _TILE
    ends = pixels(centre + np.r_[lines, lines[..., ::-1]].reshape(-1, 2))
    for start in range(0, len(ends), 4):
        draw.line(ends[start : start + 4], _GRID, pen)
    angle = np.linspace(0, 2 * np.pi, 32)
    circle = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    draw.line(pixels(np.r_[trail[:1], trail]), _TRAIL, 2 * pen, joint="curve")
    draw.polygon(pixels(trail[0] + 0.04 * circle), _TRAIL)

    # What is blurred anyway is drawn small.
    size = (camera.size[0] // 4, camera.size[1] // 4)
    small = dataclasses.replace(camera, scale=camera.scale * size[1] / camera.size[1], size=size)

    def soft(mask: Image.Image, metres: float) -> Image.Image:
        return mask.filter(ImageFilter.GaussianBlur(float(metres * small.scale)))

    slant = (0.3 * camera.axes[0] - 0.2 * camera.axes[2]) * (1, 1, 0) - (0, 0, 1)
    cast, clear = triangles + triangles[..., 2:] * slant, np.ones(size[::-1])
    touching = cast[triangles[..., 2].max(axis=1) < 0.06]
    for chosen, darkness, blur in ((cast, 0.2, 0.025), (touching, 0.45, 0.015)):
        mask = Image.fromarray(render.silhouette(small, chosen)).convert("L")
        clear *= 1 - darkness / 255 * np.asarray(soft(mask, blur))
    shadow = Image.fromarray((255 * (1 - clear)).astype(np.uint8))
    beyond = Image.new("L", size, 255)
    ImageDraw.Draw(beyond).polygon(pixels(camera.target[:2] + _FLOOR_RADIUS * circle, small), 0)
    for colour, mask in ((_SKY, soft(beyond, 0.1)), (_SHADOW, shadow)):
        image.paste(colour, mask=mask.resize(camera.size, Image.Resampling.BILINEAR))
    return image


def _panels(motion: Motion, frames: np.ndarray, size: tuple[int, int]) -> list[Image.Image]:
    figure = build_mannequin(motion.offsets)
    vertices, faces = simplified(motion.object_vertices, motion.object_faces, _MAX_FACES)
    normals = corner_normals(vertices, faces)
    paints = np.r_[figure.paints, np.full(len(faces), len(COLOURS))]
    colours = np.array([*COLOURS.values(), OBJECT_COLOUR])[paints, None]
    turns = motion.object_rotation[frames].swapaxes(1, 2)
    objects = vertices @ turns + motion.object_position[frames, None]
    people = [figure.posed(motion, frame) for frame in frames]
    scenes = np.concatenate([[points for points, _ in people], objects], axis=1)
    all_faces = np.r_[figure.faces, faces + len(figure.vertices)]
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    track = (motion.object_rotation @ middle + motion.object_position)[:, :2]

    large = (size[0] * _OVERSAMPLE, size[1] * _OVERSAMPLE)
    panels = []
    for i, camera in enumerate(_cameras(_azimuth(motion, frames, objects), scenes, large)):
        triangles = scenes[i][all_faces]
        image = np.array(_floor(camera, track[: frames[i] + 1], triangles))
        lit = np.concatenate([people[i][1][figure.faces], normals @ turns[i]])
        render.paint(image, camera, triangles, lit, colours)
        panels.append(Image.fromarray(image).reduce(_OVERSAMPLE))
    return panels


def _caption(text: str, font: Any, width: int) -> str:
    """`text` on one line that fits."""
    whole = " ".join(text.split())
    line = whole[: width // 2]
    while line and font.getlength(line + "...") > width:
        line = line[:-1]
    return line if line == whole else line + "..."


def write_png(
    path: str | Path, motions: Motion | Sequence[Motion], *, frames: int = 8, size: int = 280
) -> None:
    """Draw `frames` moments of each motion, each `size` pixels high and 4/5 as wide.

    The grid's squares are 0.5 m, and the line on the floor is the object's track.
    """
    motions = [motions] if isinstance(motions, Motion) else motions
    require(1 <= len(motions) <= MAX_ROWS, f"a picture holds 1 to {MAX_ROWS} motions")
    require(1 <= frames <= MAX_FRAMES, f"a strip holds 1 to {MAX_FRAMES} frames, not {frames}")
    require(32 <= size <= MAX_SIZE, f"a frame is 32 to {MAX_SIZE} pixels high, not {size}")
    width, gap, text = size * 4 // 5, max(size // 70, 1), max(size // 15, 10)
    header = 2 * text
    extent = frames * (width + gap) + gap, len(motions) * (header + size) + gap
    sheet = Image.new("RGB", extent, "white")
    draw = ImageDraw.Draw(sheet)
    for row, motion in enumerate(motions):
        top, shown = row * (header + size) + header, moments(motion, frames)
        caption = _caption(motion.text, _font(text), sheet.width - 4 * gap)
        draw.text((2 * gap, top - 0.45 * text), caption, _INK, font=_font(text), anchor="ls")
        for column, panel in enumerate(_panels(motion, shown, (width, size))):
            left, time = gap + column * (width + gap), f"{shown[column] / motion.fps:.1f} s"
            sheet.paste(panel, (left, top))
            draw.text((left + 2 * gap, top + gap), time, _FAINT, font=_font(text * 3 // 4))
    atomic.write_bytes(Path(path), render.png_of(sheet))
