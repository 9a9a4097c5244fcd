"""The paper's guidance, as a guide for the core's sampler."""

import dataclasses
from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion import Guide, Step, during, refine_guide
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.samples import Request, check_request
from jaxgen.rog.model.trained import Model, idf_of, joints_from_object
from jaxgen.rog.paper.idf import Idf, error_from


def paper_guide(model: Model, request: Request, *, steps: int | None = None) -> Guide:
    """In the last of `steps`, move the estimate by L-BFGS until its IDF is the relation model's.

    `steps` counts the sampler's steps, and defaults to the config's. The paper doesn't say at which
    noise level that model reads the estimate's IDF. Here it is the step's, and no noise is added.
    """
    check_request(model, request)
    generator, relation = model
    config, anatomy = generator.config.paper_guidance, generator.statistics.anatomy
    squared, keypoints = relation.config.loss.squared_idf, request.shape.keypoints
    prompt = Prompt(request.relation_text, keypoints, request.keyframes)
    weights = prompt.mask(generator.length).astype(jnp.float32)
    # The relation model works on clips of the generator's length, whatever it was trained on.
    resized = dataclasses.replace(relation.config, data=generator.config.data)
    denoise = dataclasses.replace(relation, config=resized).denoiser(prompt)

    def idf(sample: Array) -> Idf:
        return idf_of(generator.to_frames(sample), keypoints, anatomy, squared=squared)

    def objective(key: PRNGKeyArray, clean: Array, step: Step) -> Callable[[Array], Array]:
        noisy = step.now.alpha * relation.to_field(idf(clean))
        target = relation.to_idf(denoise(key, noisy, step))
        if config.field == "centroid":  # A joint's mean distance stands for that to the centroid.
            return lambda sample: (weights * (idf(sample) - target).mean(axis=1) ** 2).sum()
        error = error_from(target, keypoints, weights, squared=squared)
        return lambda sample: error(joints_from_object(generator.to_frames(sample), anatomy))

    refine = refine_guide(objective, config.iterations, line_search=False)
    last = config.guided(generator.config.diffusion.steps if steps is None else steps)
    return during(refine, lambda step: step.remaining <= last)
