import json
import shutil

import numpy as np
import pytest

from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.rog import read_motion
from jaxgen.rog.config import Config
from jaxgen.rog.pipeline import animation
from jaxgen.rog.store import load_network
from jaxgen.rog.text.encoder import DEFAULT_ENCODER
from jaxgen.rog.text.files import locate
from tests.rog.datasets.support import write_captures
from tests.rog.text.support import hub_encoder, write_tiny_encoder
from tests.support import ROOT, assert_distilled, contents

SAMPLE = "rog sample --object crate.obj --out clip"


@pytest.fixture
def crate(tmp_path):
    hub_encoder()
    shutil.copytree(ROOT / "examples" / "objects", tmp_path, dirs_exist_ok=True)


@pytest.mark.slow
def test_sample_writes_the_documented_files_and_resume_finishes_them(jaxgen, crate, tmp_path):
    text, command = 'Pick up the <crate> & "carry" it.', SAMPLE + " -n 2 --format npz,GLB,bvh,png"
    output = jaxgen(command, text)
    assert "0.50 x 0.36 m, and 0.34 m tall" in output and "warning" not in output
    assert "read as: lift" in output
    whole = contents(tmp_path / "clip")
    assert sorted(whole) == [
        f"motion_000{i}.{kind}" for i in (0, 1) for kind in ("bvh", "glb", "npz", "png")
    ]
    with np.load(tmp_path / "clip" / "motion_0000.npz") as file:
        assert (file["text"], file["fps"], file["joints"].shape) == (text, 30, (180, 24, 3))
    assert b'"board"' in whole["motion_0000.glb"]

    assert "--force" in jaxgen(command, text, code=2)
    (tmp_path / "clip" / "motion_0001.glb").unlink()
    assert "another sentence" in jaxgen(command, "Push it.", "--resume", code=2)
    assert "or length" in jaxgen(command, text, "--resume", "--seconds", 9, code=2)
    assert "kept 1" in jaxgen(command, text, "--resume")
    assert contents(tmp_path / "clip") == whole
    assert "warning: this sentence is far" in jaxgen(command, "Kick the crate.", "--force")
    short = jaxgen(SAMPLE + " --force --seconds 4", "Hold the crate above your head.")
    assert "read as: overhead" in short and "warning: in under 6 s" in short


@pytest.mark.slow
def test_workers_write_the_same_files(jaxgen, crate, tmp_path):
    command = "rog sample --object crate.obj -n 3 --format npz,glb,bvh,png --out"
    for workers in (0, 2):
        jaxgen(command, f"by_{workers}", "Push it.", "--workers", workers)
    assert len(contents(tmp_path / "by_0")) == 12
    assert contents(tmp_path / "by_0") == contents(tmp_path / "by_2")


@pytest.mark.slow
def test_offline_the_encoder_comes_from_the_folder_that_the_message_asks_for(
    jaxgen, crate, tmp_path, monkeypatch
):
    def download(*arguments, **options):
        raise ConnectionError("No route")

    shutil.copytree(locate(DEFAULT_ENCODER, "config.json").parent, "minilm")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *given, **options: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for cached in (animation._encoder, animation.reading_of):
        cached.cache_clear()
    command = SAMPLE + " --guidance none --steps 2 --format npz"
    assert "as --text-encoder" in jaxgen(command, "Push it.", code=75)
    assert not (tmp_path / "clip").exists()
    assert "read as: push" in jaxgen(command, "Push it.", "--text-encoder", "minilm")


@pytest.mark.slow
def test_set_changes_a_sampling_setting_and_resume_notices(jaxgen, crate, tmp_path):
    command, blind = SAMPLE + " --guidance none --format npz", "--set diffusion.text_scale=0"
    clips = []
    for text in ("Push it.", "Lift it."):
        jaxgen(f"{command} {blind} --force", text)
        clips.append(read_motion(tmp_path / "clip" / "motion_0000.npz").joints)
    np.testing.assert_allclose(*clips, atol=1e-5)
    assert "another --set" in jaxgen(command + " --resume", "Lift it.", code=2)
    assert "kept 1" in jaxgen(f"{command} {blind} --resume", "Lift it.")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" ", "", "has no words"),
        ("Push it.", "--seconds 3", "between 4 and 10"),
        ("Push it.", "--seconds nan", "between 0 and 600"),
        ("Push it.", "--seed -1", "the seed must"),
        ("Push it.", "--format fbx", "unknown format 'fbx'"),
        ("Push it.", "--units mm", "crate.obj: the object is 0.0005 x"),
        ("Push it.", "--object mm.obj", "give --units"),
        ("Push it.", "--object absent.glb", "absent.glb: No such file"),
        ("Push it.", "--set model.width=8", "model.width is fixed by training"),
        ("Push it.", "--set settle.skaet=1", "did you mean 'skate'"),
        ("Push it.", "--up x", "y or z"),
        (
            "Push it.",
            f"--model {ROOT}/jaxgen/rog/weights/relation",
            "rog-relation model, not a rog one",
        ),
    ],
)
def test_a_mistake_gives_one_message_and_no_output(jaxgen, crate, tmp_path, text, options, message):
    (tmp_path / "mm.obj").write_text("v 0 0 0\nv 400 0 0\nv 0 300 200\nf 1 2 3\n")
    assert message in jaxgen(f"{SAMPLE} {options}", text, code=2)
    assert not (tmp_path / "clip").exists()


