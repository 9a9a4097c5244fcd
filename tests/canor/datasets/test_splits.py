import numpy as np
import pytest
import trimesh

from jaxgen.canor.datasets.individual import animated, shared_out
from jaxgen.canor.datasets.splits import aligned, split
from jaxgen.geometry.transforms import Y, about

NAMES = [f"pets/cat_{index}" for index in range(20)]


def boot(name, length, scale=1.0):
    """A bar along z with a post at its front."""
    bar = trimesh.creation.box((0.6, 0.6, length))
    post = trimesh.creation.box((0.5, 2, 1)).apply_translation((0, 1.2, length / 2 - 0.6))
    mesh = bar + post
    return animated(name, scale * mesh.vertices[None], mesh.faces, ["rest"])[0]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_sideways_individual_is_turned_back(quarters):
    boots, notes = [boot(f"boot_{i}", 3 + i / 5) for i in range(4)], []
    given = [*boots[:3], boots[3].turned(about(Y, quarters * np.pi / 2))]
    for found, wanted in zip(aligned(given, notes.append)[0], boots, strict=True):
        np.testing.assert_allclose(found.frames[0].vertices, wanted.frames[0].vertices, atol=1e-9)
    assert len(notes) == 1 and "boot_3" in notes[0]


def test_a_copy_in_other_units_follows_its_twin():
    boots = [boot("a", 2), boot("b", 3.5), boot("c", 6), boot("big_b", 3.5, scale=100)]
    overlaps = aligned(boots, print)[1]
    assert split([one.name for one in boots], overlaps, {"test": ["b"]})["test"] == [1, 3]


def test_twins_stay_together_when_hashes_choose():
    overlaps = np.maximum(np.kron(np.eye(10), np.full((2, 2), 0.95)), 0.4)
    members = split(NAMES, overlaps, {})
    assert {home: len(some) for home, some in members.items()} == {
        "train": 14, "validation": 2, "test": 4,
    }  # fmt: skip
    assert all(index ^ 1 in some for some in members.values() for index in some)


def test_a_category_of_look_alikes_is_still_split_whatever_the_order():
    overlaps = np.full((20, 20), 0.9)
    forward, backward = (
        {names[index] for index in split(names, overlaps, {})["test"]}
        for names in (NAMES, NAMES[::-1])
    )
    assert len(forward) == 3 and forward == backward


@pytest.mark.parametrize("seed", range(10))
def test_frames_are_shared_out_in_full(seed):
    rng = np.random.default_rng(seed)
    lengths, most = rng.integers(1, 30, rng.integers(1, 12)), rng.integers(2, 90)
    chosen = shared_out(lengths, most)
    assert sum(len(set(some)) for some in chosen) == min(most, lengths.sum())
    assert chosen[0][0] == 0 and all((c < n).all() for c, n in zip(chosen, lengths, strict=True))
