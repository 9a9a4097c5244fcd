"""The shipped model, through the public API."""

import dataclasses

import jax
import numpy as np
import pytest

from jaxgen import rog
from jaxgen.diffusion import Step
from jaxgen.geometry.transforms import Z, about
from jaxgen.rog.datasets.generation.objects import table
from jaxgen.rog.evaluation.metrics import posture_distance, postures, score
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.trained import idf_of
from jaxgen.rog.sample import draw_frames
from jaxgen.rog.store import SHIPPED, load_network
from tests.rog.datasets.support import posed, world_vertices
from tests.support import ROOT, run_python

LIFT, PUSH = "Pick up the crate and carry it over.", "Push the crate."


@pytest.mark.parametrize("guidance", ["full", "paper", "none"])
@pytest.mark.slow
def test_bones_and_object_are_rigid_whatever_the_guidance(shipped, crate, guidance):
    (motion,) = rog.animate(LIFT, crate, model=shipped, seconds=5.5, guidance=guidance)
    assert motion.joints.shape == (165, 24, 3)
    turned = motion.object_rotation
    np.testing.assert_allclose(
        turned @ turned.swapaxes(1, 2), np.tile(np.eye(3), (165, 1, 1)), atol=1e-6
    )
    np.testing.assert_allclose(
        posed(motion.joints[:, 0], motion.rotations, motion.offsets)[0], motion.joints, atol=1e-5
    )


@pytest.mark.slow
def test_the_object_rests_on_the_floor_at_both_ends_and_seeds_differ(shipped, crate):
    motions = rog.animate(LIFT, crate, 4, model=shipped)
    for motion in motions:
        vertices = world_vertices(motion)
        for end in (vertices[:4], vertices[-4:]):
            assert np.ptp(end, axis=0).max() < 1e-5
            np.testing.assert_allclose(end[0, :, 2], motion.object_vertices[:, 2], atol=1e-4)
    assert min(posture_distance(postures(motions[0]), postures(other)) for other in motions[1:]) > 2
    np.testing.assert_array_equal(
        rog.animate(LIFT, crate, model=shipped)[0].joints, motions[0].joints
    )


@pytest.mark.slow
def test_a_longer_clip_goes_further_at_the_same_pace(shipped, crate):
    short, long = (
        rog.animate(PUSH, crate, 6, model=shipped, seconds=seconds) for seconds in (4, 10)
    )

    def travel(motions):
        return np.mean(
            [np.linalg.norm(np.diff(m.object_position, axis=0), axis=1).sum() for m in motions]
        )

    assert travel(long) > 1.7 * travel(short)
    paces = [score(motions, ["push"] * 6)["pace"] for motions in (short, long)]
    assert 0.7 < paces[0] / paces[1] < 1.4


@pytest.mark.slow
def test_where_a_mesh_lies_and_which_way_it_faces_do_not_matter(shipped):
    vertices, faces = table(0.5, 0.9, 0.6)
    props = rog.Prop(vertices, faces), rog.Prop(vertices @ about(Z, 0.4) + [300, -20, 5], faces)
    here, there = (rog.animate(PUSH, prop, model=shipped, guidance="none")[0] for prop in props)
    assert np.linalg.norm(here.joints - there.joints, axis=-1).mean() < 0.03
    assert np.linalg.norm(world_vertices(here) - world_vertices(there), axis=-1).mean() < 0.03


@pytest.mark.slow
def test_a_new_mesh_length_sentence_or_count_compiles_nothing(shipped, crate, caplog):
    rog.animate(LIFT, crate, model=shipped)
    with jax.log_compiles():
        text = "Drag the small table over to the wall."
        rog.animate(text, rog.Prop(*table(0.4, 0.7, 0.5)), 3, model=shipped, seconds=8.5, seed=4)
        assert not caplog.records
        jax.jit(lambda x: x + 1)(1)
    assert caplog.records


@pytest.mark.parametrize("role", ["generator", "relation", "evaluator"])
def test_the_shipped_weights_fit_their_configs(role):
    assert load_network(SHIPPED / role, "rog" if role == "generator" else f"rog-{role}").params


@pytest.mark.slow
def test_a_strange_sentence_is_warned_of(shipped, crate):
    with pytest.warns(UserWarning, match="far from any"):
        rog.animate("The stock market fell.", crate, model=shipped, guidance="none")


@pytest.mark.slow
def test_the_papers_guide_moves_the_idf_to_the_relation_models_in_the_last_steps_only(
    shipped, crate
):
    request, key = rog.encode_request(shipped, LIFT, crate, seconds=10), jax.random.key(0)
    generator, relation = shipped
    prompt = Prompt(request.relation_text, request.shape.keypoints, request.keyframes)
    frames = jax.jit(lambda: draw_frames(key, shipped, request, guided=False, steps=None))()
    shaken = generator.to_sample(frames) + 0.1 * jax.random.normal(key, frames.shape)
    step = jax.tree.map(lambda part: part[-3], generator.config.diffusion.sampling_steps())

    def field(sample):
        frames, anatomy = generator.to_frames(sample), generator.statistics.anatomy
        return relation.to_field(idf_of(frames, prompt.keypoints, anatomy, squared=False))

    guided = jax.jit(rog.paper_guide(shipped, request)(lambda key, noisy, step: noisy))
    target = relation.denoiser(prompt)(key, step.now.alpha * field(shaken), step)
    before, after = (np.mean((field(x) - target) ** 2) for x in (shaken, guided(key, shaken, step)))
    assert after < 0.6 * before
    np.testing.assert_array_equal(
        guided(key, shaken, Step(step.now, step.next, step.remaining + 1)), shaken
    )


@pytest.mark.slow
def test_a_text_scale_of_zero_ignores_the_sentence(shipped, crate):
    config = shipped.generator.config
    config = dataclasses.replace(
        config, diffusion=dataclasses.replace(config.diffusion, text_scale=0.0)
    )
    model = shipped._replace(generator=dataclasses.replace(shipped.generator, config=config))
    lift, push = (
        rog.animate(text, crate, model=model, guidance="none")[0] for text in (LIFT, PUSH)
    )
    np.testing.assert_allclose(lift.joints, push.joints, atol=1e-5)


@pytest.mark.slow
def test_one_and_four_devices_give_the_same_clips(shipped, crate, tmp_path):
    script = f"""
import jax, numpy, sys
from jaxgen import rog
assert jax.device_count() == 4
clips = rog.animate({LIFT!r}, rog.read_object("examples/objects/crate.obj"), 5)
numpy.save(sys.argv[1], [clip.joints for clip in clips])
"""
    run_python("-c", script, tmp_path / "four.npy", cwd=ROOT, JAX_NUM_CPU_DEVICES="4")
    ours = [clip.joints for clip in rog.animate(LIFT, crate, 5, model=shipped)]
    np.testing.assert_allclose(np.load(tmp_path / "four.npy"), ours, atol=1e-3, rtol=0)
