import numpy as np
import pytest
import trimesh

from jaxgen.canor import Blobs
from jaxgen.canor.datasets.generation.limbs import chain
from jaxgen.canor.datasets.generation.sculpt import surface
from jaxgen.canor.pipeline.binding import bind
from jaxgen.mesh.surface import make_shape


def round_blobs(centres, sizes):
    count = len(centres)
    scale = np.broadcast_to(np.reshape(sizes, (-1, 1)), (count, 3))
    return Blobs(np.array(centres, float), np.tile(np.eye(3), (count, 1, 1)), scale, np.ones(count))


def dense(shape, blobs, **options):
    joints, weights = bind(shape, blobs, **options)
    table = np.zeros((len(joints), len(blobs.position)))
    np.put_along_axis(table, joints, weights, axis=1)
    np.testing.assert_allclose(table.sum(axis=1), 1)
    assert (table >= 0).all()
    return table


@pytest.fixture(scope="module")
def hairpin():
    """Two legs that nearly touch, joined only at the top."""
    joints = [(-0.08, -1, 0), (-0.08, 0, 0), (0.08, 0, 0), (0.08, -1, 0)]
    return surface(chain("pin", None, joints, [0.06] * 4), 0.015)


LEGS = [(x, y, 0) for x in (-0.08, 0.08) for y in (-0.85, -0.45)] + [(0, -0.05, 0)]


def test_weights_are_smooth_and_keep_to_their_leg(hairpin):
    table, (x, y, _) = dense(hairpin, round_blobs(LEGS, 0.15)), hairpin.vertices.T
    assert table[(x < 0) & (y < -0.4), 2:4].max() < 0.01
    assert table[(x > 0) & (y < -0.4), :2].max() < 0.01
    assert np.abs(table[hairpin.faces[:, 0]] - table[hairpin.faces[:, 1]]).max() < 0.15
    assert 0.3 < table[(x < 0) & (np.abs(y + 0.65) < 0.01), 0].mean() < 0.7


def test_a_tail_beside_a_large_blob_stays_the_tails(hairpin):
    """By distance alone, the thigh's blob would win the tail's tip."""
    centres = [
        (-0.08, -0.85, 0),
        (-0.08, -0.35, 0),
        (0, -0.02, 0),
        (0.08, -0.25, 0),
        (0.08, -0.6, 0),
    ]
    blobs = round_blobs(centres, [0.22, 0.12, 0.1, 0.1, 0.1])
    x, y, _ = hairpin.vertices.T
    tip = (x > 0) & (y < -0.9)
    radii = np.linalg.norm(hairpin.vertices[tip, None] - blobs.position, axis=2) / blobs.scale[:, 0]
    assert (radii.argmin(axis=1) == 0).all()
    assert dense(hairpin, blobs)[tip, 4].min() > 0.9


def test_separate_parts_are_bound_to_what_they_lie_by(hairpin):
    parts = [trimesh.Trimesh(hairpin.vertices, hairpin.faces)] + [
        trimesh.creation.icosphere(1, 0.02).apply_translation(place)
        for place in [(-0.15, -0.9, 0), (3, -0.9, 0)]
    ]
    whole = trimesh.util.concatenate(parts)
    shape = make_shape(np.vstack([whole.vertices, [(0, 5, 0)]]), whole.faces)[0].without_strays()
    table, (x, y, _) = dense(shape, round_blobs(LEGS, 0.15)), shape.vertices.T
    assert table[(x < -0.145) & (y < -0.8), 0].min() > 0.9
    assert table[x > 2, 2].min() > 0.9 and np.ptp(table[x > 2], axis=0).max() == 0
    assert table[y > 4, 4] > 0.9


def test_a_box_of_twelve_triangles_is_bound_at_each_end():
    box = trimesh.creation.box((0.2, 0.2, 2))
    shape = make_shape(box.vertices, box.faces)[0]
    table = dense(shape, round_blobs([(0, 0, z) for z in (-0.8, -0.3, 0.3, 0.8)], 0.2))
    assert (table.argmax(axis=1) == np.where(shape.vertices[:, 2] < 0, 0, 3)).all()


def test_rigid_parts_keep_a_door_apart_from_its_cabinet():
    cabinet, door = trimesh.creation.box(), trimesh.creation.box((1, 1, 0.05))
    whole = cabinet + door.apply_translation((0, 0, 0.53))
    shape = make_shape(whole.vertices, whole.faces)[0]
    blobs = round_blobs([(0, 0, 0.55), (0, 0.3, -0.1), (0, -0.3, -0.1), (0, 0, -0.5)], 0.3)
    blobs = blobs._replace(scale=np.vstack([(0.4, 0.4, 0.015), blobs.scale[1:]]))
    on_door = dense(shape, blobs, rigid_parts=True)[:, 0]
    np.testing.assert_allclose(on_door, shape.vertices[:, 2] > 0.502, atol=0.05)
