import numpy as np
import pytest
import shapely
from PIL import Image

from jaxgen import InputError
from jaxgen.physcene import parse_plan, read_plan, read_plans
from jaxgen.physcene.pipeline.scenes.footprints import strips
from tests.drawings import FLAT, assert_same, moved, walls_of
from tests.support import L_SHAPE, ROOM, U_SHAPE, moved_plan

YAML = "image: map.pgm\nresolution: 0.05\norigin: [-1.0, -1.0, 0.0]\nnegate: 0\nfree_thresh: 0.25\n"
L_ROOM = parse_plan(moved_plan({"outline": L_SHAPE}, 0, (1, 1)))


def pixels(shape, scale=0.05, size=(8, 7), origin=0):
    x, y = (origin + (np.arange(round(side / scale)) + 0.5) * scale for side in size)
    return shapely.contains_xy(shape, x, y[::-1, None])


def save(path, values):
    Image.fromarray(values).save(path)
    return path


@pytest.mark.parametrize(
    ("name", "paint"),
    [
        ("a.png", lambda floor: floor),
        ("a.bmp", lambda floor: floor.astype("u1")),
        ("a.tif", lambda floor: np.where(floor, 60000, 900).astype("u2")),
        ("a.JPG", lambda floor: 255 * floor.astype("u1")),
        ("a.png", lambda floor: floor[..., None] * np.uint8([200, 30, 30])),
        ("a.png", lambda floor: np.where(floor[..., None], 255, [255, 255, 255, 0]).astype("u1")),
        ("a.png", lambda floor: ~floor),
        ("a.png", lambda floor: ~pixels(walls_of([L_ROOM], ()))),
    ],
    ids=["1-bit", "0 and 1", "16-bit", "JPEG", "red", "alpha", "inverted", "walls on paper"],
)
def test_a_mask_however_saved_equals_the_json(tmp_path, name, paint):
    path = save(tmp_path / name, paint(pixels(L_ROOM.polygon)))
    assert read_plan(path, scale=0.05, notify=print) == L_ROOM


def test_a_floor_may_fill_the_image(tmp_path):
    plan = parse_plan({"outline": ROOM["outline"], "holes": [[[1, 1], [1.4, 1], [1.4, 2], [1, 2]]]})
    path = save(tmp_path / "a.png", pixels(plan.polygon, size=(5, 4)))
    assert_same(read_plans(path, scale=0.05), [plan])


@pytest.mark.parametrize("seed", range(24))
def test_turned_rooms_keep_their_corners_to_a_pixel_and_a_half(tmp_path, seed):
    rng, slanted = np.random.default_rng(seed), [[0, 0], [5.6, 0], [5.6, 3], [4.2, 4.4], [0, 4.4]]
    outline, scale = (L_SHAPE, U_SHAPE, slanted)[seed % 3], rng.uniform(0.02, 0.06)
    plan = parse_plan(moved_plan({"outline": np.array(outline) - 3}, rng.uniform(0, 7), (5, 5)))
    path = save(tmp_path / "a.png", pixels(plan.polygon, scale, (10, 10)))
    assert_same(read_plans(path, scale=scale), [plan], 1.5 * scale)


def test_red_is_a_door_and_blue_a_window(tmp_path):
    plan = parse_plan(moved_plan(ROOM, 0, (1, 1)) | {"room": None})
    image = pixels(plan.polygon)[..., None] * np.uint8([255, 255, 255])
    image[pixels(strips(plan.door_edges, -0.1)[0])] = 237, 28, 36
    image[pixels(strips(plan.window_edges, -0.1)[0])] = 63, 72, 204
    assert_same(read_plans(save(tmp_path / "a.png", image), scale=0.05), [plan])


def occupancy(plans, size):
    """Free rooms and doorways, black walls, and the unknown beyond."""
    walls = walls_of(plans, ["door_edges"])
    free = walls_of(plans, ()) | shapely.union_all([plan.polygon for plan in plans])
    image = np.where(pixels(free, size=size, origin=-1), 254, 205)
    return np.where(pixels(walls, size=size, origin=-1), 0, image).astype("u1")


