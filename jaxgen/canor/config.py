"""Every setting of CANOR. docs/canor/training.md describes each.

Lengths are in the model's frame, where the root of a shape's surface area is `SIZE`.
"""

import dataclasses
import math
from typing import Any, Literal

from jaxgen.canor.model.people import BONE_OF_BLOB
from jaxgen.errors import require
from jaxgen.training.config import StartConfig, TrainConfig, require_positive, require_within

SIZE = 1.6
"""The root of the surface area, which unlike a bounding box hardly changes with the pose."""

WEIGHTED = ("voxel", "skinning", "agreement", "mixture", "usage", "facing", "bones", "person")
"""The losses that have a weight. The paper has only the first."""


@dataclasses.dataclass(frozen=True)
class EncoderConfig:
    """The paper's encoder has `rounds = 0`, a single attention, and reads no `normals`.

    With `any_body`, blobs start from seeds on the source, and are tracked from it to other poses.
    """

    blobs: int = 24
    points: int = 384
    neighbours: int = 7
    point_layers: int = 1
    point_width: int = 32
    rounds: int = 4
    width: int = 96
    heads: int = 4
    features: int = 16
    isotropic: bool = False
    normals: bool = True
    any_body: bool = False

    def __post_init__(self) -> None:
        require_positive(self, "point_layers", "point_width", "width", "heads", "features")
        require_within(self, 4, 256, "blobs")
        require_within(self, 64, math.inf, "points")
        require_within(self, 1, 64, "neighbours")
        require_within(self, 0, math.inf, "rounds")
        require(self.rounds > 0 or not self.any_body, "any_body needs 1 or more rounds")
        whole = self.width % self.heads == 0 and self.point_width % self.heads == 0
        require(whole, "width and point_width must be multiples of heads")


@dataclasses.dataclass(frozen=True)
class DecoderConfig:
    """The grid is a cube from -`reach` to `reach`, and a token is `patch` cells a side of it."""

    grid: int = 12
    patch: int = 3
    reach: float = 1.2
    layers: int = 2
    width: int = 48
    heads: int = 2
    context: int = 64
    conditioned: bool = True
    carried: int = 2

    def __post_init__(self) -> None:
        require_positive(self, "grid", "patch", "reach", "layers", "width", "heads", "context")
        require_within(self, 0, 4, "carried")
        require(self.grid % self.patch == 0, "grid must be a multiple of patch")
        require(self.width % self.heads == 0, "width must be a multiple of heads")


@dataclasses.dataclass(frozen=True)
class LossConfig:
    """Weights beside the occupancy's cross-entropy. `ramp` is in shares of the run.

    The paper's two losses are taken at one step in `decode_every`, since they cost the most.
    """

    voxel: float = 0.1
    skinning: float = 50.0
    agreement: float = 0.5
    mixture: float = 0.4
    usage: float = 0.25
    facing: float = 1.0
    decode_every: int = 1
    near_share: float = 0.8
    ramp: tuple[float, float] = (0.05, 0.3)
    sharded_voxels: bool = False
    bones: float = 0.0
    person: float = 0.0

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, *WEIGHTED)
        require_within(self, 0, 1, "near_share")
        require_positive(self, "decode_every")
        require(0 <= self.ramp[0] < self.ramp[1] <= 1, "ramp must rise, between 0 and 1")


@dataclasses.dataclass(frozen=True)
class DataConfig:
    """How individuals become examples. Angles are about x (pitch), y (yaw) and z (roll)."""

    frames: int = 4
    queries: int = 192
    query_sets: int = 32
    near: float = 0.03
    surface_points: int = 1536
    mirror: bool = True
    stretch: float = 0.12
    turn: tuple[float, float, float] = (0.15, 0.15, 0.12)
    reshape: float = 0.0
    bend: tuple[float, float, float] = (0.0, 0.0, 0.0)
    postures: float = 0.0
    family: Literal["quadruped", "humanoid", "creature"] = "quadruped"
    generated: int = 0
    generated_share: float = 0.4

    def __post_init__(self) -> None:
        require_positive(self, "queries", "query_sets", "near", "surface_points")
        require_within(self, 2, 16, "frames")
        require_within(self, 0, 1, "stretch", "reshape", "postures", "generated_share")
        require_within(self, 0, 10_000, "generated")
        angles = (*self.turn, *self.bend)
        require(all(0 <= angle <= math.pi for angle in angles), "turn and bend are from 0 to pi")


@dataclasses.dataclass(frozen=True)
class Config:
    """With `rigid_parts`, as for hinged objects, each connected part of a mesh moves as one."""

    task: Literal["canor"] = "canor"
    rigid_parts: bool = False
    encoder: EncoderConfig = EncoderConfig()
    decoder: DecoderConfig = DecoderConfig()
    loss: LossConfig = LossConfig()
    data: DataConfig = DataConfig()
    train: TrainConfig = TrainConfig()  # noqa: RUF009
    start: StartConfig = StartConfig()  # noqa: RUF009

    def __post_init__(self) -> None:
        blobs = self.encoder.blobs == len(BONE_OF_BLOB) and not self.encoder.any_body
        wanted = (
            f'{len(BONE_OF_BLOB)} blobs, no any_body, and generated bodies of the family "humanoid"'
        )
        people = self.data.family == "humanoid" and self.data.generated > 0
        require(not self.loss.person or (blobs and people), f"loss.person needs {wanted}")


def fixed_settings(config: Config) -> dict[str, Any]:
    """What may not change when a run resumes, as far as the config alone tells it."""
    settings = dataclasses.asdict(config)
    del settings["rigid_parts"], settings["loss"]["sharded_voxels"]  # They change no weight.
    return settings
