"""CANOR's training loss. An example is some frames of one individual; the first is the source."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxgen.canor.config import WEIGHTED, Config, DataConfig, LossConfig
from jaxgen.canor.model import blobs
from jaxgen.canor.model.blobs import Blobs, Cloud, row
from jaxgen.canor.model.compass import AXIS_TURNS
from jaxgen.canor.model.decoder import Decoder, distance_to
from jaxgen.canor.model.encoder import Encoding
from jaxgen.canor.model.people import BONE_OF_BLOB, BONES, TWINS
from jaxgen.canor.model.trained import (
    Model,
    Statistics,
    encode,
    init_model,
    joints_of,
    track,
    uprightness,
)
from jaxgen.canor.paper.voxels import sharded_voxelize, voxelize
from jaxgen.errors import require
from jaxgen.geometry.transforms import about
from jaxgen.parallel.mesh import FSDP
from jaxgen.parallel.shards import per_device
from jaxgen.training.step import Metrics, Task

COMPASS_POINTS = 128
MOST_BONES = 128

_SCALE, _SHIFT = 0.03, 0.02  # The spreads of an example's log scale, and of each frame's centre.
_SOURCE_TILT = 0.4  # Of the other frames' tilt.
_ROUGH_SHARE = 0.15  # Of frames, whose normals are as noisy as those estimated from a scan.
_JOINTS = 30.0  # The weight of a joint's error, beside that of the parts' cross-entropy.
_ROUGHNESS = 0.4  # The most that the noise on such a normal spreads.


class Bones(NamedTuple):
    """What an individual's own skeleton, if one is `known`, says of an example."""

    known: Bool[Array, ""]
    person: Bool[Array, ""]
    """Whether the bones are those of `people.BONES`. Only then are there `joints`."""
    owners: Int[Array, " points"]
    joints: Float[Array, "frames bones 3"]


class Example(NamedTuple):
    frames: Cloud
    """With a leading axis of frames."""
    matched: Bool[Array, ""]
    """Whether each point is the same spot of the surface in every frame."""
    surface: Cloud
    """More points of the first frame."""
    queries: Float[Array, "2 queries 3"]
    """Round the second frame: spread through its box, then near its surface."""
    inside: Bool[Array, "2 queries"]
    bones: Bones | None = None


def augmented(key: PRNGKeyArray, example: Example, config: DataConfig) -> Example:
    """Scaled a little and maybe mirrored, with each frame shifted, tilted and maybe made rough.

    The surface moves with the first frame and the queries with the second, so the labels hold.
    """
    count, points = example.frames.points.shape[:2]
    # One draw of each kind, since every draw is slow to compile.
    normal_key, uniform_key = jax.random.split(key)
    noise = jax.random.normal(normal_key, (count, 3 + points, 3))
    sizes, shifts, tilts = noise[:, :3].swapaxes(0, 1)
    sides, strengths, kinds, roughness = jax.random.uniform(uniform_key, (4, count))

    shares = np.r_[_SOURCE_TILT, np.ones(count - 1)]
    tilts *= np.array(config.turn) * (2 * strengths * shares)[:, None]
    angles = blobs.length(tilts)
    turns = about(tilts / angles[:, None], angles)
    if config.mirror:
        turns *= jnp.where(sides[0] < 0.5, np.array([[-1], [1], [1]]), 1)
    shifts, scale = _SHIFT * shifts[:, None], jnp.exp(_SCALE * sizes[0, 0])

    def turned(frame: Any, vectors: Array) -> Array:
        # Ending in a matmul keeps XLA from redoing all of this wherever a point is read.
        return jnp.matmul(vectors, turns[frame].mT, precision="highest")

    def moved(frame: Any, points: Array) -> Array:
        return turned(frame, scale * points + shifts[frame])

    frames, surface, every = example.frames, example.surface, np.s_[:]
    spread = (kinds < _ROUGH_SHARE) * _ROUGHNESS * roughness[0]
    normals = frames.normals + spread[:, None, None] * noise[:, 3:]
    normals /= blobs.length(normals)[..., None]
    if (bones := example.bones) is not None:
        swapped = config.mirror & (sides[0] < 0.5) & bones.person
        twins = jnp.where(swapped, np.r_[TWINS, len(TWINS) : MOST_BONES], np.arange(MOST_BONES))
        joints = moved(every, bones.joints)[:, twins[: len(TWINS)]]
        bones = bones._replace(owners=twins[bones.owners], joints=joints)
    return example._replace(
        bones=bones,
        frames=Cloud(moved(every, frames.points), turned(every, normals)),
        surface=Cloud(moved(0, surface.points), turned(0, surface.normals)),
        queries=moved(1, example.queries),
    )