@pytest.mark.slow
def test_a_walker_is_trained_on_bvh_files_and_then_walks(jaxgen, crate, tmp_path):
    (tmp_path / "source").mkdir()
    jaxgen("rog sample --format bvh -n 2 --out source", "Walk 3 m, turn left and walk 2 m.")
    assert "2 train" in jaxgen("rog prepare source --out data")
    small = "--set model.width=16 --set model.layers=1 --set train.batch_size=2"
    assert "--walker" in jaxgen(
        f"train rog/walker --data data --workdir run {small} --set train.steps=4"
    )
    jaxgen("rog sample Walk. --to 2,0 --walker run --guidance none --format npz --out clip")
    assert abs(read_motion(tmp_path / "clip" / "motion_0000.npz").joints[-1, 0, 0] - 2) < 0.2


@pytest.mark.slow
def test_prepare_train_all_three_sample_and_eval_on_own_captures(jaxgen, tmp_path):
    write_captures(tmp_path / "source", 16)
    shutil.copytree(ROOT / "examples" / "objects", tmp_path, dirs_exist_ok=True)
    encoder = write_tiny_encoder(tmp_path / "encoder")
    assert "train" in jaxgen("rog prepare source --out data")
    options = "--data data --set text.encoder=encoder --set train.steps="
    for config, workdir in (("", "run"), ("relation-", "relation"), ("evaluator-", "evaluator")):
        assert "validation loss" in jaxgen(
            f"train rog/{config}smoke --workdir {workdir} {options}4"
        )
    assert "resuming from step 4" in jaxgen(f"train rog/smoke --workdir run {options}6")
    assert "task must be one of" in jaxgen(
        f"train rog/smoke --workdir run {options}6 --set task=x", code=2
    )

    networks = "--model run --relation relation --steps 2"
    jaxgen(f"{SAMPLE} {networks} --guidance paper", "Lift the box.")
    assert len(read_motion(tmp_path / "clip" / "motion_0000.npz").joints) == 180
    taught = "--set distil.teacher=run --set data.generated=0 --set train.batch_size=2"
    jaxgen(f"train rog/distil --data data --workdir few {taught} --set train.steps=2")
    teacher, both = (load_network(name, "rog") for name in ("run", "few"))
    assert_distilled(both, teacher)

    for name in ("baseline", "keypoints", "idf"):
        shutil.copytree(tmp_path / "run" / "model", tmp_path / "rows" / name)
    evaluate = f"rog eval --data data {networks} --evaluator evaluator --ablation rows --clips 3"
    rows = json.loads(jaxgen(evaluate + " --tables ablation --json"))["ablation"]
    assert len(rows) == 6 and rows["real"]["fid"] == pytest.approx(0, abs=1e-4)
    assert (
        rows["baseline"]
        == rows["+ keypoints"]
        != rows["+ centroid guidance"]
        != rows["+ full IDF guidance"]
    )

    shutil.copytree(tmp_path / "run" / "model", tmp_path / "moved")
    manifest = tmp_path / "moved" / "model.json"
    manifest.write_text(manifest.read_text().replace(str(encoder), str(tmp_path / "gone")))
    assert "text encoder" in jaxgen(f"{SAMPLE} --model moved --force", "Lift it.", code=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [path for path in sorted((ROOT / "configs" / "rog").glob("*.toml")) if path.stem != "walker"],
    ids=lambda path: path.stem,
)
def test_every_config_has_a_loss_that_traces(path):
    import jax

    from jaxgen.rog.task import make_task

    task = make_task(parse(Config, read_config(path)), load_network(None, "rog").statistics)
    batch = jax.tree.map(lambda x: jax.ShapeDtypeStruct((2, *x.shape), x.dtype), task.batch_spec)
    params = jax.eval_shape(task.init, key := jax.random.key(0))
    assert jax.eval_shape(task.loss, params, key, batch, 0)[0].shape == ()
    millions = sum(leaf.size for leaf in jax.tree.leaves(params)) / 1e6
    assert 17 < millions < 35 if "paper" in path.stem else millions < 3
