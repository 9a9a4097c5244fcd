"""From a point cloud to blobs: a learned codebook attends to the points' features.

The paper attends once. Here the blobs may first take some rounds, in which they compete for the
points, look at what they won in their own frames, consult each other, and move. A leg looks the
same from its own frame in any pose, which is what lets a small network learn strong poses.

For a body of no known plan, the blobs have no names. They start from a `Memory` of some blobs on
some cloud: of seeds on this one, or of a rig's blobs on the same body in another pose.
"""

import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float

from jaxgen.canor.config import EncoderConfig
from jaxgen.canor.model import blobs
from jaxgen.canor.model.blobs import Cloud, Identity, Pose, exact
from jaxgen.canor.model.point_transformer import PointTransformer, encode_positions
from jaxgen.geometry.transforms import apply, compose
from jaxgen.nn.dense import Dense, Mlp, zero_dense
from jaxgen.nn.transformer import stacked

SMALLEST, LARGEST = 0.008, 0.5  # Bounds of a blob's scales.
STEP = 0.1  # The length that one unit of the network's outputs and inputs stands for.
RANGE = 0.2  # How far round itself a blob looks, at first.
_UNTURNED = np.array([1, 0, 0, 0, 1, 0], np.float32)


class Encoding(NamedTuple):
    pose: Pose
    identity: Identity
    features: Float[Array, "points width"]
    """The per-point features, on which the decoder is conditioned."""
    claims: Float[Array, "rounds+1 blobs points"]
    """The log of each blob's share in each point, before every round and at the end."""


class _State(NamedTuple):
    tokens: Float[Array, "blobs width"]
    pose: Pose
    size: Float[Array, "blobs 3"]
    """Scales, before they are bounded."""


class Memory(NamedTuple):
    """What blobs were on a cloud. `pose` is at the middle of each one's patch of it."""

    pose: Pose
    offset: Float[Array, "blobs 3"]
    """From that middle to the blob, along its own axes."""
    size: Float[Array, "blobs 3"]
    patch: Float[Array, "blobs 24"]
    share: Float[Array, "blobs 1"]
    links: Float[Array, "blobs blobs"]
    """How much of each blob's border is with each other blob."""


def _scale(size: Array) -> Array:
    return SMALLEST * (LARGEST / SMALLEST) ** nn.sigmoid(size)


def _monomials(cloud: Cloud) -> Float[Array, "points 24"]:
    """p, n, p p^T and n p^T. Their weighted means give a patch's moments about any centre."""
    points, normals = cloud
    outer = [(a[:, :, None] * points[:, None]).reshape(-1, 9) for a in (points, normals)]
    return jnp.concatenate([points, normals, *outer], axis=-1)


def _seen_from(pose: Pose, means: Float[Array, "blobs views 24"]) -> Float[Array, "blobs views 24"]:
    """A patch's mean offset and normal, their spread and their relation, along the blob's axes."""
    # Rows: the mean point and normal, and then those of p p^T and n p^T.
    first, second = jnp.split(means.reshape(*means.shape[:2], 8, 3), [2], axis=2)
    centre, normal = jnp.unstack(first, axis=2)
    second -= first.reshape(*means.shape[:2], 6, 1) * centre[:, :, None]
    rows = [(centre - pose.position[:, None])[:, :, None] / STEP, 2 * normal[:, :, None], second]
    turned = exact("kvri,kia->kvra", jnp.concatenate(rows, axis=2), pose.rotation)
    first, second = jnp.split(turned, [2], axis=2)
    second = exact("kia,kvsib->kvsab", pose.rotation, second.reshape(*means.shape[:2], 2, 3, 3))
    shape, bulge = jnp.unstack(3 * second.reshape(*means.shape[:2], 2, 9), axis=2)
    spread = (shape * np.eye(3).ravel()).sum(-1, keepdims=True) / 3 + 1e-4
    # The spread is symmetric, so its size can stand where a repeated entry would.
    shape = jnp.where(np.arange(9) == 3, jnp.log(spread / STEP**2), shape / spread)
    first = first.reshape(*means.shape[:2], 6)
    return jnp.concatenate([first, shape, bulge * jax.lax.rsqrt(spread)], axis=-1)


