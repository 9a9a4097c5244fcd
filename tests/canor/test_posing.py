import contextlib

import jax
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen import InputError, canor
from jaxgen.canor.datasets.generation import creatures, sculpt
from jaxgen.canor.datasets.generation.limbs import chain
from jaxgen.canor.evaluation.evaluate import disguised
from jaxgen.canor.evaluation.metrics import Judge
from jaxgen.canor.pipeline.occupancy import SurfaceDecoder
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.scans import make_scan
from jaxgen.mesh.surface import make_shape
from tests.canor.shipped import SITTING, diagonal, dog, dog_rig, error, paws, quadruped


def shape_of(mesh):
    return make_shape(mesh.vertices, mesh.faces)[0]


def stretch(rig, blobs):
    """The log of how much the most strained hundredth of the edges have grown or shrunk."""
    a, b = rig.mesh.faces[:, :2].T
    before, after = (
        np.linalg.norm(v[a] - v[b], axis=1) for v in (rig.mesh.vertices, rig.vertices(blobs))
    )
    return np.percentile(np.abs(np.log(after / before)), 99)


@pytest.mark.parametrize("degrees", [(0, 0, 0), (0, 180, 0), (0, 130, 0), (0, 0, 90)])
def test_the_result_lies_on_a_target_wherever_it_is(degrees):
    turn = Rotation.from_euler("xyz", degrees, degrees=True)
    truth = turn.apply(dog(SITTING).vertices) + np.array([3, 1, -2])
    target = disguised(shape_of(Mesh.plain(truth, dog().faces)), np.random.default_rng(0))
    assert error(dog_rig().vertices(canor.pose_like(dog_rig(), target)), truth) < 0.015


def test_a_new_mesh_and_target_trace_nothing(caplog):
    canor.pose_like(dog_rig(), SITTING)
    mesh, target = (disguised(shape_of(m), np.random.default_rng(0)) for m in (dog(), dog(SITTING)))
    with jax.log_compiles():
        canor.pose_like(canor.make_rig(mesh, quadruped()), target)
        assert not caplog.records
        jax.jit(lambda x: -x)(1.0)
    assert caplog.records


def test_a_mesh_is_like_itself():
    assert error(dog_rig().vertices(canor.pose_like(dog_rig(), dog())), dog().vertices) < 0.003


@pytest.mark.parametrize(
    "name", ["cloud.ply", "cloud.obj", "cloud.xyz", "normals.xyz", "vertices.ply"]
)
def test_a_point_cloud_serves_as_a_target(tmp_path, name):
    truth = dog(SITTING)
    points, normals = shape_of(truth).sample(6000, np.random.default_rng(0))
    if name.endswith(".xyz"):
        table = np.c_[points, normals] if name == "normals.xyz" else points
        np.savetxt(tmp_path / name, table, delimiter=", ", header="X, Y, Z", comments="")
    else:
        trimesh.PointCloud(truth.vertices if name == "vertices.ply" else points).export(
            tmp_path / name
        )
    posed = dog_rig().vertices(canor.pose_like(dog_rig(), tmp_path / name))
    assert error(posed, truth.vertices) < 0.02


def test_estimated_normals_face_outward():
    shape = shape_of(dog())
    points, normals = shape.sample(4000, np.random.default_rng(0))
    scan = make_scan(points)
    truth = dict(zip(map(tuple, points), normals, strict=True))
    agreement = np.array(
        [truth[tuple(p)] @ n for p, n in zip(scan.points, scan.normals, strict=True)]
    )
    assert (agreement > 0.7).mean() > 0.9
    assert scan.areas.sum() == pytest.approx(shape.areas.sum(), rel=0.25)
    with pytest.raises(InputError, match="needs 200 distinct points"):
        make_scan(np.tile(points[:50], (10, 1)))


def test_a_target_in_other_units_gives_its_pose_and_a_notice():
    truth, notes = dog(SITTING), []
    blobs = canor.pose_like(
        dog_rig(), Mesh.plain(truth.vertices * 100, truth.faces), notify=notes.append
    )
    posed = dog_rig().vertices(blobs)
    assert "times the rig's size" in notes[0]
    assert error(posed - posed.mean(axis=0), truth.vertices - truth.vertices.mean(axis=0)) < 0.025


@pytest.mark.slow
def test_blobs_without_a_model_fit_a_bent_rod_and_refuse_the_networks():
    rod = sculpt.surface(chain("rod", None, [(0, 0, -1), (0, 0, 1)], [0.12, 0.06], 1.5), 0.03)
    x, y, z = rod.vertices.T
    bent = rod.moved(np.c_[x, 2 - (2 - y) * np.cos(z / 2), (2 - y) * np.sin(z / 2)])
    rig = canor.make_rig(Mesh.plain(rod.vertices, rod.faces), "none")
    target = Mesh.plain(bent.vertices, bent.faces)
    assert error(rig.vertices(canor.pose_like(rig, target)), bent.vertices) < 0.01
    with pytest.raises(InputError, match="leave out `fit=False`"):
        canor.pose_like(rig, target, fit=False)
    with pytest.raises(InputError, match="no decoder for `decode_mesh`"):
        canor.decode_mesh(rig, rig.rest)


