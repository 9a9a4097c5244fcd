import ezdxf
import numpy as np
import pytest
import shapely

from jaxgen import InputError
from jaxgen.physcene import parse_plan, read_plans
from tests.drawings import FLAT, assert_same, draw, moved, room
from tests.support import L_SHAPE, ROOM, ROOT, U_SHAPE

BOX = np.array(ROOM["outline"])


@pytest.fixture
def read(tmp_path):
    def run(document, fmt="asc", **options):
        document.saveas(tmp_path / "plan.dxf", fmt=fmt)
        return read_plans(tmp_path / "plan.dxf", notify=run.notes.append, **options)

    run.notes = []
    return run


def sketch(*rings, layer="0", close=True, units=6):
    document = ezdxf.new(units=units)
    for ring in rings:
        points = np.array(ring, float).tolist()
        document.modelspace().add_lwpolyline(points, close=close, dxfattribs={"layer": layer})
    return document


def bare(outline, **more):
    return parse_plan({"outline": outline, **more})


def test_the_example_flat():
    assert_same(read_plans(ROOT / "examples/plans/flat.dxf", notify=print), moved(FLAT, 0, (0, 0)))


@pytest.mark.parametrize("layer", ["0", "Walls", "ROOMS"])
def test_an_outline_and_its_marks_equal_the_json(read, layer):
    document = sketch(BOX * 1000, layer=layer, units=4)
    space = document.modelspace()
    space.add_line((300, 0), (1200, 0), {"layer": "Doors"})
    space.add_line((5000, 1000), (5000, 2400), {"layer": "Fenster"})
    space.add_mtext(r"{\fArial|b1;Master\PBedroom}", {"insert": (2000, 2000)})
    assert read(document) == read(document, "bin") == [parse_plan(ROOM)]
    assert not read.notes


@pytest.mark.parametrize("seed", range(16))
def test_any_way_of_drawing_a_flat_gives_its_rooms(read, seed):
    rng = np.random.default_rng(seed)
    plans = moved(
        FLAT, rng.uniform(-4, 4) * (seed % 3 > 0), rng.uniform(-1, 1, 2) * 10 ** (seed % 8)
    )
    layered, loose, blocks, symbols = (bool(seed >> bit & 1) for bit in range(4))
    units = rng.choice(["m", "cm", "mm", "in"])
    document = draw(
        plans, units=units, layered=layered, loose=loose, blocks=blocks, symbols=symbols
    )
    assert_same(read(document), plans, windows=layered and symbols)
    assert read.notes[0].endswith("layers A-ANNO-TTLB, A-FURN") == layered


def test_uncapped_walls_and_single_lines_have_doors_in_their_gaps(read):
    inner = [[1.2, 0], [5, 0], [5, 4], [0, 4], [0, 0], [0.3, 0]]
    outer = [[1.2, -0.2], [5.2, -0.2], [5.2, 4.2], [-0.2, 4.2], [-0.2, -0.2], [0.3, -0.2]]
    for rings in ([inner], [inner, outer]):
        assert_same(read(sketch(*rings, close=False)), [bare(BOX, doors=ROOM["doors"])])
    partition = sketch([*BOX, BOX[0]], [[2, 4], [2, 0.9]], close=False)
    door = [(2, 0, 2, 0.9)]
    halves = [room(None, 0, 0, 2, 4, door), room(None, 2, 0, 5, 4, door)]
    assert_same(read(partition), moved(halves, 0, (0, 0)))


@pytest.mark.parametrize("seed", range(4))
def test_lines_that_stop_short_or_overshoot_still_meet(read, seed):
    rng, ring = np.random.default_rng(seed), np.array(L_SHAPE, float)
    edges = np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)
    ways = np.sign(edges[:, 1:] - edges[:, :1])
    (plan,) = read(sketch(*(edges + ways * rng.uniform(-0.012, 0.012, (6, 2, 1))), close=False))
    assert plan.polygon.hausdorff_distance(shapely.Polygon(ring)) < 0.02 and not plan.doors


def test_pillars_piers_and_notches_are_no_doorways(read):
    pillar, large = np.array([[1, 1], [1.4, 1], [1.4, 1.4], [1, 1.4]]), BOX / 4 + (4.2, 1.5)
    document = sketch(U_SHAPE, pillar, large, layer="WALL")
    assert_same(read(document), [bare(U_SHAPE, holes=[pillar, large])])


def test_curved_and_broad_walls(read):
    document = sketch()
    document.modelspace().add_lwpolyline(
        [(0, 0, 0), (5, 0, 1), (5, 4, 0), (0, 4, 0)], "xyb", close=True
    )
    assert read(document)[0].polygon.area == pytest.approx(20 + 2 * np.pi, abs=0.03)
    document = sketch([[-0.1, -0.1], [5.1, -0.1], [5.1, 4.1], [-0.1, 4.1]])
    document.modelspace()[0].dxf.const_width = 0.2
    assert_same(read(document), [bare(BOX)])


def test_walls_in_nested_blocks_hatches_and_multilines(read):
    document = sketch()
    hatch = document.blocks.new("inner").add_hatch()
    hatch.paths.add_polyline_path(BOX.tolist())
    hatch.paths.add_polyline_path((BOX * 1.1 - 0.2).tolist())
    document.blocks.new("outer").add_blockref("inner", (1, 0), {"xscale": -1})
    document.modelspace().add_blockref("outer", (4, 0), {"layer": "A-WALL"})
    assert_same(read(document), [bare(BOX)])
    document = sketch()
    wall = document.modelspace().add_mline((BOX + np.sign(BOX - 1) / 10).tolist(), close=True)
    wall.set_scale_factor(0.2)
    wall.set_justification(wall.ZERO)
    assert_same(read(document), [bare(BOX)])