def augmented_batch(key: PRNGKeyArray, batch: Example, config: DataConfig) -> Example:
    """The batch as the loss with this key sees it."""
    keys = jax.random.split(jax.random.fold_in(key, len(batch.matched)), len(batch.matched))
    return per_device(jax.vmap(functools.partial(augmented, config=config)))(keys, batch)


def near_share(config: LossConfig, progress: Array) -> Array:
    """The share of the queries that lie near the surface, once `progress` of the run is done."""
    start, end = config.ramp
    return config.near_share * jnp.clip((progress - start) / (end - start), 0, 1)


def _voxels(model: Model, frames: Encoding) -> Any:
    """A batch's grids. With `sharded_voxels`, the devices of an FSDP group split the cells."""
    mesh = jax.sharding.get_abstract_mesh()
    identity, pose = row(frames.identity, np.s_[:, 0]), row(frames.pose, np.s_[:, 1])
    variables = {"params": model.params["decoder"]}
    grids = functools.partial(model.decoder.apply, variables, method=Decoder.voxels)
    if mesh.empty or not model.config.loss.sharded_voxels:
        whole = jax.vmap(voxelize, (0, 0, None, None))
        return per_device(functools.partial(grids, kernel=whole))(identity, pose)
    even = model.config.decoder.grid**3 % mesh.shape.get(FSDP, 1) == 0
    require(even, "loss.sharded_voxels needs train.fsdp to divide the cube of decoder.grid")
    others = tuple(axis for axis in mesh.axis_names if axis != FSDP)
    cells = FSDP if FSDP in mesh.shape else None
    return grids(identity, pose, kernel=sharded_voxelize(mesh, batch_axis=others, grid_axis=cells))


def _occupancy(
    model: Model, frames: Encoding, voxels: Array, example: Example, share: Array
) -> Metrics:
    """The paper's two losses: identity from one frame, and pose from another."""
    source, pose = row(frames, 0), row(frames.pose, 1)
    count = example.inside.shape[1]
    near = jnp.arange(count) < share * count
    queries = jnp.where(near[:, None], example.queries[1], example.queries[0])
    inside = jnp.where(near, example.inside[1], example.inside[0])
    arguments = source, row(example.frames, 0), pose, distance_to(example.surface), queries, voxels
    logits = model.decoder.apply({"params": model.params["decoder"]}, *arguments)
    # The paper takes this cosine over the grid. The evenly spread queries estimate the same sums.
    density = jnp.exp(blobs.log_weights(pose, source.identity, example.queries[0])).sum(axis=0)
    truth = example.inside[0].astype(float)
    sizes = [jnp.sqrt(x @ x + 1e-10) for x in (density, truth)]
    entropy = optax.sigmoid_binary_cross_entropy(logits, inside.astype(float))
    return {"occupancy": entropy.mean(), "voxel": 1 - density @ truth / (sizes[0] * sizes[1])}


