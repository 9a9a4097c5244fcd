import dataclasses

import numpy as np
import pytest
import trimesh

from jaxgen import InputError, canor
from jaxgen.canor.datasets.generation import creatures, sculpt
from jaxgen.geometry.transforms import Y, about
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh
from tests.canor.shipped import diagonal, dog, dog_rig, paws, person_rig, quadruped


def strays(rig, turn=None, scale=1.0, offset=0.0):
    """How far the blobs are from the plain dog's, after undoing a change of frame."""
    places = (rig.rest.position - offset) / scale @ (np.eye(3) if turn is None else turn)
    return np.linalg.norm(places - dog_rig().rest.position, axis=1).max() / diagonal(dog().vertices)


def generated(seed):
    shape = sculpt.surface(creatures.quadruped(np.random.default_rng([99, seed])), 0.04)
    return Mesh.plain(shape.vertices, shape.faces)


def test_offset_scale_and_order_change_nothing():
    rng, mesh = np.random.default_rng(0), dog()
    order = rng.permutation(len(mesh.vertices))
    faces = np.roll(rng.permutation(np.argsort(order)[mesh.faces]), 1, axis=1)
    rig = canor.make_rig(Mesh.plain(mesh.vertices[order] * 250 + 4000, faces), quadruped())
    assert strays(rig, scale=250, offset=4000) < 1e-4
    assert np.abs(rig.skin - dog_rig().skin[order]).max() < 0.01


@pytest.mark.parametrize("degrees", [90, 180, 270, 35, 200])
def test_the_facing_is_found(degrees):
    turn = about(Y, np.radians(degrees))
    rig = canor.make_rig(Mesh.plain(dog().vertices @ turn.T, dog().faces), quadruped())
    assert strays(rig, turn) < 0.015


def test_a_new_rig_has_the_surface_that_a_read_one_welds():
    kept, welded = dog_rig().surface, dataclasses.replace(dog_rig()).surface
    np.testing.assert_equal((welded[0].faces, welded[1]), (kept[0].faces, kept[1]))
    np.testing.assert_array_equal(welded[0].vertices, kept[0].vertices)


def test_up_and_facing_can_be_given():
    mesh = Mesh.plain(dog().vertices @ Z_UP_FROM_Y_UP.T, dog().faces)
    for options in ({}, {"facing": "-Y"}):
        assert strays(canor.make_rig(mesh, quadruped(), up="Z", **options), Z_UP_FROM_Y_UP) < 0.015
    notes = []
    canor.make_rig(mesh, quadruped(), notify=notes.append)
    assert "fits the model poorly" in notes[0] and "`up`" in notes[0]
    for options, cause in [({"up": "w"}, "`up` takes"), ({"facing": "y"}, "can't face along y")]:
        with pytest.raises(InputError, match=cause):
            canor.make_rig(mesh, quadruped(), **options)


@pytest.mark.parametrize(
    "fault", ["split", "inside out", "two-sided", "repeated", "open", "stray", "speck", "floor"]
)
@pytest.mark.slow
def test_a_faulty_mesh_gets_the_same_rig(fault):
    vertices, faces = dog().vertices, dog().faces
    if fault == "split":
        vertices, faces = vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)
    elif fault == "inside out":
        faces = faces[:, ::-1]
    elif fault in ("two-sided", "repeated"):
        faces = np.vstack([faces, faces[:, ::-1] if fault == "two-sided" else faces[::3]])
    elif fault == "open":
        faces = faces[np.random.default_rng(0).random(len(faces)) > 0.02]
    else:
        size, place = {
            "stray": (0.2, (5, 3, 0)),
            "speck": (0.01, (1e5, 0, 0)),
            "floor": ((1, 0.01, 1), (0, -0.2, 0)),
        }[fault]
        box = trimesh.creation.box(np.broadcast_to(size, 3)).apply_translation(place)
        vertices, faces = (
            np.vstack([vertices, box.vertices]),
            np.vstack([faces, box.faces + len(vertices)]),
        )
    notes = []
    rig = canor.make_rig(Mesh.plain(vertices, faces), quadruped(), notify=notes.append)
    assert ["lies apart" in note for note in notes] == [True] * (fault in ("stray", "floor"))
    assert strays(rig) < 0.015
    np.testing.assert_allclose(rig.weights.sum(axis=1), 1)


@pytest.mark.parametrize("direction", np.eye(3))
def test_a_dragged_paw_follows_and_little_else_moves(direction):
    rig = dog_rig()
    drag = 0.1 * diagonal(rig.mesh.vertices)
    assert np.array_equal(rig.vertices(rig.rest), rig.mesh.vertices)
    for blob, sole in paws(rig):
        position = rig.rest.position.copy()
        position[blob] += drag * direction
        moved = (
            (rig.vertices(rig.rest._replace(position=position)) - rig.mesh.vertices)
            @ direction
            / drag
        )
        assert moved[sole].mean() > 0.7 and (moved > 0.1).mean() < 0.25
        assert all(moved[other].max() < 0.01 for index, other in paws(rig) if index != blob)


@pytest.mark.slow
def test_a_blob_names_one_part_of_every_animal():
    def parts(rig):
        return [blob for blob, _ in paws(rig)], int(rig.rest.position[:, 2].argmax())

    assert len(set(parts(dog_rig())[0])) == 4
    for seed in range(4):
        assert parts(canor.make_rig(generated(seed), quadruped())) == parts(dog_rig())


def test_the_shipped_model_that_fits_is_chosen():
    assert canor.make_rig(dog()).model_name == "quadruped"
    assert person_rig().model_name == "humanoid"


@pytest.mark.parametrize(("model", "name"), [(None, "creature"), ("none", "none")])
@pytest.mark.slow
def test_a_mesh_of_no_known_plan_gets_blobs_along_its_middle(model, name):
    ring = trimesh.creation.torus(1, 0.15)
    rig = canor.make_rig(Mesh.plain(ring.vertices, ring.faces), model)
    assert rig.model_name == name and len(rig.armature.names) > 10
    np.testing.assert_allclose(np.linalg.norm(rig.rest.position, axis=1), 1, atol=0.16)
    assert (np.bincount(rig.joints[:, 0], minlength=len(rig.names)) > 0).mean() > 0.9
