"""Reduce an encoded sentence to the few numbers that tell a training set's motions apart.

A sentence's mean vector mostly says which object is named, and a small generator can't learn to
look past that from a few thousand clips. So a one-layer classifier is fitted beforehand. It looks
at each token's state in its context, and keeps each unit's strongest response.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Float

from jaxgen.errors import require
from jaxgen.rog.body.anatomy import with_leaves

_UNITS, _STEPS, _BATCH = 32, 1000, 64
_RATE, _DECAY, _SMOOTHING = 5e-3, 0.3, 0.05
_STRANGE = 0.3  # The probability of being none of the groups at which a sentence is unfamiliar.

Matrix = tuple[tuple[float, ...], ...]


class Reading(NamedTuple):
    """An encoded sentence: its unit vector, and the last layer's state at each of its tokens."""

    vector: Float[np.ndarray, " width"]
    states: Float[np.ndarray, "tokens state"]


@with_leaves
@dataclasses.dataclass(frozen=True)
class Lexicon:
    """The sentence classifier's weights, as plain tuples that go into JSON as they are.

    `units` (states + 1, units) ends in its biases. `votes` (units, groups + 1) ends in the column
    for none of the groups. `codes` (groups, features) stand for the groups.
    """

    units: Matrix
    votes: Matrix
    codes: Matrix

    @functools.cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.units), np.array(self.votes)

    def _logits(self, reading: Reading) -> np.ndarray:
        units, votes = self._arrays
        require(
            reading.states.shape[-1] == len(units) - 1,
            f"the text encoder gives {reading.states.shape[-1]} numbers a token, and the model "
            f"takes {len(units) - 1}; use the encoder that the model was trained with",
        )
        return np.maximum(reading.states @ units[:-1] + units[-1], 0).max(axis=0) @ votes

    def features(self, readings: Sequence[Reading]) -> Float[np.ndarray, "n features"]:
        """What the generator is conditioned on: the groups' codes, weighted by their odds."""
        logits = np.array([self._logits(reading)[:-1] for reading in readings])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True) @ np.array(self.codes)).astype(np.float32)

    def odds(self, reading: Reading) -> np.ndarray:
        """Of each group, and then of none."""
        logits = self._logits(reading)
        return np.exp(logits - np.logaddexp.reduce(logits))

    def is_familiar(self, reading: Reading) -> bool:
        return bool(self.odds(reading)[-1] < _STRANGE)


def _codes(groups: Sequence[Sequence[Reading]], features: int) -> np.ndarray:
    """The groups' mean vectors on their principal axes, so that like groups get like codes.

    Axes are scaled to unit variance. The first is constant, as all zeros stands for no sentence.
    """
    means = np.array([np.mean([reading.vector for reading in group], axis=0) for group in groups])
    axes, spreads, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    codes = np.column_stack([np.ones(len(groups)), np.sqrt(len(groups)) * axes[:, spreads > 1e-5]])
    return np.pad(codes, ((0, 0), (0, features)))[:, :features]


@functools.partial(jax.jit, static_argnums=3)
def _fit(states: jax.Array, mask: jax.Array, targets: jax.Array, units: int) -> Any:
    steps = _STEPS * units // _UNITS

    def loss(params: Any, rows: jax.Array) -> jax.Array:
        weights, biases, votes = params
        responses = jax.nn.relu(states[rows] @ weights + biases) * mask[rows, :, None]
        return optax.softmax_cross_entropy(responses.max(axis=1) @ votes, targets[rows]).mean()

    optimizer = optax.adamw(optax.linear_schedule(_RATE, 0, steps), weight_decay=_DECAY)

    def step(carry: Any, key: jax.Array) -> Any:
        grads = jax.grad(loss)(carry[0], jax.random.randint(key, (_BATCH,), 0, len(states)))
        updates, state = optimizer.update(grads, carry[1], carry[0])
        return (optax.apply_updates(carry[0], updates), state), None

    keys = jax.random.split(jax.random.key(0), steps + 2)
    weights = 0.02 * jax.random.normal(keys[0], (states.shape[-1], units))
    outputs = 0.2 * jax.random.normal(keys[1], (units, targets.shape[1]))
    params = weights, jnp.zeros(units), outputs
    return jax.lax.scan(step, (params, optimizer.init(params)), keys[2:])[0][0]


def _matrix(values: Any) -> Matrix:
    return tuple(map(tuple, np.asarray(values, float).round(3).tolist()))


def fit_lexicon(
    groups: Sequence[Sequence[Reading]],
    others: Sequence[Reading],
    *,
    features: int,
    units: int = _UNITS,
) -> Lexicon:
    """The sentences of each group describe one motion, and `others` none that the model knows."""
    enough = bool(groups) and all(groups) and bool(others)
    require(enough, "the sentence classifier needs sentences of every kind")
    classes = [*groups, others]
    rows = [reading.states for members in classes for reading in members]
    tokens = np.concatenate(rows)
    mean, scale = tokens.mean(axis=0), tokens.std()
    mask = np.arange(max(map(len, rows))) < np.array([len(row) for row in rows])[:, None]
    states = np.zeros((*mask.shape, len(mean)), np.float32)
    states[mask] = (tokens - mean) / scale
    targets = np.repeat(np.eye(len(classes)), list(map(len, classes)), axis=0)
    weights, biases, votes = _fit(states, mask, optax.smooth_labels(targets, _SMOOTHING), units)
    layer = np.vstack([weights / scale, biases - mean / scale @ weights])
    return Lexicon(_matrix(layer), _matrix(votes), _matrix(_codes(groups, features)))