def _coverage(frames: Encoding, clouds: Cloud) -> Metrics:
    """The blobs should cover every frame as a mixture of Gaussians, and all be in use."""
    radius = jax.vmap(blobs.squared_radius)(frames.pose, frames.identity.scale, clouds.points)
    opacity, volume = frames.identity.opacity[..., None], frames.identity.scale.prod(-1)[..., None]
    joint = jnp.log(opacity / (opacity * volume).sum(axis=1, keepdims=True)) - radius / 2
    shares = jax.nn.softmax(joint, axis=1).mean(axis=2)
    usage = -jnp.log(shares.shape[1] * shares + 1e-3).mean()
    return {"mixture": -jax.nn.logsumexp(joint, axis=1).mean(), "usage": usage}


def _correspondence(frames: Encoding, example: Example) -> Metrics:
    """Skinning should carry each frame onto each other, and a spot should keep to its blob."""
    points, source = example.frames.points, row(frames, 0)
    weights = jax.nn.softmax(blobs.log_weights(source.pose, source.identity, points[0]), axis=0)

    def error(start: blobs.Pose, spots: Array, end: blobs.Pose, truth: Array) -> Array:
        return blobs.length(blobs.skin(spots, weights, start, end) - truth).mean()

    # From the source to each other frame, and from each of those on to the next.
    count = len(points)
    starts = jnp.array([0] * (count - 1) + list(range(1, count)))
    ends = jnp.array([*range(1, count), *range(2, count), 0])
    before, after = row(frames.pose, starts), row(frames.pose, ends)
    errors = jax.vmap(error)(before, points[starts], after, points[ends])
    surprise = -(jax.lax.stop_gradient(weights) * frames.claims).sum(axis=2).mean(axis=2)
    surprise = surprise.mean(axis=1)
    # The source's claims need no correspondence.
    agreement = jnp.where(example.matched, surprise.mean(), surprise[0])
    return {"skinning": example.matched * errors.mean(), "agreement": agreement}


def _bones(frames: Encoding, example: Example, bones: Bones) -> Array:
    """A blob should keep to one of the artist's bones, whichever that is."""
    source, owners = row(frames, 0), jax.nn.one_hot(bones.owners, MOST_BONES)
    logits = blobs.log_weights(source.pose, source.identity, example.frames.points[0])
    weights = jax.nn.softmax(logits, axis=0)
    mixes = weights @ owners / (weights.sum(axis=1, keepdims=True) + 1e-3)
    return -jnp.log((weights * (mixes @ owners.T)).sum(axis=0) + 0.01).mean() * bones.known


def _person(frames: Encoding, example: Example, bones: Bones) -> Array:
    """Each blob should take its own bone of a person, and find that bone's joint."""
    own = BONE_OF_BLOB[:, None] == bones.owners
    logits = jax.vmap(blobs.log_weights)(frames.pose, frames.identity, example.frames.points)
    shares = jnp.exp(frames.claims), jax.nn.softmax(logits, axis=1)
    surprise = sum(-jnp.log((own * x).sum(axis=-2) + 1e-3).mean() for x in shares)
    misses = blobs.length(joints_of(frames.pose, frames.identity)[:, : len(BONES)] - bones.joints)
    return (surprise + _JOINTS * misses.mean()) * bones.person


def draw_turns(key: PRNGKeyArray) -> Float[Array, "4 3 3"]:
    """No turn, and one each that leaves a body backwards, sideways and fallen."""
    low, high = jnp.array([3, 1, 4]), jnp.array([4, 3, 24])
    return jnp.array(AXIS_TURNS)[jnp.append(0, jax.random.randint(key, (3,), low, high))]


