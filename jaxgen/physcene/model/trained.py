"""A trained model, as a pytree whose leaves are its parameters and its stock of furniture."""

from typing import Any

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PRNGKeyArray

from jaxgen.diffusion import Denoiser, Level
from jaxgen.geometry import Segments
from jaxgen.nn.hoisting import hoisted
from jaxgen.nn.tracing import without_random_kernels
from jaxgen.physcene.config import Config
from jaxgen.physcene.model.catalogue import Catalogue
from jaxgen.physcene.model.codec import Codec
from jaxgen.physcene.model.layout import Floor
from jaxgen.physcene.model.network import Network
from jaxgen.physcene.model.stock import Stock


@flax.struct.dataclass
class Model:
    """Pass it to jitted functions as an argument. `load_model` reads one."""

    params: Any
    config: Config = flax.struct.field(pytree_node=False)
    catalogue: Catalogue = flax.struct.field(pytree_node=False)
    stock: Stock | None = None

    @property
    def codec(self) -> Codec:
        return Codec(self.config.model, self.catalogue)

    @property
    def network(self) -> Network:
        return Network(self.codec, self.config.diffusion.predicts)

    def denoiser(self, floor: Floor, *, looped: bool = False) -> Denoiser:
        """The unguided denoiser for one floor.

        One to be `looped` encodes the floor and unstacks the layers now, and not at every call.
        """
        network = self.network.clone(unrolled=looped)

        def estimate(noisy: jax.Array, level: Level) -> jax.Array:
            with without_random_kernels():
                result: Any = network.apply({"params": self.params}, noisy, level, floor)
            return result.clean

        number: Any = jax.ShapeDtypeStruct((), np.float32)
        run = hoisted(estimate, self.codec.spec, Level(number, number)) if looped else estimate
        return lambda key, noisy, step: run(noisy, step.now)


def floor_spec(segments: int) -> Floor:
    """The shapes of a floor with room for `segments` walls, and a quarter as many doors."""

    def spec(*shape: int, dtype: type = np.float32) -> Any:
        return jax.ShapeDtypeStruct(shape, dtype)

    def edges(count: int) -> Segments:
        return Segments(spec(count, 2), spec(count, 2), spec(count, dtype=bool))

    walls, openings = edges(segments), edges(segments // 4)
    return Floor(spec(dtype=np.int32), spec(2), walls, openings, openings, walls, spec(segments, 4))


def init_model(key: PRNGKeyArray, config: Config, catalogue: Catalogue) -> Model:
    """A model with untrained weights."""
    model = Model(None, config, catalogue)
    floor = jax.tree.map(lambda spec: jnp.ones(spec.shape, spec.dtype), floor_spec(4))
    level = Level(jnp.float32(0.6), jnp.float32(0.8))
    params = model.network.init(key, jnp.zeros(model.codec.shape), level, floor)["params"]
    return Model(params, config, catalogue)
