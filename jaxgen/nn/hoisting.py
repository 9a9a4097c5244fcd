"""Do the part of a function that no argument affects once, ahead of the loop that calls it."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend import core

_SPREADS = ("broadcast_in_dim", "iota")  # Fused they are free, and stored they are not.


def _variables(atoms: Sequence[Any]) -> list[Any]:
    return [atom for atom in atoms if not isinstance(atom, core.Literal)]


def _function(whole: Any, inputs: Sequence[Any], outputs: Sequence[Any], eqns: list[Any]) -> Any:
    names = whole.debug_info._replace(arg_names=None, result_paths=None)
    part = core.Jaxpr([], inputs, outputs, eqns, whole.effects, names)
    return core.jaxpr_as_fun(core.ClosedJaxpr(part, []))


def hoisted(f: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """`f`, for arguments shaped as `examples`, with all that it takes from its closure done now.

    XLA's CPU compiler moves nothing out of a loop, so a sampler would encode its condition and
    slice its stacked weights at every step. Control flow inside `f` is moved whole or not at all.

    >>> import jax.numpy as jnp
    >>> angle = jnp.float32(0.0)
    >>> turn = hoisted(lambda x: x * jnp.cos(angle), jnp.ones(2))
    >>> [str(eqn.primitive) for eqn in jax.make_jaxpr(turn)(jnp.ones(2)).eqns]
    ['mul']
    """
    closed, shapes = jax.make_jaxpr(f, return_shape=True)(*examples)
    whole = closed.jaxpr
    varying, early, late = set(whole.invars), [], []
    for eqn in whole.eqns:
        if eqn.effects or not varying.isdisjoint(_variables(eqn.invars)):
            varying.update(eqn.outvars)
            late.append(eqn)
        else:
            early.append(eqn)
            late += [eqn] * (eqn.primitive.name in _SPREADS)
    made = {*whole.invars, *(variable for eqn in late for variable in eqn.outvars)}
    read = _variables([*(atom for eqn in late for atom in eqn.invars), *whole.outvars])
    kept = [variable for variable in dict.fromkeys(read) if variable not in made]

    values = _function(whole, whole.constvars, kept, early)(*closed.consts)
    rest = _function(whole, [*kept, *whole.invars], whole.outvars, late)
    structure = jax.tree.structure(shapes)
    return lambda *arguments: jax.tree.unflatten(
        structure, rest(*values, *jax.tree.leaves(arguments))
    )