def _facing(model: Model, key: PRNGKeyArray, cloud: Cloud) -> Array:
    """The compass should pick the cloud from among turned copies, most of them turned about y."""
    few = row(cloud, np.s_[:: max(len(cloud.points) // COMPASS_POINTS, 1)])
    scores = jax.vmap(uprightness, (None, None, 0))(model, few, draw_turns(key))
    return -jax.nn.log_softmax(scores)[0]


def _encodings(model: Model, clouds: Cloud) -> Encoding:
    """Of a batch's frames. A model for any body tracks its blobs from each first frame."""

    def each(function: Any, *arguments: Any) -> Encoding:
        # All frames share one axis. Under two, XLA's sums are several times slower on a CPU.
        flat = jax.tree.map(lambda rows: jax.lax.collapse(rows, 0, 2), arguments)
        found = jax.vmap(functools.partial(function, model))(*flat)
        return jax.tree.map(lambda x: x.reshape(len(clouds.points), -1, *x.shape[1:]), found)

    if not model.config.encoder.any_body:
        return each(encode, clouds)
    source, others = row(clouds, np.s_[:, :1]), row(clouds, np.s_[:, 1:])
    first = each(encode, source)
    known = source, Blobs(*first.pose, *first.identity[:2])
    rest = each(track, *jax.tree.map(lambda x: x.repeat(others.points.shape[1], 1), known), others)
    return jax.tree.map(lambda *rows: jnp.concatenate(rows, axis=1), first, rest)


def make_task(config: Config, statistics: Statistics) -> Task:
    """CANOR's training task, over batches of `Example`. Its parameters are those of a `Model`.

    The loss first varies each example, as `augmented` does under `config.data`.
    """
    data = config.data

    @jax.checkpoint  # Or a step that skips the decoder would still fill its residuals with zeros.
    def occupancy(model: Model, frames: Encoding, batch: Example, step: Array) -> Metrics:
        def taken() -> Metrics:
            share = near_share(config.loss, step / config.train.steps)
            each = per_device(jax.vmap(functools.partial(_occupancy, model, share=share)))
            return jax.tree.map(jnp.mean, each(frames, _voxels(model, frames), batch))

        skipped = dict.fromkeys(("occupancy", "voxel"), jnp.zeros(()))
        return jax.lax.cond(step % config.loss.decode_every == 0, taken, lambda: skipped)

    def one(model: Model, key: PRNGKeyArray, frames: Encoding, example: Example) -> Metrics:
        terms = _coverage(frames, example.frames) | _correspondence(frames, example)
        if config.loss.facing:
            terms["facing"] = _facing(model, key, row(example.frames, 0))
        for name, term in (("bones", _bones), ("person", _person)):
            if getattr(config.loss, name) and example.bones is not None:
                terms[name] = term(frames, example, example.bones)
        return terms

    def encoded(model: Model, keys: PRNGKeyArray, batch: Example) -> tuple[Encoding, Metrics]:
        frames = _encodings(model, batch.frames)
        return frames, jax.vmap(one, (None, 0, 0, 0))(model, keys, frames, batch)

    def loss(params: Any, key: PRNGKeyArray, batch: Example, step: Array) -> tuple[Array, Metrics]:
        model = Model(params, config, statistics, **config.train.module_fields())
        keys, batch = jax.random.split(key, len(batch.matched)), augmented_batch(key, batch, data)
        frames, terms = per_device(functools.partial(encoded, model))(keys, batch)
        terms = jax.tree.map(jnp.mean, terms | occupancy(model, frames, batch, step))
        weights = {name: weight for name in WEIGHTED if (weight := getattr(config.loss, name))}
        return terms["occupancy"] + sum(weights[name] * terms[name] for name in weights), terms

    def spec(*shape: int, dtype: Any = jnp.float32) -> Any:
        return jax.ShapeDtypeStruct(shape, dtype)

    clouds, surface = spec(data.frames, config.encoder.points, 3), spec(data.surface_points, 3)
    queries, inside = spec(2, data.queries, 3), spec(2, data.queries, dtype=bool)
    flag = spec(dtype=bool)
    owners, joints = spec(config.encoder.points, dtype=jnp.int32), spec(data.frames, len(BONES), 3)
    bones = Bones(flag, flag, owners, joints) if config.loss.bones or config.loss.person else None
    example = Example(Cloud(clouds, clouds), flag, Cloud(surface, surface), queries, inside, bones)
    return Task(lambda key: init_model(key, config, statistics).params, loss, example)
