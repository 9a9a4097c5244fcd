"""A take as a strip of pictures, and as an animated one."""

import dataclasses
import io
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from jaxgen import physcene, rog
from jaxgen.act.export.glb import stage_for
from jaxgen.act.scripts.commands import Command
from jaxgen.act.take import Take
from jaxgen.io import atomic
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_animation import animated_scene
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.formats.gltf_scene import shown
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh
from jaxgen.mesh.render import png_of

_VIEW = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (0, 1.7)])
_SEEN = 4.5  # Metres from the person, beyond which no object is in the picture.
_OVERHEAD = 1.95  # What hangs higher, in metres, is not drawn.
_PANELS, _COLUMNS, _MOST_FRAMES = 24, 4, 400


def posed_people(
    take: Take, frames: np.ndarray, character: "rog.Character | None"
) -> Iterator[Mesh]:
    """The very mesh that the GLB shows."""
    rog.add_to_glb(builder := Builder(), take.motion, character=character)
    document = Document(builder.glb(), Files(Path()))
    animated, pieces = animated_scene(document), list(shown(document))
    rest = Mesh.joined(pieces)
    for frame in frames:
        (vertices,) = animated.vertices(animated.clips[0], np.array([frame / take.motion.fps]))
        yield dataclasses.replace(rest, vertices=vertices @ Z_UP_FROM_Y_UP.T)


def _views(
    scene: "physcene.Scene | physcene.HouseScene",
    take: Take,
    character: "rog.Character | None",
    cameras: np.ndarray,
    size: tuple[int, int],
    radius: float,
) -> Iterator[Image.Image]:
    """Each of `cameras` is a frame, the place that it looks at, and its azimuth."""
    stage, frames = stage_for(scene, take)[0], cameras[:, 0].astype(int)
    for frame, (_, x, y, azimuth), person in zip(
        frames, cameras, posed_people(take, frames, character), strict=True
    ):
        objects = {item.id: item for item in stage.objects}
        for name in {*take.step_object, *take.step_target} & objects.keys():
            objects[name] = dataclasses.replace(objects[name], on="hands")  # Shown on any wall.
        for name, place, turn in zip(
            take.object_ids, take.object_position[frame], take.object_rotation[frame], strict=True
        ):
            yaw = float(np.arctan2(turn[1, 0], turn[0, 0]))
            objects[name] = dataclasses.replace(
                objects[name], position=tuple(place), yaw=yaw, on="hands"
            )
        near = tuple(
            item for item in objects.values()
            if math.dist(item.position[:2], (x, y)) < _SEEN * radius and item.bottom < _OVERHEAD
        )  # fmt: skip
        yield physcene.draw_stage(
            stage._replace(objects=near), size, azimuth, guest=person,
            joints=dict(zip(take.joint_names, take.joint_values[frame], strict=True)),
            framed_on=_VIEW * (radius, radius, 1) + (x, y, 0),
        )  # fmt: skip