def remember(
    cloud: Cloud, pose: Pose, scale: Float[Array, "blobs 3"], opacity: Float[Array, " blobs"]
) -> Memory:
    logits = jnp.log(opacity)[:, None] - blobs.squared_radius(pose, scale, cloud.points) / 2
    claims, blurred = nn.log_softmax(logits, axis=0), nn.softmax(logits / 3, axis=0)
    means = exact("kn,nc->kc", _attention(claims), _monomials(cloud))
    middle = pose._replace(position=means[:, :3])
    links = (exact("kn,jn->kj", blurred, blurred) + 1e-4) * (1 - np.eye(len(scale)))
    level = jnp.clip(jnp.log(scale / SMALLEST) / np.log(LARGEST / SMALLEST), 1e-3, 1 - 1e-3)
    return Memory(
        middle, apply(pose.rotation.mT, pose.position - middle.position),
        jnp.log(level / (1 - level)), _seen_from(middle, means[:, None])[:, 0],
        jnp.exp(claims).mean(axis=1, keepdims=True) + 0.02 / len(scale),
        jax.lax.stop_gradient(links / links.sum(axis=1, keepdims=True)),
    )  # fmt: skip


def _balanced(logits: Array, share: Array, gain: Array) -> Array:
    """Sinkhorn's steps, towards giving each blob the share of the surface that it had."""
    for _ in range(2):
        won = nn.softmax(logits, axis=0).mean(axis=1, keepdims=True) + 0.02 / len(share)
        logits += gain * jnp.log(share / won)
    return logits


def _bearings(pose: Pose, memory: Memory) -> tuple[Array, Array]:
    """How a blob's neighbours have swung round it, and how they pull at it, along its own axes."""
    now, then = (p.position - p.position[:, None] for p in (pose, memory.pose))
    ways = [x / (blobs.length(x)[..., None] + STEP / 2) for x in (now, then)]
    swing = exact("kji,kja->kia", memory.links[..., None] * ways[0], ways[1])
    still = exact("kji,kja->kia", memory.links[..., None] * ways[1], ways[1])
    turns = compose(pose.rotation, memory.pose.rotation.mT)
    around = exact("kj,jia->kia", memory.links, turns)
    pull = exact("kj,kji->ki", memory.links, now - exact("jia,kja->kji", turns, then))
    seen = [3 * (swing - compose(turns, still)), around - turns]
    local = [compose(compose(pose.rotation.mT, x), memory.pose.rotation) for x in seen]
    lean = exact("kj,kji->ki", memory.links, ways[0])
    more = [apply(pose.rotation.mT, x) for x in (pull / STEP, 3 * lean)]
    return local[0].mT.reshape(-1, 9), jnp.hstack([local[1].reshape(-1, 9), *more])


class _Claims(nn.Module):
    """The codebook's logits. A blob favours points that are near it, and that face away from it.

    The losses and the fit read these, which `dot_product_attention` would not return.
    """

    placed: bool
    dtype: DTypeLike

    @nn.compact
    def __call__(
        self, state: _State, cloud: Cloud, features: Array, memory: Memory | None
    ) -> Array:
        inputs, width = nn.RMSNorm(name="norm")(state.tokens), features.shape[1]
        logits = Dense(width, self.dtype, name="query")(inputs) @ features.T * width**-0.5
        if not self.placed:
            return logits
        bias, sharpness, outward = zero_dense(3, self.dtype, "terms")(inputs).T[..., None]
        radius = blobs.squared_radius(state.pose, _scale(state.size), cloud.points)
        level = blobs.summed(cloud.points * cloud.normals)
        height = level - exact("ki,ni->kn", state.pose.position, cloud.normals)
        # A heavy tail lets a blob win a limb that has swung far away.
        nearness = -4 * nn.softplus(1 + sharpness / 2) * jnp.log1p(radius / 6)
        logits = logits / 2 + bias + nearness + outward * height / STEP
        if memory is None:
            return logits
        return _balanced(
            logits, memory.share, 2 * nn.sigmoid(zero_dense(1, self.dtype, "gain")(inputs))
        )


