import dataclasses
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxgen.canor.config import Config
from jaxgen.canor.model.trained import Statistics, init_model
from jaxgen.canor.pipeline import rig_file, rig_state
from jaxgen.canor.pipeline.pose_file import read_pose
from jaxgen.canor.pipeline.rig_file import read_rig, write_rig
from jaxgen.errors import InputError
from tests.canor.export.rigs import rig_of, same
from tests.support import contents

RIG = rig_of(obj=b"v 0 0 0 \xff")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rigs") / "deep" / "tube"
    write_rig(folder, RIG)
    return folder


@pytest.fixture
def folder(written, tmp_path):
    return shutil.copytree(written, tmp_path / "moved")


def test_a_moved_folder_gives_the_rig_back_exactly(folder):
    assert set(contents(folder)) == {
        "rig.json",
        "rig.glb",
        "rig.png",
        "rig.safetensors",
        "armature.glb",
    }
    rig = read_rig(folder)
    assert (rig.model, rig.model_name, rig.score, rig.obj) == (None, "none", 0.25, RIG.obj)
    assert same(rig.rest, RIG.rest) and same(rig.frame, RIG.frame)
    assert same((rig.joints, rig.weights), (RIG.joints, RIG.weights))
    assert same((rig.mesh.vertices, rig.mesh.faces), (RIG.mesh.vertices, RIG.mesh.faces))
    for part, own in zip(rig.mesh.parts, RIG.mesh.parts, strict=True):
        np.testing.assert_equal(vars(part), vars(own))


def test_rig_json_has_a_blob_a_line_and_edited_in_place_is_a_pose(folder):
    path = folder / "rig.json"
    document = json.loads(path.read_text())
    assert document["format"] == "jaxgen.rig/1"
    assert json.loads(path.read_text().splitlines()[2].rstrip(",")) == document["blobs"][1]
    assert list(document["blobs"][1]) == ["name", "position", "rotation", "scale", "opacity"]
    assert same(read_pose(path, read_rig(folder)).blobs, RIG.rest)
    document["blobs"][1]["position"][0] += 1
    path.write_text(json.dumps(document))
    rig = read_rig(path)
    shift = rig.vertices(read_pose(path, rig).blobs) - RIG.mesh.vertices
    np.testing.assert_allclose(shift, RIG.weights[:, 1:2] * (1, 0, 0), atol=1e-6)


def test_the_model_travels_with_the_rig_and_leaves_with_it(tmp_path):
    config = Config()
    config = dataclasses.replace(config, encoder=dataclasses.replace(config.encoder, blobs=4))
    statistics = Statistics(((0.0, 0.0, 0.0),) * 4, "tubes")
    shapes = jax.eval_shape(lambda: init_model(jax.random.key(0), config, statistics))
    model = jax.tree.map(lambda leaf: np.full(leaf.shape, 0.25, np.float32), shapes)
    write_rig(tmp_path, rig_of(model=model))
    found = read_rig(tmp_path).model
    assert (found.config, found.statistics) == (config, Statistics(((0.25,) * 3,) * 4, "tubes"))
    assert same(jax.tree.leaves(found), jax.tree.leaves(model))
    (tmp_path / "model" / "model.json").unlink()
    with pytest.raises(InputError, match="model is missing"):
        read_rig(tmp_path)
    write_rig(tmp_path, RIG, force=True)
    assert not (tmp_path / "model").exists()


def test_force_replaces_a_rig_and_keeps_the_files_beside_it(folder):
    (folder / "sit.json").write_text("mine")
    with pytest.raises(InputError, match="force=True"):
        write_rig(folder, RIG)
    write_rig(folder, rig_of(score=0.75), force=True)
    assert read_rig(folder).score == 0.75
    assert contents(folder)["sit.json"] == b"mine" and len(contents(folder)) == 6


@pytest.mark.parametrize(
    ("name", "cause"), [("", "no rig"), ("rig.json", "is a file"), ("rig.json/x", "not a folder")]
)
def test_force_replaces_nothing_else(tmp_path, name, cause):
    (tmp_path / "rig.json").write_text("mine")
    with pytest.raises(InputError, match=cause):
        write_rig(tmp_path / name, RIG, force=True)
    assert contents(tmp_path) == {"rig.json": b"mine"}


def test_a_failed_write_changes_nothing(folder, monkeypatch):
    before, rename = contents(folder), Path.rename

    def failing(source, target):
        if source.parts[-2:] == ("new", "rig.png") or source.name == "new":
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    for target in (folder, folder.with_name("other")):
        with pytest.raises(InputError, match="No space"):
            write_rig(target, rig_of(score=0.75), force=True)
    assert contents(folder) == before and list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (rig_file.STATE, None, "has no rig.safetensors"),
        (rig_file.STATE, lambda content: content[:-9], "damaged"),
        (rig_file.STATE, lambda c: c[:5000] + bytes([c[5000] ^ 1]) + c[5001:], "damaged"),
        (rig_file.STATE, lambda content: content.replace(b"state/1", b"state/2"), "upgrade"),
        (
            rig_file.STATE,
            lambda _: rig_state.pack(rig_of(joints=RIG.joints + 1, skeleton=RIG.armature)),
            "damaged",
        ),
        (rig_file.BLOBS, None, "has no rig.json"),
        (rig_file.BLOBS, lambda content: content[:50], "not valid JSON"),
    ],
)
def test_damage_gets_one_message(folder, name, damage, cause):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage:
        (folder / name).write_bytes(damage(content))
    with pytest.raises(InputError, match=f"moved.*{cause}"):
        read_rig(folder)
