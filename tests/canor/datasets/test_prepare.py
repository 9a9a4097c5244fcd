import shutil

import numpy as np
import pytest
import trimesh

from jaxgen.canor.datasets.generation.generate import generate
from jaxgen.canor.datasets.prepare import prepare
from jaxgen.canor.datasets.shapes import open_shapes
from jaxgen.errors import InputError
from tests.canor.datasets.sources import read, write_anime, write_glb, write_mesh


def test_one_individual_is_a_train_split_and_static_files_get_a_notice(tmp_path):
    write_glb(tmp_path / "zoo" / "deep" / "Wolf.v2.GLB")
    write_glb(tmp_path / "zoo" / "rock.glb", clips=0)
    notes = []
    data = prepare(tmp_path / "zoo", tmp_path / "data", notify=notes.append)
    assert data.names == {"train": ["deep/Wolf.v2"]} and data.source == "zoo"
    assert len(notes) == 1 and "rock.glb: left out" in notes[0]
    with pytest.raises(InputError, match="--force"):
        prepare(tmp_path / "zoo", tmp_path / "data")
    again = prepare(tmp_path / "zoo" / "deep" / "Wolf.v2.GLB", tmp_path / "data", force=True)
    assert again.names == {"train": ["Wolf.v2"]}


def test_sources_of_different_kinds_come_back_as_they_were_read(tmp_path):
    generate("quadruped", tmp_path / "beasts", count=1)
    cup = trimesh.creation.icosphere(1)
    cup.update_faces(cup.triangles_center[:, 1] < 0.7)
    write_mesh(tmp_path / "scans" / "pot" / "1.obj")
    write_mesh(tmp_path / "scans" / "pot" / "2.obj", mesh=cup)
    write_mesh(tmp_path / "scans" / "lone" / "1.obj")
    notes, sources = [], [tmp_path / "beasts", str(tmp_path / "scans")]
    prepare(sources, tmp_path / "data", frames=9, test=["POT"], notify=notes.append)
    data = open_shapes(shutil.move(tmp_path / "data", tmp_path / "moved"))
    assert data.names == {"train": ["beasts/quadruped_0000"], "test": ["scans/pot"]}
    assert data.source == "beasts, scans" and "2 or more frames" in notes[0]

    (beast,), (pot,) = data.individuals("train"), data.individuals("test")
    fresh = read(tmp_path / "beasts", most=9)["quadruped_0000"], read(tmp_path / "scans")["pot"]
    assert beast.matched and not pot.matched and len(pot.frames[1].rims) and pot.skeleton is None
    for stored, original in zip((beast, pot), fresh, strict=True):
        assert stored.clips == original.clips
        for a, b in zip(stored.frames, original.frames, strict=True):
            for field in ("vertices", "faces", "rims", "holes"):
                np.testing.assert_allclose(getattr(a, field), getattr(b, field), atol=1e-6)
    for field in ("parents", "pivots", "weights", "motions"):
        a, b = (getattr(one.skeleton, field) for one in (beast, fresh[0]))
        np.testing.assert_allclose(a, b, atol=1e-6)


def refusal(source, tmp_path, **options):
    with pytest.raises(InputError) as caught:
        prepare(source, tmp_path / "data", notify=lambda note: None, **options)
    assert not (tmp_path / "data").exists()
    return str(caught.value)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("fixtures/Wasp_nan_weights.glb", "weights that are NaN"),
        ("fixtures/Pig.fbx", "export them as GLB"),
        ("gltf_conformance/RiggedFigure/glTF-Draco/RiggedFigure.gltf", "Draco"),
    ],
)
def test_real_faulty_files_are_named_once(public_shapes, tmp_path, file, cause):
    (tmp_path / "zoo").mkdir()
    copy = shutil.copy(public_shapes / file, tmp_path / "zoo")
    message = refusal(tmp_path / "zoo", tmp_path)
    assert cause in message and message.count(str(copy)) == 1


def test_a_truncated_file_among_good_ones_is_named(tmp_path):
    content = write_glb(tmp_path / "zoo" / "a.glb").read_bytes()
    (tmp_path / "zoo" / "b.glb").write_bytes(content[:-40])
    assert "b.glb: the file is cut short" in refusal(tmp_path / "zoo", tmp_path)


def test_folders_without_animation_say_what_to_give(tmp_path):
    assert "no such folder" in refusal(tmp_path / "zoo", tmp_path)
    (tmp_path / "zoo").mkdir()
    assert "found no shapes" in refusal(tmp_path / "zoo", tmp_path)
    write_glb(tmp_path / "zoo" / "rock.glb", clips=0)
    assert "2 or more frames" in refusal(tmp_path / "zoo", tmp_path)


def test_mixed_kinds_need_from(tmp_path):
    write_glb(tmp_path / "zoo" / "a.glb")
    write_anime(tmp_path / "zoo" / "b_run.anime", (0, 1))
    assert "anime and gltf files" in refusal(tmp_path / "zoo", tmp_path)
    assert list(read(tmp_path / "zoo", "anime")) == ["b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "glft"}, "did you mean 'gltf'"),
        ({"kind": "urdf"}, "found no .urdf files"),
        ({"up": "x"}, "y or z"),
        ({"frames": 1}, "2 or more"),
        ({"test": ["wulf"]}, "did you mean 'wolf'"),
        ({"test": ["*"]}, "no individual is left to train on"),
        ({"without": ["*"]}, "holds no faces"),
    ],
)
def test_bad_options(tmp_path, options, cause):
    assert cause in refusal(write_glb(tmp_path / "Wolf.glb"), tmp_path, **options)


def test_two_individuals_may_not_share_a_name(tmp_path):
    sources = [write_glb(tmp_path / top / "zoo" / "a.glb").parent for top in "xy"]
    assert "2 individuals would be named 'zoo/a'" in refusal(sources, tmp_path)