def _attention(claims: Float[Array, "blobs points"]) -> Float[Array, "blobs points"]:
    shares = jnp.exp(claims) + 1e-8
    return shares / shares.sum(axis=1, keepdims=True)


class _Round(nn.Module):
    heads: int
    dtype: DTypeLike

    @nn.compact
    def __call__(
        self,
        state: _State,
        cloud: Cloud,
        features: Array,
        keys: Array,
        values: Array,
        memory: Memory | None,
    ) -> tuple[_State, Array]:
        tokens, pose, size = state
        (count, width), dense = tokens.shape, functools.partial(Dense, dtype=self.dtype)
        logits = _Claims(True, self.dtype, name="claims")(state, cloud, features, memory)
        claims = nn.log_softmax(logits, axis=0)
        won = _attention(claims)
        owned = exact("kn,nc->kc", won, values)
        pose = pose._replace(position=owned[:, :3])

        asked = dense(features.shape[1] + 4, name="look")(nn.RMSNorm(name="n0")(tokens))
        precision = jnp.exp(asked[..., :1] / 4) / RANGE**2
        focus = pose.position + STEP * apply(pose.rotation, asked[..., 1:4])
        query = [asked[..., 4:] * features.shape[1] ** -0.5, precision * focus, -precision / 2]
        looks = nn.softmax(exact("kc,nc->kn", jnp.hstack(query), keys))
        pooled = jnp.stack([owned, exact("kn,nc->kc", looks, values)], axis=1)
        seen = jnp.concatenate([_seen_from(pose, pooled[..., :24]), pooled[..., 24:]], axis=-1)

        # Where a blob's neighbours lie tells which way it points.
        share = jnp.log(count * jnp.exp(claims).mean(axis=1, keepdims=True) + 0.02)
        own = [encode_positions(pose.position), pose.rotation.reshape(count, 9), size, share]
        if memory is None:
            links = self.param("links", nn.initializers.normal(0.02), (3 * count, count))
            others = pose.position.T - pose.position[..., None]
            others /= blobs.length(others, axis=1)[:, None] + STEP / 2
            bearings = exact("lkj,kij->kli", links.reshape(3, count, count), others)
            bearings = 3 * exact("kli,kia->kla", bearings, pose.rotation).reshape(count, 9)
        else:
            bearings, pulls = _bearings(pose, memory)
            own += [pulls, seen[:, 0, :24] - memory.patch, share - jnp.log(count * memory.share)]
        inputs = jnp.hstack([seen.reshape(count, -1), bearings, *own])
        tokens += dense(width, name="gather")(inputs)

        inputs = nn.RMSNorm(name="n1")(tokens)
        asked, key, value = (
            dense(width, use_bias=False, name=name)(inputs).reshape(count, self.heads, -1)
            for name in ("query", "key", "value")
        )
        near = None
        if memory is not None:  # Half of the heads listen to a blob's neighbours.
            near = jnp.log(memory.links + 1e-3) * (np.arange(self.heads) % 2)[:, None, None]
            near = near.astype(asked.dtype)
        heard = jax.nn.dot_product_attention(asked, key, value, near).reshape(count, width)
        tokens += dense(width, name="mix")(heard)
        tokens += Mlp(2 * width, width, self.dtype, name="mlp")(nn.RMSNorm(name="n2")(tokens))

        change = zero_dense(12, self.dtype, "move")(nn.RMSNorm(name="n3")(tokens))
        moved = _moved(pose, change[:, :3], change[:, 3:9] + bearings[:, :6] / 2)
        return _State(tokens, moved, size + change[:, 9:] / 8), claims


