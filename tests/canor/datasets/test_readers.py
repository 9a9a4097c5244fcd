import numpy as np
import pytest
import trimesh

from jaxgen.canor.datasets import individual
from jaxgen.errors import InputError
from tests.canor.datasets.sources import BOX, centres, read, write_anime, write_glb, write_mesh

BALL = trimesh.creation.icosphere(1)
DRAWER = """<robot name="chest">
  <link name="body"><visual><geometry><box size="1 1 1"/></geometry></visual></link>
  <link name="drawer"><visual><geometry><box size="1 1 1"/></geometry></visual></link>
  <joint name="slide" type="prismatic"><parent link="body"/><child link="drawer"/>
    <origin xyz="0 0 1"/><axis xyz="0 0 1"/><limit lower="{}" upper="0.75"/></joint>
</robot>"""


@pytest.mark.parametrize("suffix", ["obj", "PLY", "stl", "glb"])
def test_frames_come_in_the_order_of_their_numbers_with_y_up(tmp_path, suffix):
    for number in (10, 2, 1):
        write_mesh(tmp_path / "cat" / f"frame{number}.{suffix}", number)
    cat = read(tmp_path)["cat"]
    assert cat.matched and centres(cat) == [1, 2, 10]
    assert np.ptp(cat.frames[0].vertices, axis=0) == pytest.approx([1, 2, 3])
    turned = read(tmp_path, up="z")["cat"].frames[0]
    assert np.ptp(turned.vertices, axis=0) == pytest.approx([1, 3, 2])


def test_clips_share_the_frames_and_the_rest_pose_leads(tmp_path):
    for clip, shifts in {"amble": range(10, 20), "bark": (30, 31), "rest": (0,)}.items():
        for shift in shifts:
            write_mesh(tmp_path / "pets" / "dog" / clip / f"{shift}.obj", shift)
    (tmp_path / "pets" / "dog" / "amble" / "._10.obj").write_bytes(b"\0\5\26\7")
    notes = []
    dog = read(tmp_path, most=5, notes=notes)["pets/dog"]
    assert centres(dog) == [0, 10, 15, 30, 31]
    assert dog.clips == ("rest", "amble", "amble", "bark", "bark")
    assert "3 folders as one individual's clips" in notes[0]


def test_a_frame_in_two_formats_counts_once_and_the_source_may_be_the_individual(tmp_path):
    for name in ("1.obj", "1.stl", "2.obj", "2.stl"):
        write_mesh(tmp_path / "cat" / name, int(name[0]))
    assert centres(read(tmp_path / "cat")["cat"]) == [1, 2]


def test_scans_keep_their_own_meshes(tmp_path):
    write_mesh(tmp_path / "clay" / "a.ply")
    write_mesh(tmp_path / "clay" / "b.obj", mesh=BALL)
    clay = read(tmp_path)["clay"]
    assert not clay.matched and [len(frame.faces) for frame in clay.frames] == [12, 80]


def test_loose_triangles_in_another_order_are_not_taken_for_matched(tmp_path):
    corners = np.arange(240).reshape(-1, 3)
    for seed in range(2):
        points = np.random.default_rng(seed).permutation(BALL.triangles).reshape(-1, 3)
        write_mesh(
            tmp_path / "a" / f"{seed}.ply", 0, trimesh.Trimesh(points, corners, process=False)
        )
    scans = read(tmp_path)["a"]
    assert not scans.matched and [len(frame.vertices) for frame in scans.frames] == [42, 42]


def test_famos_subjects(tmp_path):
    for subject in ("s1", "s2"):
        for shift, sequence in enumerate(("anger", "kiss")):
            write_mesh(tmp_path / subject / sequence / f"{sequence}.000013.ply", shift)
    assert list(read(tmp_path)) == ["s1", "s2"]
    assert read(tmp_path / "s1")["s1"].clips == ("anger", "kiss")
    write_mesh(tmp_path / "s2" / "kiss" / "kiss.000014.ply", mesh=BALL)
    with pytest.raises(InputError, match=r"s2: .*no topology.*`kind` frames"):
        read(tmp_path)
    assert not read(tmp_path, "frames")["s2"].matched


