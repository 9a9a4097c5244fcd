"""The built-in designs and users' libraries, judged by trimesh and MuJoCo."""

import dataclasses
import json
import pickle

import numpy as np
import pytest
import trimesh

from jaxgen import InputError, physcene
from jaxgen.physcene.furniture.designs.built_in import furniture_designs, small_designs
from jaxgen.physcene.furniture.library import BUILT_IN, kin_of
from jaxgen.physcene.furniture.meshing import inertia_of, triangles_of
from jaxgen.physcene.pipeline.stock import margins_of
from tests.physcene.support import built, need_mujoco, write_cabinet, write_table
from tests.support import scene_of

DESIGNS = (*furniture_designs(), *small_designs())


def test_every_category_of_the_model_has_several_styles(model):
    for name in model.catalogue.names:
        assert len({d.name for d in BUILT_IN.designs(name) if d.category == name}) >= 2, name
    assert kin_of("wine_cabinet") == "shelving_unit" and kin_of("corner_side_table") == "side_table"


def test_at_any_size_a_piece_is_sound_and_stays_in_its_box():
    rng = np.random.default_rng(0)
    for design in DESIGNS:
        for size in design.size * np.exp(rng.uniform(-1.3, 1.3, (6, 3))):
            piece = design.build(tuple(size), mirrored=bool(rng.integers(2)))
            assert min(min(s.size) for link in piece.links for s in link.shapes) > 0, design
            reach = np.abs(piece.bounds - (0, 0, size[2] / 2)).max(axis=(0, 1))
            assert (reach < size / 2 + 0.005).all(), design


def test_a_scene_can_be_sent_to_another_process():
    scene = scene_of(built("dresser/drawers", 1, 2))
    assert pickle.loads(pickle.dumps(scene)) == scene


def test_masses_are_plausible():
    limits = {
        "chair": (2, 15),
        "dining_table": (15, 60),
        "fridge": (40, 130),
        "bed": (40, 160),
        "mug": (0.1, 0.6),
    }
    for category, (low, high) in limits.items():
        for design in BUILT_IN.designs(category):
            assert (
                low < sum(inertia_of(link).mass for link in design.build(design.size).links) < high
            )


def test_inertia_agrees_with_trimesh():
    link = BUILT_IN.named("counter_top/corner").build((2.0, 2.4, 0.9)).links[1]
    meshes = [trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles_of(s))) for s in link.shapes]
    mass, centre, tensor = inertia_of(link)
    for mesh, shape in zip(meshes, link.shapes, strict=True):
        mesh.density = shape.finish.density
    assert mass == pytest.approx(sum(mesh.mass for mesh in meshes))
    frame = trimesh.transformations.translation_matrix(centre)
    np.testing.assert_allclose(
        tensor, sum(m.moment_inertia_frame(frame) for m in meshes), atol=1e-9
    )


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.75, 1.3, 0.8)])
@pytest.mark.slow
def test_every_design_stands_still_and_opens_fully_in_mujoco(tmp_path, scale):
    need_mujoco()
    for first in range(0, len(DESIGNS), 20):
        objects = [
            built(
                d.name,
                6 * i,
                0,
                size=tuple(np.maximum(np.multiply(d.size, scale), d.low)),
                mirrored=scale[0] < 1,
            )
            for i, d in enumerate(DESIGNS[first : first + 20])
        ]
        objects = [dataclasses.replace(o, id=o.piece.name) for o in objects]
        physcene.write_mjcf(tmp_path / "all.xml", physcene.Scene(None, tuple(objects)))
        assert physcene.check_mjcf(tmp_path / "all.xml") == []


