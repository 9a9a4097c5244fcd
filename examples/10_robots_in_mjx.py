"""Sample a room, put it in MJX, and drive many robots in it at once. It needs the `sim` extra."""

from pathlib import Path

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import shapely
from mujoco import mjx

from jaxgen import physcene

ROBOT = """
<mujoco>
  <worldbody>
    <body name="base" pos="0 0 0.17">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <geom type="sphere" size="0.15" mass="10"/>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="x" kv="50"/>
    <velocity joint="y" kv="50"/>
  </actuator>
</mujoco>
"""
ROBOTS, STEPS, SPEED = 16, 250, 1.5

plan = physcene.read_plan(Path(__file__).parent / "plans" / "bedroom.json")
(scene,) = physcene.furnish(plan, small_objects=False)
spec = mujoco.MjSpec.from_string(physcene.to_mjcf(scene, loose="none"))
spec.attach(mujoco.MjSpec.from_string(ROBOT), prefix="robot_", frame=spec.worldbody.add_frame())
spec.option.timestep = 0.01
room = spec.compile()
model = mjx.put_model(room)
axes = np.array([room.joint(f"robot_{name}").qposadr[0] for name in "xy"])
start = room.site("robot_start")


def rollout(turn):
    """Where one robot goes, if it sets off this many radians to the left of straight ahead."""
    heading = turn + 2 * np.arctan2(start.quat[3], start.quat[0])
    data = mjx.make_data(model)
    data = data.replace(
        qpos=data.qpos.at[axes].set(start.pos[:2]),
        ctrl=SPEED * jnp.stack([jnp.cos(heading), jnp.sin(heading)]),
    )

    def step(data, _):
        data = mjx.step(model, data)
        return data, data.qpos[axes]

    return jax.lax.scan(step, data, length=STEPS)[1]


paths = np.asarray(jax.jit(jax.vmap(rollout))(jnp.linspace(-1.3, 1.3, ROBOTS)))
lengths = np.linalg.norm(np.diff(paths, axis=1), axis=2).sum(axis=1)
outside = shapely.distance(plan.polygon, shapely.points(paths)).max()
print(f"the robots drove {lengths.min():.2f} m to {lengths.max():.2f} m among the furniture")
print(f"the farthest that any got through a wall is {outside:.2f} m")
