import jax
import jax.numpy as jnp
import numpy as np

from jaxgen.nn.hoisting import hoisted


def looped(prepare, weights, x):
    def step(x, scale):
        fixed = jnp.broadcast_to(jnp.sin(weights @ weights).sum(), x.shape)
        return {"x": jax.nn.relu(scale * x) + fixed, "fixed": fixed, "one": 1.0}

    run = prepare(step, x, np.float32(1))
    return jax.lax.scan(lambda x, s: (run(x, s)["x"], run(x, s)), x, jnp.arange(3.0))[1]


def test_results_and_gradients_stay_and_the_loop_loses_what_no_argument_affects():
    weights, x = jnp.linspace(-1, 1, 18).reshape(2, 3, 3), jnp.array([0.5, -2.0])

    def both(prepare):
        def total(weights, x):
            return sum(leaf.sum() for leaf in looped(prepare, weights, x).values())

        return jax.vmap(jax.value_and_grad(total, (0, 1)), (0, None))(weights, x)

    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-5),
        both(hoisted),
        both(lambda f, *_: f),
    )
    program = jax.make_jaxpr(lambda weights: looped(hoisted, weights, x))(weights[0])
    (loop,) = (str(eqn) for eqn in program.eqns if eqn.primitive.name == "scan")
    assert "sin" in str(program) and "sin" not in loop and "dot_general" not in loop
