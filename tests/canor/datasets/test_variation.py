"""Skeletons, postures, and the training examples made with them."""

import dataclasses

import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jaxgen.canor.config import Config, DataConfig
from jaxgen.canor.datasets.examples import Examples
from jaxgen.canor.datasets.generation import creatures
from jaxgen.canor.datasets.generation.sculpt import sculpt
from jaxgen.canor.datasets.postures import draw_posture, find_anatomy
from jaxgen.canor.datasets.skeleton import make_skeleton
from jaxgen.canor.datasets.variation import Varier
from jaxgen.mesh.surface import half_edges
from tests.canor.datasets.sources import read

VARIED = DataConfig(reshape=0.2, bend=(0.3, 0.2, 0.1), postures=0.5)
LIMBS = creatures.quadruped(np.random.default_rng(1))


@pytest.fixture(scope="module")
def beast():
    return sculpt("beast", LIMBS, creatures.CELL)


@pytest.fixture(scope="module")
def wolf(public_shapes):
    return read(public_shapes / "quadrupeds" / "Wolf.glb", most=30)["Wolf"]


def test_turning_a_joint_turns_what_hangs_from_it_and_nothing_else(beast):
    skeleton, rest = beast.skeleton, beast.frames[0].vertices
    hip = [limb.name for limb in LIMBS].index("left_hind_0")
    angles = np.zeros((len(LIMBS), 3))
    angles[hip] = 0.5, 0.3, -0.2
    posed = skeleton.posed(rest, skeleton.pivots, 0, angles)
    share = skeleton.weights[:, hip : hip + 4].sum(axis=1, keepdims=True)
    x, y, z = (Rotation.from_rotvec(row) for row in np.diag(angles[hip]))
    turned = (y * z * x).apply(rest - skeleton.pivots[hip]) + skeleton.pivots[hip]
    np.testing.assert_allclose(posed, share * turned + (1 - share) * rest, atol=1e-5)


def test_growing_every_bone_alike_scales_the_body(beast):
    skeleton, rest, twice = beast.skeleton, beast.frames[0].vertices, np.full(len(LIMBS), 2.0)
    grown = skeleton.reshaped(rest, twice, twice)[0]
    np.testing.assert_allclose(grown, 2 * rest - skeleton.pivots[0], atol=1e-5)


def test_a_foot_that_hangs_from_the_root_is_hung_from_its_leg(beast):
    skeleton, foot = beast.skeleton, [limb.name for limb in LIMBS].index("left_hind_3")
    parents = [-1 if bone == foot else int(p) for bone, p in enumerate(skeleton.parents)]
    made = make_skeleton(
        beast.frames[0], parents, skeleton.pivots, skeleton.weights, skeleton.motions
    )
    (found,) = np.flatnonzero((made.pivots == skeleton.pivots[foot]).all(axis=1))
    assert (made.pivots[made.parents[found]] == skeleton.pivots[foot - 1]).all()


@pytest.mark.parametrize("quarters", [0, 1])
def test_a_real_skeleton_replays_its_clips(wolf, quarters):
    wolf = wolf.turned(Rotation.from_euler("y", quarters * np.pi / 2).as_matrix())
    skeleton, rest = wolf.skeleton, wolf.frames[0].vertices
    for index, frame in enumerate(wolf.frames):
        posed = skeleton.posed(rest, skeleton.pivots, index, np.zeros_like(skeleton.pivots))
        assert np.abs(posed - frame.vertices).mean() < 0.002 * np.ptp(rest)


def test_feet_stay_attached_in_new_bodies_and_postures(wolf):
    varier, rest = Varier(wolf, wolf.skeleton, VARIED), wolf.frames[0]
    a, b = half_edges(rest.faces).T
    longest = np.linalg.norm(rest.vertices[a] - rest.vertices[b], axis=-1).max()
    for seed in range(10):
        frames = varier.frames(np.random.default_rng(seed), np.zeros(4, int))
        assert np.linalg.norm(frames[:, a] - frames[:, b], axis=-1).max() < 2.5 * longest
        assert np.abs(frames[1:] - rest.vertices).max() > 0.01 * np.ptp(rest.vertices)


def test_legs_are_found_by_their_places(beast):
    anatomy = find_anatomy(beast.skeleton, beast.frames[0].vertices)
    legs = [{LIMBS[bone].name[:-2] for bone in leg} for leg in anatomy.legs]
    assert legs == [{"left_front"}, {"right_front"}, {"left_hind"}, {"right_hind"}]
    assert {LIMBS[bone].name[:-2] for bone in anatomy.tail} == {"tail"}
    person = creatures.generated("humanoid", "person", np.random.default_rng(0))
    assert find_anatomy(person.skeleton, person.frames[0].vertices) is None


def test_sitting_lowers_the_hips_and_lying_the_shoulders_too(beast):
    skeleton, rest = beast.skeleton, beast.frames[0].vertices
    anatomy, rng = find_anatomy(skeleton, rest), np.random.default_rng(0)

    def heights(vertices):
        """Of the hips and the shoulders, above their own feet."""
        y = skeleton.centres(vertices)[:, 1]
        return np.array([y[leg[0]] - y[leg[-1]] for leg in (anatomy.legs[2], anatomy.legs[0])])

    def typical(name):
        draws = (draw_posture(rng, skeleton, anatomy, name) for _ in range(9))
        poses = [heights(skeleton.posed(rest, skeleton.pivots, 0, angles)) for angles in draws]
        return np.median(poses, axis=0) / heights(rest)

    hips, shoulders = typical("sit")
    assert hips < 0.6 and shoulders > 0.85 and typical("lie").max() < 0.6


def test_an_example_depends_on_the_seed_and_its_index_alone(beast, tmp_path):
    def drawn(indices, seed=0):
        config = Config(data=VARIED)
        config = dataclasses.replace(config, train=dataclasses.replace(config.train, seed=seed))
        examples = Examples([beast], [], config, tmp_path)
        last = [examples.draw(index) for index in indices][-1]
        return np.concatenate([leaf.ravel() for leaf in jax.tree.leaves(last)])

    assert np.array_equal(drawn([5]), drawn([1, 5]))
    assert not np.array_equal(drawn([5]), drawn([6]))
    assert not np.array_equal(drawn([5]), drawn([5], seed=1))
