"""A person runs an errand in a generated home, and a robot's lidar in MuJoCo follows them."""

from pathlib import Path

import mujoco
import numpy as np

from jaxgen import act, physcene

home = physcene.read_scene(Path(__file__).parent / "scenes" / "flat.json")
(take,) = act.perform(home, "Go to the fridge and open it.")

replay = act.Replay(home, take)
model = replay.spec.compile()  # A robot could be attached to the spec first.
data, hit = mujoco.MjData(model), np.zeros(1, np.int32)

# The lidar stands on the way that the person takes, at the height of the chest.
frames = len(take.motion.joints)
lidar = np.r_[take.motion.joints[frames // 3, 0, :2], 1.25]
angles = np.radians(np.arange(0, 360, 2))
beams = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])

errors = []
for frame in range(0, frames, 15):
    replay.pose(model, data, frame / take.motion.fps)
    mujoco.mj_forward(model, data)
    points = []
    for beam in beams:
        metres = mujoco.mj_ray(model, data, lidar, beam, None, 1, -1, hit)
        if metres >= 0 and model.body(model.geom_bodyid[hit[0]]).name.startswith("person/"):
            points.append(lidar + metres * beam)
    if points:
        errors.append(np.hypot(*(np.mean(points, axis=0) - take.motion.joints[frame, 0])[:2]))
print(f"The lidar saw the person in {len(errors)} scans, {np.mean(errors):.2f} m from the pelvis.")
