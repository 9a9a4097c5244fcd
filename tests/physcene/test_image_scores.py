import importlib

import jax
import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.data.distances import classifier_accuracy, kernel_distance
from jaxgen.physcene.evaluation.image_scores import image_scorer, top_down
from jaxgen.physcene.evaluation.resnet import load_resnet, pooled_features
from tests.support import ROOM, missing, moved_plan, scene_of, thing


def tiny_resnet(folder, layer_type):
    """Save a random ResNet as transformers does, and give its pooled output as a function."""
    try:
        torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    except ImportError:
        missing("needs torch and transformers")
    torch.manual_seed(0)
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 24], "depths": [1, 2]}
    config = transformers.ResNetConfig(**sizes, layer_type=layer_type)
    model = transformers.ResNetForImageClassification(config).eval()
    for name, values in model.state_dict().items():
        if "normalization" in name and values.is_floating_point():
            values += torch.rand_like(values) - 0.4
    model.save_pretrained(folder)

    def pooled(image):
        pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        batch = torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=torch.float32)
        return model.resnet(batch).pooler_output.detach().numpy().ravel()

    return pooled


@pytest.mark.parametrize("layer_type", ["basic", "bottleneck"])
def test_the_resnet_agrees_with_transformers(tmp_path, layer_type):
    oracle = tiny_resnet(tmp_path, layer_type)
    image = np.random.default_rng(0).integers(0, 256, (40, 36, 3), np.uint8)
    ours = jax.jit(pooled_features)(load_resnet(tmp_path), image)
    np.testing.assert_allclose(ours, oracle(image), rtol=1e-4, atol=1e-5)
    (tmp_path / "model.safetensors").write_bytes(b"\x10")
    with pytest.raises(InputError, match="damaged"):
        load_resnet(tmp_path)


def test_a_render_is_to_scale_and_the_same_wherever_the_plan_lies():
    image = top_down(scene_of(thing("bed_0", 1, 3, 2, 1)))
    rows, columns = np.nonzero(np.ptp(image, axis=-1) > 60)
    assert len(rows) * (6.2 / 224) ** 2 == pytest.approx(2, rel=0.06)
    assert rows.max() < 112 and columns.max() < 112
    x, y = moved_plan({"outline": [[1, 3]]}, 0.3, (900, 40))["outline"][0]
    other = top_down(
        scene_of(thing("bed_0", x, y, 2, 1, yaw=0.3), **moved_plan(ROOM, 0.3, (900, 40)))
    )
    assert np.abs(other.astype(int) - image).mean() < 0.5
    assert (top_down(scene_of(thing("bed_0", 1, 3, 2, 1, yaw=np.pi))) != image).mean() > 0.005


def test_shared_plans_bias_neither_kid_nor_sca():
    rng, groups = np.random.default_rng(0), np.tile(np.arange(200), 4)
    rows = rng.normal(size=(200, 8))[groups] + 0.3 * rng.normal(size=(800, 8))
    real, drawn = rows[:200], rows[200:]
    assert abs(kernel_distance(real, drawn, groups)) < 0.005
    assert classifier_accuracy(real, drawn, groups) == pytest.approx(0.5, abs=0.04)
    # Two unit Gaussians 2 apart are told apart 84% of the time.
    shifted = drawn + np.eye(8)[0] * 2 * rows[:, 0].std()
    assert classifier_accuracy(real, shifted, groups) == pytest.approx(0.84, abs=0.04)
    # For two points, it is k(x, x) + k(y, y) - 2 k(x, y).
    assert kernel_distance(np.ones((2, 3)), np.zeros((2, 3)), np.arange(4)) == 8 + 1 - 2


def test_rooms_unlike_the_real_ones_score_worse(tmp_path):
    tiny_resnet(tmp_path, "basic")
    rng = np.random.default_rng(0)

    def rooms(depth):
        outlines = [[[0, 0], [5, 0], [5, 4 + i / 50], [0, 4 + i / 50]] for i in range(20)]
        return [
            scene_of(thing("bed_0", *rng.uniform(1.5, 3, 2), depth), outline=o) for o in outlines
        ]

    scores = image_scorer(rooms(2), tmp_path)
    alike, unlike = scores(rooms(2)), scores(rooms(0.5))
    assert unlike["fid"] > 5 * alike["fid"] and unlike["kid"] > 5 * abs(alike["kid"])
    assert alike["sca"] < 0.75 and unlike["sca"] > 0.95
    with pytest.raises(InputError, match="needs 5 plans, not 4"):
        image_scorer(rooms(2)[:4], tmp_path)
