"""A small file of each format version, made from generated data. Add files; never change one.

A network's expected numbers are what it gave when it was stored, so a change of meaning shows.
"""

import functools
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxgen import InputError, act, physcene, rog
from jaxgen.cli.main import main
from jaxgen.diffusion import Level
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.physcene.config import Config
from jaxgen.physcene.datasets.rooms import open_rooms
from jaxgen.physcene.pipeline.dressing.small_objects import read_tabletops
from jaxgen.physcene.train import make_job
from jaxgen.rog.datasets.clips import open_clips
from jaxgen.rog.model.classifier import Reading
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.walker import blank_track
from jaxgen.rog.store import load_network
from jaxgen.training.student import usual_steps
from tests.rog.datasets.support import assert_same_motion, synthetic_capture

HERE = Path(__file__).parent
LEVEL = Level(np.float32(0.96), np.float32(0.28))


def waves(*shape):
    return np.sin(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape)


def digest(outputs):
    values = np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(outputs)])
    return float(values @ np.cos(np.arange(len(values)) ** 1.5))


def test_plan_and_scene():
    plan, scene = (
        physcene.read_plan(HERE / "plan-1.json"),
        physcene.read_scene(HERE / "scene-1.json"),
    )
    assert scene.plan == plan and (plan.room, len(plan.doors), len(plan.windows)) == (
        "bedroom",
        1,
        1,
    )
    assert scene.objects[0] == physcene.SceneObject(
        "bed_0", "bed", (3.7502, 3.1785, 0.32845), (2.4496, 1.593, 0.6569), 3.141593
    )
    assert (len(scene.objects), scene.valid, scene.sampling.draws) == (7, True, 2)


def test_a_houses_scene_a_library_and_tabletops():
    scene = physcene.read_scene(HERE / "house-scene-1.json")
    assert [len(room.objects[0].built.moving) for room in scene.rooms] == [6, 2]
    assert scene.robot_width == 0.4 and physcene.check_house(scene).valid
    (design,) = physcene.read_library(HERE / "library-1").own
    assert (design.category, design.size) == ("dresser", pytest.approx((0.5, 1, 0.25)))
    assert read_tabletops(HERE / "tabletops-1.json").supports["desk"].counts == (1, 2)


def test_rooms():
    rooms = open_rooms(HERE / "rooms-1")
    assert rooms.sizes == {"train": 11, "validation": 1}
    for scene in rooms.scenes("train"):
        sizes = {item.category: item.size for item in scene.objects}
        assert sizes["bed"] == pytest.approx((2, 1.4, 0.8), abs=0.03) and len(scene.plan.doors) == 1


def test_rooms_with_roles():
    rooms = open_rooms(HERE / "rooms-1-roles")
    (scene,), (roles,) = rooms.scenes("train"), rooms.roles("train")
    stand = roles.names.index("nightstand_left")
    assert scene.objects[stand].category == "nightstand"
    assert scene.objects[roles.parents[stand]].category == "bed"
    with pytest.raises(InputError, match="its rooms have no roles"):
        open_rooms(HERE / "rooms-1").roles("train")


def test_motion_and_clips():
    expected = synthetic_capture(0).motion
    assert_same_motion(rog.read_motion(HERE / "motion-1.npz"), expected)
    (capture,) = open_clips(HERE / "clips-1").captures("train")
    assert_same_motion(capture.motion, expected)


def test_layout_model():
    model = physcene.load_model(HERE / "run-1" / "model")
    floor = physcene.encode_plan(model, physcene.read_plan(HERE / "plan-1.json"))
    apply = jax.jit(model.network.apply)
    estimate = apply({"params": model.params}, waves(*model.codec.shape), LEVEL, floor)
    assert digest(estimate.clean) == pytest.approx(-15.6243, abs=1e-3)


def test_a_distilled_model():
    model = physcene.load_model(HERE / "distilled-1")
    floor = physcene.encode_plan(model, physcene.read_plan(HERE / "plan-1.json"))
    apply, inputs = jax.jit(model.network.apply), (waves(*model.codec.shape), LEVEL, floor)
    found = [
        digest(apply({"params": p}, *inputs).clean) for p in (model.params, model.student.params)
    ]
    assert found == pytest.approx([-15.6241, -15.2333], abs=1e-3)
    assert usual_steps(model, "full") == 4


def test_a_model_with_slots_of_their_own():
    model = physcene.load_model(HERE / "own-slots-1")
    floor = physcene.encode_plan(model, physcene.read_plan(HERE / "plan-1.json"))
    inputs = waves(*model.codec.shape), LEVEL, floor
    found = digest(jax.jit(model.network.apply)({"params": model.params}, *inputs).clean)
    assert found == pytest.approx(-2.4965, abs=1e-3)
    assert model.catalogue.own(0).tolist() == [1, 1] and model.config.data.decorate


