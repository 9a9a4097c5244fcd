"""Voxelization in PyTorch, with autograd.

It takes the factorised form too, so no array of points x blobs x features exists: one matmul gives
every point in every blob's frame, and another pools the features and the positional code.
"""

import torch
from torch import Tensor

from jaxgen.canor.model.blobs import Identity, Pose
from jaxgen.canor.paper.voxels import EPSILON


def _frames(pose: Pose, scale: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Maps (..., blobs, 3, 4) into each blob's frame, and the points (..., 4) that they take."""
    middle = pose.position.mean(-2, keepdim=True).detach()
    axes = (pose.rotation / scale[..., None, :]).mT
    affine = torch.cat([axes, -axes @ (pose.position - middle)[..., None]], -1)
    return affine, torch.nn.functional.pad(points - middle, (0, 1), value=1.0)


def squared_radius(pose: Pose, scale: Tensor, points: Tensor) -> Tensor:
    """(..., blobs, points), as one matmul of each blob's quadric with each point's monomials."""
    affine, offsets = _frames(pose, scale, points)
    monomials = (offsets[..., None] * offsets[..., None, :]).flatten(-2)
    return (affine.mT @ affine).flatten(-2) @ monomials.mT


def log_weights(pose: Pose, identity: Identity, points: Tensor) -> Tensor:
    return identity.opacity.log()[..., None] - squared_radius(pose, identity.scale, points) / 2


def voxelize(
    pose: Pose, identity: Identity, slopes: Tensor, points: Tensor
) -> tuple[Tensor, Tensor]:
    """`jaxgen.canor.voxelize`, with any leading axes on the blobs."""
    affine, offsets = _frames(pose, identity.scale, points)
    local = (affine.flatten(-3, -2) @ offsets.mT).unflatten(-2, (-1, 3))
    weights = identity.opacity[..., None] * torch.exp(-0.5 * (local * local).sum(-2))
    total = weights.sum(-2)
    sums = torch.cat([weights, (weights[..., None, :] * local).sum(-3)], -2)
    table = torch.cat([identity.feature, slopes.expand(*total.shape[:-1], -1, -1)], -2)
    return (sums / (total[..., None, :] + EPSILON)).mT @ table, total
