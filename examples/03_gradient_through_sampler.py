"""Differentiate through the whole sampler: how does the furniture move as the room widens?"""

import jax
import jax.numpy as jnp

from jaxgen import physcene

model = physcene.load_model("procthor")  # Its rooms have few pieces, so they seldom jump.
floor = physcene.encode_plan(model, physcene.example_plan(), room="bedroom")


def widened(floor, factor):
    scale = jnp.array([factor, 1.0])
    parts = {
        name: part._replace(start=part.start * scale, end=part.end * scale)
        for name in ("walls", "doors", "windows", "sketch")
        for part in [getattr(floor, name)]
    }
    return floor._replace(half_size=floor.half_size * scale, **parts)


def spread(factor, model, key):
    """The mean distance of the objects from the room's middle, along x."""
    layout = physcene.sample_layout(key, model, widened(floor, factor), guidance="none")
    return jnp.mean(jnp.abs(layout.boxes.xy[:, 0]), where=layout.present)


# A small change can tip a sample to another wall, so compare medians over several seeds.
keys = jax.random.split(jax.random.key(0), 15)
measure = jax.jit(jax.vmap(jax.value_and_grad(spread), (None, None, 0)))
(above, _), (_, gradient), (below, _) = (measure(f, model, keys) for f in (1.001, 1.0, 0.999))
print(f"by jax.grad: {jnp.median(gradient):.2f} m")
print(f"by finite differences: {jnp.median((above - below) / 0.002):.2f} m")
