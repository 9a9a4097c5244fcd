"""Sample one layout: a pure function to jit, vmap and differentiate."""

import math

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from jaxgen import diffusion
from jaxgen.checks import check_shapes
from jaxgen.diffusion.modes import Guidance, require_guidance
from jaxgen.geometry.vectors import length
from jaxgen.physcene.model.known import Known, decode_known, known_guide
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.paper.guide import paper_guide
from jaxgen.physcene.refine.guides import Energy, energy_guide, push_guide
from jaxgen.physcene.refine.projection import project


def draw_layout(
    key: PRNGKeyArray,
    model: Model,
    floor: Floor,
    known: Known | None,
    *,
    guidance: Guidance,
    steps: int | None,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
    guide: diffusion.Guide | None = None,
    solver: diffusion.Solver | None = None,
) -> tuple[Layout, Float[Array, " slots"]]:
    """`sample_layout`, keeping what is `known`, and how far the projection moved each slot."""
    require_guidance(guidance)
    denoiser = model.denoiser(floor, looped=True)
    if energy is not None:
        denoiser = energy_guide(model, floor, energy, strength)(denoiser)
    if guidance == "paper":
        denoiser = paper_guide(model, floor, known=known)(denoiser)
    if known is not None:
        denoiser = known_guide(model, floor, known)(denoiser)
    if guidance == "full":
        denoiser = push_guide(model, floor, known=known)(denoiser)
    if guide is not None:
        denoiser = guide(denoiser)

    noise, codec = model.config.diffusion, model.codec
    solver, levels = solver or noise.solver(), noise.sampling_steps(steps)

    def packed(key: PRNGKeyArray, noisy: Array, step: diffusion.Step) -> Array:
        clean = denoiser(key, codec.unpack(noisy), step)
        check_shapes({"the guide's estimate": (clean, codec.shape)})
        return codec.pack(clean)

    rows = codec.unpack(diffusion.sample(key, packed, solver, levels, (math.prod(codec.shape),)))
    drawn, needs = decode_known(model, rows, floor, known)
    if guidance != "full":
        return drawn, jnp.zeros(len(drawn.present))
    layout = project(drawn, floor, model.catalogue, model.config.full_guidance, needs)
    return layout, length(layout.boxes.xy - drawn.boxes.xy)


def sample_layout(
    key: PRNGKeyArray,
    model: Model,
    floor: Floor,
    *,
    guidance: Guidance = "full",
    steps: int | None = None,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
    guide: diffusion.Guide | None = None,
    solver: diffusion.Solver | None = None,
) -> Layout:
    """Draw one layout for a floor from `encode_plan`.

    `"full"` guidance replaces the paper's by pushes and a projection, which use no gradient. Only
    `furnish` redraws what is still invalid. `energy(layout, floor)` adds your own guidance.
    `strength` scales it, and may be traced. `guide` is applied last, to samples of the shape
    `model.codec.shape`. `solver` replaces the config's, and sees them as flat vectors.
    """
    return draw_layout(
        key, model, floor, None, guidance=guidance, steps=steps, energy=energy, strength=strength,
        guide=guide, solver=solver,
    )[0]  # fmt: skip
