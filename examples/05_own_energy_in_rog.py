"""Your own energy on a motion: say where the carried crate ends up."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np

from jaxgen import rog

crate = rog.read_object(Path(__file__).parent / "objects" / "crate.obj")
GOAL = np.array([1.0, 1.5])


def miss(frames):
    """Rows past the clip's end hold its last pose, so the last row is where the crate ends."""
    return jnp.sum((frames.object_position[-1, :2] - GOAL) ** 2)


for strength in (0.0, 30.0):
    text = "Pick up the crate and carry it over."
    motions = rog.animate(text, crate, 8, energy=miss, strength=strength)
    gap = np.mean([np.linalg.norm(motion.object_position[-1, :2] - GOAL) for motion in motions])
    print(f"strength {strength}: the crate ends {gap:.2f} m from the goal")
