"""One compiled program samples every guidance strength on every seed."""

import jax
import jax.numpy as jnp

from jaxgen import physcene

model = physcene.load_model()
floor = physcene.encode_plan(model, physcene.example_plan(), room="living_room")


def eastward(layout, floor):
    return jnp.sum(layout.boxes.xy[:, 0], where=layout.present)


def mean_x(model, key, strength):
    layout = physcene.sample_layout(
        key, model, floor, guidance="none", energy=eastward, strength=strength
    )
    return eastward(layout, floor) / layout.present.sum()


strengths, keys = jnp.array([-1.0, 0.0, 1.0]), jax.random.split(jax.random.key(0), 16)
sweep = jax.jit(jax.vmap(jax.vmap(mean_x, (None, 0, None)), (None, None, 0)))
for strength, xs in zip(strengths, sweep(model, keys, strengths), strict=True):
    print(f"strength {strength:+.0f}: furniture centres on x = {xs.mean():+.2f} m")
