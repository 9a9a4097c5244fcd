"""The default guidance's energies, a user's changes to them, and `sample_valid`."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxgen import InputError, physcene
from jaxgen.physcene.model.stock import needs_of
from jaxgen.physcene.refine.counts import is_odd, recounted
from jaxgen.physcene.refine.energies import descend
from tests.support import ROOM, arrays_of, scene_of, thing

BED, PLAN = thing("bed_0", 3, 3, 2, 1.4), physcene.parse_plan(ROOM)


@jax.jit
def _energies(model, layout, floor):
    def at(shift):
        moved = layout._replace(boxes=layout.boxes.moved(shift))
        return physcene.default_energies(model, moved, floor)

    still = jnp.zeros_like(layout.boxes.xy)
    return at(still), jax.grad(lambda shift: sum(at(shift).values()))(still)


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("", []),
        ("overlap", [thing("dog_bed_0", 1.7, 3)]),
        ("walls", [thing("dog_bed_0", 2.5, 0.3)]),
        ("doors", [thing("box_0", 1.3, 0.25, 0.4, 0.4)]),
        ("windows", [thing("floor_lamp_0", 4.6, 1.7, 0.4, 0.4, height=1.8)]),
        ("fronts", [thing("dog_bed_0", 4.3, 3, 0.4, 0.4)]),
        ("reach", [thing("dog_bed_0", 3, 1.05, 0.4, 2.05), thing("box_0", 3, 3.85, 0.4, 0.26)]),
        ("counts", [thing("toilet_0", 2, 1.2)]),
    ],
)
def test_each_fault_raises_its_own_energy_and_the_gradient_lowers_it(model, name, others):
    layout, floor = arrays_of(scene_of(BED, thing("dresser_0", 0.3, 3, 0.5), *others), model)
    values, gradient = _energies(dataclasses.replace(model, stock=None), layout, floor)
    assert [key for key, value in values.items() if value > 1e-6] == [name] * bool(name)
    if name not in ("", "counts"):
        step = 1e-2 * gradient / jnp.linalg.norm(gradient)
        after = _energies(
            dataclasses.replace(model, stock=None),
            layout._replace(boxes=layout.boxes.moved(-step)),
            floor,
        )[0]
        drop = float(values[name] - after[name])
        assert drop > 0 and (
            name == "reach" or drop == pytest.approx(float((gradient * step).sum()), rel=0.1)
        )


def test_a_user_can_weigh_replace_and_add_an_energy(model):
    layout, floor = arrays_of(scene_of(BED, thing("dog_bed_0", 1.7, 3)), model)
    needs, config = needs_of(None, layout, model.catalogue), model.config.full_guidance

    def south(layout, floor):
        return layout.boxes.xy[1, 1]

    @jax.jit
    def moves(weight):
        run = functools.partial(
            descend, layout, needs, needs.pinned, floor, model.catalogue, config, 4
        )
        changes = {"overlap": weight}, {"overlap": (south, 0.1)}, {"mine": (south, 0.1)}
        return [(run(energies=each).boxes.xy - layout.boxes.xy)[:2] for each in changes]

    usual, replaced, added = moves(1.0)
    assert usual[0, 0] - usual[1, 0] == pytest.approx(0.21, abs=1e-3) and not moves(0.0)[0].any()
    np.testing.assert_allclose(replaced, [[0, 0], [0, -0.4]], atol=1e-5)
    np.testing.assert_allclose(added, usual + replaced, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"energies": {"wall": 2.0}}, "unknown energy 'wall'.*walls"),
        ({"energies": {"walls": (1.0, 2.0)}}, "a function and its weight"),
        ({"energies": {"walls": 2.0}, "guidance": "none"}, "guidance 'full'"),
    ],
)
def test_mistaken_energies_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        physcene.furnish(PLAN, model=model, **options)


def test_one_step_on_the_chances_mends_an_odd_list(model):
    names, codec = model.catalogue.names, model.codec

    @jax.jit
    def mended(layout, floor):
        rows = codec.encode(layout, floor)
        chances = (
            0.95 * rows[:, codec.geometry_width :] / 4
            + 0.05 * np.linspace(0, 2, codec.classes) / codec.classes
        )
        chances = recounted(chances, layout, floor, model.catalogue, 1.0)
        after = codec.decode(rows.at[:, codec.geometry_width :].set(4 * chances), floor)
        return after, is_odd(after, floor, model.catalogue, True)

    for given, wanted in (
        (["desk", "dresser"], {"bed"}),
        (["bed", "dresser", "dresser"], {"bed", "dresser"}),
        (["bed", "dresser", "chair", "box"], {"bed", "dresser", "desk"}),
    ):
        objects = (thing(f"{name}_{i}", 1 + i, 2) for i, name in enumerate(given))
        layout, odd = mended(*arrays_of(scene_of(*objects), model))
        assert not odd and wanted <= {names[i] for i in layout.category[layout.present]}


@pytest.mark.slow
def test_sample_valid_is_the_commands_loop_under_jit_and_vmap(model):
    plan = physcene.parse_plan(
        ROOM | {"outline": [[0, 0], [3.2, 0], [3.2, 2.8], [0, 2.8]], "windows": []}
    )
    first = jax.random.fold_in(jax.random.key(3), 0)
    keys = jax.vmap(functools.partial(jax.random.fold_in, first))(np.arange(24))
    run = jax.jit(jax.vmap(physcene.sample_valid, (0, None, None)))
    layouts, valid = run(keys, model, physcene.encode_plan(model, plan))
    scenes, same = physcene.furnish(plan, 24, model=model, seed=3, small_objects=False), 0
    assert valid.all() and any(scene.sampling.draws > 1 for scene in scenes)
    for row, scene in enumerate(scenes):
        ours = physcene.decode_layout(
            model, jax.tree.map(lambda x, i=row: x[i], layouts), plan, pieces=True
        )
        assert ours.valid
        pairs = zip(ours.objects, scene.objects, strict=False)
        same += all(
            (a.piece == b.piece.plain or a.category in ("chair", "stool", "arm_chair"))  # Sets.
            and math.dist(a.position, b.position) < 0.01
            for a, b in pairs
        )
    assert same >= 22  # Rounding can tip a choice.


def test_the_student_stands_in_only_for_the_model_that_taught_it(model):
    from jaxgen.training import with_settings
    from jaxgen.training.student import usual_steps

    tuned = dataclasses.replace(model, params=jax.tree.map(lambda x: x + 1, model.params))
    other = dataclasses.replace(model, config=with_settings(model.config, ["diffusion.eta=0"]))
    assert usual_steps(model, "full") == usual_steps(physcene.load_model("procthor"), "full") == 4
    assert {
        usual_steps(tuned, "full"),
        usual_steps(other, "full"),
        usual_steps(model, "paper"),
    } == {24}
