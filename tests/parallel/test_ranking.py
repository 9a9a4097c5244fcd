import jax
import numpy as np

from jaxgen.parallel import training_mesh
from jaxgen.parallel.ahead.costs import collectives
from jaxgen.parallel.mesh import by_batch
from jaxgen.parallel.ranking import top_indices
from tests.support import ROOT, run_python


def rank_on_a_mesh():
    scores, mesh = np.random.default_rng(0).integers(9, size=(8, 5, 40)) / 2, training_mesh()
    sharded = jax.device_put(scores, by_batch(mesh))
    with jax.set_mesh(mesh):
        rank = jax.jit(jax.vmap(lambda one: top_indices(one, 6))).lower(sharded).compile()
    np.testing.assert_array_equal(rank(sharded), jax.lax.top_k(scores, 6)[1])
    print(collectives(rank.as_text()))


def test_a_sharded_batch_is_ranked_as_top_k_does_with_no_collective():
    script = "from tests.parallel.test_ranking import *; rank_on_a_mesh()"
    assert run_python("-c", script, cwd=ROOT, JAX_NUM_CPU_DEVICES="4").strip() == "{}"