@pytest.mark.parametrize("noise", [False, True])
def test_a_map_of_a_flat_parts_at_its_doorways(tmp_path, noise):
    plans = moved(FLAT, 0, (0, 0))
    image = occupancy(plans, (13, 11))
    if noise:
        rng = np.random.default_rng(0)
        image[rng.integers(125, 190, 30), rng.integers(30, 140, 30)] = 0
        image[150, :30] = 254  # A ray through the wall.
    save(tmp_path / "map.pgm", image)
    (tmp_path / "map.yaml").write_text(YAML)
    assert_same(read_plans(tmp_path / "map.yaml"), plans, types=False, windows=False)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("0.05", "5e-2 # metres", None),
        ("0.0]", "-nan]", None),
        ("map.pgm", "/home/robot/maps/map.pgm", None),
        ("negate: 0", "negate: true\nmode: Trinary\nsaved_by: me", lambda image: 255 - image),
        (
            "negate: 0",
            "mode: raw",
            lambda image: np.select([image == 254, image == 0], [0, 100], 255),
        ),
    ],
)
def test_maps_as_they_are_saved(tmp_path, old, new, change):
    plan = parse_plan(ROOM | {"room": None, "windows": []})
    image = occupancy([plan], (7, 6))
    save(tmp_path / "map.pgm", change(image).astype("u1") if change else image)
    (tmp_path / "map.yml").write_text(YAML.replace(old, new), "utf-8-sig", newline="\r\n")
    assert_same(read_plans(tmp_path / "map.yml", notify=print), [plan])


def test_a_maps_origin_turns_it(tmp_path):
    save(tmp_path / "map.pgm", np.where(pixels(L_ROOM.polygon), 254, 205).astype("u1"))
    (tmp_path / "map.yaml").write_text(YAML.replace("-1.0, -1.0, 0.0", "100, -7, 0.5"))
    expected = parse_plan(moved_plan({"outline": L_ROOM.outline}, 0.5, (100, -7)))
    assert_same(read_plans(tmp_path / "map.yaml"), [expected])


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        (None, "no scale; pass --scale"),
        (20, "in metres a pixel"),
        (float("nan"), "in metres a pixel"),
        (0.001, "0.16 x 0.14 m, and shows no space.*check --scale"),
        (0.5, "too large; check --scale"),
    ],
)
def test_a_missing_or_wrong_scale_is_named(tmp_path, scale, message):
    with pytest.raises(InputError, match=rf"a\.png: .*{message}"):
        read_plans(save(tmp_path / "a.png", pixels(L_ROOM.polygon)), scale=scale)


def test_bad_images_are_named(tmp_path):
    path, open_walls = tmp_path / "a.png", walls_of([L_ROOM], ()) - shapely.box(2, 0, 5, 2)
    for image, message in [
        (~pixels(open_walls), "outline is open"),
        (np.zeros((9, 9), bool), "no free"),
    ]:
        with pytest.raises(InputError, match=message):
            read_plans(save(path, image), scale=0.05)
    for content, message in [
        (path.read_bytes()[:45], "not a whole"),
        (b"P5 9000 9000 255 ", "limit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_plans(path, scale=0.05)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (YAML.replace("resolution", "scale"), "resolution is missing"),
        (YAML.replace("0.05", "0,05"), "resolution: .*'0,05'"),
        (YAML + "resolution: 0.1", "given twice"),
        (YAML + "mode: [raw]", "mode: "),
        (YAML, r"map\.pgm: no such file"),
        ("image: [", "not valid YAML"),
        ("a: &a [1]\nimage: *a", "aliases"),
        ("[" * 1500, "nested too deeply"),
        ("", "not a ROS map"),
    ],
    ids=range(9),
)
def test_bad_maps_are_named(tmp_path, text, message):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"map\.yaml: .*{message}"):
        read_plans(tmp_path / "map.yaml")
