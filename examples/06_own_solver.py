"""Your own solver: Euler's method with momentum, on the probability-flow ODE."""

import jax.numpy as jnp
import numpy as np

from jaxgen import diffusion, physcene


def heavy_ball(momentum):
    """x / alpha moves along the estimated noise as the ratio sigma / alpha falls."""

    def step(key, earlier, x_t, x0, step):
        noise = (x_t - step.now.alpha * x0) / step.now.sigma
        slope = jnp.where(earlier.any(), noise + momentum * (noise - earlier), noise)
        moved = x_t / step.now.alpha + (step.next.ratio - step.now.ratio) * slope
        return noise, step.next.alpha * moved

    return diffusion.Solver(init=jnp.zeros_like, step=step)


def positions(solver, steps):
    plan, model = physcene.example_plan(), physcene.load_model("procthor")
    scenes = physcene.furnish(plan, 16, model=model, guidance="none", solver=solver, steps=steps)
    return np.array([scene.objects[0].position for scene in scenes])


exact = positions(diffusion.ddim(), 200)
for name, solver in [("Euler", heavy_ball(0.0)), ("with momentum", heavy_ball(0.3))]:
    error = np.median(np.linalg.norm(positions(solver, 12) - exact, axis=-1))
    print(f"{name}, in 12 steps: the first object ends {error:.3f} m from where 200 steps put it")
