"""Motions as film strips: a mannequin and the object on a floor, one row for each motion."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.mesh import render
from jaxgen.mesh.parts import unit
from jaxgen.mesh.triangles import corner_normals, face_normals, sample_points, simplified
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import PARENTS
from jaxgen.rog.export import floor
from jaxgen.rog.export.mannequin import COLOURS, FIXTURE_COLOUR, OBJECT_COLOUR, build_mannequin

MAX_ROWS, MAX_FRAMES, MAX_SIZE = 64, 32, 1024

_MAX_FACES = 8000  # A larger object is simplified: its triangles would be smaller than pixels.
_ELEVATION, _DISTANCE = np.radians(17), 7.0
_LEAD = 0.7  # Seconds shown before the object first moves, and after it stops.
_INK, _FAINT = "#2b2b33", "#73737f"
_PALETTE = np.array([*COLOURS.values(), OBJECT_COLOUR, FIXTURE_COLOUR])


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def moments(motion: Motion, count: int) -> np.ndarray:
    """`count` evenly spaced frames, from just before the object moves to just after.

    A directed clip, which is one that has `curl`, is shown while its person moves.
    """
    marks = motion.joints.mT
    if motion.has_object and not len(motion.curl):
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


def _azimuth(motion: Motion, frames: np.ndarray, objects: np.ndarray) -> float:
    """The side that best shows the person's front, the object and the way they go."""
    joints = motion.joints[frames]
    body = np.concatenate([joints, (joints[:, 1:] + joints[:, PARENTS[1:]]) / 2], axis=1)
    low, high = objects.min(axis=1, keepdims=True), objects.max(axis=1, keepdims=True)
    bulk = low + (high - low) * np.stack(np.meshgrid(*[(0.2, 0.5, 0.8)] * 3), -1).reshape(-1, 3)
    facing = Rotation.from_quat(motion.rotations[frames, 0]).apply([0, 0, 1])
    heading = np.arctan2(facing[:, 1], facing[:, 0])
    way = bulk[-1].mean(axis=0) - bulk[0].mean(axis=0)
    azimuths = heading[0] + np.radians(np.arange(5, 360, 10))
    axes = np.array([render.Camera(np.zeros(3), a, _ELEVATION, _DISTANCE).axes for a in azimuths])

    def hidden(points: np.ndarray, by: np.ndarray, radius: float) -> np.ndarray:
        """From each side, the share of `points` that are behind a ball round one of `by`."""
        gaps = (by.swapaxes(0, 1)[:, :, None] - points).reshape(-1, 3).T.astype(np.float32)
        least = np.sqrt(np.maximum((gaps**2).sum(axis=0) - np.float32(radius**2), 0))
        behind = axes[:, 2].astype(np.float32) @ gaps > least
        return behind.reshape(len(axes), by.shape[1], -1).any(axis=1).mean(axis=1)

    hiding = 3 * hidden(bulk, body, 0.12) + 2 * hidden(body, bulk, (high - low).mean() / 4)
    if len(motion.fixture):
        still = np.broadcast_to(sample_points(motion.fixture, 27), bulk.shape)
        radius = np.ptp(still[0], axis=0).mean() / 4
        away = bulk.mean(axis=(0, 1)) - still[0].mean(axis=0)
        hiding += 3 * hidden(body, still, radius) - axes[:, 2] @ away / (np.linalg.norm(away) + 0.1)
    off = np.abs(np.arccos(np.cos(azimuths[:, None] - heading)) - np.radians(55)).mean(axis=1)
    rightward = axes[:, 0] @ way / max(float(np.linalg.norm(way)), 0.5)
    return azimuths[np.argmin(hiding + 0.5 * off - 0.15 * rightward)]


def _cameras(azimuth: float, scenes: np.ndarray, size: tuple[int, int]) -> list[render.Camera]:
    """One for each moment. They follow the action over the floor, at one height and one scale."""
    level = render.Camera(np.zeros(3), azimuth, 0.0, _DISTANCE)
    targets = np.array([level.centred(scene).target for scene in scenes])
    targets[:, 2] = max(scenes[..., 2].max(), 1.7) / 2 - 0.07
    distance = max(_DISTANCE, 2.5 * np.ptp(level.axes @ scenes.mT, axis=2).max())
    cameras = [render.Camera(target, azimuth, _ELEVATION, distance) for target in targets]
    return render.framed(cameras, scenes, size, 0.95, least=(0.2, 2.0))


def _with_speck(motion: Motion) -> Motion:
    """An object that is too small to see, and goes with the pelvis."""
    turns = np.broadcast_to(np.eye(3), (len(motion.joints), 3, 3))
    return dataclasses.replace(
        motion, object_vertices=1e-4 * np.eye(3), object_faces=np.array([[0, 1, 2]]),
        object_rotation=turns, object_position=motion.joints[:, 0],
    )  # fmt: skip


def _fixture(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    points = motion.fixture.reshape(-1, 3)
    return simplified(points, np.arange(len(points)).reshape(-1, 3), _MAX_FACES)


def _panels(motion: Motion, frames: np.ndarray, size: tuple[int, int]) -> Iterator[Image.Image]:
    figure = build_mannequin(motion.offsets)
    motion = motion if motion.has_object else _with_speck(motion)
    vertices, faces = simplified(motion.object_vertices, motion.object_faces, _MAX_FACES)
    normals = corner_normals(vertices, faces).reshape(-1, 3)
    turns = motion.object_rotation[frames].swapaxes(1, 2)
    objects = vertices @ turns + motion.object_position[frames, None]
    people, people_normals = zip(*figure.posed(motion, frames), strict=True)
    scenes = np.concatenate([people, objects], axis=1)
    still, still_faces = _fixture(motion)
    still_normals = np.repeat(unit(face_normals(still[still_faces])), 3, axis=0)
    paints = np.r_[figure.paints, len(COLOURS) + np.repeat([0, 1], [len(faces), len(still_faces)])]
    faces = np.r_[figure.faces, faces + len(figure.vertices), still_faces + scenes.shape[1]]
    of_person = paints < len(COLOURS)
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    track = (motion.object_rotation @ middle + motion.object_position)[:, :2]

    cameras = _cameras(_azimuth(motion, frames, objects), scenes, size)
    background, disc = floor.horizon(cameras[0])
    for i, camera in enumerate(cameras):
        image, projected = background.copy(), camera.project(points := np.r_[scenes[i], still])
        floor.draw_lines(image, camera, disc, track[: frames[i] + 1])
        floor.draw_shadow(image, camera, points, faces, of_person)
        front = render.facing(render.corners_of(projected, faces))
        # Both sides of the object are drawn and lit, so open and inside-out meshes look right.
        shown, sides = front | ~of_person, np.where(front[~of_person], 1, -1).repeat(3)
        person = render.lighting(camera, people_normals[i]).take(faces[front & of_person])
        turned = np.r_[normals @ turns[i], still_normals]
        thing = render.lighting(camera, sides[:, None] * turned).reshape(-1, 3)
        triangles = render.corners_of(projected, faces[shown])
        render.overlay(image, triangles, np.r_[person, thing], paints[shown], _PALETTE)
        yield image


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

    The grid's squares are 0.5 m, and the line on the floor is the object's track, or the person's.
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
    atomic.write_bytes(Path(path), render.flat_png_of(sheet))
