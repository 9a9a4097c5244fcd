"""No command costs a user a file, however it is forced."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jaxgen import canor
from jaxgen.outputs.lock import locked
from jaxgen.outputs.record import RECORD
from tests.canor.shipped import DOG, dog_rig
from tests.physcene.support import write_cabinet
from tests.rog.datasets.support import write_captures
from tests.rog.text.support import hub_encoder
from tests.support import ROOT, contents, write_procthor

NAMES = ("notes.txt", "mine.json", "mine_0000.glb", "raw/scan.ply")
ROOMS = "physcene sample plan.json --model procthor --guidance none --steps 2 --out out"
CLIPS = "rog sample Lift --object crate.obj --guidance none --steps 2 --out out"
TRAIN = "train physcene/shapes-smoke --data data --workdir out --set train.checkpoint_every=1"
HOLD = """
import sys, filelock
with filelock.FileLock("run/.lock"):
    print(flush=True)
    sys.stdin.read()
"""
slow = pytest.mark.slow


def rooms(jaxgen):
    write_cabinet(Path("library/1"))
    first = f"{ROOMS} --library library --library-only --with dresser=1"
    return f"{first} --format json,mjcf,urdf,glb,png,overview", f"{ROOMS} --seed 1 --force"


def clips(jaxgen):
    hub_encoder()
    shutil.copytree(ROOT / "examples" / "objects", ".", dirs_exist_ok=True)
    return f"{CLIPS} --format npz,glb,bvh,png", f"{CLIPS} --seed 1 --format npz --force"


def room_data(jaxgen):
    write_procthor(Path("source"), houses=5)
    return "physcene prepare source --out out", "physcene prepare source --out out --force"


def clip_data(jaxgen):
    write_captures(Path("source"), 2)
    return "rog prepare source --out out", "rog prepare source --out out --force"


def shape_data(jaxgen):
    jaxgen("canor generate fridge --out source -n 2")
    return (command := "canor prepare source --out out --frames 2"), f"{command} --force"


def shapes(jaxgen):
    return "canor generate clay --out out -n 1", "canor generate fridge --out out -n 1 --force"


def rig(jaxgen):
    shutil.copy(DOG, "dog.glb")
    return "canor rig dog.glb --out out", "canor rig dog.glb --out out --force --facing z"


def pose(jaxgen):
    canor.write_rig("dog", dog_rig())
    return (command := "canor pose dog --pose dog/rig.json --out out/a.obj"), f"{command} --force"


def run(jaxgen):
    write_procthor(Path("source"), houses=5)
    jaxgen("physcene prepare source --out data")
    return f"{TRAIN} --set train.steps=2", f"{TRAIN} --set train.steps=5"


@pytest.mark.parametrize(
    ("commands", "released"),
    [
        *((each, False) for each in (rooms, room_data, clip_data, shapes)),
        *(pytest.param(each, False, marks=slow) for each in (clips, shape_data, rig, pose, run)),
        *(pytest.param(each, True, marks=slow) for each in (rooms, clips, room_data, shapes)),
    ],
)
def test_a_file_in_every_folder_outlives_the_forced_command(jaxgen, commands, released):
    first, forced = commands(jaxgen)
    jaxgen(first)
    out = Path("out")
    if released:
        (out / RECORD).unlink()
    written = {path for path in out.rglob("[!.]*") if path.is_file()}
    mine = [folder / name for folder in list(out.glob("**/")) for name in NAMES]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(path))
    times = {path: path.stat().st_mtime_ns for path in written}
    jaxgen(forced)
    assert all(path.read_text() == str(path) for path in mine)
    # Meshes are named by their content, and shared. A run's log is added to.
    untouched = {p for p in written if p.exists() and p.stat().st_mtime_ns == times[p]}
    assert {path.parent.name for path in untouched} <= {"meshes", "tensorboard"}


def test_a_data_set_is_replaced_beside_its_own_source(jaxgen):
    write_procthor(Path("source"), houses=5)
    jaxgen("physcene prepare source --out data")
    shutil.move("source", "data/raw")
    before = (Path("data/raw/houses.jsonl.gz")).read_bytes()
    jaxgen("physcene prepare data/raw --out data --force")
    assert Path("data/raw/houses.jsonl.gz").read_bytes() == before


def test_a_pose_replaces_no_input_and_no_library_of_the_users(jaxgen):
    canor.write_rig("dog", dog_rig())
    Path("a.mtl").write_text("newmtl mine\n")
    command = "canor pose dog --pose dog/rig.json --force --out"
    assert "a.mtl is in the way" in jaxgen(command, "a.obj", code=2)
    assert "is an input too" in jaxgen(command, "dog/rig.glb", code=2)
    assert "is an input too" in jaxgen("canor rig dog/rig.glb --out dog --force", code=2)


def test_a_workdir_with_another_programs_run_is_refused(jaxgen, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/run.json").write_text("{}")
    assert "out: run.json: expected" in jaxgen(TRAIN, code=2)
    assert contents(tmp_path / "out") == {"run.json": b"{}"}


def test_a_busy_or_changed_workdir_is_refused_before_the_data_is_read(jaxgen, tmp_path):
    shutil.copytree(ROOT / "tests/formats/run-1", "run")
    command = "train physcene/smoke --data nowhere --workdir run"
    assert "the run here differs (" in jaxgen(command, code=2)
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        assert "another run is using this workdir" in jaxgen(command, code=2)
    assert "Not a directory" in jaxgen(command, "--workdir", "plan.json", code=2)


def test_a_second_sampler_is_refused(jaxgen):
    with locked(Path("out")):
        assert "out: another run is using this folder" in jaxgen(ROOMS, code=2)


@slow
@pytest.mark.parametrize(
    ("change", "words"),
    [("--seed 1", "seed was 0, is 1"), ("--steps 3", "steps was 2"), ("--up z", "object was")],
)
def test_clips_of_another_job_are_not_resumed_whatever_their_format(jaxgen, change, words):
    clips(jaxgen)
    jaxgen(f"{CLIPS} --format glb")
    assert words in jaxgen(f"{CLIPS} --format glb --resume {change}", code=2)
    before = contents(Path("out"))
    assert "no words" in jaxgen(f"{CLIPS} --force".replace("Lift", "123"), code=2)
    assert contents(Path("out")) == before
