"""A small file of each of CANOR's format versions, from generated data. Add files; change none."""

import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxgen import canor
from jaxgen.canor.config import DataConfig
from jaxgen.canor.datasets.labels import load_labels, read_labels
from jaxgen.canor.datasets.queries import posed_frames
from jaxgen.canor.datasets.shapes import open_shapes
from jaxgen.canor.editor.shelf import Shelf
from tests.formats.test_stored import digest, waves

HERE = Path(__file__).parent


def test_rig_and_pose(tmp_path):
    rig = canor.read_rig(HERE / "rig-1")
    assert len(rig.names) == 6 and rig.mesh.vertices.shape == (42, 3)
    assert rig.mesh.parts[0].material["name"] == "skin" and rig.obj.startswith(b"mtllib")
    blobs, placed, turned = canor.read_pose(HERE / "pose-1.json", rig)
    assert (placed.nonzero()[0].tolist(), turned.nonzero()[0].tolist()) == ([0], [5])
    assert digest(rig.vertices(blobs)) == pytest.approx(-3.44602, abs=1e-4)
    canor.write_posed(tmp_path / "posed.obj", rig, [blobs])
    assert "map_Kd" in (tmp_path / "posed.mtl").read_text()


def test_model():
    def both(model, cloud):
        source = canor.encode(model, cloud)
        return source[:2], canor.decode(model, source, cloud, source.pose, cloud.points[:9] / 2)

    points = np.random.default_rng(0).uniform(-0.6, 0.6, (96, 3))
    outputs = jax.jit(both)(
        canor.load_model(HERE / "rig-1" / "model"), canor.Cloud(points, waves(96, 3))
    )
    assert [digest(part) for part in outputs] == pytest.approx([0.5717, -10.1101], abs=1e-3)


def test_shapes():
    jointed, scanned = open_shapes(HERE / "shapes-1").individuals("train")
    assert (jointed.name, jointed.clips, jointed.matched) == ("jointed", ("rest", "lift"), True)
    rest, skeleton = jointed.frames[0].vertices, jointed.skeleton
    lifted = skeleton.posed(rest, skeleton.pivots, 1, np.zeros((2, 3)))
    np.testing.assert_allclose(lifted, jointed.frames[1].vertices, atol=1e-6)
    assert np.ptp(lifted[:, 1]) == 2
    assert [len(frame.faces) for frame in scanned.frames] == [12, 19] and not scanned.matched
    assert scanned.frames[1].contains(np.array([[0, 0, 0], [0, 2.0, 0]])).tolist() == [True, False]


def test_inside_labels(tmp_path):
    """They fit the queries that are drawn today, or else the file goes by another name."""
    scanned = open_shapes(HERE / "shapes-1").individuals("train")[1]
    frames, data = posed_frames(scanned), DataConfig(queries=12, query_sets=2)
    (path,) = (HERE / "inside-1").iterdir()
    stored = read_labels(path, (2, 2, 2, 2))
    assert np.unpackbits(stored).sum() == 38
    cache = shutil.copytree(path.parent, tmp_path / "cache")
    loaded, fresh = (load_labels("", frames, data, home) for home in (cache, tmp_path / "empty"))
    np.testing.assert_array_equal(loaded, fresh)


def test_rig_with_an_armature_and_the_editors_poses():
    rig = canor.read_rig(HERE / "rig-armature-1")
    assert rig.skeleton.parents.tolist() == [-1, 0, 0, 2] and rig.skeleton.names[0] == "spine_1"
    shelf = Shelf(rig, HERE / "rig-armature-1")
    assert (shelf.names, shelf.current, shelf.pins) == (["pose", "bent"], "bent", ["spine_1"])
    assert digest(rig.vertices(shelf.read("bent"))) == pytest.approx(-26.1533, abs=1e-3)
