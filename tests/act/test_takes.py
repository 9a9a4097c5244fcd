import dataclasses
import re

import numpy as np
import pytest
import shapely
from PIL import Image

from jaxgen import act, canor, physcene, rog
from jaxgen.act.evaluation import Judge
from jaxgen.act.export.picture import posed_people
from jaxgen.errors import InputError
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP
from jaxgen.mesh.read import read_geometry
from jaxgen.rog.evaluation import directed
from tests.act.test_scripts import STEPS, TEXT
from tests.mesh.gltf_reader import Glb
from tests.physcene.support import need_mujoco
from tests.support import ROOT, scene_of, shared, thing

pytestmark = pytest.mark.optimised


@pytest.fixture(scope="module")
def take(perform):
    return perform(TEXT, notify=str)[0]


def assert_sound(scene, take):
    judge = Judge(scene, take)
    assert not judge.failed()
    assert judge.in_furniture().mean() <= 0.02 and judge.in_wall().mean() <= 0.005
    assert directed.skate(take.motion) <= 1 and directed.jolts(take.motion).max() <= 80


@pytest.mark.slow
def test_a_script_is_carried_out_in_order_through_the_home(flat, take):
    assert_sound(flat, take)
    assert take.step_action == ("go", "open", "pick_up", "go", "sit") and take.steps == STEPS
    assert np.array_equal(take.step_frames[1:, 0], take.step_frames[:-1, 1])
    places = shapely.points(take.motion.joints[take.step_frames[[0, 3], 1] - 1, 0, :2])
    rooms = [next(x.plan.room for x in flat.rooms if x.plan.polygon.contains(p)) for p in places]
    assert rooms[0] == "bedroom" and rooms[1].startswith("living")
    book = next(item for item in flat.objects if item.id == take.object_ids[0])
    np.testing.assert_allclose(take.object_position[0, 0], book.position, atol=1e-6)
    assert Judge(flat, take).hand_gaps(book.id)[-1] < 0.05 and take.joint_values[-1].max() > 1


@pytest.mark.slow
def test_the_judge_finds_a_person_who_is_elsewhere(flat, take):
    motion = dataclasses.replace(take.motion, joints=np.add(take.motion.joints, (0.6, 0.6, 0.2)))
    judge = Judge(flat, dataclasses.replace(take, motion=motion))
    assert (
        judge.failed() == [1, 2, 4] and judge.in_furniture().mean() > 0.02 < judge.in_wall().mean()
    )


@pytest.mark.slow
def test_the_files_hold_the_same_take(flat, take, tmp_path):
    act.write_take(tmp_path / "a.npz", take)
    again = act.read_take(tmp_path / "a.npz")
    assert (again.step_object, again.joint_names, again.steps) == (
        take.step_object,
        take.joint_names,
        STEPS,
    )
    act.write_glb(tmp_path / "a.glb", flat, again)
    glb, last = Glb((tmp_path / "a.glb").read_bytes()), len(take.joint_values) - 1
    start, end = glb.world(0), glb.world(last / 30)
    for name, place in (
        ("pelvis", take.motion.joints[-1, 0]),
        (take.object_ids[0], take.object_position[-1, 0]),
    ):
        np.testing.assert_allclose(Z_UP_FROM_Y_UP @ end[glb.named[name]][:3, 3], place, atol=1e-4)
    door = glb.named[take.joint_names[0]]
    cosine = (np.trace(start[door][:3, :3].T @ end[door][:3, :3]) - 1) / 2
    assert (
        np.arccos(cosine) == pytest.approx(take.joint_values[-1, 0], abs=1e-3)
        and "walls" in glb.named
    )
    with pytest.raises(InputError, match="of another scene"):
        act.write_glb(tmp_path / "b.glb", flat.rooms[0], take)
    with pytest.raises(InputError, match="take/1"):
        act.read_take(ROOT / "tests/formats/motion-1.npz")


