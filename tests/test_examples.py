import re

import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.mesh.gltf_reader import Glb
from tests.physcene.support import need_mujoco
from tests.rog.text.support import hub_encoder
from tests.support import ROOT, run_python

pytestmark = pytest.mark.slow


def figures(name):
    output = run_python(ROOT / "examples" / name)
    return [float(number) for number in re.findall(r"([-+\d.]+) m\b", output)]


def test_own_energy_moves_beds_from_the_door():
    plain, guided = figures("01_own_energy.py")
    assert guided > plain + 0.3


def test_furniture_moves_with_the_strength():
    east, middle, west = figures("02_vmap_strength.py")
    assert east - 0.2 > middle > west + 0.2


def test_the_gradient_through_the_sampler_agrees_with_finite_differences():
    exact, numerical = figures("03_gradient_through_sampler.py")
    assert exact > 0.5 and abs(exact - numerical) < 0.15 * exact


def test_the_robot_drives_to_a_cabinet_without_a_bump_and_opens_it():
    need_mujoco()
    output = run_python(ROOT / "examples" / "04_robot_opens_a_cabinet.py")
    driven, pressed, opened = map(float, re.findall(r"([\d.]+)(?: m\b|%)", output))
    assert driven > 0.3 and pressed < 0.001 and opened >= 95


def test_robots_in_mjx_are_stopped_by_the_room():
    need_mujoco()
    shortest, longest, outside = figures("10_robots_in_mjx.py")
    assert 0.1 < shortest < 2.5 < longest <= 3.75 and outside == 0


def test_a_lidar_in_mujoco_finds_the_person():
    need_mujoco(), hub_encoder()
    assert figures("11_robot_senses_a_person.py")[0] < 0.25


def test_own_solver_with_momentum_is_nearer_the_exact_flow():
    euler, with_momentum = figures("06_own_solver.py")
    assert 0 < with_momentum < 0.75 * euler < 0.1


def test_own_network_learns_own_rooms():
    sampled, in_the_data = figures("07_own_network_and_data.py")
    assert abs(sampled - in_the_data) < 0.15  # A desk dropped anywhere would lie 0.65 m away.


def test_own_energy_brings_the_crate_to_its_goal():
    hub_encoder()
    plain, guided = figures("05_own_energy_in_rog.py")
    assert guided < 0.4 and plain > 1


def test_a_gradient_through_the_posed_mesh_moves_the_nose_and_not_the_feet():
    before, after, feet = figures("08_gradient_through_posed_mesh.py")
    assert after < 0.2 * before and feet < 0.2 * before


def test_a_person_pushes_a_chair_from_its_place_in_the_room(tmp_path):
    hub_encoder()
    output = run_python(ROOT / "examples" / "09_person_pushes_a_chair.py", cwd=tmp_path)
    pushed, clear = map(float, re.findall(r"([-\d.]+) m\b", output))
    glb = Glb((tmp_path / "pushed_chair.glb").read_bytes())
    glb.json["animations"] = [each for each in glb.json["animations"] if each["name"] == "motion"]
    assert {"walls", "floor", "person"} <= set(glb.named) and output.split()[0] not in glb.named
    start, middle, end = (glb.triangles("object", time).reshape(-1, 3) for time in (0, 3, 5.9))
    assert pushed > 0.3 and clear > 0 and np.linalg.norm(end - start, axis=1).mean() > 0.3
    assert np.abs([start[:, 1].min(), end[:, 1].min()]).max() < 0.01
    assert KDTree(middle).query(glb.triangles("person", 3).reshape(-1, 3))[0].min() < 0.1


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNABLE = [page for page in PAGES if page.name in ("api.md", "tutorial.md")]
RUNNABLE.append(pytest.param(PAGES[0], marks=pytest.mark.optimised))


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_python_in_the_docs_runs(tmp_path, page):
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run_python("-c", "\n".join(blocks), cwd=tmp_path)
    assert blocks and (page != PAGES[0] or (tmp_path / "kitchens.png").exists())
