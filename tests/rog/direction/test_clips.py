"""Directed clips of the shipped models, judged from their joints and meshes."""

import warnings

import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import rog
from jaxgen.errors import InputError
from jaxgen.rog.evaluation import directed
from jaxgen.rog.pipeline.direction.shot import LONGEST
from tests.mesh.gltf_reader import Glb
from tests.rog.direction.people import CABINET, HANDLES, boxes, chair
from tests.support import shared

MUG = boxes((0, 0, 0, 0.08, 0.08, 0.1))
CORNER = np.array([(1, 1), (4, 1), (4, 3.5)])


@pytest.fixture
def clip(shipped):
    def make(text, prop=None, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            (motion,) = rog.animate(text, prop, model=shipped, **options)
        assert directed.jolts(motion).max() < 80 and directed.skate(motion) < 0.7
        return motion

    return make


def is_upright(joints):
    return joints[15, 2] > 1.5 and np.hypot(*(joints[15] - joints[7:9].mean(axis=0))[:2]) < 0.25


@pytest.mark.slow
def test_a_walk_keeps_to_its_path_and_its_files_have_no_object(clip, tmp_path):
    motion = clip("Walk.", path=CORNER)
    pelvis = motion.joints[:, 0, :2]
    assert directed.off_path(pelvis, CORNER).max() < 0.1 > directed.off_path(CORNER, pelvis).max()
    assert np.abs(pelvis[[0, -1]] - CORNER[[0, -1]]).max() < 0.05
    assert 0.4 < directed.step_length(motion) < 0.8 and directed.jitter(motion) < 6
    rog.write_motion(tmp_path / "a.npz", motion)
    again = rog.read_motion(tmp_path / "a.npz")
    assert not again.has_object and again.object_position.shape == (0, 3)
    np.testing.assert_allclose(again.joints, motion.joints, atol=1e-5)
    rog.write_glb(tmp_path / "a.glb", again)
    rog.write_bvh(tmp_path / "a.bvh", again)
    rog.write_png(tmp_path / "a.png", again, frames=2)
    assert "object" not in Glb((tmp_path / "a.glb").read_bytes()).named
    assert "object" not in (tmp_path / "a.bvh").read_text()


@pytest.mark.slow
def test_ways_and_distances_are_followed_at_any_frame_rate(clip):
    motion = clip("Walk 2 m, turn left, then walk 1.5 metres.", fps=60, seconds=12)
    np.testing.assert_allclose(motion.joints[-1, 0, :2], (2, 1.5), atol=0.05)
    assert motion.fps == 60 and abs(len(motion.joints) - 720) <= 1


@pytest.mark.slow
def test_seeds_differ_and_a_clip_does_not_depend_on_the_count(shipped):
    first, second = rog.animate("Walk.", None, 2, to=(3, 0), model=shipped)
    (alone,) = rog.animate("Walk.", to=(3, 0), model=shipped)
    np.testing.assert_allclose(alone.joints, first.joints, atol=1e-3)
    assert np.linalg.norm(first.joints[30:90] - second.joints[30:90], axis=-1).mean() > 0.05


@pytest.mark.parametrize(("height", "yaw"), [(0.35, 1.0), (0.6, -2.0)])
@pytest.mark.slow
def test_a_sit_starts_standing_and_ends_on_the_seat(clip, height, yaw):
    motion = clip("Sit on the chair.", chair(height, yaw))
    assert is_upright(motion.joints[0]) and directed.is_seated(motion)
    assert (
        directed.leg_inside(motion).mean() <= 0.02
        and not np.ptp(motion.object_position, axis=0).any()
    )
    knees = motion.joints[-1, 4:6, :2].mean(axis=0) - motion.joints[-1, 0, :2]
    assert knees @ (np.cos(yaw), np.sin(yaw)) > 0.25


@pytest.mark.slow
def test_the_judge_finds_a_leg_in_a_thin_seat_and_a_person_who_stands(clip):
    motion = clip("Sit down and stand up.", chair())
    assert not directed.is_seated(motion)
    motion.object_position[:] = motion.joints[:, 4] * (1, 1, 0)
    assert directed.leg_inside(motion)[0]


@pytest.mark.parametrize(("hand", "start", "end"), [(0, 0.0, 1.4), (1, 0.75, 0.0)])
@pytest.mark.slow
def test_one_hand_takes_a_mug_from_one_height_to_another(clip, hand, start, end):
    text = f"Carry the mug with your {('left', 'right')[hand]} hand."
    motion = clip(text, MUG, start_height=start, to=(2, 1, end))
    np.testing.assert_allclose(
        motion.object_position[[0, -1]], [(0, 0, start), (2, 1, end)], atol=0.01
    )
    moving = np.r_[False, np.abs(np.diff(motion.object_position, axis=0)).max(axis=1) > 1e-4]
    gaps = directed.gaps_to_object(motion)[moving]
    assert (
        gaps[:, hand].max() < 0.05 < np.median(gaps[:, 1 - hand])
        and motion.curl[moving, hand].min() > 0.5
    )
    assert motion.fixture[..., 2].max() == pytest.approx(max(start, end)) and is_upright(
        motion.joints[-1]
    )


@pytest.mark.slow
@pytest.mark.parametrize("part", HANDLES)
def test_the_hand_stays_on_the_handle_and_the_legs_clear(clip, tmp_path, part):
    (tmp_path / "a.urdf").write_text(CABINET)
    motion = clip(f"Open the {part} and shut it again.", rog.read_jointed(tmp_path / "a.urdf"))
    handle = motion.object_rotation @ HANDLES[part] + motion.object_position
    moving = np.r_[False, np.abs(np.diff(handle, axis=0)).max(axis=1) > 1e-5]
    assert np.ptp(handle[:, 0]) > 0.3 and np.abs(handle[-1] - handle[0]).max() < 1e-3
    assert (
        np.linalg.norm(motion.joints[:, 22:] - handle[:, None], axis=2).min(axis=1)[moving].max()
        < 0.05
    )
    assert not directed.leg_inside(motion).any()


@pytest.mark.slow
@pytest.mark.parametrize(("text", "height"), [("Push it.", 0), ("Pull it.", 0), ("Carry it.", 0.7)])
def test_two_hands_take_a_thing_round_a_corner_to_its_goal(clip, crate, text, height):
    path = CORNER - CORNER[0]
    motion = clip(text, crate if height else chair(), path=path, to=(*path[-1], height))
    np.testing.assert_allclose(motion.object_position[-1], (*path[-1], height), atol=0.01)
    assert directed.off_path(motion.object_position, path).mean() < 0.1
    moving = np.r_[False, np.abs(np.diff(motion.object_position, axis=0)).max(axis=1) > 1e-3]
    assert directed.gaps_to_object(motion)[moving].max() < 0.05
    assert directed.leg_inside(motion).mean() <= 0.02 and all(
        map(is_upright, motion.joints[[0, -1]])
    )


@pytest.mark.slow
def test_another_artists_chair_is_pushed_clear_of_the_legs_and_pulled_out_to_sit_on(clip, shipped):
    seat = rog.read_object(shared("cases/props/chair.glb"))
    motions = rog.animate("Push the chair.", seat, 3, model=shipped)
    inside = np.array([directed.leg_inside(motion) for motion in motions])
    assert inside.shape == (3, 180) and inside.mean() <= 0.02
    motion = clip("Pull out the chair and sit down.", seat)
    assert directed.is_seated(motion) and np.hypot(*motion.object_position[-1, :2]) > 0.4


@pytest.mark.slow
def test_what_is_carried_travels(shipped, crate):
    motions = rog.animate(
        "Pick up the crate and carry it across the room.", crate, 16, model=shipped
    )
    assert min(np.hypot(*motion.object_position[-1, :2]) for motion in motions) > 0.75


@pytest.mark.slow
def test_an_energy_steers_a_walk(clip):
    def raised(frames):
        return (jnp.square(frames.joints[:, 23, 2] - 1.5) * frames.mask).sum() / frames.mask.sum()

    plain, steered = (
        clip("Walk.", to=(3, 0), **x) for x in ({}, {"energy": raised, "strength": 30})
    )
    assert steered.joints[:, 23, 2].mean() > plain.joints[:, 23, 2].mean() + 0.3


@pytest.mark.parametrize(
    ("text", "prop", "options", "cause"),
    [
        ("Walk.", None, {"path": [(1, 1)]}, "two or more points"),
        ("Walk.", None, {"path": [(0, 0), (np.nan, 1)]}, "NaN"),
        ("Walk.", None, {"path": [(0, 0), (1,)]}, "`path` must be"),
        ("Walk.", None, {"to": (2 * LONGEST, 0)}, "over the limit of 600 s"),
        ("Walk.", None, {"to": (1, 0, 1)}, "stays on the floor"),
        ("Walk.", None, {"pace": 4}, "0.2 to 1.8"),
        ("Walk.", None, {"fps": 0}, "`fps` must"),
        ("Dance.", None, {}, "nothing that jaxgen does"),
        ("Carry the box.", None, {}, "needs an object"),
        ("Sit on it.", MUG, {}, "no seat"),
        ("Open it.", MUG, {}, "no joint"),
        ("Carry it.", MUG, {"to": (2, 0, 3)}, "out of reach"),
        ("Push it.", MUG, {"to": (2, 0, 1)}, "stays on the floor"),
    ],
)
def test_what_cannot_be_done_is_refused_by_its_cause(shipped, text, prop, options, cause):
    with pytest.raises(InputError, match=cause):
        rog.animate(text, prop, model=shipped, **options)
