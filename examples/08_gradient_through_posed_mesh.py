"""Differentiate through a posed mesh: move the blobs until a dog's nose reaches a point."""

from pathlib import Path

import jax
import jax.numpy as jnp
import optax

from jaxgen import canor

dog = canor.make_rig(Path(__file__).parent / "shapes" / "dog.glb")
rig, (a, b) = dog.arrays(), dog.mesh.faces[:, :2].T
nose, feet = rig.vertices[:, 2].argmax(), rig.vertices[:, 1] < 0.02
goal = rig.vertices[nose] + jnp.array([0.1, -0.1, 0.0])


def loss(position):
    """The nose is drawn to the goal, while the feet stay and the mesh's edges resist change."""
    moves = canor.posed_vertices(rig, rig.rest._replace(position=position)) - rig.vertices
    miss = rig.vertices[nose] + moves[nose] - goal
    return miss @ miss + 30 * jnp.mean((moves[a] - moves[b]) ** 2) + jnp.mean(moves[feet] ** 2)


position, optimizer = rig.rest.position, optax.adam(3e-3)
gradient, state = jax.jit(jax.grad(loss)), optimizer.init(position)
for _ in range(200):
    updates, state = optimizer.update(gradient(position), state)
    position += updates

posed = canor.posed_vertices(rig, rig.rest._replace(position=position))
before, after = (jnp.linalg.norm(vertices[nose] - goal) for vertices in (rig.vertices, posed))
print(f"the nose was {before:.3f} m from the goal, and is {after:.3f} m from it")
print(f"the feet moved by {jnp.linalg.norm(posed - rig.vertices, axis=1)[feet].max():.3f} m")
