"""The shipped models on public individuals that they were not trained on."""

import numpy as np
import pytest

from benchmarks.canor_fox import posed_fox
from jaxgen import canor
from jaxgen.canor.datasets.readers.gltf import read_gltf
from jaxgen.canor.evaluation.evaluate import evaluate
from tests.canor.shipped import diagonal, paws, quadruped

pytestmark = [pytest.mark.slow, pytest.mark.optimised]

UNSEEN = ["Bull", "Deer", "ShibaInu"]


def test_unseen_quadrupeds_meet_the_targets(public_shapes):
    animals = [
        read_gltf(public_shapes / f"quadrupeds/{name}.glb", name, frames=240) for name in UNSEEN
    ]
    methods = ["unlearned", "decoded_fit", "skinned", "skinned_fit"]
    clips = ["walk", "gallop", "eating"]
    scores = evaluate(quadruped(), animals, clips=clips, frames=3, methods=methods)["mean"]
    fitted = scores["skinned_fit"]
    assert fitted["iou"] >= 0.94 and fitted["vertex_error"] <= 1.0
    assert scores["skinned"]["iou"] >= 0.9 and scores["decoded_fit"]["iou"] >= 0.88
    assert fitted["iou"] > scores["unlearned"]["iou"]
    assert fitted["vertex_error"] < scores["unlearned"]["vertex_error"]


def test_another_artists_fox_meets_the_targets(public_shapes):
    fox = posed_fox(public_shapes / "gltf_conformance/Fox/Fox.glb")
    scores = evaluate(quadruped(), [fox], methods=["skinned", "skinned_fit"])["mean"]
    assert scores["skinned_fit"]["iou"] >= 0.87 and scores["skinned_fit"]["vertex_error"] <= 2.0
    assert scores["skinned"]["iou"] >= 0.75


@pytest.mark.parametrize("name", UNSEEN)
def test_a_real_animals_paw_follows_its_blob(public_shapes, name):
    rig = canor.make_rig(public_shapes / f"quadrupeds/{name}.glb", quadruped())
    drag = 0.1 * diagonal(rig.mesh.vertices)
    for blob, sole in paws(rig):
        position = rig.rest.position + np.outer(np.arange(24) == blob, (0, drag, 0))
        moved = (rig.vertices(rig.rest._replace(position=position)) - rig.mesh.vertices)[
            :, 1
        ] / drag
        assert moved[sole].mean() > 0.7 and (moved > 0.1).mean() < 0.25


@pytest.mark.parametrize(
    ("model", "file"), [("fish", "fish_cute/Betta"), ("humanoid", "humans/Female_Dress")]
)
def test_the_other_models_are_chosen_and_halve_the_error(public_shapes, model, file):
    path = public_shapes / f"{file}.glb"
    rig = canor.make_rig(path)
    assert rig.model_name == model and rig.frame.turn[2, 2] == 1
    individual = read_gltf(path, file, frames=60)
    scores = evaluate(rig.model, [individual], frames=4, methods=["unmoved", "skinned_fit"])["mean"]
    assert scores["skinned_fit"]["vertex_error"] < scores["unmoved"]["vertex_error"] / 2


def test_a_sideways_animal_is_turned(public_shapes):
    rig = canor.make_rig(public_shapes / "quadrupeds_farm/Vol2_Wolf.glb")
    assert rig.model_name == "quadruped" and rig.frame.turn[2, 0] == 1
