import jax
import numpy as np

from jaxgen.nn.transformer import Transformer


def test_tokens_are_a_set_and_masked_context_is_not_seen():
    rng = np.random.default_rng(0)
    tokens, condition, context = (
        rng.normal(size=(4, 8)),
        rng.normal(size=3),
        rng.normal(size=(3, 8)),
    )
    mask = np.arange(7) < 6
    net = Transformer(layers=2, heads=2)
    params = net.init(jax.random.key(0), tokens, condition, context, mask)
    params = jax.tree.map(lambda x: rng.normal(0, 0.3, x.shape), params)  # The gates start shut.

    def run(tokens, context):
        return net.apply(params, tokens, condition, context, mask)

    base = run(tokens, context)
    np.testing.assert_allclose(run(tokens[::-1], context), base[::-1], atol=1e-5)
    np.testing.assert_allclose(run(tokens, context * [[1], [1], [-1]]), base, atol=1e-6)
    assert np.abs(run(tokens, context * [[1], [-1], [1]]) - base).max() > 1e-2
    encoded = net.apply(params, context, method="encode")
    np.testing.assert_allclose(run(tokens, encoded), base, atol=1e-5)
