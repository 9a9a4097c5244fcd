"""`jaxgen.nn` in PyTorch, as functions of the Flax parameters. Leading axes are the batch."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

Params = dict[str, Any]

_LEVEL_FREQUENCIES = torch.tensor(np.geomspace(0.1, 4.0, 8), dtype=torch.float32, device=DEVICE)


def tensors(tree: Any, *, requires_grad: bool = False) -> Any:
    """A copy of a pytree of arrays on `DEVICE`, with floats as float32 and integers as int64."""

    def convert(leaf: Any) -> Tensor:
        tensor = torch.tensor(np.asarray(leaf), device=DEVICE)
        if tensor.is_floating_point():
            return tensor.float().requires_grad_(requires_grad)
        return tensor if tensor.dtype == torch.bool else tensor.long()

    return jax.tree.map(convert, tree)


def dense(params: Params, inputs: Tensor) -> Tensor:
    return F.linear(inputs, params["kernel"].T, params.get("bias"))


def mlp(params: Params, inputs: Tensor) -> Tensor:
    return dense(params["out"], F.silu(dense(params["in"], inputs)))


def fourier(values: Tensor, frequencies: Tensor) -> Tensor:
    phases = (values[..., None] * frequencies).flatten(-2)
    return torch.cat([phases.sin(), phases.cos()], -1)


def level_embedding(params: Params, ratio: Tensor) -> Tensor:
    """`LevelEmbedding` of the levels whose sigma / alpha is `ratio`."""
    return mlp(params["mlp"], fourier(ratio.log()[..., None], _LEVEL_FREQUENCIES))


def normalise(tokens: Tensor) -> Tensor:
    return F.layer_norm(tokens, tokens.shape[-1:], eps=1e-6)


def unstacked(stack: Params) -> list[Params]:
    """Each layer of an `nn.scan`, with every block's input projections joined as `project`.

    A sampler calls it once, and a loss once a step.
    """

    def split(node: Any) -> Sequence[Any]:
        if isinstance(node, Tensor):
            return node.unbind()
        if "query" in node:
            names = [name for name in ("query", "key", "value", "pair_query") if name in node]
            joined = {"kernel": torch.cat([node[name]["kernel"] for name in names], -1)}
            if "pair_query" in node:
                unbiased = 3 * node["query"]["kernel"].shape[-1]
                joined["bias"] = F.pad(node["pair_query"]["bias"], (unbiased, 0))
            node = {**node, "project": joined}
        parts = {name: split(child) for name, child in node.items()}
        count = len(next(iter(parts.values())))
        return [{name: part[index] for name, part in parts.items()} for index in range(count)]

    return list(split(stack))


def remember(layers: Sequence[Params], context: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Each layer's keys and values of a context. They serve every step of a sampler."""
    context = normalise(context)
    return [(dense(layer["key"], context), dense(layer["value"], context)) for layer in layers]


def block(
    layer: Params,
    tokens: Tensor,
    condition: Tensor,
    heads: int,
    mask: Tensor | None = None,
    memory: tuple[Tensor, Tensor] | None = None,
    pairs: Tensor | None = None,
) -> Tensor:
    """`Block`, on tokens (..., count, width), with one layer from `unstacked` and `remember`.

    `condition` (..., features) and `mask` (..., sources) broadcast over the leading axes.
    """
    width = tokens.shape[-1]
    modulation = dense(layer["modulation"], condition)[..., None, :].chunk(6, -1)
    shift, scale, gate = modulation[:2], modulation[2:4], modulation[4:]

    projected = dense(layer["project"], torch.addcmul(shift[0], normalise(tokens), 1 + scale[0]))
    query, key, value, probe = projected.split([width] * 3 + [projected.shape[-1] - 3 * width], -1)
    if memory is not None:
        key, value = torch.cat([key, memory[0]], -2), torch.cat([value, memory[1]], -2)
    # The fused attention kernels take exactly one batch axis.
    query, key, value = (
        x.reshape(-1, x.shape[-2], heads, width // heads).transpose(1, 2)
        for x in (query, key, value)
    )
    if mask is not None:
        mask = mask.expand(*tokens.shape[:-2], -1).reshape(len(query), 1, 1, -1)
    if pairs is None:
        gathered = F.scaled_dot_product_attention(query, key, value, mask)
        gathered = gathered.transpose(1, 2).reshape(tokens.shape)
    else:  # The weights gather the pairs too, and no fused kernel returns them.
        probe = probe.unflatten(-1, (heads, -1)) * pairs.shape[-1] ** -0.5
        logits = (query * query.shape[-1] ** -0.5) @ key.mT + (probe @ pairs.mT).transpose(1, 2)
        weights = (logits if mask is None else logits.masked_fill(~mask, -1e9)).softmax(-1)
        parts = (weights @ value).transpose(1, 2), weights.transpose(1, 2) @ pairs
        gathered = torch.cat([part.flatten(-2) for part in parts], -1)
    tokens = torch.addcmul(tokens, gate[0], dense(layer["mix"], gathered))

    inputs = torch.addcmul(shift[1], normalise(tokens), 1 + scale[1])
    hidden = F.silu(dense(layer["expand"], inputs))
    return torch.addcmul(tokens, gate[1], dense(layer["contract"], hidden))


def transformer(
    layers: Sequence[Params],
    tokens: Tensor,
    condition: Tensor,
    heads: int,
    mask: Tensor | None = None,
    memories: Sequence[tuple[Tensor, Tensor]] | None = None,
    pairs: Tensor | None = None,
) -> Tensor:
    """`Transformer`, with `layers = unstacked(params["blocks"])` and `memories` from `remember`."""
    for index, layer in enumerate(layers):
        memory = None if memories is None else memories[index]
        tokens = block(layer, tokens, condition, heads, mask, memory, pairs)
    return normalise(tokens)
