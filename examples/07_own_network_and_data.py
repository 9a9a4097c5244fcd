"""Your own network, trained on your own rooms by `fit`, and sampled by PhyScene's sampler."""

import tempfile

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from jaxgen import physcene, training


def study(width, depth):
    """The data: a room with a desk in the middle of its east wall."""
    outline = [[0, 0], [width, 0], [width, depth], [0, depth]]
    plan = physcene.parse_plan({"room": "study", "outline": outline})
    place, size = (width - 0.35, depth / 2, 0.375), (0.7, 1.4, 0.75)
    desk = physcene.SceneObject("desk_0", "desk", place, size, yaw=np.pi)
    return physcene.Scene(plan, (desk,), "study")


class Network(nn.Module):
    """It is called for one room, and returns what `config.diffusion.predicts` names."""

    @nn.compact
    def __call__(self, x_t, level, floor):
        h = jnp.hstack([x_t.ravel(), level.alpha, level.sigma, floor.half_size])
        h = nn.gelu(nn.Dense(128)(nn.gelu(nn.Dense(128)(h))))
        return nn.Dense(x_t.size)(h).reshape(x_t.shape)


scenes = [study(*sides) for sides in np.random.default_rng(0).uniform(3, 6, (128, 2))]
settings = ["model.slots=2", "diffusion.predicts=x0", "train.steps=1500", "train.decay_share=0.5"]
config = training.with_settings(physcene.Config(), [*settings, "train.log_every=500"])
catalogue = physcene.measure_catalogue(scenes, "my studies")
examples = [physcene.make_example(scene, config, catalogue) for scene in scenes]
data = jax.tree.map(lambda *leaves: np.stack(leaves), *examples)


def batch_at(step):
    rows = np.random.default_rng(step).integers(len(scenes), size=config.train.batch_size)
    return jax.tree.map(lambda leaf: leaf[rows], data)


task = physcene.make_task(config, catalogue, network=Network())
with tempfile.TemporaryDirectory() as workdir:
    state = training.fit(task, batch_at, config.train, workdir)

model = physcene.Model(state.params, config, catalogue, own_network=Network())
rooms = physcene.furnish(study(5.0, 4.0).plan, 16, model=model, guidance="none")
# Training mirrors and turns each room, so a desk may stand at any wall.
x, y, _ = np.array([room.objects[0].position for room in rooms]).T
gap = np.median(np.min([x, 5 - x, y, 4 - y], axis=0))
print(f"a desk's centre lies {gap:.2f} m from a wall, and 0.35 m in the data")
