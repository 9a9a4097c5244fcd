"""Sample one clip, as a pure function to jit and vmap; and any number, over a mesh."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from jaxgen import diffusion
from jaxgen.diffusion.guidance import strength_weight
from jaxgen.diffusion.modes import Guidance, require_guidance
from jaxgen.nn.transformer import for_loops
from jaxgen.parallel import batch_map
from jaxgen.parallel.mesh import on_cpu
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import Poses
from jaxgen.rog.body.tracks import CHANNELS, Postures, Track, poses_on
from jaxgen.rog.model import channels
from jaxgen.rog.model.samples import Keyframes, Request, denoiser, sample_frames
from jaxgen.rog.model.trained import Model
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.paper.guide import paper_guide
from jaxgen.rog.refine.cleanup import clean_up
from jaxgen.rog.refine.directed import intrusion
from jaxgen.rog.refine.guides import Energy, energy_guide
from jaxgen.training.student import only_sampler, sampler_of


def draw_frames(
    key: PRNGKeyArray,
    model: Model,
    request: Request,
    *,
    guided: bool,
    steps: int | None,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
    text_scale: ArrayLike | None = None,
    guide: diffusion.Guide | None = None,
    solver: diffusion.Solver | None = None,
) -> channels.Frames:
    """`sample_poses` before the clean-up, as channels. `guided` turns on the paper's guidance."""
    if text_scale is not None:  # The student knows only the config's.
        model = model._replace(generator=dataclasses.replace(model.generator, student=None))
    plain = guide is None and solver is None
    generator, solver, levels = sampler_of(model.generator, steps, solver)
    model = model._replace(generator=generator)
    denoise = denoiser(model, request, text_scale=text_scale)
    if energy is not None:
        denoise = energy_guide(model, request, energy, strength)(denoise)
    # The last estimate is the sample. If only that is guided, the loop can do without a branch.
    after = guided and plain and generator.config.paper_guidance.guided(len(levels.remaining)) == 1
    if guided and not after:
        denoise = paper_guide(model, request, steps=steps)(denoise)
    if guide is not None:
        denoise = guide(denoise)
    sample = diffusion.sample(key, denoise, solver, levels, model.generator.shape)
    if after:
        finish = paper_guide(model, request, steps=steps)(lambda key, clean, step: clean)
        sample = finish(key, sample, jax.tree.map(lambda each: each[-1], levels))
    return sample_frames(model, sample, request)


def sample_poses(
    key: PRNGKeyArray,
    model: Model,
    request: Request,
    *,
    guidance: Guidance = "full",
    steps: int | None = None,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
    text_scale: ArrayLike | None = None,
    guide: diffusion.Guide | None = None,
    solver: diffusion.Solver | None = None,
) -> Poses:
    """Draw one clip's keyframes. Past `request.keyframes` they stand still, so all have one shape.

    `"full"` guidance is the paper's, and then our clean-up. `energy(frames)` takes `Keyframes`, and
    steers both the denoising and the clean-up. `strength` scales it, and `text_scale` replaces the
    config's; both may be traced. `guide` is applied last, to samples of the shape
    `model.generator.shape`. `solver` replaces the config's. A distilled generator's student
    samples if `steps` is its own count, and neither `solver` nor `text_scale` is given.
    """
    require_guidance(guidance)
    frames = draw_frames(
        key, model, request, guided=guidance != "none", steps=steps, energy=energy,
        strength=strength, text_scale=text_scale, guide=guide, solver=solver,
    )  # fmt: skip
    if guidance != "full":
        return channels.decode(frames)
    config, anatomy = model.generator.config, model.generator.statistics.anatomy
    return clean_up(frames, request, anatomy, config, energy=energy, strength=strength)


class Stage(NamedTuple):
    """What is round a walk, in the world's frame. `place` is the track's, and `size` the body's."""

    place: Float[Any, "2 time"]
    size: Float[Any, " time"]
    object_position: Float[Any, "3 time"]
    object_rotation: Float[Any, "4 time"]
    boxes: Float[Any, "8 boxes time"]


