"""Draw many layouts over the devices, with one compiled program."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PRNGKeyArray

from jaxgen.checks import check_shapes
from jaxgen.parallel.mesh import replicated
from jaxgen.physcene.model.known import Known
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline.room_map import RoomMap
from jaxgen.physcene.sample import draw_layout


class Request(NamedTuple):
    """One draw. Its key is the seed folded with `path`: the plan, the sample and the draw."""

    path: np.ndarray
    floor: Floor
    known: Known


def key_of(seed: Any, path: Any) -> PRNGKeyArray:
    return functools.reduce(jax.random.fold_in, path, jax.random.key(seed))


@functools.lru_cache(maxsize=16)
def _program(mesh: Mesh, chunk: int | None, **options: Any) -> RoomMap:
    def draw(shared: tuple[Model, jax.Array, jax.Array], request: Request) -> Any:
        model, seed, strength = shared
        key = key_of(seed, request.path)
        return draw_layout(key, model, request.floor, request.known, strength=strength, **options)

    return RoomMap(draw, mesh, chunk)


class Drawer:
    """Runs `draw_layout` with `options` on requests, `size` at a time. Each result stands alone."""

    def __init__(
        self,
        model: Model,
        mesh: Mesh,
        *,
        seed: int,
        strength: float = 1.0,
        chunk: int | None = None,
        **options: Any,
    ) -> None:
        check_shapes({"strength": (strength, "")})
        self._run = _program(mesh, chunk, **options)
        self.size = self._run.size
        shared = model, np.uint32(seed), np.float32(strength)
        self._shared = jax.device_put(shared, replicated(mesh))

    def __call__(self, requests: Sequence[Request]) -> tuple[Layout, np.ndarray]:
        """The layouts, stacked, and how far the projection moved each slot."""
        return self._run(self._shared, jax.tree.map(lambda *leaves: np.array(leaves), *requests))