def test_a_lifted_paw_bends_its_leg_and_leaves_the_others():
    rig = dog_rig()
    (paw, _), *others = paws(rig)
    placed, drag = np.arange(24) == paw, 0.1 * diagonal(rig.mesh.vertices)
    edit = rig.rest._replace(position=rig.rest.position + drag * np.outer(placed, (0, 0.6, 0.5)))
    blobs = canor.follow(rig, edit, placed, np.zeros(24, bool))
    assert np.array_equal(blobs.position[paw], edit.position[paw])
    assert stretch(rig, blobs) < stretch(rig, edit)
    before, after = (
        x[1:] - x[rig.armature.parents[1:]] for x in (rig.armature.joints, rig.bones(blobs)[1])
    )
    np.testing.assert_allclose(
        *(np.linalg.norm(x, axis=1) for x in (before, after)), atol=0.03 * drag
    )
    moved = np.linalg.norm(rig.vertices(blobs) - rig.mesh.vertices, axis=1)
    assert all(moved[sole].max() < 1e-4 * drag for _, sole in others)
    assert (moved > 0.02 * drag).mean() < 0.2


def test_a_lifted_trunk_takes_the_legs_along():
    rig = dog_rig()
    placed = np.arange(24) == np.linalg.norm(rig.frame.inward(rig.rest.position), axis=1).argmin()
    edit = rig.rest._replace(position=rig.rest.position + np.outer(placed, (0, 0.1, 0)))
    lifted = rig.vertices(canor.follow(rig, edit, placed, placed)) - rig.mesh.vertices
    assert all(lifted[sole, 1].mean() > 0.05 for _, sole in paws(rig))


def test_a_pose_carries_to_another_animal():
    shape = sculpt.surface(creatures.quadruped(np.random.default_rng([99, 0])), 0.04)
    other = canor.make_rig(
        Mesh.plain(shape.vertices[:, ::-1] * (-7, 7, 7), shape.faces), quadruped()
    )
    sitting = canor.pose_like(dog_rig(), dog(SITTING))
    carried = canor.carry_pose(dog_rig(), sitting, other)

    def rise(rig, blobs):
        """Of the line from the hind legs' tops to the front ones', in degrees."""
        rest = rig.frame.inward(rig.mesh.vertices)
        trunk = [
            (np.abs(rest[:, 2] - z) < 0.08) & (np.abs(rest[:, 1]) < 0.15) for z in (0.15, -0.2)
        ]
        lines = [
            p[trunk[0]].mean(0) - p[trunk[1]].mean(0)
            for p in (rig.frame.inward(rig.vertices(blobs)), rest)
        ]
        return np.degrees(np.subtract(*(np.arctan2(y, z) for _, y, z in lines)))

    assert rise(dog_rig(), sitting) > 25
    assert rise(other, carried) == pytest.approx(rise(dog_rig(), sitting), abs=8)
    assert stretch(other, carried) < 1.3 * stretch(dog_rig(), sitting)
    with pytest.raises(InputError, match="name no parts"):
        canor.carry_pose(dog_rig(), sitting, canor.make_rig(dog(), "none"))


@pytest.mark.slow
def test_the_decoded_surface_is_closed_and_lies_on_a_far_and_turned_target():
    truth = Rotation.from_euler("y", 90, degrees=True).apply(dog(SITTING).vertices) + 2
    target = Mesh.plain(truth, dog().faces)
    mesh = canor.decode_mesh(dog_rig(), canor.pose_like(dog_rig(), target), cells=96)
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert solid.is_watertight and solid.volume > 0
    judge = Judge(shape_of(dog()), shape_of(target), matched=False, samples=20_000)
    assert judge(shape_of(mesh), skinned=False)["iou"] > 0.88


@pytest.mark.slow
def test_decoding_follows_scales_and_survives_no_opacity():
    rig = dog_rig()
    decoder = SurfaceDecoder(rig)
    grown = rig.rest._replace(position=1.3 * rig.rest.position, scale=1.3 * rig.rest.scale)
    meshes = [decoder(blobs, cells=64) for blobs in (rig.rest, grown)]
    small, large = (trimesh.Trimesh(mesh.vertices, mesh.faces).volume for mesh in meshes)
    assert large / small == pytest.approx(1.3**3, rel=0.1)
    with contextlib.suppress(InputError):
        assert np.isfinite(
            decoder(rig.rest._replace(opacity=np.zeros(24)), cells=32).vertices
        ).all()


@pytest.mark.slow
def test_outliers_are_dropped_and_a_part_or_a_box_gets_a_warning():
    rng, truth = np.random.default_rng(0), dog(SITTING)
    points = shape_of(truth).sample(10_000, rng)[0]

    def posed(target):
        notes = []
        blobs = canor.pose_like(dog_rig(), target, notify=notes.append)
        return dog_rig().vertices(blobs), any("doesn't lie well" in note for note in notes)

    vertices, warned = posed(Mesh.cloud(np.vstack([points, rng.uniform(-1, 1, (300, 3))]), None))
    assert error(vertices, truth.vertices) < 0.015 and not warned
    box = trimesh.creation.box([0.3] * 3)
    assert posed(Mesh.plain(box.vertices, box.faces))[1]
    for axis in (0, 2):
        assert posed(Mesh.cloud(points[points[:, axis] > np.median(points[:, axis])], None))[1]
