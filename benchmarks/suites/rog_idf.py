"""The IDF loss and its gradient in the joints, at the paper's size: 64 clips of 120 frames."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import torch

from benchmarks.baselines import rog_geometry
from benchmarks.baselines.transformer import tensors
from benchmarks.race import Race, Side, race
from jaxgen.rog.paper.idf import idf_loss

# For each joint and frame. Plain: two distances, an error, a stiffness and 4 sums a keypoint.
_FLOPS = {False: 24 * (2 * 10 + 4 + 2 + 8), True: 60}


def inputs(clips: int, frames: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 0.5, (clips, 3, 24, frames))
    joints, keypoints = rng.normal(truth, 0.1), rng.normal(0, 0.3, (clips, 3, 24))
    return tuple(map(np.float32, (joints, truth, keypoints, rng.random((clips, frames)) / frames)))


def ours(arrays: tuple[np.ndarray, ...], squared: bool) -> Side:
    each = jax.vmap(jax.value_and_grad(functools.partial(idf_loss, squared=squared)))
    return functools.partial(jax.jit(each), *jax.device_put(arrays))


def theirs(arrays: tuple[np.ndarray, ...], squared: bool, loss: Callable[..., Any]) -> Side:
    joints, *others = tensors(arrays)

    def side() -> Any:
        losses = loss(joints.requires_grad_(), *others, squared)
        return losses, *torch.autograd.grad(losses.sum(), joints)

    return side


def measure() -> Iterator[Race]:
    arrays = inputs(64, 120)
    for squared in (False, True):
        yield race(
            f"ROG {'squared' if squared else 'plain'} IDF loss",
            ours(arrays, squared),
            eager=theirs(arrays, squared, rog_geometry.idf_loss),
            compiled=theirs(arrays, squared, torch.compile(rog_geometry.idf_loss, dynamic=False)),
            aims=(5, 1.2),
            work={"flops": _FLOPS[squared] * arrays[0].size / 3, "bytes": 3 * arrays[0].nbytes},
        )
