"""The loss of `physcene/default` in PyTorch, for a batch, given its random draws."""

from typing import Any, NamedTuple

import jax
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.baselines import physcene_geometry as geometry
from benchmarks.baselines.physcene_network import Network, Setting
from benchmarks.baselines.transformer import Params
from jaxgen.geometry import Boxes, Segments
from jaxgen.geometry.planar import Planar
from jaxgen.physcene import task
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.task import Example


class Chances(NamedTuple):
    """jaxgen's own draws for one example, with the noise as an array."""

    flips: Any
    drops_plan: Any
    step: Any
    noise: Any


def draw_chances(key: Any, model: Model) -> Chances:
    *draws, noise_key = task.draw_chances(key, model)
    return Chances(*draws, jax.random.normal(noise_key, model.codec.shape))


def _augmented(example: Example, chances: Chances, half_size: float) -> Example:
    """`reflected`, then `without_plan`."""
    (floor, layout), flips, drops = example, chances.flips[:, None], chances.drops_plan[:, None]
    mirrored = flips.sum(-1, keepdim=True) % 2 == 1

    def exchanged(xy: Tensor) -> Tensor:
        return torch.where(flips[..., 2:], xy.flip(-1), xy)

    def moved(xy: Tensor) -> Tensor:
        return exchanged(torch.where(flips[..., :2], -xy, xy))

    def edges(part: Segments) -> Segments:
        start, end = moved(part.start), moved(part.end)
        ends = torch.where(mirrored, end, start), torch.where(mirrored, start, end)
        return Segments(*ends, part.mask & ~drops)

    half = torch.where(drops, half_size, exchanged(floor.half_size[:, None])[:, 0])
    parts = edges(floor.walls), edges(floor.doors), floor.windows, edges(floor.sketch)
    position, size, front = layout.boxes
    boxes = Boxes(torch.cat([moved(position[..., :2]), position[..., 2:]], -1), size, moved(front))
    return Example(Floor(floor.room, half, *parts, floor.traits), layout._replace(boxes=boxes))


class Loss:
    """For a model with no shape code, trained without the paper's guided objective."""

    def __init__(self, model: Model) -> None:
        assert not model.config.model.code_width and not model.config.loss.guided
        self._network, self._weights = Network(model), model.config.loss

    def __call__(self, params: Params, part: tuple[Example, Chances]) -> Tensor:
        network, weights, (example, chances) = self._network, self._weights, part
        floor, layout = _augmented(example, chances, network.catalogue.half_size)
        setting, present = network.setting(params, floor), layout.present[..., None]
        statistics, (position, size, front) = network.extents[layout.category], layout.boxes
        bottom = position[..., 2:] - size[..., 2:] / 2
        extents = torch.cat([size.clamp(min=1e-3).log(), bottom], -1)
        extents = (extents - statistics[..., :4]) / statistics[..., 4:8]
        target = present * torch.cat([position[..., :2] / setting.metres, front, extents], -1)
        empty = len(network.extents)
        label = torch.where(layout.present, layout.category, empty)
        clean = torch.cat([target, network.config.class_scale * F.one_hot(label, empty + 1)], -1)

        alpha, sigma = (value[:, None, None] for value in chances.step.now)
        estimate = network.estimate(setting, alpha * clean + sigma * chances.noise, alpha, sigma)
        error = present * ((estimate.geometry - target) / sigma).square()
        classes = F.cross_entropy(estimate.logits.flatten(0, 1), label.flatten())
        boxes = network.boxes(estimate.geometry, statistics, setting.metres)
        boxes = Boxes(boxes.position, boxes.size.detach(), boxes.front)
        intrusion = (alpha[..., 0] ** 2 * self._intrusions(boxes, layout, setting)).mean()
        loss = error[..., :4].mean() + weights.shape_weight * error[..., 4:].mean()
        return loss + weights.class_weight * classes + weights.intrusion_weight * intrusion

    def _intrusions(self, boxes: Boxes, truth: Layout, setting: Setting) -> Tensor:
        floor, shapes, column = setting.floor, boxes.footprints, self._network.column
        tucks = column["seat"][truth.category][..., None] & column["table"][truth.category][:, None]
        own = torch.eye(tucks.shape[1], dtype=bool, device=tucks.device)
        apart = truth.present[:, None] & ~(tucks | tucks.mT | own)
        apart = apart & (geometry.overlap_height(geometry.rows(boxes), geometry.columns(boxes)) > 0)
        in_objects = apart * F.relu(-geometry.separation(shapes[..., None], shapes[:, None])) / 2

        gaps = geometry.separation(shapes[..., None], setting.zones.footprints[:, None])
        in_doors = (floor.doors.mask[:, None] * F.relu(-gaps)).sum(-1) * ~geometry.overhead(boxes)

        ahead, aside = shapes.front.times(shapes.half.x), shapes.front.left.times(shapes.half.y)
        each = [shapes.centre + ahead.times(i) + aside.times(j) for i in (1, -1) for j in (1, -1)]
        corners = Planar(torch.cat([c.x for c in each], 1), torch.cat([c.y for c in each], 1))
        distance = geometry.nearest_edge(floor.walls, corners)[0]
        outside = floor.walls.mask.any(1, keepdim=True) & ~geometry.contains(floor.walls, corners)
        in_walls = torch.where(outside, distance, 0).unflatten(1, (4, -1)).amax(1)
        return truth.present * (in_objects.sum(-1) + in_doors + in_walls)
