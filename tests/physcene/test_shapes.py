import dataclasses

import jax
import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.physcene_retrieval import resized, scores
from jaxgen import InputError
from jaxgen.io.configs import read_config
from jaxgen.io.documents import parse
from jaxgen.physcene import Model, furnish, parse_plan
from jaxgen.physcene.config import Config as LayoutConfig
from jaxgen.physcene.config import DataConfig
from jaxgen.physcene.furniture.designs.built_in import furniture_designs
from jaxgen.physcene.furniture.shapes.codes import design_code, encoded, shipped_codes
from jaxgen.physcene.furniture.shapes.config import Config
from jaxgen.physcene.furniture.shapes.model import chamfer
from jaxgen.physcene.furniture.shapes.store import load_shapes
from jaxgen.physcene.furniture.shapes.train import make_job
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.training import Task
from jaxgen.training.warm_start import warm_started
from tests.support import ROOM, thing


def test_chamfer_agrees_with_a_kd_tree():
    a, b = np.random.default_rng(0).normal(size=(2, 50, 3)).astype(np.float32)
    expected = sum((KDTree(p).query(q)[0] ** 2).mean() for p, q in ((a, b[:30]), (b[:30], a)))
    assert chamfer(*jax.device_put((a, b[:30]))) == pytest.approx(expected, rel=1e-5)


@pytest.mark.slow
def test_the_smoke_config_trains_a_model_that_loads(tiny_data, tmp_path):
    config = parse(Config, read_config("physcene/shapes-smoke", ["train.steps=3"]))
    trained = make_job(config, tiny_data).run(tmp_path / "run")
    jax.tree.map(
        np.testing.assert_array_equal, load_shapes(str(tmp_path / "run")).params, trained.params
    )
    assert parse(Config, read_config("physcene/shapes-paper")).model.points == 2048
    assert parse(LayoutConfig, read_config("physcene/codes")).start.freeze


def test_codes_retrieve_better_than_sizes():
    found = scores(list(resized(1))[::2])
    assert found["Chamfer by code"] < found["by size"]
    assert found["best found by code"] > found["best found by size"] + 0.2


@pytest.mark.slow
def test_the_layout_model_generates_the_codes_of_real_designs(model):
    scenes = furnish(parse_plan(ROOM), 32, model=model)
    dressers = [item for scene in scenes for item in scene.objects if item.category == "dresser"]
    codes = {item.piece.plain: design_code("shipped", item.piece) for item in dressers}
    assert len(codes) == 3
    misses = np.sort(
        [[np.linalg.norm(o.shape_code - code) for code in codes.values()] for o in dressers]
    )
    assert np.median(misses[:, 0] / misses[:, 1]) < 0.5


@pytest.mark.slow
def test_the_code_head_changes_no_layout(model):
    config = dataclasses.replace(
        model.config, model=dataclasses.replace(model.config.model, code_width=0), data=DataConfig()
    )
    plain = Model({k: v for k, v in model.params.items() if k != "codes"}, config, model.catalogue)
    rooms = (
        furnish(parse_plan(ROOM), 4, model=m, guidance="none", steps=3) for m in (model, plain)
    )
    first, second = (
        [(*o.position, *o.size) for s in scenes for o in s.objects] for scenes in rooms
    )
    np.testing.assert_allclose(first, second, atol=2e-3)


def test_a_warm_start_copies_what_fits_and_may_freeze_it():
    def loss(params, key, batch, step):
        return (params["old"]["w"] * params["new"]).sum(), {}

    task = Task(
        lambda key: {"old": {"w": jax.numpy.zeros(2)}, "new": jax.numpy.ones(2)}, loss, None
    )
    for freeze in (False, True):
        warm = warm_started(task, {"old": {"w": np.full(2, 3.0, np.float32)}}, freeze=freeze)
        slopes, _ = jax.grad(warm.loss, has_aux=True)(warm.init(None), None, None, 0)
        assert (slopes["new"][0], slopes["old"]["w"][0]) == (3, 1 - freeze)
    with pytest.raises(InputError, match="old/w does not fit"):
        warm_started(task, {"old": {"w": np.zeros(3)}}, freeze=False)


def test_without_a_shape_model_pieces_are_retrieved_by_size():
    bed = thing("double_bed_0", 2, 2, 2.2, 1.8, height=2.2)
    assert Retriever().ranked(bed)[0].name == "bed/four_poster"


def test_the_shipped_codes_are_those_that_the_shipped_model_gives():
    assert set(furniture_designs()) <= set(shipped_codes())
    for design, code in shipped_codes().items():
        np.testing.assert_allclose(code, encoded("shipped", design), atol=2e-2, err_msg=design.name)