@pytest.mark.slow
def test_the_pictures_show_the_mannequin(flat, take, tmp_path):
    act.write_png(tmp_path / "a.png", flat, take, size=(120, 100))
    act.write_gif(tmp_path / "a.gif", flat, take, size=(120, 100), every=400)
    for name in ("a.png", "a.gif"):
        red, _, blue = np.moveaxis(
            np.asarray(Image.open(tmp_path / name).convert("RGB"), int), -1, 0
        )
        assert ((blue > red + 45) & (blue > 150)).mean() > 0.003


@pytest.mark.slow
def test_a_ray_in_mujoco_meets_the_moving_person(flat, take):
    mujoco = need_mujoco()
    replay = act.Replay(flat, take)
    model = replay.spec.compile()
    data, hit = mujoco.MjData(model), np.zeros(1, np.int32)
    for frame in (100, len(take.joint_values) - 1):
        replay.pose(model, data, frame / 30)
        mujoco.mj_forward(model, data)
        above = take.motion.joints[frame, 15] + np.array([0, 0, 0.4])
        assert mujoco.mj_ray(model, data, above, np.array([0, 0, -1.0]), None, 1, -1, hit) < 0.3
        assert model.body(model.geom_bodyid[hit[0]]).name == "person/head"
        np.testing.assert_allclose(
            data.body(take.object_ids[0]).xpos, take.object_position[frame, 0], atol=1e-5
        )
    assert data.joint(take.joint_names[0]).qpos == pytest.approx(take.joint_values[-1, 0])


@pytest.mark.slow
def test_what_is_put_in_a_drawer_goes_in_with_it_and_can_be_fetched_again(flat, perform):
    script = "Pick up the remote, put it in the dresser drawer and close it. Get the remote."
    (take,) = perform(script, notify=str)
    assert_sound(flat, take)
    (_, put), (_, shut) = take.step_frames[1:3] - 1
    slid = np.linalg.norm(take.object_position[shut, 0] - take.object_position[put, 0])
    assert slid == pytest.approx(take.joint_values[put, 0], abs=1e-3) and slid > 0.15
    assert take.step_object[0] == take.step_object[3]


@pytest.mark.slow
def test_a_rooms_door_is_hung_if_the_script_names_one(flat, perform, tmp_path):
    notes = []
    (take,) = perform("Go to the bedroom and close the door.", notify=notes.append)
    assert_sound(flat, take)
    assert len(take.doors) == 1 and "starts open" in notes[0] and take.joint_values[0, 0] > 1
    act.write_glb(tmp_path / "a.glb", flat, take)
    doors = [name for name in Glb((tmp_path / "a.glb").read_bytes()).named if name[:-1] == "door_"]
    assert doors == list(take.doors)


@pytest.mark.slow
def test_a_chair_is_drawn_out_to_sit_on_and_stays_where_it_is_pushed(flat, perform):
    (take,) = perform("Sit at the table. Stand up, and push the chair back in.", notify=str)
    assert_sound(flat, take)
    away = np.linalg.norm(take.object_position[:, 0] - take.object_position[0, 0], axis=1)
    assert away[take.step_frames[0, 1]] > 0.15 > away[-1]


@pytest.mark.slow
def test_errands_vary_and_each_depends_on_its_number_alone(flat, perform):
    takes = perform(n=6, notify=str)
    assert len({take.script for take in takes}) == 6
    assert sum(not Judge(flat, take).failed() for take in takes) >= 5
    np.testing.assert_allclose(
        perform(n=2, notify=str)[1].motion.joints, takes[1].motion.joints, atol=1e-3
    )


@pytest.mark.slow
def test_names_mean_what_is_at_hand_and_a_take_has_any_frame_rate(flat, perform):
    script = (
        "Pick up a mug in the kitchen, put it in the sink, get it again and put it back. Go to the "
        "bedroom, then go to the other bedroom. Leave the bedroom. Open the kitchen cupboard."
    )
    (take,) = perform(script, notify=str, fps=24)
    assert take.step_target[1] == "kitchen_sink_0" and len(set(take.step_target[4:7])) == 3
    np.testing.assert_allclose(*take.object_position[[0, -1], 0], atol=0.03)
    assert take.step_object[-1].startswith(("counter_top", "wall_cabinet"))
    assert take.motion.fps == 24 and take.step_frames[-1, 1] <= len(take.joint_values)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("Go to the piano.", "step 1, go to the piano: the scene has no piano.*it has: .*sofa"),
        ("Go to the garage.", "has no garage; its rooms are: .*bedroom"),
        ("Walk to the sofa. Sit on the lamp.", "step 2, .*lamp.*no seat"),
        ("Lift the fridge.", "step 1, .*fridge_0: it is too heavy"),
        ("Push the bed.", "too heavy"),
        ("Put down the book.", "step 1, .*book is not held"),
        ("Open the sofa.", "no door, drawer or lid"),
        ("Stand up.", "not seated"),
    ],
)
def test_a_step_that_cannot_be_done_is_named_with_its_cause(perform, script, cause):
    with pytest.raises(InputError, match=cause):
        perform(script)


