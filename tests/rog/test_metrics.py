"""Each score, on a made-up motion whose value is known."""

import dataclasses

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.transform import Rotation

from jaxgen.data.distances import frechet_distance
from jaxgen.rog import Motion
from jaxgen.rog.datasets.generation.objects import box
from jaxgen.rog.evaluation.matching import r_precision
from jaxgen.rog.evaluation.metrics import score

FRAMES = 61
CLOCK = np.arange(FRAMES)[:, None]
FACING_X = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]]).as_quat()


def statue(*, hands=(-0.23, 0, 0.3), travel=(0, 0, 0), with_person=True):
    """A column of joints over its feet, 1 m behind a box 0.4 m wide."""
    joints = np.tile([-1.0, 0, 1], (FRAMES, 24, 1))
    joints[:, [7, 10]], joints[:, [8, 11]], joints[:, 22:] = (
        (-1, 0.1, 0.03),
        (-1, -0.1, 0.03),
        hands,
    )
    path = CLOCK / (FRAMES - 1) * travel
    rotations, level = np.tile(FACING_X, (FRAMES, 24, 1)), np.tile(np.eye(3), (FRAMES, 1, 1))
    joints += with_person * path[:, None]
    return Motion(joints, rotations, np.zeros((24, 3)), *box(0.4, 0.4, 0.4), level, path, "")


def scored(motion, action=None):
    return score([motion], [action])


def test_contact_slip_and_unheld():
    assert scored(statue(hands=(-0.26, 0, 0.3)))["contact"] == 0
    sliding = statue()
    sliding.joints[:, 22:, 1] += 0.002 * CLOCK
    found = scored(sliding)
    assert (found["contact"], found["slip"], found["mdev"]) == pytest.approx((1, 2, 2))
    # At 2 cm a frame from 3 cm away, it is out of reach from the fourth step on.
    assert scored(statue(travel=(1.2, 0, 0), with_person=False))["unheld"] == pytest.approx(57 / 60)


def test_feet_lean_jitter_floor_and_collision():
    found = scored(statue(travel=(0.18, 0, 0)))
    assert (found["skate"], found["drag"], found["jitter"]) == pytest.approx((3, 3, 0), abs=1e-6)
    assert found["lean"] == pytest.approx(100 * 0.77 * 2 / 24) and found["collision"] == 0
    shaking = statue(hands=(-0.1, 0, 0.2))
    shaking.joints[::2, :, 1] += 0.001
    found = scored(shaking)
    assert (found["jitter"], found["collision"]) == pytest.approx((2, 1))
    assert found["penetration"] == pytest.approx(12, abs=1)
    assert scored(statue(travel=(0, 0, -0.02)))["floor"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("travel", "degrees", "expected"),
    [((0, 0, 0.25), 0, {"lift"}), ((0.4, 0, 0), 0, {"push"}), ((-0.4, 0, 0), 0, {"pull"}),
     ((0, 0, 0), 60, {"turn"}), ((0.2, 0, 0.18), 30, set())],
)  # fmt: skip
def test_each_action_is_told_from_the_others(travel, degrees, expected):
    turned = Rotation.from_euler("z", CLOCK / 60 * degrees, degrees=True).as_matrix()
    motion = dataclasses.replace(statue(travel=travel), object_rotation=turned)
    actions = ("lift", "overhead", "push", "pull", "turn")
    found = score([motion] * 5, actions)
    assert {action for action in actions if found[action]} == expected


def test_fid_agrees_with_the_matrix_root_and_r_precision_with_chance():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 500, 4)) @ rng.normal(size=(2, 4, 4)) + rng.normal(size=(2, 1, 4))
    first, second = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(
        first + second - 2 * linalg.sqrtm(first @ second)
    )
    assert frechet_distance(a, b) == pytest.approx(expected)
    assert r_precision(a, a, 1) == 1 and r_precision(a, b, 3) == pytest.approx(3 / 32, abs=0.03)
