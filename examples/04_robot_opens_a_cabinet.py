"""A simple robot drives from the door to a cabinet, and opens it. It needs the `sim` extra."""

import tempfile
from pathlib import Path

import mujoco
import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from jaxgen import physcene

# A round base that slides on the floor, and a hand that slides anywhere within reach of it.
ROBOT = """
<mujoco>
  <worldbody>
    <body name="base">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <geom name="base" type="cylinder" size="0.15 0.2" pos="0 0 0.22" mass="20"/>
      <body name="hand" gravcomp="1">
        <joint name="hand_x" type="slide" axis="1 0 0"/>
        <joint name="hand_y" type="slide" axis="0 1 0"/>
        <joint name="hand_z" type="slide" axis="0 0 1"/>
        <geom size="0.03" mass="1" contype="0" conaffinity="0"/>
        <site name="grip"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="x" kp="20000" kv="1500"/>
    <position joint="y" kp="20000" kv="1500"/>
    <position joint="hand_x" kp="2000" kv="100" forcerange="-60 60"/>
    <position joint="hand_y" kp="2000" kv="100" forcerange="-60 60"/>
    <position joint="hand_z" kp="2000" kv="100" forcerange="-60 60"/>
  </actuator>
</mujoco>
"""
SPEED = 0.4  # Metres a second.


def route(floor, start, goal):
    """The shortest way, by the corners of the free floor."""
    points = np.array([start, goal, *shapely.get_coordinates(floor.buffer(-0.02, quad_segs=2))])
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(points[:, None], points), axis=2))
    shapely.prepare(floor)
    lengths = shapely.length(lines) * shapely.covers(floor, lines)
    before, path = shortest_path(lengths, indices=1, return_predecessors=True)[1], [0]
    while path[-1] != 1:
        path.append(before[path[-1]])
    return points[path]


plan = physcene.read_plan(Path(__file__).parent / "plans" / "bedroom.json")
(scene,) = physcene.furnish(plan, counts={"dresser": 1})
joint, stand = next(kv for kv in physcene.handle_stands(scene).items() if "dresser" in kv[0])
with tempfile.TemporaryDirectory() as folder:
    physcene.write_mjcf(f"{folder}/room.xml", scene)
    spec = mujoco.MjSpec.from_file(f"{folder}/room.xml")
spec.attach(mujoco.MjSpec.from_string(ROBOT), prefix="robot_", frame=spec.worldbody.add_frame())
spec.add_equality(
    type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE,
    name1="robot_grip", name2=f"{joint}_handle", active=False,
)  # fmt: skip
model = spec.compile()
data, rehearsal = mujoco.MjData(model), mujoco.MjData(model)
start = model.site("robot_start").pos[:2]
data.joint("robot_x").qpos, data.joint("robot_y").qpos = start
data.ctrl[:] = *start, 0, 0, 0.8
deepest = 0.0


def move(controls, target):
    global deepest
    steps = np.linalg.norm(target - data.ctrl[controls]) / SPEED / model.opt.timestep
    for value in np.linspace(data.ctrl[controls].copy(), target, int(steps) + 2):
        data.ctrl[controls] = value
        mujoco.mj_step(model, data)
        bumps = (data.contact.geom == model.geom("robot_base").id).any(axis=1)
        deepest = max(deepest, -data.contact.dist[bumps].min(initial=0))


def handle_at(value):
    """Where the handle is, from the base, when its joint has this value."""
    rehearsal.joint(joint).qpos = value
    mujoco.mj_kinematics(model, rehearsal)
    return rehearsal.site(f"{joint}_handle").xpos - (*stand, 0)


path = route(physcene.robot_floor(scene), start, stand)
for corner in path:
    move(np.s_[:2], corner)
move(np.s_[2:], handle_at(0))
mujoco.mj_step(model, data, nstep=250)
data.eq_active[0] = True
limit = model.joint(joint).range[1]
for value in np.linspace(0, limit, 20):
    move(np.s_[2:], handle_at(value))
mujoco.mj_step(model, data, nstep=250)

print(f"drove {shapely.LineString(path).length:.2f} m, and pressed {deepest:.4f} m into anything")
print(f"{joint} is {data.joint(joint).qpos[0] / limit:.0%} open")
