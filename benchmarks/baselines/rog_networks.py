"""ROG's generator and relation model in PyTorch, on batches."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.baselines import transformer as layers
from benchmarks.baselines.transformer import DEVICE, Params, dense, mlp, tensors
from jaxgen.rog.model.networks import BAND_EDGES, CELL, GRID, HALF_OPEN, Prompt
from jaxgen.rog.model.shape import CORNERS
from jaxgen.rog.model.splines import blur
from jaxgen.rog.model.trained import Network


class Encoded(NamedTuple):
    """All that a network computes from its weights and the prompt alone."""

    blocks: list[Params]
    facts: Tensor
    places: Tensor
    used: Tensor
    mask: Tensor
    blurred_mask: Tensor


class Denoiser:
    """The generator or the relation model, for clips of `length` keyframes."""

    def __init__(self, network: Network, length: int) -> None:
        self.config, self.length = network.config, length
        self.relation = network.config.task == "rog-relation"
        self.blurs = tensors(np.hstack([blur(length, width) for width in BAND_EDGES]))
        self.frequencies, self.half_open = tensors((np.geomspace(0.25, 8, 10), HALF_OPEN))

    def encode(self, params: Params, prompt: Prompt) -> Encoded:
        size, rate, condition = self.config.model, self.config.data.rate, params["condition"]
        points, keyframes = prompt.keypoints.mT, prompt.keyframes[:, None].float()
        facts = [prompt.text, (prompt.text != 0).any(1, keepdim=True), (keyframes / rate - 7) / 2]
        if size.keypoints:
            each = mlp(condition["points"], torch.cat([3 * points, (8 * points).tanh()], -1))
            extent = (points.amax(1) - points.amin(1) + 0.05).log() + 1
            facts += [2 * points[:, :CORNERS].flatten(1), extent, each.amax(1), each.mean(1)]

        first = torch.arange(0, self.length, size.patch, device=DEVICE).expand(len(points), -1)
        times = torch.stack([first, keyframes - first, 6 * rate * first / keyframes], -1)
        places = dense(params["clock"], layers.fourier(times / rate, self.frequencies))
        if self.relation:
            columns = dense(params["column"], 3 * points.reshape(len(points), GRID, -1))
            places = places[:, :, None] + (columns.repeat(1, GRID, 1) + params["place"])[:, None]
        mask = (keyframes > torch.arange(self.length, device=DEVICE)).float()[:, None]
        return Encoded(
            layers.unstacked((params if self.relation else params["transformer"])["blocks"]),
            mlp(condition["facts"], torch.cat(facts, 1)),
            places,
            keyframes > first,
            mask,
            mask @ self.blurs + 1e-6,
        )

    def _space_time(self, encoded: Encoded, patches: Tensor, condition: Tensor) -> Tensor:
        heads, condition = self.config.model.heads, condition[:, None]
        tokens = patches + encoded.places + condition[:, None]
        for layer in encoded.blocks:
            tokens = tokens.transpose(1, 2)
            tokens = layers.block(layer["time"], tokens, condition, heads, encoded.used[:, None])
            tokens = layers.block(layer["space"], tokens.transpose(1, 2), condition, heads)
        return tokens

    def __call__(
        self, params: Params, encoded: Encoded, noisy: Tensor, alpha: Tensor, sigma: Tensor
    ) -> Tensor:
        """The estimate of x0. The level's `alpha` and `sigma` are (batch,) or (1,)."""
        size, count, ratio = self.config.model, len(noisy), sigma / alpha
        level = layers.level_embedding(params["condition"]["level"], ratio)
        condition, rows = F.silu(encoded.facts + level), noisy.flatten(1, -2)
        padded = F.pad(rows * encoded.mask, (0, -self.length % size.patch))
        if self.relation:
            cells = padded.view(count, GRID, CELL, GRID, CELL, -1, size.patch)
            patches = cells.permute(0, 5, 1, 3, 2, 4, 6).flatten(4).flatten(2, 3)
            tokens = self._space_time(encoded, dense(params["in"], patches), condition)
            cells = dense(params["out"], tokens).view(count, -1, GRID, GRID, CELL, CELL, size.patch)
            output = cells.permute(0, 2, 4, 3, 5, 1, 6)
        else:
            patches = padded.unflatten(2, (-1, size.patch)).transpose(1, 2).flatten(2)
            tokens = dense(params["in"], patches) + encoded.places + condition[:, None]
            tokens = layers.transformer(encoded.blocks, tokens, condition, size.heads, encoded.used)
            output = dense(params["out"], tokens).unflatten(2, (-1, size.patch)).transpose(1, 2)
        estimate = output.reshape(padded.shape)[..., : self.length] / self.config.diffusion.noise
        if not size.band_skip:
            return estimate.view(noisy.shape)

        missed = rows - alpha[:, None, None] * estimate
        bands = (
            *((missed * encoded.mask) @ self.blurs / encoded.blurred_mask).chunk(2, -1),
            missed,
        )
        slow, slower, missed = (band.unflatten(1, (noisy.shape[1], -1)) for band in bands)
        gates = dense(params["kept"], condition).view(count, 3, -1)
        shares = (gates - 2 * (ratio[:, None] / self.half_open).log()[..., None]).sigmoid()
        low, middle, high = shares[..., None, None].unbind(1)
        kept = low * slower + middle * (slow - slower) + high * (missed - slow)
        return (estimate + kept.flatten(1, 2)).view(noisy.shape)