def test_double_doors_by_a_corner_are_one_door_on_one_wall(read):
    document = sketch(BOX)
    for hinge, angles in ((0.05, (0, 90)), (1.45, (90, 180))):
        document.modelspace().add_arc((hinge, 0), 0.7, *angles)
        document.modelspace().add_line((hinge, 0), (hinge, 0.7))
    assert_same(read(document), [bare(BOX, doors=[{"from": [0.05, 0], "to": [1.45, 0]}])])


def test_layers_choose_the_walls_and_hidden_ones_are_not_read(read):
    document, pillar = sketch(BOX, BOX / 10 + 1, layer="L1"), BOX / 10 + 1
    document.modelspace().add_line((3, 0), (3, 4), {"layer": "old"})
    assert len(read(document)) == 2 and "--layers" in read.notes[0]
    assert_same(read(document, layers=["l1"]), [bare(BOX, holes=[pillar])])
    document.layers.add("old").freeze()
    assert_same(read(document), [bare(BOX)])
    with pytest.raises(InputError, match=r"nothing is on a layer 'l2'.*it uses L1"):
        read(document, layers=["L2"])


@pytest.mark.parametrize(
    ("scale", "code", "message"),
    [
        (1000, 0, r"no units.*--units mm \(5 m across\)"),
        (1000, 6, r"read in m, as its \$INSUNITS says.*--units mm"),
        (1000, 1, r"read in in.*--units mm"),
        (1, 4, r"read in mm.*--units m "),
        (100, 4, r"read in mm.*--units cm"),
    ],
)
def test_missing_or_wrong_units_are_named_and_can_be_overridden(read, scale, code, message):
    document = sketch(BOX * scale, units=code)
    with pytest.raises(InputError, match=rf"plan\.dxf: .*{message}"):
        read(document)
    assert read(document, units={1: "m", 100: "cm", 1000: "mm"}[scale]) == [bare(BOX)]


def test_a_file_with_no_header_has_no_units(tmp_path):
    edges = zip(BOX, np.roll(BOX, -1, axis=0), strict=True)
    lines = "".join(
        f"0\nLINE\n8\n0\n10\n{a}\n20\n{b}\n11\n{c}\n21\n{d}\n" for (a, b), (c, d) in edges
    )
    text = f"0\nSECTION\n2\nENTITIES\n{lines}0\nENDSEC\n0\nEOF\n"
    (tmp_path / "a.DXF").write_text(text.replace("\n", "  \n"), "utf-8-sig", newline="\r\n")
    with pytest.raises(InputError, match="no units"):
        read_plans(tmp_path / "a.DXF")
    assert read_plans(tmp_path / "a.DXF", units="m") == [bare(BOX)]


@pytest.mark.parametrize(
    ("rings", "message"),
    [
        ([BOX], r"outline is open at \(0.00, .*\(0.00, "),
        ([[*BOX, (0, 0.9)]], "outline is open"),
        ([[*BOX, BOX[0]], np.array([*BOX, BOX[0]]) + 2], "two rooms overlap near"),
        ([], "no lines"),
    ],
    ids=["a side", "a corner", "overlap", "empty"],
)
def test_bad_outlines_are_named(read, rings, message):
    with pytest.raises(InputError, match=rf"plan\.dxf: .*{message}"):
        read(sketch(*rings, close=False))


def test_one_open_room_of_a_house_is_not_lost_in_silence(read):
    document = sketch([*BOX, BOX[0]], [(5, 0), (9, 0), (9, 4), (8.5, 4)], close=False, layer="WALL")
    assert len(read(document)) == 1 and "ends at (8.50, 4.00)" in read.notes[0]
    document.modelspace().add_text("Kitchen", dxfattribs={"insert": (7, 2)})
    with pytest.raises(InputError, match=r"kitchen's outline is open at \(8.50, 4.00\)"):
        read(document)


def test_blocks_that_multiply_or_nest_without_end_are_refused(read):
    document = sketch(BOX)
    for level in range(8):
        block = document.blocks.new(f"b{level}")
        for _ in range(10):
            block.add_blockref(f"b{level + 1}", (0, 0))
    last = document.blocks.new("b8")
    last.add_line((0, 0), (1, 1))
    document.modelspace().add_blockref("b0", (0, 0))
    with pytest.raises(InputError, match="over the limit"):
        read(document)
    last.add_blockref("b0", (0, 0))
    with pytest.raises(InputError, match="nested over 16"):
        read(document)


def test_damaged_files_are_refused_or_read(tmp_path):
    content, path = (ROOT / "examples/plans/flat.dxf").read_bytes(), tmp_path / "a.dxf"
    for bad, message in [(content[:-2000], "cut short"), (b"AC1027", "DWG"), (b"", "not a DXF")]:
        path.write_bytes(bad)
        with pytest.raises(InputError, match=message):
            read_plans(path)
    rng, lines, refused = np.random.default_rng(0), content.split(b"\n"), 0
    for at in rng.integers(lines.index(b"ENTITIES"), lines.index(b"OBJECTS"), 16):
        word = rng.choice([b"nan", b"1e99", b"0", b"x", b"7000"])
        path.write_bytes(b"\n".join([*lines[:at], word, *lines[at + 1 :]]))
        try:
            assert all(plan.polygon.is_valid for plan in read_plans(path, notify=print))
        except InputError:
            refused += 1
    assert 0 < refused < 16
