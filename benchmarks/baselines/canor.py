"""CANOR's training loss in PyTorch, for configs of the shipped kind.

The whole batch runs at once, since each part of it would pay PyTorch's overheads again. It is
compiled by stage, so that the encoder's rounds share one program, as do both kinds of step.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.baselines.canor_decoder import decode, skin
from benchmarks.baselines.canor_encoder import encode, encode_positions, length, uprightness
from benchmarks.baselines.canor_voxels import log_weights, squared_radius
from benchmarks.baselines.transformer import Params, tensors
from jaxgen.canor.config import Config
from jaxgen.canor.model.blobs import Cloud, Identity, Pose
from jaxgen.canor.model.encoder import Encoding
from jaxgen.canor.model.trained import Statistics
from jaxgen.canor.paper.voxels import grid_points
from jaxgen.canor.task import COMPASS_POINTS, Example


class Step(NamedTuple):
    """A step's batch and number, and the `turns` (batch, 4, 3, 3) that the compass is shown."""

    batch: Example
    number: int
    turns: Tensor


def _source(frames: Encoding) -> tuple[Pose, Identity]:
    return Pose(*(x[:, 0] for x in frames.pose)), Identity(*(x[:, 0] for x in frames.identity))


def _occupancy(
    params: Params,
    config: Config,
    grids: tuple[Tensor, Tensor],
    frames: Encoding,
    batch: Example,
    near: Tensor,
) -> Tensor:
    (rest, identity), pose = _source(frames), Pose(*(x[:, 1] for x in frames.pose))
    queries = torch.where(near[:, None], batch.queries[:, 1], batch.queries[:, 0])
    inside = torch.where(near, batch.inside[:, 1], batch.inside[:, 0]).float()
    source = rest, identity, batch.frames.points[:, 0], frames.features[:, 0]
    logits = decode(params, config.decoder, grids, source, batch.surface, pose, queries)
    density = log_weights(pose, identity, batch.queries[:, 0]).exp().sum(1)
    truth = batch.inside[:, 0].float()
    cosine = (density * truth).sum(-1) / (length(density) * length(truth))
    voxel = 1 - cosine.mean()
    return F.binary_cross_entropy_with_logits(logits, inside) + config.loss.voxel * voxel


def _coverage(config: Config, frames: Encoding, points: Tensor) -> Tensor:
    scale, opacity, _ = frames.identity
    volume = scale[..., 0] * scale[..., 1] * scale[..., 2]
    prior = torch.log(opacity / (opacity * volume).sum(-1, keepdim=True))
    joint = prior[..., None] - squared_radius(frames.pose, scale, points) / 2
    evidence = joint.logsumexp(2, keepdim=True)
    usage = -torch.log(joint.shape[2] * (joint - evidence).exp().mean(-1) + 1e-3).mean()
    return config.loss.usage * usage - config.loss.mixture * evidence.mean()


def _correspondence(config: Config, frames: Encoding, points: Tensor, matched: Tensor) -> Tensor:
    weights = log_weights(*_source(frames), points[:, 0]).softmax(1)

    def starts(rows: Tensor) -> Tensor:
        return torch.cat([rows[:, :1].expand_as(rows[:, 1:]), rows[:, 1:]], 1)

    def ends(rows: Tensor) -> Tensor:
        return torch.cat([rows[:, 1:], rows[:, 2:], rows[:, :1]], 1)

    start, end = Pose(*map(starts, frames.pose)), Pose(*map(ends, frames.pose))
    errors = length(skin(starts(points), weights[:, None], start, end) - ends(points))
    surprise = -(frames.claims.mean(2) * weights.detach()[:, None]).sum(2).mean(-1)
    agreement = torch.where(matched, surprise.mean(1), surprise[:, 0]).mean()
    skinning = (matched * errors.mean((1, 2))).mean()
    return config.loss.skinning * skinning + config.loss.agreement * agreement


def _surface_losses(
    compass: Params, config: Config, frames: Encoding, batch: Example, turns: Tensor
) -> Tensor:
    points = batch.frames.points
    every = max(points.shape[2] // COMPASS_POINTS, 1)
    turned = Cloud(*(rows[:, :1, ::every] @ turns.mT for rows in batch.frames))
    facing = -uprightness(compass, turned).log_softmax(1)[:, 0].mean()
    together = _correspondence(config, frames, points, batch.matched)
    return config.loss.facing * facing + _coverage(config, frames, points) + together


def make_loss(
    config: Config, statistics: Statistics, *, compiled: bool
) -> Callable[[Params, Step], Tensor]:
    """The total of `make_task(config, statistics).loss`."""
    decoder, anchors = config.decoder, tensors(np.array(statistics.anchors))
    cells, patches = (
        tensors(grid_points(side, decoder.reach))
        for side in (decoder.grid, decoder.grid // decoder.patch)
    )
    grids = cells, encode_positions(patches)

    @functools.cache
    def fast(stage: Callable) -> Callable:
        return torch.compile(stage, dynamic=False, fullgraph=True) if compiled else stage

    def loss(params: Params, step: Step) -> Tensor:
        batch = step.batch
        clouds = Cloud(*(rows.flatten(0, 1) for rows in batch.frames))
        found = encode(params["encoder"], clouds, anchors, config.encoder, fast)
        frames = jax.tree.map(lambda rows: rows.unflatten(0, (len(batch.matched), -1)), found)
        total = fast(_surface_losses)(params["compass"], config, frames, batch, step.turns)
        if step.number % config.loss.decode_every:
            for leaf in jax.tree.leaves(params["decoder"]):  # Its momentum still moves it.
                leaf.grad = torch.zeros_like(leaf)
            return total
        start, end = config.loss.ramp
        ramp = min(max((step.number / config.train.steps - start) / (end - start), 0), 1)
        count = config.data.queries
        near = torch.arange(count, device=total.device) < config.loss.near_share * ramp * count
        return total + fast(_occupancy)(params["decoder"], config, grids, frames, batch, near)

    return loss
