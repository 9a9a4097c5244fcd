"""BERT (Devlin et al. 2019) with mean pooling, as Sentence-BERT models such as MiniLM use it."""

import functools
from typing import Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int
from pydantic import PositiveInt


class Bert(nn.Module):
    """Fields are named as in a Hugging Face `config.json`, and layers as in its checkpoint."""

    vocab_size: PositiveInt = 30522
    hidden_size: PositiveInt = 768
    intermediate_size: PositiveInt = 3072
    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 12
    max_position_embeddings: PositiveInt = 512
    type_vocab_size: PositiveInt = 2
    layer_norm_eps: float = 1e-12
    hidden_act: Literal["gelu"] = "gelu"
    position_embedding_type: Literal["absolute"] = "absolute"

    @nn.compact
    def __call__(
        self, tokens: Int[Array, "length"], mask: Bool[Array, "length"]
    ) -> tuple[Float[Array, " width"], Float[Array, "length width"]]:
        """The mean of the last layer over the tokens that `mask` marks as no padding; and it."""
        width, length = self.hidden_size, len(tokens)
        split = length, self.num_attention_heads, -1
        norm = functools.partial(nn.LayerNorm, epsilon=self.layer_norm_eps, use_fast_variance=False)

        def table(name: str, rows: int) -> nn.Embed:
            return nn.Embed(rows, width, name=f"embeddings.{name}_embeddings")

        x = table("word", self.vocab_size)(tokens)
        x += table("position", self.max_position_embeddings).embedding[:length]
        x += table("token_type", self.type_vocab_size).embedding[0]
        x = norm(name="embeddings.LayerNorm")(x)
        for index in range(self.num_hidden_layers):
            layer = f"encoder.layer.{index}"
            names = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
            q, k, v = (nn.Dense(width, name=name)(x).reshape(split) for name in names)
            y = jax.nn.dot_product_attention(q, k, v, mask=mask[None, None]).reshape(length, width)
            y = nn.Dense(width, name=f"{layer}.attention.output.dense")(y)
            x = norm(name=f"{layer}.attention.output.LayerNorm")(x + y)
            y = nn.Dense(self.intermediate_size, name=f"{layer}.intermediate.dense")(x)
            y = nn.Dense(width, name=f"{layer}.output.dense")(jax.nn.gelu(y, approximate=False))
            x = norm(name=f"{layer}.output.LayerNorm")(x + y)
        return jnp.mean(x, axis=0, where=mask[:, None]), x
