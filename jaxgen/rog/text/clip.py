"""CLIP's text tower (Radford et al. 2021) with its projection, which MDM and ROG condition on."""

import functools
from collections.abc import Callable
from typing import Literal

import flax.linen as nn
import jax
from jaxtyping import Array, Bool, Float, Int
from pydantic import PositiveInt

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "quick_gelu": lambda x: x * jax.nn.sigmoid(1.702 * x),
    "gelu": functools.partial(jax.nn.gelu, approximate=False),
}


class ClipText(nn.Module):
    """Fields are named as in a Hugging Face `config.json`, and layers as in its checkpoint.

    The defaults are ViT-B/32's, as a config may leave out whatever equals those.
    """

    vocab_size: PositiveInt = 49408
    hidden_size: PositiveInt = 512
    intermediate_size: PositiveInt = 2048
    projection_dim: PositiveInt = 512
    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 8
    max_position_embeddings: PositiveInt = 77
    layer_norm_eps: float = 1e-5
    hidden_act: Literal["quick_gelu", "gelu"] = "quick_gelu"

    @nn.compact
    def __call__(
        self, tokens: Int[Array, "length"], mask: Bool[Array, "length"]
    ) -> tuple[Float[Array, " width"], Float[Array, "length state"]]:
        """The projected state of the end-of-text token: the last under `mask`; and all states."""
        width, length = self.hidden_size, len(tokens)
        split = length, self.num_attention_heads, -1
        norm = functools.partial(nn.LayerNorm, epsilon=self.layer_norm_eps, use_fast_variance=False)

        def table(name: str, rows: int) -> nn.Embed:
            return nn.Embed(rows, width, name=f"embeddings.{name}_embedding")

        x = table("token", self.vocab_size)(tokens)
        x += table("position", self.max_position_embeddings).embedding[:length]
        # Padding comes last, so causal attention hides it too.
        for index in range(self.num_hidden_layers):
            layer = f"encoder.layers.{index}"
            y = norm(name=f"{layer}.layer_norm1")(x)
            names = (f"{layer}.self_attn.{part}_proj" for part in "qkv")
            q, k, v = (nn.Dense(width, name=name)(y).reshape(split) for name in names)
            y = jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(length, width)
            x += nn.Dense(width, name=f"{layer}.self_attn.out_proj")(y)
            y = norm(name=f"{layer}.layer_norm2")(x)
            y = nn.Dense(self.intermediate_size, name=f"{layer}.mlp.fc1")(y)
            x += nn.Dense(width, name=f"{layer}.mlp.fc2")(ACTIVATIONS[self.hidden_act](y))
        x = norm(name="final_layer_norm")(x)
        end = x[mask.sum() - 1]
        return nn.Dense(self.projection_dim, use_bias=False, name="text_projection")(end), x
