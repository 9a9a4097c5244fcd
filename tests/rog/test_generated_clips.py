import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.rog import Prop
from jaxgen.rog.config import DataConfig
from jaxgen.rog.datasets.generation import tracks
from jaxgen.rog.datasets.generation.generate import Job, made_jobs, settled
from jaxgen.rog.datasets.generation.measured import measure, measure_anatomy
from jaxgen.rog.datasets.generation.objects import box
from jaxgen.rog.datasets.generation.retarget import made_draft, sources_by_action
from jaxgen.rog.datasets.readers.intermimic import read_captures
from jaxgen.rog.evaluation.metrics import score
from jaxgen.rog.model import channels
from jaxgen.rog.pipeline.assemble import assemble
from jaxgen.rog.text.sentences import ACTIONS, action_of
from tests.rog.datasets.support import real_motion_data, synthetic_capture


def walk(frames=150, period=30):
    """A track that goes 1 cm a frame while held, with a gait of this period."""
    track, clock = np.zeros((frames, tracks.BENDS.stop)), np.arange(frames)
    track[:, tracks.HELD] = held = (clock >= 20) & (clock < frames - 20)
    track[:, 0] = 0.01 * held
    track[:, tracks.FEET] = 0.2 * np.sin(2 * np.pi * clock / period)[:, None]
    return track


@pytest.mark.parametrize("wanted", [50, 80, 170, 230])
def test_a_hold_changes_length_by_whole_strides_and_keeps_its_pace(wanted):
    track = tracks.respliced(walk(), wanted)[0]
    first, last = tracks.hold_of(track)
    assert last - first == wanted - 1
    np.testing.assert_allclose(track, walk(len(track)), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_reversed_track_retraces_its_path(seed):
    track = walk()
    track[:, tracks.STEP] = np.random.default_rng(seed).normal(0, 0.03, (len(track), 3))
    there, back = tracks.path_of(track), tracks.path_of(tracks.reversed_track(track))
    np.testing.assert_allclose(
        tracks.spun(back, np.full(len(back), there[-1, 2])) + there[-1], there[::-1], atol=1e-9
    )


def test_generating_from_unlabelled_captures_is_refused():
    with pytest.raises(InputError, match=r"data\.generated=0"):
        next(made_jobs([measure(synthetic_capture(0).motion)], [None], DataConfig(generated=1)))


@pytest.mark.slow
def test_real_captures_are_fitted_to_a_small_and_a_large_box_for_every_action():
    captures = read_captures(real_motion_data(), notify=lambda line: None)[::2]
    labelled = [
        (action_of(c.motion.text, c.object_name), tracks.track_of(measure(c.motion)))
        for c in captures
    ]
    sources = sources_by_action(
        [(action, track) for action, track in labelled if track is not None]
    )
    anatomy, data, rng = (
        measure_anatomy([c.motion for c in captures]),
        DataConfig(),
        np.random.default_rng(0),
    )
    motions = []
    props = [Prop(*box(side, side, side)) for side in (0.15, 0.7) for _ in ACTIONS]
    jobs = [
        # As if captures, so that none is dropped.
        Job(
            made_draft(rng, sources[action], action, prop.surface(0), 71, data),
            prop.shape(0),
            0,
            action,
        )
        for prop, action in zip(props, 2 * ACTIONS, strict=True)
    ]
    for prop, clip in zip(props, settled(iter(jobs), anatomy, data), strict=True):
        poses = channels.decode(clip.frames.astype(np.float32))
        motions.append(assemble(poses, np.arange(210) / 3, anatomy, prop, 0, ""))
    found = score(motions, 2 * ACTIONS)
    assert [found[action] for action in ACTIONS] == [1] * 5
    assert (
        found["unheld"] < 0.01
        and found["slip"] < 2
        and found["skate"] < 1
        and found["collision"] < 0.03
    )
