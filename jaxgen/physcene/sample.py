"""Sample one layout, or one valid room: pure functions to jit and vmap."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, PRNGKeyArray

from jaxgen import diffusion
from jaxgen.checks import check_shapes
from jaxgen.diffusion.modes import Guidance, require_guidance
from jaxgen.errors import require
from jaxgen.geometry.vectors import length
from jaxgen.physcene.model.codec import FRONT, Codec
from jaxgen.physcene.model.known import Known, known_guide, known_layout, known_needs
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.paper.guide import paper_guide
from jaxgen.physcene.refine.brief import Brief, no_brief
from jaxgen.physcene.refine.energies import Energies, Energy
from jaxgen.physcene.refine.guides import energy_guide, push_guide
from jaxgen.physcene.refine.projection import narrowed, project, resized
from jaxgen.physcene.refine.redraws import Draw, Search, advance, begin, squeeze_of
from jaxgen.physcene.refine.verdict import judge
from jaxgen.training.student import sampler_of


def _cooled(solver: diffusion.Solver, codec: Codec, cooling: float) -> diffusion.Solver:
    """With less noise in the poses, so that they fall nearer the likeliest. Lists stay varied."""
    kept = codec.pack(jnp.ones(codec.shape).at[:, : FRONT.stop].set(1 - cooling))

    def advance(key: PRNGKeyArray, state: Any, noisy: Array, clean: Array, step: Any) -> Any:
        state, moved = solver.step(key, state, noisy, clean, step)
        return state, moved * kept + step.next.alpha * clean * (1 - kept)

    return diffusion.Solver(solver.init, advance)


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
    energies: Energies | None = None,
    named: ArrayLike = False,
    squeeze: ArrayLike = 0.0,
) -> Draw:
    """`sample_layout`, keeping what is `known`, and leaving out none of the `named` categories.

    Where the habits hold, the furniture is `narrowed` by the share `squeeze`.
    """
    require_guidance(guidance)
    require(guidance == "full" or not energies, "energies are those of the guidance 'full'")
    cooling = model.config.diffusion.cooling if solver is None else 0.0
    model, sampler, levels = sampler_of(model, steps, solver)
    sampler = _cooled(sampler, model.codec, cooling) if cooling else sampler
    denoiser = model.denoiser(floor, looped=True)
    if energy is not None:
        denoiser = energy_guide(model, floor, energy, strength)(denoiser)
    if guidance == "paper":
        denoiser = paper_guide(model, floor, known=known)(denoiser)
    if known is not None:
        denoiser = known_guide(model, floor, known)(denoiser)
    if guidance == "full":
        denoiser = push_guide(model, floor, known=known, energies=energies)(denoiser)
    if guide is not None:
        denoiser = guide(denoiser)

    codec = model.codec

    def packed(key: PRNGKeyArray, noisy: Array, step: diffusion.Step) -> Array:
        clean = denoiser(key, codec.unpack(noisy), step)
        check_shapes({"the guide's estimate": (clean, codec.shape)})
        return codec.pack(clean)

    rows = codec.unpack(diffusion.sample(key, packed, sampler, levels, (math.prod(codec.shape),)))
    layout = drawn = known_layout(model, rows, floor, known)
    fixed = floor, model.catalogue, model.config.full_guidance
    if guidance == "full" and model.catalogue.fitted:
        pinned = jnp.zeros_like(drawn.present) if known is None else known.needs.pinned
        layout = resized(
            narrowed(drawn, pinned, model.catalogue, squeeze), pinned, *fixed, energies
        )
    needs = known_needs(model, layout, known)
    if guidance != "full":
        return Draw(drawn, needs, jnp.zeros(len(drawn.present)), judge(drawn, needs, *fixed))
    layout, verdict = project(layout, *fixed, needs, energies, named)
    return Draw(layout, needs, length(layout.boxes.xy - drawn.boxes.xy), verdict)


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
    energies: Energies | None = None,
) -> Layout:
    """Draw one layout for a floor from `encode_plan`.

    `"full"` guidance replaces the paper's by our energies and a projection. `energies` weighs,
    replaces or adds to those. `energy(layout, floor)` steers through the network, and `strength`
    scales it. Weights and strengths may be traced. `guide` is applied last, to samples of the shape
    `model.codec.shape`. `solver` replaces the config's, and sees them as flat vectors. A distilled
    model's student samples if `steps` is its own count. Nothing is drawn again.
    """
    return draw_layout(
        key, model, floor, None, guidance=guidance, steps=steps, energy=energy, strength=strength,
        guide=guide, solver=solver, energies=energies,
    ).layout  # fmt: skip


def next_draw(
    key: PRNGKeyArray, model: Model, floor: Floor, brief: Brief, search: Search, **options: Any
) -> Search:
    """One turn of `sample_valid`'s loop. Only `"full"` guidance redraws."""

    def draw(turn: Array, known: Known) -> Draw:
        own, squeeze = jax.random.fold_in(key, turn), squeeze_of(search, model.config.full_guidance)
        return draw_layout(own, model, floor, known, named=brief.named, squeeze=squeeze, **options)

    return advance(search, draw, model, floor, brief, redraw=options["guidance"] == "full")


def sample_valid(
    key: PRNGKeyArray,
    model: Model,
    floor: Floor,
    *,
    steps: int | None = None,
    energies: Energies | None = None,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
    guide: diffusion.Guide | None = None,
    solver: diffusion.Solver | None = None,
) -> tuple[Layout, Bool[Array, ""]]:
    """Draw a room until it has no fault, and return the best draw and whether that is valid.

    It makes `config.full_guidance.draws` draws at most, and the options are `sample_layout`'s. A
    distilled model's student samples, unless there is an `energy`, `guide` or `solver`. `jaxgen
    physcene sample` runs this loop with the key `fold_in(fold_in(key(seed), plan), index)`. Under
    `vmap`, every room waits for the last; `parallel.refilled` doesn't.
    """
    steered = any(part is not None for part in (energy, guide, solver))
    if steps is None and not steered and model.student is not None:
        steps = len(model.config.distil.ratios)
    brief = jax.tree.map(jnp.asarray, no_brief(model.config.model, model.catalogue))
    turn = functools.partial(
        next_draw, key, model, floor, brief, guidance="full", steps=steps, energies=energies,
        energy=energy, strength=strength, guide=guide, solver=solver,
    )  # fmt: skip
    room = jax.lax.while_loop(lambda search: ~search.done, turn, begin(model)).room
    return room.layout, room.valid
