"""Posing as pure functions of a rig's arrays, in the frame and units of its mesh."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxgen.canor.model.blobs import Blobs, Cloud, Pose, fields_of
from jaxgen.canor.refine.fit import FitConfig, Skinned, fit
from jaxgen.checks import check_shapes
from jaxgen.errors import require
from jaxgen.geometry.skinning import bone_maps, skin
from jaxgen.geometry.transforms import compose


class RigArrays(NamedTuple):
    """A rig as a pytree, from `Rig.arrays()`. `scale` turns its lengths into a model's."""

    rest: Blobs
    vertices: Float[Any, "vertices 3"]
    weights: Float[Any, "vertices blobs"]
    surface: Skinned
    scale: float


def added_maps(rest: Blobs, blobs: Blobs) -> Float[Any, "blobs 3 4"]:
    """What each blob's affine map adds to the identity, so that no edit adds exactly zero."""
    grown = blobs.rotation * (blobs.scale / rest.scale)[:, None] - rest.rotation
    linear = compose(grown, rest.rotation.mT)
    return bone_maps(linear, rest.position, blobs.position - rest.position)


def _check(rig: RigArrays, arrays: dict[str, Any]) -> None:
    require(isinstance(rig, RigArrays), f"rig must be a Rig's arrays(), not {type(rig).__name__}")
    check_shapes(fields_of("rig.rest", rig.rest, Blobs) | arrays)


def posed_vertices(rig: RigArrays, blobs: Blobs) -> Float[Array, "vertices 3"]:
    """The mesh's vertices in a pose, by linear blend skinning, as `Rig.vertices` gives them."""
    _check(rig, fields_of("blobs", blobs, Blobs))
    return rig.vertices + skin(rig.vertices, rig.weights, added_maps(rig.rest, blobs))


def fit_blobs(
    rig: RigArrays,
    start: Blobs | Pose,
    target: Cloud,
    shares: Float[Array, "points blobs"] | None = None,
    *,
    config: FitConfig | None = None,
) -> Blobs:
    """Move and turn the blobs from `start` until the rig's surface lies on `target`.

    `shares` say which blobs each point of the target belongs to, if that is known. Derivatives
    are those of the Gauss-Newton steps, with each step's closest points held fixed.
    """
    known = {} if shares is None else {"shares": (shares, "points blobs")}
    _check(rig, fields_of("start", start, Pose) | fields_of("target", target, Cloud) | known)
    shares = jnp.zeros((len(target.points), len(start.position))) if shares is None else shares

    def centred(cloud: Cloud, weights: Array, pose: Any) -> tuple[Skinned, Pose]:
        middle = cloud.points.mean(axis=0)
        points, position = (rig.scale * (x - middle) for x in (cloud.points, pose.position))
        arrays = Skinned(Cloud(points, cloud.normals), weights), Pose(position, pose.rotation)
        return jax.tree.map(jnp.asarray, arrays)

    source, rest = centred(*rig.surface, rig.rest)
    goal, first = centred(target, shares, start)
    position, rotation = fit(source, rest, first, goal, config or FitConfig())
    return Blobs(position / rig.scale + target.points.mean(axis=0), rotation, *rig.rest[2:])