def test_a_folder_of_meshes_and_urdf_is_a_library(tmp_path):
    mujoco = need_mujoco()
    write_table(tmp_path / "mine" / "Tables" / "oak.obj")
    write_table(tmp_path / "mine" / "mystery.obj")
    write_cabinet(tmp_path / "mine" / "45780")
    notes = []
    library = physcene.read_library(tmp_path / "mine", only_own=True, notify=notes.append)
    assert "mystery.obj" in notes[0] and len(notes) == 1
    (table,), (cabinet,) = library.designs("dining_table"), library.designs("dresser")
    assert (table.name, cabinet.name) == ("mine:Tables/oak.obj", "mine:45780/mobility.urdf")

    dresser = built(cabinet, 0.3, 3, size=(0.5, 1.0, 0.8))
    assert sorted(link.joint.kind for link in dresser.built.moving) == ["hinge", "slide"]
    assert margins_of(dresser) == pytest.approx([0.5, 0, 0, 0], abs=0.05)
    # The chair is under the table, where a hull would throw it out.
    chair = built("chair/ladder", 2.55, 2)
    scene = scene_of(dresser, built(table, 3, 2, size=(0.9, 1.6, 0.75)), chair)
    assert physcene.check_scene(scene).valid and scene.objects[1].built.surfaces[
        0
    ].z == pytest.approx(0.75)
    for name, write in (
        ("a.xml", physcene.write_mjcf),
        ("a.urdf", physcene.write_urdf),
        ("a.json", physcene.write_scene),
    ):
        write(tmp_path / "out" / name, scene)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert physcene.check_mjcf(moved / "a.xml") == []
    assert mujoco.MjModel.from_xml_path(str(moved / "a.urdf")).njnt == 3
    assert physcene.read_scene(moved / "a.json", library=library) == scene
    with pytest.raises(InputError, match=r"unknown piece 'mine:45780.*--library"):
        physcene.read_scene(moved / "a.json")


def test_your_nightstands_also_serve_a_model_that_knows_only_side_tables(tmp_path):
    write_table(tmp_path / "nightstands" / "a.obj")
    library = physcene.read_library(tmp_path, only_own=True)
    assert library.designs("side_table") == library.designs("nightstand") == library.own


def test_an_index_sets_the_category_and_the_front(tmp_path):
    write_table(tmp_path / "a.obj")
    sizes = []
    for front in ("-y", "+x"):
        index = {
            "format": "jaxgen.library/1",
            "pieces": {"a.obj": {"category": "Desk", "front": front}},
        }
        (tmp_path / "library.json").write_text(json.dumps(index))
        (design,) = physcene.read_library(tmp_path).own
        sizes.append(design.size)
    assert design.category == "desk"
    np.testing.assert_allclose(sizes, [(0.5, 1, 0.5), (1, 0.5, 0.5)], atol=1e-6)


def test_a_bad_library_names_the_cause(tmp_path):
    write_table(tmp_path / "odd" / "mystery.obj")
    (write_cabinet(tmp_path / "cut" / "1") / "textured_objs" / "box.obj").unlink()
    (tmp_path / "none").mkdir()
    causes = {
        "odd": "unknown category",
        "cut": "box.obj' is missing",
        "none": "found no",
        "gone": "no such",
    }
    for folder, cause in causes.items():
        with pytest.raises(InputError, match=f"{folder}.*{cause}"):
            physcene.read_library(tmp_path / folder)


def test_replica_cads_pieces_open_in_mujoco(public_scenes, tmp_path):
    need_mujoco()
    designs = physcene.read_library(public_scenes / "replica_cad").own
    joints = {
        design.name.split("/")[1]: len(design.build(design.size).moving) for design in designs
    }
    assert joints == {"cabinet": 2, "chest_of_drawers": 6, "fridge": 2, "kitchen_counter": 7}
    assert [np.argmax(design.size) for design in designs] == [1, 2, 2, 1]  # Wide, or upright.
    objects = [
        built(d, 5 * i, 0, size=tuple(1.5 * np.array(d.size)), name=f"piece_{i}")
        for i, d in enumerate(designs)
    ]
    physcene.write_mjcf(tmp_path / "a.xml", physcene.Scene(None, tuple(objects)))
    assert physcene.check_mjcf(tmp_path / "a.xml") == []


def test_meshes_that_a_urdf_at_the_top_hides_are_warned_of(tmp_path):
    write_cabinet(tmp_path)
    assert len(physcene.read_library(tmp_path, notify=pytest.fail).own) == 1
    trimesh.creation.box().export(tmp_path / "sofa.stl")
    with pytest.warns(UserWarning, match=r"left out 1 of the meshes, such as sofa\.stl"):
        assert len(physcene.read_library(tmp_path).own) == 1
