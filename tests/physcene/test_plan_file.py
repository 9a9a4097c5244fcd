import json

import chex
import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.physcene import encode_plan, parse_plan, read_plan, read_plans
from jaxgen.physcene.plans.plan_file import plan_document
from tests.support import L_SHAPE, ROOM, moved_plan


def respellings(document, rng):
    """The same room, written in every other way."""
    ring = np.array(document["outline"], float)
    shares = np.sort(rng.uniform(0.05, 0.95, (len(ring), 2, 1)), axis=1)
    between = ring[:, None] + shares * (np.roll(ring, -1, axis=0) - ring)[:, None]
    dense = np.concatenate([ring[:, None], between], axis=1).reshape(-1, 2)
    for outline in (ring[::-1], [*ring, ring[0]], np.roll(dense, 4, 0), np.repeat(ring, 2, 0)):
        yield document | {"outline": np.array(outline).tolist()}
    yield document | {
        "doors": [{"from": d["to"], "to": d["from"]} for d in document["doors"][::-1]]
    }
    yield moved_plan(document, 0, scale=1000) | {"units": "mm"}
    yield moved_plan(document, 0, scale=1 / 0.3048) | {"units": "Feet"}
    yield document | {"room": " Bedroom", "holes": None}


@pytest.mark.parametrize("seed", range(12))
def test_every_spelling_of_a_room_gives_the_same_arrays(model, seed):
    rng = np.random.default_rng(seed)
    doors = [*ROOM["doors"], {"from": [0, 1], "to": [0, 1.9]}]
    document = ROOM | {"doors": doors} | ({"outline": L_SHAPE, "windows": []} if seed % 2 else {})
    if seed > 1:
        document = moved_plan(
            document, rng.uniform(-4, 4), rng.uniform(-1, 1, 2) * 10 ** (seed / 2)
        )
    expected = encode_plan(model, parse_plan(document))
    for other in respellings(document, rng):
        chex.assert_trees_all_equal(encode_plan(model, parse_plan(other)), expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_in_any_unicode_read_the_same(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps(ROOM, indent=2), encoding, newline="\r\n")
    assert read_plan(tmp_path / "a.json") == parse_plan(ROOM)


def test_a_written_plan_reads_back_the_same():
    plan = parse_plan(ROOM | {"holes": [[[2, 2], [2.5, 2], [2.5, 2.5]]]})
    assert parse_plan(json.loads(json.dumps(plan_document(plan)))) == plan


@pytest.mark.parametrize(
    ("changes", "area", "walls"),
    [
        ({"outline": [[0, 0], [5, 0], [5.4, 0], [5, 0], [5, 4], [0, 4]]}, 20, 4),
        ({"outline": [[0, 0], [5, 0], [5, 4], [0, 4], [0.0005, -0.0005]]}, 20, 4),
        ({"outline": [[0, 0], [5, 0], [5, 4.004], [4.99, 3.99], [5.004, 4], [0, 4]]}, 20, None),
        ({"holes": [[[2, 2], [3, 2], [3, 3], [2, 3]]]}, 19, 8),
        ({"holes": [[[-1, 3], [1, 3], [1, 5], [-1, 5]]]}, 19, 6),
    ],
    ids=["overshoot", "nearly closed", "tiny loop", "pillar", "pillar in a corner"],
)
def test_untidy_drawings_work(changes, area, walls):
    plan = parse_plan(ROOM | changes)
    assert plan.polygon.area == pytest.approx(area, abs=0.02)
    assert walls in (None, len(plan.walls))


def test_a_door_drawn_inside_its_wall_moves_onto_the_outline():
    plan = parse_plan(ROOM | {"doors": [{"from": [2, -0.12], "to": [1, -0.12]}]})
    np.testing.assert_allclose(plan.door_edges, [[[1, 0], [2, 0]]])


def test_a_house_gives_its_units_to_its_rooms(tmp_path):
    beside = moved_plan(ROOM, 0, (5, 0))
    rooms = [moved_plan(ROOM, 0, scale=100), beside | {"units": "m"}]
    (tmp_path / "house.json").write_text(json.dumps({"units": "cm", "rooms": rooms}))
    assert read_plans(tmp_path / "house.json") == [parse_plan(ROOM), parse_plan(beside)]


def test_rooms_may_touch_but_not_overlap(tmp_path):
    path = tmp_path / "house.json"
    path.write_text(json.dumps({"rooms": [ROOM, moved_plan(ROOM, 0, (4.97, 0))]}))
    assert len(read_plans(path)) == 2
    path.write_text(json.dumps({"rooms": [ROOM, moved_plan(ROOM, 0, (4.5, 0))]}))
    with pytest.raises(InputError, match=r"house\.json: rooms\[0\] and rooms\[1\] overlap by 2.00"):
        read_plans(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outline": [[0, 0], [4, 4], [4, 0], [0, 4]]}, r"crosses itself near \(2.00, 2.00\)"),
        ({"outline": [[0, 0], [9, 4], [9, 0], [0, 1]]}, "crosses itself"),
        ({"outline": [[0, 0], [1, 1], [2, 2]]}, "zero area"),
        ({"outline": [[1, 1]] * 4}, "zero area"),
        ({"outline": []}, "3 points or more"),
        ({"outline": [[0, 0], [5, float("nan")], [5, 4]]}, r"outline\[1\]\[1\].*finite"),
        ({"outline": [[0, 0], [5, True], [5, 4]]}, "expected a number"),
        ({"outline": [[0, 0, 0], [5, 0, 0], [5, 4, 0]]}, r"expected a point \[x, y\]"),
        ({"outline": [[0, 0], [1e300, 0], [0, 1e300]]}, "over 1e8 m"),
        ({"outline": [[i, i * i] for i in range(1001)]}, "limit of 1000"),
        ({"doors": [{"from": [2, 2], "to": [3, 2]}]}, r"doors\[0\] is on no wall"),
        ({"doors": [{"from": [4.5, 0], "to": [5.5, 0]}]}, r"doors\[0\] is on no wall"),
        ({"doors": [{"from": [2, -0.1], "to": [2, 0.1]}]}, "lies across"),
        ({"doors": [{"from": [2, 0], "to": [2, 0]}]}, "no width"),
        ({"doors": [{"from": [2, 0]}]}, r"doors\[0\].to is missing"),
        ({"windows": [{"from": [1, 4], "to": [2, 4], "sill": 900}]}, "plan's units"),
        ({"holes": [[[7, 7], [8, 7], [8, 8]]]}, "outside the outline"),
        ({"holes": [[[2, -1], [3, -1], [3, 5], [2, 5]]]}, "separate parts"),
        ({"door": []}, r"unknown key 'door' \(did you mean 'doors'"),
        ({"units": "cubits"}, "unknown units"),
        ({"format": "jaxgen.plan/2"}, "upgrade"),
        (moved_plan(ROOM, 0, scale=1000), 'set "units": "mm"'),
        (moved_plan(ROOM, 0, scale=100), 'set "units": "cm"'),
        ({"units": "mm"}, 'set "units": "m"'),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, changes, message):
    (tmp_path / "bad.json").write_text(json.dumps(ROOM | changes))
    with pytest.raises(InputError, match=rf"bad\.json: .*{message}"):
        read_plan(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"outline": [[0, 0],]}', "line 1 column"),
        (b"\x89PNG\r\n", "not valid JSON"),
        (b"[[0, 0], [1, 0], [0, 1]]", "in braces"),
        (b'{"doors": [], "doors": []}', "given twice"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * (2**24 + 1), "over the limit"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_plan(tmp_path / "bad.json")


def test_random_outlines_are_refused_or_give_a_valid_floor():
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(400):
        try:
            plan = parse_plan({"outline": rng.integers(0, 6, (rng.integers(3, 8), 2)).tolist()})
        except InputError:
            continue
        accepted += 1
        assert plan.polygon.is_valid and plan.polygon.exterior.is_ccw
    assert 50 < accepted < 350
