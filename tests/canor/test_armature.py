"""The tree of bones, its file, and clips on it."""

import dataclasses
import functools

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from jaxgen import InputError, canor
from jaxgen.canor.datasets.generation.limbs import chain
from jaxgen.canor.editor import Session
from jaxgen.canor.model.people import BONES
from jaxgen.canor.pipeline.armature import arms
from jaxgen.canor.pipeline.armature.symmetry import MIRROR, twins_of
from jaxgen.canor.pipeline.poses.inward import inward
from jaxgen.geometry.transforms import X, Z, about
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.formats.ply import ply_bytes
from jaxgen.mesh.parts import Mesh
from tests.canor.shipped import (
    diagonal,
    dog,
    dog_rig,
    error,
    paws,
    person_rig,
    quadruped,
    sculpted,
    sides,
)
from tests.mesh.gltf_reader import Glb


@functools.cache
def bug_rig():
    """Six legs, a head and a long tail."""
    middle = [(0, 0.45, z) for z in (-1.3, -0.45, 0.45, 0.65, 0.85)]
    limbs = chain("trunk", None, middle, [0.04, 0.14, 0.14, 0.07, 0.12])
    for index, z in enumerate((-0.36, 0, 0.36)):
        leg = [(0.08, 0.45, z), (0.45, 0.5, 1.3 * z), (0.6, 0, 1.6 * z)]
        limbs += sides(f"leg{index}", "trunk_1", leg, [0.05, 0.04, 0.035])
    return canor.make_rig(sculpted(limbs, 0.025))


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (dog_rig, {"spine_1", "tail_1", "front_leg_2.L", "hind_leg_2.R"}),
        (person_rig, {"mixamorig:Hips", "mixamorig:LeftForeArm", "mixamorig:RightToeBase"}),
        (bug_rig, {"spine_2", "tail_3", "leg_a_2.L", "leg_c_2.R"}),
    ],
)
@pytest.mark.slow
def test_a_symmetric_mesh_gets_one_mirrored_tree_inside_it(make, names, tmp_path):
    rig = make()
    bones, vertices = rig.armature, rig.mesh.vertices
    assert names < set(bones.names) and len(set(bones.names)) == len(bones.names)
    assert bones.parents[0] == -1 and all(0 <= p < i for i, p in enumerate(bones.parents) if i)
    assert rig.surface[0].contains(bones.joints).mean() >= 0.9
    np.testing.assert_allclose(bones.joints[bones.twins] * MIRROR, bones.joints, atol=0.005)
    left = [name.endswith(".L") or "Left" in name for name in bones.names]
    assert (bones.tips[left, 0] > 0).all()
    weights = rig.skin @ np.eye(len(bones.names))[bones.bone_of_blob]
    gaps, images = KDTree(vertices).query(vertices * MIRROR)
    assert np.abs(weights - weights[images][:, bones.twins])[gaps < 1e-5].max() < 0.02
    canor.write_rig(tmp_path, rig)
    glb = Glb((tmp_path / "armature.glb").read_bytes())
    (skin,) = glb.json["skins"]
    assert [glb.json["nodes"][joint]["name"] for joint in skin["joints"]] == list(bones.names)
    np.testing.assert_allclose(glb.triangles("mesh"), vertices[rig.mesh.faces], atol=1e-5)
    assert canor.read_rig(tmp_path).armature.names == bones.names


@pytest.mark.slow
def test_a_persons_joints_are_where_the_figure_bends():
    bones = person_rig().armature
    joints = dict(zip((name.partition(":")[2] for name in bones.names), bones.joints, strict=True))
    truth = {
        "LeftForeArm": (0.46, 1.42, 0),
        "RightLeg": (-0.1, 0.5, 0),
        "LeftFoot": (0.11, 0.08, 0),
    }
    assert max(np.linalg.norm(joints[name] - place) for name, place in truth.items()) < 0.08


@pytest.mark.parametrize("seed", range(20))
def test_twins_are_mutual(seed):
    places = np.random.default_rng(seed).normal(size=(11, 3))
    assert np.array_equal(twins_of(places)[twins_of(places)], range(11))
    assert twins_of(np.vstack([places, places * MIRROR]))[:11].tolist() == list(range(11, 22))


