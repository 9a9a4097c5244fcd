"""A conditioned transformer whose tokens attend to each other and to a fixed context."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxgen.parallel.remat import is_rematerialising


def _normalise(tokens: Array) -> Array:
    centred = tokens - tokens.mean(-1, keepdims=True)
    return centred * (1 / jnp.sqrt((centred**2).mean(-1, keepdims=True) + 1e-6))


def stacked(layer: type[nn.Module], count: int) -> Any:
    """`count` layers in one `nn.scan`: the first argument is carried, and the rest are shared."""
    return nn.scan(
        nn.remat(layer, prevent_cse=False) if is_rematerialising() else layer,
        variable_axes={"params": 0},
        split_rngs={"params": True},
        in_axes=nn.broadcast,
        length=count,
    )


class Block(nn.Module):
    """Attention and an MLP, each under adaptive layer norm (Peebles and Xie 2023)."""

    heads: int
    expansion: int

    @nn.compact
    def __call__(
        self, tokens: Array, condition: Array, context: Array, mask: Array, pairs: Array | None
    ) -> tuple[Array, None]:
        count, width = tokens.shape
        modulation = nn.Dense(6 * width, kernel_init=nn.initializers.zeros, name="modulation")
        shift, scale, gate = modulation(condition).reshape(3, 2, width)

        inputs = _normalise(tokens) * (1 + scale[0]) + shift[0]

        def project(name: str, *parts: Array) -> Array:
            # Part by part, so that the context's share can be hoisted out of a sampler's loop.
            dense = nn.Dense(width, use_bias=False, name=name)
            rows = jnp.concatenate([dense(part) for part in parts if len(part)])
            return rows.reshape(len(rows), self.heads, -1)

        query = project("query", inputs)
        key, value = project("key", inputs, context), project("value", inputs, context)
        logits = jnp.einsum("ihd,jhd->ihj", query, key) * query.shape[-1] ** -0.5
        if pairs is not None:
            probe = nn.Dense(self.heads * pairs.shape[-1], name="pair_query")(inputs)
            probe = probe.reshape(count, self.heads, -1) * pairs.shape[-1] ** -0.5
            logits += probe @ pairs.swapaxes(1, 2)  # As an einsum it takes XLA 4 times as long.
        weights = nn.softmax(jnp.where(mask, logits, -1e9))
        gathered = jnp.einsum("ihj,jhd->ihd", weights, value).reshape(count, -1)
        if pairs is not None:
            related = jnp.einsum("ihj,ijp->ihp", weights, pairs).reshape(count, -1)
            gathered = jnp.concatenate([gathered, related], axis=-1)
        tokens += gate[0] * nn.Dense(width, name="mix")(gathered)

        inputs = _normalise(tokens) * (1 + scale[1]) + shift[1]
        hidden = nn.silu(nn.Dense(self.expansion * width, name="expand")(inputs))
        return tokens + gate[1] * nn.Dense(width, name="contract")(hidden), None


class Transformer(nn.Module):
    """Blocks stacked by `nn.scan`, then layer norm.

    `mask` says which of the tokens and then the context may be attended to. `pairs`, if given,
    describes each token's relation to each of those: attention is steered by it and gathers it
    (Shaw et al. 2018).

    A scan copies each layer's weights at every call, which on a CPU takes as long as a dozen
    tokens' arithmetic. `unrolled` applies the same parameters with no scan, for `hoisted`.
    """

    layers: int
    heads: int
    expansion: int = 4
    unrolled: bool = False

    @nn.compact
    def __call__(
        self,
        tokens: Float[Array, "tokens width"],
        condition: Float[Array, " features"],
        context: Float[Array, "context width"],
        mask: Bool[Array, " tokens+context"],
        pairs: Float[Array, "tokens tokens+context pair"] | None = None,
    ) -> Float[Array, "tokens width"]:
        shared = condition, _normalise(context), mask, pairs
        if not self.unrolled or self.is_initializing():
            blocks = stacked(Block, self.layers)(self.heads, self.expansion, name="blocks")
            return _normalise(blocks(tokens, *shared)[0])
        block = jax.jit(Block(self.heads, self.expansion, parent=None).apply, inline=True)
        leaves, structure = jax.tree.flatten(self.get_variable("params", "blocks"))
        for layer in zip(*map(jnp.unstack, leaves), strict=True):
            tokens = block({"params": jax.tree.unflatten(structure, layer)}, tokens, *shared)[0]
        return _normalise(tokens)
