"""The paper's guidance, as a guide for the core's sampler."""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion import Denoiser, Guide, Step, during, refine_guide
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.trained import Model, idf_of, joints_from_object
from jaxgen.rog.paper.idf import Idf, error_from


def relation_guide(model: Model, prompt: Prompt, steps: int) -> Guide:
    """In the last of `steps`, move the estimate by L-BFGS until its IDF is the relation model's.

    `prompt` is the relation model's own. The paper doesn't say at which noise level that model
    reads the estimate's IDF. Here it is the step's, and no noise is added.
    """
    generator, relation = model
    config, anatomy = generator.config.paper_guidance, generator.statistics.anatomy
    squared, keypoints = relation.config.loss.squared_idf, prompt.keypoints
    weights = prompt.mask(generator.length).astype(jnp.float32)

    def idf(sample: Array) -> Idf:
        return idf_of(generator.to_frames(sample), keypoints, anatomy, squared=squared)

    def objective(key: PRNGKeyArray, clean: Array, step: Step) -> Callable[[Array], Array]:
        noisy = step.now.alpha * relation.to_field(idf(clean))
        target = relation.to_idf(relation.denoiser(prompt)(key, noisy, step))
        if config.field == "centroid":  # A joint's mean distance stands for that to the centroid.
            return lambda sample: (weights * (idf(sample) - target).mean(axis=1) ** 2).sum()
        error = error_from(target, keypoints, weights, squared=squared)
        return lambda sample: error(joints_from_object(generator.to_frames(sample), anatomy))

    refine = refine_guide(objective, config.iterations, line_search=False)

    # The generator runs before the branch, so that it is traced and compiled once.
    def guide(denoiser: Denoiser) -> Denoiser:
        late = during(refine, lambda step: step.remaining <= config.guided(steps))
        improve = late(lambda key, clean, step: clean)
        return lambda key, noisy, step: improve(key, denoiser(key, noisy, step), step)

    return guide
