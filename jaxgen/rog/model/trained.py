"""Trained networks, as pytrees whose only leaves are their parameters."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from jaxgen.diffusion import Denoiser, Level, as_denoiser
from jaxgen.geometry.rotations import inverse
from jaxgen.rog.body.anatomy import Anatomy, Numbers
from jaxgen.rog.body.kinematics import kinematics
from jaxgen.rog.body.poses import Joints
from jaxgen.rog.body.rigid import multiply
from jaxgen.rog.config import Config
from jaxgen.rog.model import channels
from jaxgen.rog.model.classifier import Lexicon, Reading
from jaxgen.rog.model.networks import Evaluator, Generator, Prompt, Relation
from jaxgen.rog.paper.idf import Idf, interactive_distance_field

_NETWORKS: dict[str, Any] = {"rog": Generator, "rog-relation": Relation, "rog-evaluator": Evaluator}
_USUAL_DISTANCE, _DISTANCE_SPREAD = 0.8, 0.4  # Metres, from a joint to a keypoint.


@dataclasses.dataclass(frozen=True)
class Statistics:
    """What a network knows of its data. `mean` and `deviation` are those of the channels."""

    source: str
    anatomy: Anatomy
    lexicon: Lexicon
    sentence_width: int
    mean: Numbers
    deviation: Numbers


@flax.struct.dataclass
class Network:
    """One trained network: `config.task` says which."""

    params: Any
    config: Config = flax.struct.field(pytree_node=False)
    statistics: Statistics = flax.struct.field(pytree_node=False)

    @property
    def length(self) -> int:
        """The keyframes that every clip is padded to."""
        return self.config.data.keyframes(self.config.data.longest_seconds)

    @property
    def text_width(self) -> int:
        return self.config.text.features or self.statistics.sentence_width

    def text_features(self, readings: Sequence[Reading]) -> np.ndarray:
        if self.config.text.features:
            return self.statistics.lexicon.features(readings)
        return np.float32(self.text_width**0.5) * np.array([reading.vector for reading in readings])

    def apply(self, *inputs: Any) -> Any:
        return _NETWORKS[self.config.task](self.config).apply({"params": self.params}, *inputs)

    def denoiser(self, prompt: Prompt) -> Denoiser:
        return as_denoiser(lambda noisy, level: self.apply(noisy, level, prompt), predicts="x0")

    @property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        mean, deviation = np.array([self.statistics.mean, self.statistics.deviation], np.float32)
        return mean[:, None], deviation[:, None] * self.config.diffusion.noise

    def to_sample(self, frames: Array) -> Array:
        """Channels, as the generator denoises them."""
        return (frames - self._scale[0]) / self._scale[1]

    def to_frames(self, sample: Array) -> Array:
        return sample * self._scale[1] + self._scale[0]

    @property
    def _field_scale(self) -> float:
        spread = _DISTANCE_SPREAD * (2 if self.config.loss.squared_idf else 1)
        return spread * self.config.diffusion.noise

    def to_field(self, idf: Idf) -> Idf:
        """An IDF, as the relation model denoises it."""
        return (idf - _USUAL_DISTANCE) / self._field_scale

    def to_idf(self, field: Idf) -> Idf:
        return field * self._field_scale + _USUAL_DISTANCE


class Model(NamedTuple):
    """Pass it to jitted functions as an argument. `load_model` reads one."""

    generator: Network
    relation: Network


def joints_from_object(frames: Array, anatomy: Anatomy) -> Joints:
    """The joints in the object's frame, where its keypoints stand still."""
    poses = channels.decode(frames)
    seen = poses._replace(
        root=poses.to_object(poses.root[:, None])[:, 0],
        heading=multiply(inverse(poses.object_rotation), poses.heading),
    )
    return kinematics(seen, anatomy.rest)[0]


def idf_of(frames: Array, keypoints: Array, anatomy: Anatomy, *, squared: bool) -> Idf:
    joints = joints_from_object(frames, anatomy)
    return interactive_distance_field(joints, keypoints[..., None], squared=squared)


def init_network(key: PRNGKeyArray, config: Config, statistics: Statistics) -> Network:
    """A network with untrained weights."""
    network, level = Network(None, config, statistics), Level(jnp.float32(0.6), jnp.float32(0.8))
    prompt = Prompt(jnp.ones(network.text_width), jnp.ones((3, 24)), jnp.int32(2))
    inputs = {
        "rog": (jnp.zeros((channels.CHANNELS, 2)), level),
        "rog-relation": (jnp.zeros((24, 24, 2)), level),
        "rog-evaluator": (jnp.zeros((3, 24, 2)),),
    }[config.task]
    params = jax.jit(_NETWORKS[config.task](config).init)(key, *inputs, prompt)["params"]
    return Network(params, config, statistics)