def _captioned(image: Image.Image, take: Take, frame: int) -> Image.Image:
    step = int(np.searchsorted(take.step_frames[:-1, 1], frame, "right"))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(max(image.height // 20, 10))
    draw.rectangle((0, 0, image.width, image.height // 13), "white")
    words = f"{frame / take.motion.fps:.0f} s   {Command(**take.steps[step])}"
    draw.text((4, image.height // 26), words, "#2b2b33", font=font, anchor="lm")
    return image


def _moments(take: Take) -> np.ndarray:
    """Of each step, a moment on the way, and the one at which it is done."""
    frames, grip = [], take.motion.curl.sum(axis=1)
    for action, (start, stop) in zip(take.step_action, take.step_frames, strict=True):
        changes = start + np.flatnonzero(np.abs(np.diff(grip[start:stop])) > 1e-4)
        done = changes[-1] - 6 if len(changes) and action != "sit" else stop - 1
        frames += [(2 * start + 3 * done) // 5, done]
    return np.array(frames[1::2] if len(frames) > _PANELS else frames)[:_PANELS]


def _azimuths(
    scene: "physcene.Scene | physcene.HouseScene", take: Take, frames: np.ndarray
) -> np.ndarray:
    """From where the least furniture hides the person, and their side or front shows."""
    angles, joints = 0.6 + np.arange(8) * np.pi / 4, take.motion.joints[frames]
    rays = (
        joints[:, None, None, 0, :2]
        + np.multiply.outer(np.c_[np.cos(angles), np.sin(angles)], (0.4, 0.8, 1.2, 1.6)).mT
    )
    hidden = np.zeros(rays.shape[:2])
    for item in (item for item in scene.objects if not item.on and item.bottom < _OVERHEAD):
        within = (
            np.abs((rays - item.position[:2]) @ item.axes.T) < np.divide(item.size[:2], 2) + 0.2
        ).all(axis=-1)
        hidden += (
            within * np.maximum(item.bottom + item.size[2] - np.array([0.5, 0.8, 1.1, 1.4]), 0)
        ).max(axis=-1)
    x, y, _ = (joints[:, 1] - joints[:, 2]).T
    return angles[(3 * hidden - 0.5 * np.cos(angles - np.arctan2(-x, y)[:, None])).argmin(axis=1)]


def write_png(
    path: str | Path,
    scene: "physcene.Scene | physcene.HouseScene",
    take: Take,
    *,
    character: "rog.Character | None" = None,
    size: tuple[int, int] = (400, 340),
) -> None:
    """Two pictures of each step, each of this width and height, and 24 at most."""
    frames = _moments(take)
    cameras = np.column_stack(
        [frames, take.motion.joints[frames, 0, :2], _azimuths(scene, take, frames)]
    )
    width, height = size[0] + 4, size[1] + 4
    extent = width * min(len(frames), _COLUMNS), height * -(-len(frames) // _COLUMNS)
    sheet = Image.new("RGB", extent, "white")
    for index, view in enumerate(_views(scene, take, character, cameras, size, 0.8)):
        row, column = divmod(index, _COLUMNS)
        sheet.paste(_captioned(view, take, frames[index]), (column * width, row * height))
    atomic.write_bytes(Path(path), png_of(sheet))


def write_gif(
    path: str | Path,
    scene: "physcene.Scene | physcene.HouseScene",
    take: Take,
    *,
    character: "rog.Character | None" = None,
    size: tuple[int, int] = (560, 400),
    every: int = 4,
) -> None:
    """One frame in `every`, or fewer of a long take. The camera cuts when the person leaves it."""
    count, pelvis = (
        len(take.motion.joints),
        ndimage.gaussian_filter1d(take.motion.joints[:, 0, :2], 5, axis=0),
    )
    frames, cameras = np.arange(0, count, max(every, -(-count // _MOST_FRAMES))), list[tuple]()
    while len(cameras) < len(frames):
        rest = frames[len(cameras) :]
        spans = np.hypot(
            *(np.maximum.accumulate(pelvis[rest]) - np.minimum.accumulate(pelvis[rest])).T
        )
        own = rest[spans < 2.8]
        middle = (pelvis[own].min(axis=0) + pelvis[own].max(axis=0)) / 2
        angles, votes = np.unique(_azimuths(scene, take, own), return_counts=True)
        cameras += [(frame, *middle, angles[votes.argmax()]) for frame in own]
    views = _views(scene, take, character, np.array(cameras), size, 1.3)
    images = [_captioned(view, take, int(frame)) for view, frame in zip(views, frames, strict=True)]
    sample = Image.fromarray(np.vstack([np.asarray(x) for x in images[:: len(images) // 12 + 1]]))
    palette = sample.quantize(255, Image.Quantize.MEDIANCUT)
    first, *others = (x.quantize(palette=palette, dither=Image.Dither.NONE) for x in images)
    duration, content = 1000 * (frames[1] - frames[0]) / take.motion.fps, io.BytesIO()
    first.save(
        content,
        "GIF",
        save_all=True,
        append_images=others,
        duration=duration,
        loop=0,
        comment="jaxgen",
    )
    atomic.write_bytes(Path(path), content.getvalue())
