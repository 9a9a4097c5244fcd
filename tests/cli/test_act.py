import shutil

import numpy as np
import pytest

from tests.rog.direction.people import CABINET, humanoid
from tests.rog.text.support import hub_encoder
from tests.support import ROOT, contents


@pytest.fixture
def home(tmp_path):
    hub_encoder()
    shutil.copy(ROOT / "examples" / "scenes" / "flat.json", tmp_path)
    (tmp_path / "me.glb").write_bytes(humanoid())
    (tmp_path / "cabinet.urdf").write_text(CABINET)


@pytest.mark.slow
def test_act_prints_its_steps_and_writes_a_take_that_resume_finishes(jaxgen, home, tmp_path):
    command, script = (
        "act flat.json --character me.glb --format npz,glb,bvh --out take",
        "Open the fridge.",
    )
    assert "1. open the fridge (fridge_0, fridge_0_door_" in jaxgen(command, script)
    whole = contents(tmp_path / "take")
    assert sorted(whole) == [f"take_0000.{kind}" for kind in ("bvh", "glb", "npz")]
    with np.load(tmp_path / "take" / "take_0000.npz") as file:
        frames = len(file["joints"])
        assert file["object_position"].shape == (frames, 0, 3) and file["joint_values"].shape == (
            frames,
            1,
        )
        assert (file["format"], file["fps"], file["step_action"].tolist()) == (
            "jaxgen.take/1",
            30,
            ["open"],
        )
    assert "--force" in jaxgen(command, script, code=2)
    assert "another scene, script" in jaxgen(command, "Sit down.", "--resume", code=2)
    (tmp_path / "take" / "take_0000.glb").unlink()
    jaxgen(command, '[{"action": "open", "object": "fridge"}]', "--resume")
    assert contents(tmp_path / "take") == whole
    assert ".orig" not in jaxgen(command, "Walk 1 m.", "--force")


@pytest.mark.slow
def test_rog_sample_takes_a_path_a_urdf_and_a_character(jaxgen, home, tmp_path):
    jaxgen("rog sample Walk. --fps 24 --format npz --out walk --path", "(0, 0), (1,0); -1 ,1")
    with np.load(tmp_path / "walk" / "motion_0000.npz") as file:
        assert file["fps"] == 24 and np.abs(file["joints"][-1, 0, :2] - (-1, 1)).max() < 0.05
    command = "rog sample --object cabinet.urdf --character me.glb --scale 0.9 --out door"
    assert "1.26 m tall" in jaxgen(command, "Open the door.")
    assert b"mixamorig:Hips" in contents(tmp_path / "door")["motion_0000.glb"]


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("act flat.json", "Sing, and go to the piano.", "step 1, go to the piano"),
        ("act flat.json", "", "empty"),
        ("act plan.json", "Sit.", "plan.json"),
        ("act flat.json --character cabinet.urdf", "Sit.", "cabinet.urdf"),
        ("act flat.json --format mp4", "Sit.", "unknown format"),
        ("rog sample --path 1,1", "Walk.", "--path must be two or more"),
        ("rog sample --to 1,nan", "Walk.", "--to holds NaN"),
        ("rog sample --to here", "Walk.", "--to takes metres"),
        ("rog sample", "Carry the box.", "give its mesh as --object"),
        ("rog sample --object me.glb", "Open it.", "no joint"),
    ],
)
def test_a_mistake_gets_one_message_and_no_output(jaxgen, home, tmp_path, command, text, cause):
    assert cause in jaxgen(f"{command} --out out", text, code=2)
    assert not (tmp_path / "out").exists()
