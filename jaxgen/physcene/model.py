"""A trained model, as a pytree whose leaves are its parameters and its stock of furniture."""

from typing import Any

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PRNGKeyArray

from jaxgen.diffusion import Denoiser, Level
from jaxgen.geometry import Segments
from jaxgen.physcene.catalogue import Catalogue
from jaxgen.physcene.codec import Codec
from jaxgen.physcene.config import Config
from jaxgen.physcene.layout import Floor
from jaxgen.physcene.network import Network
from jaxgen.physcene.stock import Stock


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

    def denoiser(self, floor: Floor) -> Denoiser:
        """The unguided denoiser for one floor."""

        def denoise(key: PRNGKeyArray, noisy: jax.Array, step: Any) -> jax.Array:
            estimate: Any = self.network.apply({"params": self.params}, noisy, step.now, floor)
            return estimate.clean

        return denoise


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
