"""The encoder's answer for a whole surface: the mean of its answers for several samplings."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxgen.canor.model.blobs import Blobs, Cloud, Identity, Pose, row
from jaxgen.canor.model.seeds import seeds
from jaxgen.canor.model.trained import Model, encode, track
from jaxgen.canor.pipeline.frame import Frame, nearest_rotation
from jaxgen.mesh.scans import Scan
from jaxgen.mesh.surface import Shape

CHUNK = 4
"""Clouds are encoded this many at a time, so that one compiled program serves every count."""

Surface = Shape | Scan


class Estimates(NamedTuple):
    """With a leading axis of samplings, as NumPy arrays."""

    clouds: Cloud
    pose: Pose
    identity: Identity
    shares: Float[Array, "samplings points blobs"]

    def mean(self) -> tuple[Pose, Identity]:
        rotation = nearest_rotation(self.pose.rotation.mean(axis=0)).astype(np.float32)
        identity = jax.tree.map(lambda rows: rows.mean(axis=0), self.identity)
        return Pose(self.pose.position.mean(axis=0), rotation), identity


def clouds_of(surface: Surface, frame: Frame, samplings: int, points: int, seed: int = 0) -> Cloud:
    """Evenly spread clouds in `frame`. They are dealt from one, so together they are even too."""
    cloud = frame.cloud_inward(*surface.sample(samplings * points, np.random.default_rng(seed)))
    return Cloud(*(rows.reshape(points, samplings, 3).swapaxes(0, 1) for rows in cloud))


class Known(NamedTuple):
    """Some blobs on a cloud, for a model of any body to find again."""

    cloud: Cloud
    blobs: Blobs


Start = Known | Float[np.ndarray, "blobs 3"] | None
"""What a model of any body starts from: known blobs, or seeds. Other models ignore it."""


_seeds = jax.jit(seeds, static_argnames=("count", "mirror"))


def start_of(model: Model, clouds: Cloud, *, mirror: bool) -> Start:
    """One set of seeds for all the clouds, so that their blobs can be averaged."""
    if not model.config.encoder.any_body:
        return None
    joined = Cloud(*(rows[:CHUNK].reshape(-1, 3) for rows in clouds))
    return np.asarray(_seeds(joined, model.config.encoder.blobs, mirror=mirror))


@jax.jit
def _encode(model: Model, clouds: Cloud, start: Start) -> tuple[Pose, Identity, Array]:
    if isinstance(start, Known):
        found = jax.vmap(lambda cloud: track(model, *start, cloud))(clouds)
    else:
        found = jax.vmap(lambda cloud: encode(model, cloud, anchors=start))(clouds)  # type: ignore[arg-type]
    return found.pose, found.identity, jnp.exp(found.claims[:, -1]).mT


def estimate(
    model: Model, clouds: Cloud, turns: np.ndarray | None = None, start: Start = None
) -> Estimates:
    """Encode each cloud. The model sees it after its turn; the answer is turned back."""
    count = len(clouds.points)
    turns = np.broadcast_to(np.eye(3) if turns is None else turns, (count, 3, 3)).astype(np.float32)
    seen = jax.tree.map(lambda rows: rows @ turns.mT, clouds)
    chunks = np.minimum(np.arange(-(-count // CHUNK) * CHUNK), count - 1).reshape(-1, CHUNK)
    start = start if model.config.encoder.any_body else None
    parts = [_encode(model, row(seen, chunk), start) for chunk in chunks]
    pose, identity, shares = jax.tree.map(lambda *rows: np.concatenate(rows)[:count], *parts)
    back = Pose(pose.position @ turns, turns.mT[:, None] @ pose.rotation)
    return Estimates(clouds, back, identity, shares)