def test_rooms_as_arrays():
    rooms = physcene.read_rooms(HERE / "room-arrays-1.npz")
    scene = rooms.scene(1)
    assert (len(rooms), rooms.name(1), scene.valid) == (2, "plan-1_0001", True)
    assert scene.plan == physcene.read_plan(HERE / "plan-1.json")
    bed, furniture = scene.objects[0], [item for item in scene.objects if item.on is None]
    assert (bed.piece.plain.name, bed.position, bed.yaw) == (
        "bed/padded",
        (2.2721, 2.9229, 0.4106),
        -1.570796,
    )
    assert len(furniture) == 6


def test_a_run_resumes(tmp_path, capsys):
    shutil.copytree(HERE / "run-1", tmp_path / "run")
    document = read_config("physcene/smoke")
    document["model"]["width"] = 8
    document["train"] |= {"steps": 2, "learning_rate": 0.1}
    resumed = make_job(parse(Config, document), HERE / "rooms-1").run(tmp_path / "run")
    assert "resuming from step 2" in capsys.readouterr().out
    stored = physcene.load_model(HERE / "run-1")
    jax.tree.map(np.testing.assert_array_equal, resumed.params, stored.params)


@pytest.mark.parametrize(
    ("task", "inputs", "expected"),
    [
        ("rog", (waves(103, 12), LEVEL), -1.53),
        ("rog-relation", (waves(24, 24, 12), LEVEL), -57.0065),
        ("rog-evaluator", (waves(3, 24, 12),), -0.993),
    ],
)
def test_motion_networks(task, inputs, expected):
    network = load_network(HERE / f"{task}-model-1", task)
    text = network.text_features([Reading(waves(16), waves(5, 16))])[0]
    outputs = jax.jit(type(network).apply)(network, *inputs, Prompt(text, waves(3, 24), 9))
    assert digest(outputs) == pytest.approx(expected, abs=1e-3)


def test_a_recorded_batch_resumes_as_the_same_job(tmp_path, capsys):
    out = shutil.copytree(HERE / "output-1", tmp_path / "out")
    options = "--guidance none --steps 2 --no-small-objects --format json --resume --seed"
    command = ["physcene", "sample", str(HERE / "plan-1.json"), f"--out={out}", *options.split()]
    command.insert(2, f"--model={HERE / 'run-1'}")
    for seed, code in (("1", 2), ("0", 0)):
        with pytest.raises(SystemExit, match=str(code)):
            main([*command, seed])
    said = capsys.readouterr()
    assert "(seed was 0, is 1)" in said.err and "kept 1 finished" in said.out


def test_a_plan_with_a_height_and_a_room_as_objects(tmp_path):
    assert physcene.read_plan(HERE / "plan-height-1.json").height == pytest.approx(3.1)
    stored = json.loads((HERE / "objects-1" / "room_objects.json").read_text())
    physcene.write_urdf_objects(tmp_path / "a.json", physcene.read_scene(HERE / "scene-1.json"))
    today = json.loads((tmp_path / "a.json").read_text())
    assert stored["format"] == today["format"] and stored.keys() <= today.keys()
    for old, new in zip(stored["objects"], today["objects"], strict=False):
        assert old.keys() <= new.keys() and (HERE / "objects-1" / old["urdf"]).is_file()


def test_take_and_motion_of_a_person_alone():
    take = act.read_take(HERE / "take-1.npz")
    assert take.steps == [
        {"action": "open", "object": "fridge"},
        {"action": "pick_up", "object": "book"},
    ]
    assert take.joint_names[0] == "fridge_0_door_0" and take.object_position.shape == (4, 1, 3)
    assert digest([take.motion.joints, take.joint_values, take.object_position]) == pytest.approx(
        4.8866, abs=1e-3
    )
    motion = rog.read_motion(HERE / "motion-alone-1.npz")
    assert not motion.has_object and motion.fixture.shape == (1, 3, 3)
    np.testing.assert_array_equal(motion.curl, take.motion.curl)


def test_walker():
    walker = rog.load_walker(HERE / "rog-walker-model-1")
    track = jax.tree.map(lambda x: np.abs(waves(*x.shape)), blank_track(6))
    postures = jax.jit(functools.partial(rog.sample_walk, steps=2))(
        jax.random.key(0), walker, track
    )
    assert digest(postures) == pytest.approx(0.201, abs=1e-2)
