"""Do exported rooms hold still in MuJoCo, MJX and PyBullet?

It exports each furnished flat that it is given, and each of their rooms, with door leaves.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.machine import describe_machine
from jaxgen import physcene
from jaxgen.physcene.evaluation.simulation import DRIFT, SECONDS


def mjx_drift(xml: str, seconds: float = SECONDS) -> float:
    """Metres that the farthest geom moves in MJX's JAX backend."""
    import jax
    import mujoco
    from mujoco import mjx

    model = mjx.put_model(room := mujoco.MjModel.from_xml_string(xml), impl="jax")
    mujoco.mj_kinematics(room, before := mujoco.MjData(room))
    steps = round(seconds / room.opt.timestep)
    run = jax.jit(lambda data: jax.lax.fori_loop(0, steps, lambda _, d: mjx.step(model, d), data))
    after = run(mjx.make_data(model, impl="jax"))
    return float(np.linalg.norm(after.geom_xpos - before.geom_xpos, axis=1).max())


def load_in_pybullet(bullet: Any, path: Path) -> dict[str, int]:
    """The bodies of an `_objects.json`, by their ids."""
    return {
        item["id"]: bullet.loadURDF(
            str(path.parent / item["urdf"]),
            item["position"],
            item["orientation"],
            useFixedBase=item["fixed"],
            flags=bullet.URDF_USE_INERTIA_FROM_FILE,
        )
        for item in json.loads(path.read_text())["objects"]
    }


def pybullet_drift(path: Path) -> float:
    """Metres that the farthest link moves in PyBullet."""
    from pybullet_utils.bullet_client import BulletClient

    bullet = BulletClient()
    bullet.setGravity(0, 0, -9.81)
    bodies = load_in_pybullet(bullet, path).values()

    def places() -> np.ndarray:
        links = [(body, link) for body in bodies for link in range(bullet.getNumJoints(body))]
        bases = [bullet.getBasePositionAndOrientation(body)[0] for body in bodies]
        return np.array(bases + [bullet.getLinkState(*link)[0] for link in links])

    before = places()
    for _ in range(round(240 * SECONDS)):
        bullet.stepSimulation()
    return float(np.linalg.norm(places() - before, axis=1).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--rooms", type=int, default=10, help="rooms for MJX and PyBullet")
    options = parser.parse_args()
    homes = [physcene.read_scene(path) for path in options.scenes]
    rooms = [room for home in homes for room in home.rooms]
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        xml, objects = Path(folder, "a.xml"), Path(folder, "a_objects.json")
        for name, scenes in (("flats", homes), ("rooms", rooms)):
            passed = 0
            for scene in scenes:
                physcene.write_mjcf(xml, scene, door_leaves=True)
                passed += not physcene.check_mjcf(xml)
            print(f"MuJoCo: {passed} of {len(scenes)} {name} pass", flush=True)
        for room in rooms[: options.rooms]:
            physcene.write_urdf_objects(objects, room, door_leaves=True)
            drifts = mjx_drift(physcene.to_mjcf(room, door_leaves=True)), pybullet_drift(objects)
            print(
                f"{room.room}: MJX {1000 * drifts[0]:.1f} mm, PyBullet {1000 * drifts[1]:.1f} mm, "
                f"{'still' if max(drifts) <= DRIFT else 'MOVES'}",
                flush=True,
            )


if __name__ == "__main__":
    main()