def seen_on(poses: Poses, joints: Array, keyframes: Array) -> Keyframes:
    """Keyframes of a directed clip, as an energy sees them."""
    return Keyframes.of(poses, joints, keyframes, 0.0)


def sample_walk(
    key: PRNGKeyArray,
    walker: Walker,
    track: Track,
    keyframes: ArrayLike | None = None,
    *,
    steps: int | None = None,
    energy: Energy | None = None,
    strength: ArrayLike = 1.0,
    guide: diffusion.Guide | None = None,
    solver: diffusion.Solver | None = None,
    stage: Stage | None = None,
) -> Postures:
    """Draw the postures along a track of any length, of which the first `keyframes` are in use.

    `energy`, `strength`, `guide` and `solver` are those of `sample_poses`. The sample is also
    guided out of the boxes of a `stage`.
    """
    length, config = len(track.facing), walker.config.diffusion
    used = jnp.asarray(length if keyframes is None else keyframes)

    def posed(clean: Array) -> tuple[Poses, Array]:
        poses = poses_on(0 * track.place, track.facing, walker.to_postures(clean))
        place, size = (track.place, 1) if stage is None else stage[:2]
        joints = size * kinematics(poses, walker.statistics.anatomy.rest)[0]
        if stage is not None:
            poses = poses._replace(
                object_position=stage.object_position, object_rotation=stage.object_rotation
            )
        return poses, joints + jnp.pad(place, ((0, 1), (0, 0)))[:, None]

    denoise = walker.denoiser(track, jnp.arange(length) < used)
    if energy is not None:
        score = lambda clean: energy(seen_on(*posed(clean), used))  # noqa: E731
        denoise = diffusion.energy_guide(score, strength_weight(strength))(denoise)
    if stage is not None:
        denoise = _kept_out(denoise, lambda clean: intrusion(stage.boxes, posed(clean)[1]))
    denoise = denoise if guide is None else guide(denoise)
    shape, levels = (CHANNELS, length), config.sampling_steps(steps)
    return walker.to_postures(
        diffusion.sample(key, denoise, solver or config.solver(), levels, shape)
    )


def _kept_out(denoise: diffusion.Denoiser, cost: Callable[[Array], Array]) -> diffusion.Denoiser:
    """A bounded step down the cost from each estimate, with no pass back through the network."""

    def guided(key: PRNGKeyArray, noisy: Array, step: diffusion.Step) -> Array:
        slope = jax.grad(cost)(clean := denoise(key, noisy, step))
        return clean - 0.3 * step.now.sigma * slope / jnp.sqrt(1 + (slope**2).sum(axis=0))

    return guided


def clip_key(seed: ArrayLike, number: ArrayLike) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.key(seed), number)


def for_batches(model: Model, steps: int, solver: diffusion.Solver | None = None) -> Model:
    """The model with only the generator that samples, arranged once for all the clips to come."""
    generator = only_sampler(model.generator, steps, solver, for_loops)
    return model._replace(generator=generator)


def usual_chunk(mesh: Mesh, clips: int) -> int:
    """The clips that a device draws at a time. One clip's arrays fit in a CPU core's cache."""
    return 1 if on_cpu(mesh) else next((n for n in (1, 8) if clips <= n * mesh.size), 64)


@functools.lru_cache(maxsize=8)
def batch_drawer(
    guided: bool, steps: int, mesh: Mesh, chunk: int, **options: Any
) -> Callable[[Any, Any], Any]:
    """`((model, strength), (seeds, numbers, requests)) -> (frames, poses)`, for any count."""

    def draw(shared: tuple[Model, Array], each: tuple[Array, Array, Request]) -> Any:
        (model, strength), (seed, number, request) = shared, each
        key = clip_key(seed, number)
        choices = {"guided": guided, "steps": steps, "strength": strength, **options}
        frames = draw_frames(key, model, request, **choices)
        return frames, channels.decode(frames)

    return batch_map(draw, mesh, chunk, small=True)
