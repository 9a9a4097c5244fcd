"""What a shot asks of the body, before any network draws it."""

import numpy as np
import pytest
import shapely

from jaxgen import rog
from jaxgen.errors import InputError
from jaxgen.rog.pipeline.direction.shot import in_track, in_world
from jaxgen.rog.pipeline.direction.timing import footsteps
from tests.rog.direction.people import CABINET, HANDLES, boxes, chair


def test_a_tracks_frame_is_undone():
    curves, poses = (
        np.random.default_rng(0).normal(size=(9, 3)),
        np.random.default_rng(1).normal(size=(9, 4)),
    )
    np.testing.assert_allclose(in_track(curves, in_world(curves, poses)), poses, atol=1e-12)
    np.testing.assert_allclose(
        in_world(np.array([1, 0, np.pi / 2]), np.array([2, 0, 5])), (1, 2, 5)
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_route_goes_through_the_doorway_and_keeps_clear(seed):
    random = np.random.default_rng(seed)
    gap = random.uniform(0.5, 2.7)
    free = shapely.box(0, 0, 6, 4) - (
        shapely.box(2.9, 0, 3.1, 4) - shapely.box(0, gap, 6, gap + 0.7)
    )
    start, end = random.uniform((0.5, 0.5), (2.4, 3.5)), random.uniform((3.6, 0.5), (5.5, 3.5))
    line = shapely.LineString(rog.Ground(free).route(start, end))
    assert free.buffer(-0.2).contains(line) and line.length < 8
    shut = rog.Ground(free - shapely.box(2.9, 0, 3.1, 4))
    assert np.isinf(shut.distances(start, end))


@pytest.mark.parametrize("pace", [0.25, 0.6, 1.4])
def test_the_pace_is_kept_and_the_feet_take_turns(pace):
    shot = rog.Shot(pace=pace)
    shot.walk([(8, 0)])
    cues = shot.cues()
    speeds = np.linalg.norm(np.diff(cues["curve"][:, :2], axis=0), axis=1) * 30
    assert (
        speeds.max() == pytest.approx(pace, rel=0.03) and np.abs(np.diff(speeds)).max() * 30 < 1.3
    )
    aloft = footsteps(cues["curve"], cues["stepping"], shot.rng) > 0
    frames, feet = np.nonzero(np.diff(aloft.astype(int)).T > 0)
    assert not aloft.all(axis=0).any() and np.diff(feet).all()
    assert np.diff(cues["curve"][frames, 0]).max() < 0.8 and frames[-1] > 0.85 * shot.frames


@pytest.mark.parametrize(("height", "yaw"), [(0.35, 0.3), (0.45, 2.0), (0.6, -2.5)])
def test_a_seat_and_its_open_side_are_found_at_any_heading(height, yaw):
    (seat, *_) = rog.find_seats(rog.Thing("chair", chair(height, yaw)))
    ahead = np.array([np.cos(yaw), np.sin(yaw)])
    assert seat.height == pytest.approx(height, abs=0.01) and np.cos(seat.facing - yaw) > 0.99
    np.testing.assert_allclose(seat.edge, 0.25 * ahead, atol=0.04)


@pytest.mark.parametrize("size", [(0.1, 0.1, 0.45), (1, 1, 0.9), (0.6, 0.6, 0.1)])
def test_a_post_a_high_table_and_a_step_have_no_seat(size):
    with pytest.raises(InputError, match="it has no seat"):
        rog.find_seats(rog.Thing("thing", boxes((0, 0, 0, *size))))


@pytest.mark.parametrize(("part", "opened"), [("door", -np.pi / 2), ("drawer", 0.35)])
def test_a_handle_is_found_by_its_shape_or_its_name(tmp_path, part, opened):
    (tmp_path / "a.urdf").write_text(CABINET)
    leaf = rog.read_jointed(tmp_path / "a.urdf").leaf([part])
    assert leaf.has_handle and leaf.opened == pytest.approx(opened)
    np.testing.assert_allclose(leaf.grip, HANDLES[part], atol=0.03)
    np.testing.assert_allclose(leaf.outward, (1, 0, 0), atol=0.01)