@pytest.mark.slow
def test_the_thing_that_fits_is_taken_and_a_crowded_top_has_room_at_its_edge(perform):
    def mug(name, x, size):
        return thing(name, x, 1, size, size, height=0.1, bottom=0.8, on="table_0")

    scene = scene_of(
        thing("table_0", 2.5, 1, 2, 0.4), mug("mug_0", 1.7, 0.3), mug("mug_1", 3.3, 0.1),
        thing("pedestal_0", 3, 3, 0.36, 0.36),
        thing("block_0", 3, 3, 0.18, 0.18, height=0.2, bottom=0.8, on="pedestal_0"),
    )  # fmt: skip
    (take,) = act.perform(scene, "Take the mug to the pedestal.", **perform.keywords, notify=str)
    assert take.step_object == ("mug_1", "mug_1") and not Judge(scene, take).failed()
    assert 0.14 < np.abs(take.object_position[-1, 0, :2] - 3).max() < 0.16


def test_what_is_walled_in_cannot_be_reached(perform):
    scene = scene_of(thing("bed_0", 2.5, 2, 1, 4), thing("table_0", 4.3, 2))
    with pytest.raises(InputError, match="table_0: there is no free way"):
        act.perform(scene, "Go to the table.", **perform.keywords)


@pytest.mark.slow
def test_an_animal_is_no_character(tmp_path):
    dog = ROOT / "examples/shapes/dog.glb"
    canor.write_armature(tmp_path / "rigged.glb", canor.make_rig(dog))
    for path in (dog, tmp_path / "rigged.glb"):
        with pytest.raises(InputError, match=f"{path.name}: .*humanoid"):
            act.read_character(path, notify=str)


PEOPLE = (
    "mesh2motion/male",
    "mesh2motion/mannequin_animated",
    "mesh2motion/sintel",
    "quaternius/man_casual",
)


@pytest.mark.slow
@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("name", PEOPLE)
def test_other_artists_people_hold_things_and_stand_on_the_floor(
    flat, perform, tmp_path, name, bare
):
    path = shared(f"data/people/{name}.glb")
    if bare:
        mesh, builder = read_geometry(path), Builder()
        builder.show(builder.node("me", mesh=builder.mesh("me", mesh.vertices, mesh.parts)))
        builder.write(path := tmp_path / "bare.glb")
    character = act.read_character(path, notify=str)
    (take,) = perform(
        "Take the book to the coffee table, then sit on the sofa.", character=character, notify=str
    )
    assert_sound(flat, take)
    frames = np.arange(0, len(take.joint_values), 20)
    skins = np.array([mesh.vertices for mesh in posed_people(take, frames, character)])
    assert np.abs(skins[..., 2].min(axis=1)).max() < 0.03
    gaps = np.linalg.norm(skins[:, ::7, None] - take.motion.joints[frames, None], axis=-1)
    assert gaps.min(axis=2).max() < 0.35  # No part of the skin is left behind.


def test_act_uses_the_methods_public_names_alone():
    source = "".join(path.read_text() for path in (ROOT / "jaxgen" / "act").rglob("*.py"))
    assert not re.search(r"(from|import) jaxgen\.(physcene|rog|canor)\b", source)
    for package in (physcene, rog, canor):
        used = set(re.findall(rf"\b{package.__name__[7:]}\.(\w+)", source))
        assert used and used <= set(package.__all__)
