"""Warnings of settings that did not reach the network."""

import operator
import warnings
from collections.abc import Sequence
from typing import Any

import jax
from jax.extend.core.primitives import remat_p

from jaxgen.parallel.ahead.costs import equations
from jaxgen.training.config import TrainConfig
from jaxgen.training.optimizer import stacked_matrices


def warn_of_unused(config: TrainConfig, step: Any, params: Any) -> None:
    """Look for each setting's effect in the jaxpr of the `step`."""
    every = list(equations(step))
    products = [e for e in every if e.primitive.name in ("dot_general", "conv_general_dilated")]

    def warn(setting: str, advice: str) -> None:
        warnings.warn(f"train.{setting} has no effect on this network: {advice}", stacklevel=4)

    if config.matmuls == "bfloat16" and all(e.invars[0].aval.dtype != "bfloat16" for e in products):
        warn('matmuls = "bfloat16"', "give its layers dtype=jnp.bfloat16")
    if config.remat and all(e.primitive is not remat_p for e in every):
        warn("remat = true", "wrap its layers in nn.remat")
    if config.optimizer == "muon" and not any(jax.tree.leaves(stacked_matrices(params))):
        warn('optimizer = "muon"', "Muon takes the matrices of layers that nn.scan has stacked")


def warn_of_built_in(config: Any, keys: Sequence[str]) -> None:
    """For a user's network: name those of `keys`, which only ours reads, that the config sets."""
    usual = type(config)()
    given = [k for k in keys if operator.attrgetter(k)(config) != operator.attrgetter(k)(usual)]
    if given:
        message = f"only the built-in network reads {', '.join(given)}, so yours is not affected"
        warnings.warn(message, stacklevel=3)
