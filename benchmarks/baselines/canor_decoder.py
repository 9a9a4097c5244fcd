"""CANOR's decoder in PyTorch, conditioned and with carried readings, on a batch of examples."""

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.baselines import transformer
from benchmarks.baselines.canor_encoder import closeness, encode_positions, length, rows_of
from benchmarks.baselines.canor_voxels import log_weights, voxelize
from benchmarks.baselines.transformer import Params, dense
from jaxgen.canor.config import DecoderConfig
from jaxgen.canor.model.blobs import Cloud, Identity, Pose
from jaxgen.canor.model.decoder import BROAD, SHARP


def skin(points: Tensor, weights: Tensor, start: Pose, end: Pose) -> Tensor:
    turn = end.rotation @ start.rotation.mT
    shift = end.position[..., None] - turn @ start.position[..., None]
    maps = (weights.mT @ torch.cat([turn, shift], -1).flatten(-2)).unflatten(-1, (3, 4))
    return (maps[..., :3] * points[..., None, :]).sum(-1) + maps[..., 3]


def _distance(surface: Cloud, points: Tensor) -> Tensor:
    nearest = closeness(points.detach(), surface.points).max(-1).indices
    offset = points - rows_of(surface.points, nearest)
    height, gap = (offset * rows_of(surface.normals, nearest)).sum(-1), length(offset)
    return torch.where(gap > BROAD, height.sign() * gap, height)


def _carried_back(
    rest: Pose, pose: Pose, identity: Identity, surface: Cloud, queries: Tensor, count: int
) -> Tensor:
    logits = log_weights(pose, identity, queries)[:, None]
    weights, best = logits.softmax(2), logits.topk(count, 2).indices.transpose(1, 2)
    picks = best == torch.arange(logits.shape[2], device=best.device)[:, None]
    choices = torch.cat([weights, picks.float()], 1)
    start, end = (Pose(*(x[:, None] for x in one)) for one in (pose, rest))
    places = skin(queries[:, None], choices, start, end).flatten(1, 2)
    there = log_weights(rest, identity, places).softmax(1).unflatten(-1, (count + 1, -1))
    heights = _distance(surface, places).unflatten(-1, (count + 1, -1))
    readings = [
        torch.tanh(heights / SHARP),
        torch.tanh(heights / BROAD),
        (choices * weights).sum(2),
        (choices * there.transpose(1, 2)).sum(2),
        torch.exp((choices * logits).sum(2) / 4),
    ]
    return torch.cat(readings, 1).mT


def decode(
    params: Params,
    config: DecoderConfig,
    grids: tuple[Tensor, Tensor],
    source: tuple[Pose, Identity, Tensor, Tensor],
    surface: Cloud,
    pose: Pose,
    queries: Tensor,
) -> Tensor:
    """Logits of occupancy. `grids` are the cells' centres and the patches' encoded centres.

    `source` is the pose, identity, points and point features of the frame that was encoded.
    """
    rest, identity, points, features = source
    size, side, patch = len(queries), config.grid // config.patch, config.patch
    placed = identity.feature + dense(params["place"], encode_positions(pose.position))
    where = torch.cat([grids[0].expand(size, -1, -1), queries], 1)
    pooled, total = voxelize(pose, identity._replace(feature=placed), params["slopes"], where)
    voxels, at_queries = torch.cat([pooled, total[..., None]], -1).split(config.grid**3, 1)

    patches = voxels.reshape(size, side, patch, side, patch, side, patch, -1)
    patches = patches.permute(0, 1, 3, 5, 2, 4, 6, 7).reshape(size, side**3, -1)
    tokens = dense(params["embed"], torch.cat([patches, grids[1].expand(size, -1, -1)], -1))
    every = max(points.shape[1] // config.context, 1)
    context = torch.cat([features[:, ::every], encode_positions(points[:, ::every])], -1)
    layers = transformer.unstacked(params["transformer"]["blocks"])
    memories = transformer.remember(layers, dense(params["context"], context))
    condition = identity.feature.mean(1)
    tokens = transformer.transformer(layers, tokens, condition, config.heads, memories=memories)
    cells = dense(params["unpatch"], tokens).reshape(size, *[side] * 3, *[patch] * 3, -1)
    volume = cells.permute(0, 7, 1, 4, 2, 5, 3, 6).reshape(size, -1, *[config.grid] * 3)

    spots = queries.flip(-1)[:, None, None] / config.reach
    read = F.grid_sample(volume, spots, padding_mode="border", align_corners=False)[:, :, 0, 0]
    back = _carried_back(rest, pose, identity, surface, queries, config.carried)
    hidden = torch.cat([read.mT, at_queries, 2 * back], -1)
    for name in ("hidden_0", "hidden_1"):
        hidden = F.silu(dense(params[name], hidden))
    return 3 * dense(params["out"], hidden)[..., 0]
