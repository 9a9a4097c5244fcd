"""Our energies, and a user's, as guides for the core's sampler."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from jaxgen import diffusion
from jaxgen.diffusion import Guide, Step, during, edit_guide
from jaxgen.diffusion.guidance import strength_weight
from jaxgen.physcene.model.codec import POSITION, Rows
from jaxgen.physcene.model.known import Known, decode_known
from jaxgen.physcene.model.layout import Floor, Layout, check_floor, check_layout
from jaxgen.physcene.model.stock import needs_of
from jaxgen.physcene.model.trained import Model, decode_sample
from jaxgen.physcene.refine.counts import counts_energy, recounted
from jaxgen.physcene.refine.energies import Energies, Energy, built_in, weight_of
from jaxgen.physcene.refine.habits.parents import parents_energy, ties_of
from jaxgen.physcene.refine.habits.runs import runs_energy
from jaxgen.physcene.refine.projection import in_unbroken_runs, nudge


def default_energies(model: Model, layout: Layout, floor: Floor) -> dict[str, Float[Array, ""]]:
    """The default guidance's energies by name, unweighted. They have gradients in the positions."""
    check_floor(floor)
    check_layout(layout)
    needs = needs_of(model.stock, layout, model.catalogue)
    classes = model.codec.encode(layout, floor)[:, model.codec.geometry_width :]
    catalogue, config, scale = (
        model.catalogue,
        model.config.full_guidance,
        model.config.model.class_scale,
    )
    found = built_in(layout, needs, floor, catalogue, config)
    found["counts"] = counts_energy(classes / scale, layout, floor, catalogue)
    if catalogue.fitted:
        fixed = jax.lax.stop_gradient(layout)
        found["parents"] = parents_energy(layout, ties_of(fixed, needs, floor, catalogue))
        nearest = in_unbroken_runs(fixed, needs.pinned, floor, catalogue, config)
        found["runs"] = runs_energy(layout.boxes, nearest)
    return found


def push_guide(
    model: Model, floor: Floor, *, known: Known | None = None, energies: Energies | None = None
) -> Guide:
    """Once the noise is low, move each estimate down the gradient of the energies.

    That gradient is taken at the estimate, so it needs no backward pass through the network.
    """
    check_floor(floor)
    config, codec, catalogue = model.config.full_guidance, model.codec, model.catalogue
    weight, scale = weight_of("counts", energies, config), model.config.model.class_scale
    weight = weight if known is None else weight * ~known.categories.any()

    def push(clean: Rows, step: Step) -> Rows:
        geometry, chances = (
            clean[:, : codec.geometry_width],
            clean[:, codec.geometry_width :] / scale,
        )
        chances = recounted(chances, codec.decode(clean, floor), floor, catalogue, weight)
        clean = jnp.hstack([geometry, scale * chances])
        if not config.push_iterations:
            return clean
        layout, needs = decode_known(model, clean, floor, known)
        shift = nudge(layout, floor, catalogue, config, needs, energies).boxes.xy - layout.boxes.xy
        return clean.at[:, POSITION].add(layout.present[:, None] * shift / codec.metres(floor))

    return during(edit_guide(push), lambda step: step.now.ratio < config.push_below_ratio)


def energy_guide(model: Model, floor: Floor, energy: Energy, strength: ArrayLike = 1.0) -> Guide:
    """Lean toward layouts of low energy, as the density p(layout) exp(-strength x energy) does."""
    return diffusion.energy_guide(
        lambda clean: energy(decode_sample(model, clean, floor), floor), strength_weight(strength)
    )
