"""CANOR's PyTorch baselines give our numbers."""

import jax
import numpy as np
import pytest

from jaxgen.canor.config import Config
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse

pytestmark = pytest.mark.slow


def test_voxels_and_their_gradient():
    from benchmarks.baselines.canor_voxels import voxelize
    from benchmarks.suites.canor_voxels import sides

    ours, theirs = sides(5, 3)
    for a, b in zip(*map(jax.tree.leaves, (ours(), theirs(voxelize)())), strict=True):
        np.testing.assert_allclose(a, b.detach().cpu(), atol=1e-3 * np.abs(a).max())


def test_the_training_loss():
    """The race checks the gradient too, which takes too long to compile for a test."""
    from benchmarks.suites.canor_training import Contest

    contest = Contest(parse(Config, read_config("canor/smoke", ["train.batch_size=2"])))
    ours, theirs = contest.losses()
    assert ours == pytest.approx(theirs, rel=1e-4)
