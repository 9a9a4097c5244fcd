"""The Optax optimiser that a `TrainConfig` describes."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from optax.contrib import MuonDimensionNumbers

from jaxgen.training.config import TrainConfig


def _schedule(peak: float, config: TrainConfig) -> optax.Schedule:
    """Rise linearly, hold, and fall linearly over the last `decay_share` of the steps."""

    def rate(step: Any) -> jax.Array:
        rising = (step + 1) / max(config.warmup_steps, 1)
        falling = (config.steps - step) / max(config.decay_share * config.steps, 1)
        return peak * jnp.clip(jnp.minimum(rising, falling), 0, 1)

    return rate


def _is_stacked_matrix(leaf: jax.Array) -> bool:
    return leaf.ndim == 3  # `nn.scan` gives the hidden layers' kernels a leading axis.


def make_optimizer(config: TrainConfig) -> optax.GradientTransformation:
    """Clipping, then AdamW; or Muon on the transformer's matrices and AdamW on the rest."""

    def kernels(params: Any) -> Any:
        return jax.tree.map_with_path(
            lambda path, _: "kernel" in jax.tree_util.keystr(path), params
        )

    optimizer = optax.adamw(
        _schedule(config.learning_rate, config), weight_decay=config.weight_decay, mask=kernels
    )
    if config.optimizer == "muon":
        matrices = MuonDimensionNumbers(reduction_axis=1, output_axis=2)
        muon = optax.chain(
            optax.contrib.scale_by_muon(
                weight_dimension_numbers=lambda tree: jax.tree.map(lambda _: matrices, tree)
            ),
            optax.add_decayed_weights(config.weight_decay),
            optax.scale_by_learning_rate(_schedule(config.muon_learning_rate, config)),
        )
        optimizer = optax.partition(
            {"muon": muon, "adamw": optimizer},
            lambda tree: jax.tree.map(lambda x: "muon" if _is_stacked_matrix(x) else "adamw", tree),
        )
    return optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer)