def test_an_arm_whose_blobs_are_out_of_order_is_mended():
    rig = person_rig()
    points, blobs = rig.frame.inward(rig.mesh.vertices), inward(rig).rest
    blobs = canor.Blobs(*blobs, rig.rest.scale * rig.frame.scale, rig.rest.opacity)
    joints = rig.frame.inward(rig.armature.joints)[rig.armature.bone_of_blob]
    assert arms.mended(blobs, joints, points, rig.skin) is None
    wrong, arm = joints.copy(), [BONES.index(name) for name in ("LeftForeArm", "LeftHand")]
    wrong[arm] = joints[arm[::-1]]
    np.testing.assert_allclose(arms.mended(blobs, wrong, points, rig.skin)[1], joints, atol=0.06)


@pytest.fixture(scope="module")
def asset(tmp_path_factory):
    """The dog in centimetres, with a shape key, two horns that are a mesh apart, and a prop."""
    builder, points = Builder(), 100 * dog().vertices
    top = points[points[:, 1].argmax()] * (0, 1, 1)
    cones = (trimesh.creation.cone(1.5, 12, transform=np.eye(4)[[0, 2, 1, 3]]) for _ in "LR")
    horns = trimesh.util.concatenate(
        [c.apply_translation(top + x * X - (0, 6, 0)) for c, x in zip(cones, (3, -3), strict=True)]
    )
    key = "fat", 0.5, points * (0.2, 0, 0)
    nodes = [builder.node("body", mesh=builder.mesh("body", points, dog().parts, [key]))]
    for name, mesh in (("horns", horns), ("Sword [2]", trimesh.creation.box((4, 90, 4)))):
        own = Mesh.plain(mesh.vertices, mesh.faces)
        nodes.append(builder.node(name, mesh=builder.mesh(name, own.vertices, own.parts)))
    builder.show(builder.node("all", nodes, scale=np.full(3, 0.01)))
    builder.write(path := tmp_path_factory.mktemp("asset") / "a.glb")
    return path


def test_meshes_and_shape_keys_are_kept_a_prop_is_left_out_and_horns_stay_rigid(asset, tmp_path):
    canor.write_rig(tmp_path, canor.make_rig(asset, quadruped(), without=["sword [2]"]))
    canor.write_armature(tmp_path / "a.glb", rig := canor.read_rig(tmp_path))
    glb = Glb((tmp_path / "a.glb").read_bytes())
    body, horns = glb.json["meshes"]
    assert (body["name"], horns["name"]) == ("body", "horns")
    assert (body["weights"], body["extras"]["targetNames"]) == ([0.5], ["fat"])
    (primitive,) = body["primitives"]
    base, key = (glb.array(x["POSITION"]) for x in (primitive["attributes"], *primitive["targets"]))
    np.testing.assert_allclose(base, dog().vertices, atol=1e-6)
    np.testing.assert_allclose(key, dog().vertices * (0.2, 0, 0), atol=1e-6)
    on_horns = (rig.skin @ np.eye(len(rig.armature.names))[rig.armature.bone_of_blob])[len(base) :]
    assert on_horns.max(axis=1).min() == 1
    with pytest.raises(InputError, match=r"no mesh is on a node 'axe'; it has body, horns, Sword"):
        canor.make_rig(asset, without=["axe"])


def test_a_pose_like_a_target_keeps_the_bones_lengths():
    rig = person_rig()
    session = Session(rig)
    session.mirrored = True
    session.turn(rig.armature.names.index("mixamorig:LeftArm"), -1.4 * Z)
    blobs = canor.pose_like(rig, Mesh.plain(truth := rig.vertices(session.blobs), rig.mesh.faces))
    assert error(rig.vertices(blobs), truth) < 0.01
    joints, above = (rig.armature.joints, rig.bones(blobs)[1]), rig.armature.parents[1:]
    before, after = (np.linalg.norm(x[1:] - x[above], axis=1) for x in joints)
    np.testing.assert_allclose(after, before, atol=0.01)  # A joint may give a little.


