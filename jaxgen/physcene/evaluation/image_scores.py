"""FID, KID and SCA of rooms seen from above.

The paper renders textured meshes, and scores them with Inception and a fine-tuned AlexNet. Here
boxes are drawn flat and a ResNet sees them, so the figures compare only with each other.
"""

import colorsys
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np
from PIL import Image, ImageDraw

from jaxgen.data.distances import classifier_accuracy, frechet_distance, kernel_distance
from jaxgen.errors import require
from jaxgen.physcene.evaluation.metrics import Scores
from jaxgen.physcene.evaluation.resnet import load_resnet, pooled_features
from jaxgen.physcene.pipeline.floors import frame_of
from jaxgen.physcene.pipeline.scenes.footprints import Footprints
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.plans.plan import Plan

DEFAULT_NETWORK = "microsoft/resnet-18"
IMAGE_LABELS = {"fid": "FID", "kid": "KID x 1000", "sca": "SCA"}

PIXELS = 224
LEAST_SIDE = 6.2
"""Metres across a render, as in the paper's bedrooms. A larger room is shrunk to fit."""

LEAST_PLANS = 5

_OVERSAMPLE = 2
_BACK = 0.2  # The share of each box that is drawn darker, to show which way it faces.


def _colour(category: str, lightness: float) -> tuple[int, ...]:
    hue = zlib.crc32(category.encode()) % 360 / 360
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, 0.9))


def top_down(scene: Scene) -> np.ndarray:
    """The floor and its furniture, square to the walls, as RGB. What is `on` others is left out."""
    assert scene.plan is not None
    frame, side = frame_of(scene.plan), PIXELS * _OVERSAMPLE
    metres = max(2.1 * np.abs(frame.to_floor(scene.plan.walls[:, 0])).max(), LEAST_SIDE)
    image = Image.new("RGB", (side, side), "white")
    draw = ImageDraw.Draw(image)

    def fill(points: np.ndarray, colour: str | tuple[int, ...]) -> None:
        pixels = (frame.to_floor(points) / (metres, -metres) + 0.5) * side
        draw.polygon(pixels.round(3).ravel().tolist(), colour)

    fill(np.array(scene.plan.polygon.exterior.coords), "silver")
    for hole in scene.plan.polygon.interiors:
        fill(np.array(hole.coords), "white")
    objects = [item for item in scene.objects if item.on is None]
    prints = Footprints(objects)
    whole, backs = prints.corners(), prints.corners(rear=_BACK)
    for i in sorted(range(len(objects)), key=lambda i: (prints.top[i], objects[i].category)):
        fill(whole[i], _colour(objects[i].category, 0.55))
        fill(backs[i], _colour(objects[i].category, 0.3))
    return np.asarray(image.reduce(_OVERSAMPLE))


def image_scorer(
    real: Sequence[Scene], network: str | Path = DEFAULT_NETWORK
) -> Callable[[Sequence[Scene]], Scores]:
    """A function that scores scenes against `real`. `network` is a hub name or a folder."""
    numbers: dict[Plan | None, int] = {}

    def plans_of(scenes: Sequence[Scene]) -> list[int]:
        return [numbers.setdefault(scene.plan, len(numbers)) for scene in scenes]

    count = len(set(plans_of(real)))
    require(count >= LEAST_PLANS, f"the images table needs {LEAST_PLANS} plans, not {count}")
    net, run = load_resnet(network), jax.jit(pooled_features)

    def features(scenes: Sequence[Scene]) -> np.ndarray:
        return np.array([np.asarray(run(net, top_down(scene))) for scene in scenes], np.float64)

    reference = features(real)

    def scores(scenes: Sequence[Scene]) -> Scores:
        found, groups = features(scenes), np.array(plans_of([*real, *scenes]))
        return {
            "fid": frechet_distance(reference, found),
            "kid": 1000 * kernel_distance(reference, found, groups),
            "sca": classifier_accuracy(reference, found, groups),
        }

    return scores