def test_anime_clips_are_grouped_by_object_and_turned_to_y_up(tmp_path):
    for clip, shifts in {"bear_run": (1, 2, 4), "bear_sit_2": (7, 8), "elk_run": (0, 1)}.items():
        write_anime(tmp_path / "animals" / clip / f"{clip}.anime", shifts)
    found = read(tmp_path)
    bear = found["animals/bear"]
    assert list(found) == ["animals/bear", "animals/elk"]
    assert bear.matched and centres(bear, 1) == [1, 2, 4, 7, 8]
    assert bear.clips == ("run",) * 3 + ("sit_2",) * 2
    assert centres(read(tmp_path, most=2)["animals/bear"], 1) == [1, 7]
    write_anime(tmp_path / "animals" / "bear_roll.anime", (9,), BALL)
    bear = read(tmp_path)["animals/bear"]
    assert not bear.matched and centres(bear, 1) == [9, 1, 2, 4, 7, 8]


def test_the_wolfs_anime_is_its_gltf_gallop(public_shapes):
    from scipy.spatial import KDTree

    clip = read(public_shapes / "fixtures" / "wolf_Gallop.anime")["wolf"]
    wolf = read(public_shapes / "quadrupeds" / "Wolf.glb")["Wolf"]
    start = wolf.frames[wolf.clips.index("Gallop")].vertices
    assert len(clip.frames) == 14 and KDTree(start).query(clip.frames[0].vertices)[0].max() < 1e-3


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-4], "cut short"),
        (lambda content: b"", "cut short"),
        (lambda content: b"\xff\xff\xff\x7f" * 3 + content[12:], "header"),
        (lambda content: content[:-4] + np.float32("nan").tobytes(), "NaN"),
        (lambda content: content[:108] + b"\x63\0\0\0" + content[112:], "vert"),
    ],
)
def test_a_damaged_anime_is_named(tmp_path, damage, cause):
    path = write_anime(tmp_path / "bear_run.anime", (0, 1))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"bear_run.anime: .*{cause}"):
        read(tmp_path)


@pytest.mark.parametrize(("clips", "most"), [(1, 2), (2, 6), (3, 7), (5, 3)])
def test_gltf_frames_are_capped(tmp_path, clips, most):
    one = read(write_glb(tmp_path / "a.glb", clips, keys=9), most=most)["a"]
    assert len(one.frames) == most and one.clips[:2] == ("rest", "slide_0")


def test_gltf_nodes_can_be_left_out(tmp_path):
    one = read(write_glb(tmp_path / "a.glb"), without=["sw*"])["a"]
    assert centres(one) == [0, 0, 0.25, 0.5, 0.75, 1] and len(one.frames[0].faces) == 12


@pytest.mark.parametrize(("lower", "rest"), [(-0.5, 0), (0.25, 0.25)])
def test_urdf_frames_start_at_rest_and_fill_the_limits(tmp_path, lower, rest):
    (tmp_path / "100").mkdir()
    (tmp_path / "100" / "mobility.urdf").write_text(DRAWER.format(lower))
    write_mesh(tmp_path / "100" / "textured_objs" / "part.obj")
    chest = read(tmp_path)["100"]
    lifts = np.array([frame.vertices[:, 1].max() - 1.5 for frame in chest.frames])
    assert len(lifts) == 240 and lifts[0] == pytest.approx(rest)
    assert lower <= lifts.min() < lower + 0.05 and 0.7 < lifts.max() <= 0.75
    # The drawer's corners touch the body's at rest, and must not be welded to them.
    assert len(chest.frames[0].vertices) == 16
    assert centres(read(tmp_path / "100")["100"], 1) == centres(chest, 1)
    assert len(read(tmp_path, without=["Body"])["100"].frames[0].vertices) == 8


def test_every_reader_refuses_an_individual_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(individual, "MAX_VERTICES", 2 * len(BOX.vertices) - 1)
    write_glb(tmp_path / "a.glb")
    write_anime(tmp_path / "a_run.anime", (0, 1))
    write_mesh(tmp_path / "a.ply")
    write_mesh(tmp_path / "b.ply")
    (tmp_path / "a.urdf").write_text(DRAWER.format(0))
    for kind in ("gltf", "anime", "frames", "urdf"):
        with pytest.raises(InputError, match=r"over the limit.*lower `frames`"):
            read(tmp_path, kind)
