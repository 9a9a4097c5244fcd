"""The paper's guidance, as a guide for the core's sampler."""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion import Guide, Step, during, refine_guide
from jaxgen.rog.model import Model, joints_and_idf
from jaxgen.rog.networks import Prompt


def relation_guide(model: Model, prompt: Prompt) -> Guide:
    """In the last steps, move the estimate by L-BFGS until its IDF is the relation model's.

    `prompt` is the relation model's own. The paper doesn't say at which noise level that model
    reads the estimate's IDF. Here it is the step's, and no noise is added.
    """
    generator, relation = model
    config, anatomy = generator.config.paper_guidance, generator.statistics.anatomy
    mask = prompt.mask(generator.length)

    def field(sample: Array) -> Array:
        squared = relation.config.loss.squared_idf
        frames = generator.to_frames(sample)
        return relation.to_field(
            joints_and_idf(frames, prompt.keypoints, anatomy, squared=squared)[1]
        )

    def objective(key: PRNGKeyArray, clean: Array, step: Step) -> Callable[[Array], Array]:
        refined = relation.denoiser(prompt)(key, step.now.alpha * field(clean), step)

        def cost(sample: Array) -> Array:
            error = field(sample) - refined
            if (
                config.field == "centroid"
            ):  # A joint's mean distance stands for that to the centroid.
                error = error.mean(axis=1)
            return jnp.where(mask, error**2, 0).sum()

        return cost

    return during(
        refine_guide(objective, config.iterations), lambda step: step.remaining <= config.steps
    )
