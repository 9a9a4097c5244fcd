"""Slots of their own, and categories that a trained model gains."""

import dataclasses

import jax
import numpy as np
import pytest

from jaxgen import physcene, training
from jaxgen.diffusion import Level
from jaxgen.physcene.model.extension import extended, merged
from jaxgen.physcene.model.slots import dealt
from tests.support import scene_of, thing


def held(counts, own, slots):
    category, rank, present = dealt(np.array(counts), np.array(own), slots)
    return [(c, r) if used else None for c, r, used in zip(category, rank, present, strict=True)]


def test_an_own_slot_stays_empty_until_the_common_ones_are_full():
    assert held([0, 2, 1], [1, 1, 0], 5) == [None, (1, 0), (1, 1), (2, 0), None]
    assert held([0, 0, 3], [1, 1, 0], 4) == [None, (2, 2), (2, 0), (2, 1)]
    assert held([2, 0, 2], [0, 0, 0], 3) == [(0, 0), (0, 1), (2, 0)]


def test_every_object_gets_one_slot_while_there_are_any():
    rng = np.random.default_rng(0)
    for _ in range(300):
        counts, own = rng.integers(4, size=6), rng.multinomial(rng.integers(11), [1 / 6] * 6)
        found = list(filter(None, held(counts, own, 10)))
        assert len(found) == len(set(found)) == min(counts.sum(), 10)
        assert all(rank < counts[category] for category, rank in found)


def test_only_common_pieces_get_slots_and_an_example_uses_them():
    bed, desk, safe = thing("bed_0", 1, 1, 2, 2), thing("desk_0", 3, 1), thing("safe_0", 4, 3, 0.4)
    rooms = [scene_of(bed, desk)] * 3 + [scene_of(bed)] * 6 + [scene_of(desk, safe)]
    catalogue = physcene.measure_catalogue(rooms, "test", own_slots=3)
    assert {kind.name: kind.own for kind in catalogue.categories} == {
        "bed": (1,), "desk": (1,), "safe": (0,),
    }  # fmt: skip
    config = training.with_settings(physcene.Config(), ["model.slots=4", "model.own_slots=3"])
    layout = physcene.make_example(rooms[-1], config, catalogue).layout
    assert layout.present.tolist() == [False, True, True, False]
    assert layout.boxes.size[1:3, 0] == pytest.approx([1, 0.4])


def test_new_categories_and_rooms_leave_what_a_model_knew_as_it_was(homes):
    piano = thing("piano_0", 2, 0.32, 0.6, 1.5, yaw=np.pi / 2, height=1.2)
    hall = dataclasses.replace(scene_of(piano, thing("sofa_0", 2, 3, 1.2, 3)), room="music_room")
    old = homes.catalogue
    new = merged(old, physcene.measure_catalogue([hall], "mine"))
    assert (new.names, new.rooms) == ([*old.names, "piano"], (*old.rooms, "music_room"))
    before, after = (each.categories[old.names.index("sofa")] for each in (old, new))
    assert (after.mean, after.share) == (before.mean, (*before.share, 1.0))
    assert np.exp(after.high[1]) == pytest.approx(3, abs=1e-3)

    grown = physcene.Model(
        extended(homes.params, homes.config.model, old, new, -40), homes.config, new
    )
    floor, level = physcene.encode_plan(homes, hall.plan), Level(np.float32(0.8), np.float32(0.6))
    noisy = np.random.default_rng(0).normal(size=homes.codec.shape).astype(np.float32)
    run = jax.jit(lambda model, x: model.network.apply({"params": model.params}, x, level, floor))
    wider = run(grown, np.insert(noisy, -1, -9, axis=1)).clean
    assert np.allclose(np.delete(wider, -2, axis=1), run(homes, noisy).clean, atol=1e-3)