def _moved(pose: Pose, shift: Array, axes: Array) -> Pose:
    """After a shift and a turn that are given along each blob's own axes."""
    position = pose.position + STEP / 4 * apply(pose.rotation, shift)
    return Pose(position, compose(pose.rotation, blobs.from_axes(axes / 4 + _UNTURNED)))


class Encoder(nn.Module):
    """`anchors` are where the blobs start: typical places of the category's parts."""

    config: EncoderConfig
    anchors: Float[Array, "blobs 3"]
    dtype: DTypeLike = jnp.float32
    remat: bool = False

    @nn.compact
    def __call__(self, cloud: Cloud, memory: Memory | None = None) -> Encoding:
        config, count = self.config, self.config.blobs
        dense = functools.partial(Dense, dtype=self.dtype)
        if not config.normals:
            cloud = cloud._replace(normals=jnp.zeros_like(cloud.normals))
        features = PointTransformer(config, self.dtype, self.remat, name="points")(cloud)
        if memory is None:
            codebook = self.param("codebook", nn.initializers.normal(1.0), (count, config.width))
            start = self.param("start", nn.initializers.zeros, (count, 12))
            pose = Pose(self.anchors, jnp.tile(jnp.eye(3), (count, 1, 1)))
            # Within `per_device`, JAX can't differentiate a scan that starts at a bare parameter.
            first = 1 * codebook
            state = _State(first, _moved(pose, start[:, :3], start[:, 3:9]), start[:, 9:] + 0.2)
        else:
            place = encode_positions(memory.pose.position), memory.pose.rotation.reshape(-1, 9)
            known = [*place, memory.size, memory.patch, jnp.log(count * memory.share)]
            codebook = dense(config.width, name="recall")(jnp.hstack(known))
            state = _State(codebook, memory.pose, memory.size)
        earlier = jnp.zeros((0, count, len(features)))
        if config.rounds:
            squares = blobs.summed(cloud.points**2)[:, None]
            keys = jnp.hstack([features, cloud.points, squares])
            values = jnp.hstack([_monomials(cloud), features])
            # Keeping only the matmuls for the gradient is as quick, in a quarter less memory.
            lean = nn.remat(_Round, prevent_cse=False, policy=jax.checkpoint_policies.dots_saveable)
            rounds = stacked(lean, config.rounds, remat=self.remat)
            rounds = rounds(config.heads, self.dtype, name="rounds")
            state, earlier = rounds(state, cloud, features, keys, values, memory)
        logits = _Claims(config.rounds > 0, self.dtype, name="claims")(
            state, cloud, features, memory
        )
        claims = nn.log_softmax(logits, axis=0)
        attention = _attention(claims) if config.rounds else nn.softmax(logits, axis=1)

        # The paper's two branches: pose from pooled positions, identity from pooled features.
        gamma, tokens = encode_positions(cloud.points), nn.RMSNorm(name="norm")(state.tokens)
        places = exact("kn,nc->kc", attention, gamma)
        phi = nn.relu(dense(config.point_width, name="phi")(jnp.hstack([features, gamma])))

        def head(name: str, pooled: Array, outputs: int) -> Array:
            hidden = dense(config.width, name=name)(jnp.hstack([pooled, tokens]))
            return zero_dense(outputs, self.dtype, f"{name}_out")(nn.silu(hidden))

        change = head("pose", places, 9)
        shift = change[:, :3] if memory is None else change[:, :3] + memory.offset * 4 / STEP
        pose = _moved(Pose(places[:, :3], state.pose.rotation), shift, change[:, 3:])
        own = head("identity", attention @ phi, 4 + config.features)
        size = state.size + own[:, :3] / 4
        if config.isotropic:
            size = jnp.broadcast_to(size.mean(axis=1, keepdims=True), size.shape)
        opacity = 0.01 + 0.99 * nn.sigmoid(1 + own[:, 3])
        feature = own[:, 4:] + dense(config.features, name="feature")(codebook)
        identity = Identity(_scale(size), opacity, feature)
        return Encoding(pose, identity, features, jnp.concatenate([earlier, claims[None]]))
