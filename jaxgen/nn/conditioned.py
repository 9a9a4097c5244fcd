"""The contract of a denoising network, ours or a user's.

It is a Flax Linen module, called as `network(x_t, level, condition)` for one sample. If it has a
method `encode(condition)`, that runs once ahead of the sampler's loop, and the call gets its result
in place of the condition.
"""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion import Level
from jaxgen.errors import require


def encoded(network: nn.Module, params: Any, condition: Any) -> Any:
    """The condition, as the network's call takes it."""
    if not hasattr(network, "encode"):
        return condition
    return network.apply({"params": params}, condition, method="encode")


def conditioned(network: nn.Module, params: Any, condition: Any) -> Callable[[Array, Level], Any]:
    """`(x_t, level) -> output`, with the condition encoded now."""
    context = encoded(network, params, condition)
    return lambda noisy, level: network.apply({"params": params}, noisy, level, context)


def init_params(
    key: PRNGKeyArray, network: nn.Module, noisy: Array, level: Level, condition: Any
) -> Any:
    """The first parameters of both methods."""
    found = type(network).__name__
    require(isinstance(network, nn.Module), f"network must be a flax.linen.Module, not {found}")

    def run(bound: Any) -> Any:
        context = bound.encode(condition) if hasattr(bound, "encode") else condition
        return bound(noisy, level, context)

    variables = network.init(key, method=run)
    others = ", ".join(sorted(set(variables) - {"params"}))
    require(not others, f"network must keep only params, and no state such as {others}")
    return variables["params"]