def trot(rig, count=12):
    """The body bobs on three planted paws, and the fourth swings."""
    blob, sole = paws(rig)[0]
    size, poses = diagonal(rig.mesh.vertices), []
    for share in np.sin(np.linspace(0, np.pi, count)):
        session, start = Session(rig), rig.mesh.vertices[sole].mean(axis=0)
        session.pins = {int(rig.armature.bone_of_blob[blob]) for blob, _ in paws(rig)}
        session.pull(0, root := rig.armature.joints[0], root - (0, 0.02 * size * share, 0))
        session.drop()
        session.pull(
            rig.armature.bone_of_blob[blob], start, start + share * size * np.array([0, 0.07, 0.06])
        )
        poses.append(session.blobs)
    return canor.Clip("Trot", np.arange(count) / 30, poses)


@pytest.fixture(scope="module")
def trotting(tmp_path_factory):
    clip = trot(dog_rig())
    canor.write_armature(path := tmp_path_factory.mktemp("clip") / "trot.glb", dog_rig(), clip)
    return path, [dog_rig().vertices(pose) for pose in clip.poses]


@pytest.mark.slow
def test_a_creatures_own_clip_comes_back_as_rotations(trotting, tmp_path):
    (path, truth), rig = trotting, dog_rig()
    canor.write_armature(tmp_path / "a.glb", rig, clip := canor.animate(rig, path, clip="trot"))
    glb = Glb((tmp_path / "a.glb").read_bytes())
    (animation,) = glb.json["animations"]
    paths = [channel["target"]["path"] for channel in animation["channels"]]
    assert animation["name"] == "Trot" and paths.count("rotation") == len(paths) - 1
    for time, vertices in zip(clip.times, truth, strict=True):
        assert (
            error(glb.triangles("mesh", time).reshape(-1, 3), vertices[dog().faces.ravel()]) < 0.003
        )


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_folder_of_frames_is_a_clip(trotting, tmp_path, shuffled):
    truth = trotting[1][3:6]
    for number, vertices in zip((8, 9, 10), truth, strict=True):
        order = np.roll(np.arange(len(vertices)), number * shuffled)
        mesh = Mesh.plain(vertices[order], np.argsort(order)[dog().faces])
        (tmp_path / f"frame{number}.ply").write_bytes(ply_bytes(mesh))
    poses = canor.animate(dog_rig(), tmp_path).poses
    assert max(map(error, map(dog_rig().vertices, poses), truth)) < 0.006


@pytest.mark.slow
def test_another_animals_clip_keeps_planted_feet_on_the_floor(trotting):
    tall = dog().vertices * (4, 4, 3) + np.minimum(dog().vertices - 0.2, 0) * (0, 2, 0)
    rig = canor.make_rig(Mesh.plain(tall @ about(np.eye(3)[1], np.pi / 2).T, dog().faces))
    moves = (
        np.array([rig.vertices(x) for x in canor.animate(rig, trotting[0]).poses])
        - rig.mesh.vertices
    )
    (_, swinging), *planted = paws(dog_rig())
    height = np.ptp(tall[:, 1])
    assert (moves + rig.mesh.vertices)[..., 1].min() > tall[:, 1].min() - 0.01 * height
    assert max(np.abs(moves[:, sole].mean(axis=1)).max() for _, sole in planted) < 0.015 * height
    assert (moves[6, swinging].mean(axis=0)[:2] > 0.05 * height).all()


def test_a_wrong_clip_a_still_and_another_body_plan_are_named(trotting, asset):
    for rig, path, clip, message in [
        (dog_rig(), trotting[0], "Fly", "no clip 'Fly'.*its clips are Trot"),
        (dog_rig(), asset, None, "it has no animation"),
        (person_rig(), trotting[0], None, "it is a creature with 4 legs, and the rig is a person"),
    ]:
        with pytest.raises(InputError, match=message):
            canor.animate(rig, path, clip=clip)
    with pytest.warns(UserWarning, match="`animate` takes a clip"):
        canor.pose_like(dog_rig(), trotting[0])


def test_a_rig_with_no_stored_armature_grows_one():
    bones = dataclasses.replace(dog_rig(), skeleton=None).armature
    assert len(bones.limbs_of("leg")) == 4 and bones.names[0] == "spine_1"
