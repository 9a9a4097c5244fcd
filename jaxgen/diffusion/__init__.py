"""Diffusion for one sample at a time; batch it with `jax.vmap`."""

from jaxgen.diffusion.denoiser import Denoiser, as_denoiser
from jaxgen.diffusion.guidance import (
    Guide,
    classifier_free,
    during,
    edit_guide,
    energy_guide,
    keep_known,
    mean_shift_weight,
    refine_guide,
    tilt_weight,
)
from jaxgen.diffusion.loss import add_noise, draw_step, squared_error
from jaxgen.diffusion.sampler import sample
from jaxgen.diffusion.schedules import (
    Level,
    Step,
    cosine_schedule,
    geometric_steps,
    linear_schedule,
    uniform_steps,
)
from jaxgen.diffusion.solvers import Solver, ddim, ddpm, dpm_solver

__all__ = [
    "Denoiser", "Guide", "Level", "Solver", "Step", "add_noise", "as_denoiser", "classifier_free",
    "cosine_schedule", "ddim", "ddpm", "dpm_solver", "draw_step", "during", "edit_guide",
    "energy_guide", "geometric_steps", "keep_known", "linear_schedule", "mean_shift_weight",
    "refine_guide", "sample", "squared_error", "tilt_weight", "uniform_steps",
]  # fmt: skip
