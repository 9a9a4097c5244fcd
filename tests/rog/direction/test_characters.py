import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen import rog
from jaxgen.errors import InputError
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP
from jaxgen.rog.body.skeleton import OFFSETS
from jaxgen.rog.datasets.readers.people import read_captures
from jaxgen.rog.datasets.readers.poses import forward_kinematics
from jaxgen.rog.evaluation import directed
from jaxgen.rog.pipeline.characters.bones import find_joints
from tests.mesh.gltf_reader import Glb
from tests.rog.direction.people import SCHEMES, boxes, humanoid, skeleton
from tests.support import ROOT

LIMBS = {1: 6, 4: 7, 7: 8, 16: 11, 18: 12, 20: 13, 2: 16, 5: 17, 8: 18, 17: 21, 19: 22, 21: 23}
"""ROG's joints, and the bones of `skeleton` that they are."""


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("droop", [0, 0.8])
def test_the_limbs_are_found_by_any_names_or_none_in_a_t_pose_or_an_a_pose(scheme, droop):
    assert find_joints(*skeleton(scheme, droop))[list(LIMBS)].tolist() == list(LIMBS.values())
    offsets = rog.Character(humanoid(scheme, droop)).offsets
    np.testing.assert_allclose(offsets[[18, 20], 0], (0.27, 0.25), atol=0.015)


def test_a_character_in_centimetres_is_scaled_and_one_that_is_no_person_is_refused():
    with pytest.warns(UserWarning, match="158 m tall, so it is scaled to 1.75"):
        giant = rog.Character(humanoid(size=100))
    np.testing.assert_allclose(
        giant.offsets, rog.Character(humanoid(size=1.75 / 1.58)).offsets, atol=1e-4
    )
    with pytest.raises(rog.NoSkinError):
        rog.Character((ROOT / "examples/shapes/dog.glb").read_bytes())
    with pytest.raises(InputError, match="cut short"):
        rog.Character(humanoid()[:3000])


@pytest.mark.slow
def test_a_character_keeps_its_own_skin_and_meets_the_object_and_the_floor(shipped, tmp_path):
    character, mug = rog.Character(humanoid("unreal", 0.8, 0.85)), boxes((0, 0, 0, 0.08, 0.08, 0.1))
    (motion,) = rog.animate("Pick up the mug.", mug, model=shipped, character=character)
    np.testing.assert_allclose(motion.offsets, character.offsets, atol=1e-6)
    assert directed.gaps_to_object(motion)[-1].min() < 0.05 and motion.object_position[-1, 2] > 0.5
    rog.write_glb(tmp_path / "a.glb", motion, character=character)
    glb, names = Glb((tmp_path / "a.glb").read_bytes()), skeleton("unreal")[0]
    assert [x["name"] for x in glb.json["animations"]] == ["motion"]
    assert "jumper" in [x["name"] for x in glb.json["materials"]] and "person" not in glb.named
    for frame in (0, 80, len(motion.joints) - 1):
        world = glb.world(frame / 30)
        bones = np.array([world[glb.named[name]][:3, 3] for name in names]) @ Z_UP_FROM_Y_UP.T
        np.testing.assert_allclose(
            bones[list(LIMBS.values())], motion.joints[frame, list(LIMBS)], atol=1e-3
        )
        assert abs(glb.triangles("body", frame / 30)[..., 1].min()) < 0.03
    open_hand, fist = (np.linalg.norm(bones[i + 2] - bones[i]) for i in (13, 23))
    assert fist < 0.95 * open_hand
    with pytest.raises(InputError, match="not made for this character"):
        rog.write_glb(tmp_path / "b.glb", motion, character=rog.Character(humanoid()))


@pytest.fixture(scope="module")
def stroll():
    """Any smooth motion of the 24 joints will do."""
    time = np.linspace(0, 1, 31)[:, None, None]
    angles = 0.25 * np.sin(4 * time + np.random.default_rng(0).uniform(0, 6, (24, 3)))
    angles[:, [0, 10, 11, 22, 23]] = 0
    angles[:, 0] = Rotation.from_quat([0.5] * 4).as_rotvec()
    rotations = Rotation.from_rotvec(angles.reshape(-1, 3)).as_quat().reshape(31, 24, 4)
    root = time[:, 0] * (1, 0, 0) + (0, 0, 1)
    joints = forward_kinematics(root, rotations, np.array(OFFSETS))
    return rog.Motion.alone(joints, rotations, np.array(OFFSETS), ""), angles


@pytest.mark.parametrize("kind", ["bvh", "crlf.BVH", "smpl", "smplx"])
def test_captures_are_read_from_bvh_and_from_amass(stroll, tmp_path, kind):
    motion, angles = stroll
    if kind.lower().endswith("bvh"):
        rog.write_bvh(path := tmp_path / f"walk.{kind}", motion)
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n" if "crlf" in kind else b"\n"))
    else:
        poses = np.pad(angles[:, :22].reshape(31, -1), ((0, 0), (0, 90 if kind == "smpl" else 99)))
        rate = {"mocap_framerate" if kind == "smpl" else "mocap_frame_rate": 30.0}
        np.savez(
            tmp_path / "walk.npz",
            poses=poses,
            trans=motion.joints[:, 0],
            betas=np.zeros(16),
            gender="male",
            **rate,
        )
    (tmp_path / "cut.bvh").write_text("HIERARCHY\nROOT a\n{\n")
    with pytest.warns(UserWarning, match="cut.bvh"):
        (capture,) = read_captures(tmp_path)
    shift = capture.motion.joints[:, :22] - motion.joints[:, :22]
    assert (
        not capture.motion.has_object and np.abs(shift - (0, 0, shift[..., 2].mean())).max() < 0.01
    )
