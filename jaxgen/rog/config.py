"""Every setting of ROG. docs/rog/training.md describes each."""

import dataclasses
import math
import warnings
from typing import Any, Literal

from jaxgen.diffusion import Level, Solver, Step, cosine_schedule, ddim, dpm_solver, uniform_steps
from jaxgen.diffusion.modes import MAX_STEPS
from jaxgen.errors import require
from jaxgen.rog.body.skeleton import FPS
from jaxgen.training.config import TrainConfig, require_positive, require_within
from jaxgen.training.distil import DistilConfig


@dataclasses.dataclass(frozen=True)
class SettleConfig:
    """The clean-up's inverse kinematics. Each tolerance is the error that costs 1 a second.

    They are in metres, seconds and radians. `energy` is the amount of a user's energy that costs 1.
    `iterations` is the work to spend, counted in evaluations of the cost and its gradient.
    """

    iterations: int = 150
    memory: int = 6
    grip: float = 0.02
    surface: float = 0.01
    slip: float = 0.05
    palm: float = 0.6
    feet: float = 0.09
    skate: float = 0.012
    floor: float = 0.005
    swing_seconds: float = 0.14
    swing_height: float = 0.04
    free_lean: float = 0.14
    lean: float = 0.015
    penetration: float = 0.01
    limits: float = 0.04
    acceleration: float = 5.0
    posture: float = 1.0
    posture_speed: float = 3.0
    energy: float = 0.1

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, "iterations")
        require_positive(self, *(field.name for field in dataclasses.fields(self)[1:]))
        if self.memory != SettleConfig.memory:
            warnings.warn("settle.memory has no effect on the clean-up's solver", stacklevel=1)

    @property
    def steps(self) -> int:
        """The solver's steps. One is worth 19 evaluations."""
        return math.ceil(self.iterations / 19)


@dataclasses.dataclass(frozen=True)
class DataConfig:
    """How clips become training examples. The networks see every `stride`-th frame."""

    stride: int = 3
    shortest_seconds: float = 4.0
    longest_seconds: float = 10.0
    generated: int = 0
    repeats: int = 4
    iterations: int = 100

    def __post_init__(self) -> None:
        require_positive(self, "repeats", "iterations")
        require_within(self, 1, 6, "stride")
        require_within(self, 2, 30, "shortest_seconds", "longest_seconds")
        require_within(self, 0, math.inf, "generated")
        ordered = self.shortest_seconds <= self.longest_seconds
        require(ordered, "shortest_seconds must not be above longest_seconds")

    @property
    def rate(self) -> float:
        """Keyframes a second."""
        return FPS / self.stride

    def keyframes(self, seconds: float) -> int:
        """The count that spans a clip of this length."""
        return math.ceil((round(seconds * FPS) - 1) / self.stride) + 1

    @property
    def length(self) -> int:
        """The keyframes that every clip is padded to."""
        return self.keyframes(self.longest_seconds)


@dataclasses.dataclass(frozen=True)
class TextConfig:
    """The pretrained encoder, by hub name or folder.

    `features` is the width of the sentence classifier's output; 0 is MDM's sentence vector.
    """

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    features: int = 8
    paraphrases: int = 800

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, "features", "paraphrases")


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    """A transformer over tokens of `patch` keyframes. `band_skip` is ours, and not the paper's."""

    width: int = 128
    layers: int = 4
    heads: int = 4
    expansion: int = 3
    patch: int = 3
    keypoints: bool = True
    band_skip: bool = True

    def __post_init__(self) -> None:
        require_positive(self, "width", "layers", "heads", "expansion", "patch")
        require(self.width % self.heads == 0, "width must be a multiple of heads")


@dataclasses.dataclass(frozen=True)
class DiffusionConfig:
    """A cosine schedule on data divided by `noise`, which is as if the noise were that much louder.

    Neighbouring frames repeat each other, so unit noise would hide too little.
    """

    noise: float = 2.0
    steps: int = 25
    eta: float = 1.0
    order: Literal[1, 2] = 1
    text_scale: float = 1.0

    def __post_init__(self) -> None:
        require_positive(self, "noise")
        require_within(self, 1, MAX_STEPS, "steps")
        require_within(self, 0, 1, "eta")
        require_within(self, 0, math.inf, "text_scale")

    def levels(self) -> Level:
        return cosine_schedule()

    def solver(self) -> Solver:
        return (ddim if self.order == 1 else dpm_solver)(self.eta)

    def sampling_steps(self, count: int | None = None) -> Step:
        return uniform_steps(self.levels(), self.steps if count is None else count)


@dataclasses.dataclass(frozen=True)
class LossConfig:
    """The objective. `squared_idf` follows the paper's formula, and false its prose.

    `shard_idf` splits the IDF loss over the devices, and changes no result.
    """

    idf_weight: float = 5.0
    squared_idf: bool = False
    velocity_weight: float = 2.0
    joint_weight: float = 5.0
    text_dropout: float = 0.1
    text_noise: float = 0.25
    shard_idf: Literal["none", "clips", "frames"] = "none"

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, "idf_weight", "velocity_weight", "joint_weight")
        require_within(self, 0, 1, "text_dropout", "text_noise")


@dataclasses.dataclass(frozen=True)
class PaperGuidanceConfig:
    """L-BFGS toward the relation model's IDF, in the last `steps` steps.

    They are at most `share` of all the steps, rounded up.
    """

    steps: int = 10
    share: float = 1.0
    iterations: int = 10
    field: Literal["full", "centroid"] = "full"

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, "steps", "iterations")
        require_within(self, 0, 1, "share")

    def guided(self, steps: int) -> int:
        """How many of `steps` sampling steps are guided."""
        return min(self.steps, math.ceil(round(self.share * steps, 6)))


@dataclasses.dataclass(frozen=True)
class Config:
    """A whole config file. `task` chooses the generator, relation model, evaluator or walker."""

    task: Literal["rog", "rog-relation", "rog-evaluator", "rog-walker"] = "rog"
    model: ModelConfig = ModelConfig()
    text: TextConfig = TextConfig()
    data: DataConfig = DataConfig()
    diffusion: DiffusionConfig = DiffusionConfig()
    loss: LossConfig = LossConfig()
    paper_guidance: PaperGuidanceConfig = PaperGuidanceConfig()
    settle: SettleConfig = SettleConfig()
    train: TrainConfig = dataclasses.field(default_factory=TrainConfig)
    distil: DistilConfig = dataclasses.field(default_factory=DistilConfig)

    def __post_init__(self) -> None:
        require(self.task == "rog" or not self.distil.ratios, "only a generator can be distilled")
        self.distil.require_fixed_teacher(self.train)


SAMPLING = (
    "diffusion.steps", "diffusion.eta", "diffusion.order", "diffusion.text_scale",
    "paper_guidance", "settle",
)  # fmt: skip
"""The keys and sections that `sample --set` may change."""


def fixed_settings(config: Config) -> dict[str, Any]:
    """What may not change when a run resumes, as far as the config alone tells it."""
    if config.distil.ratios:
        return config.distil.fixed_settings(data={"generated": config.data.generated}, text={})
    settings = dataclasses.asdict(config)
    del settings["text"]["encoder"]  # It may be a path, and be spelt another way.
    del settings["paper_guidance"], settings["settle"]  # Only sampling reads these.
    del settings["loss"]["shard_idf"]  # It changes no result.
    return settings | {"diffusion": {"noise": config.diffusion.noise}}
