"""Every setting of PhyScene. docs/physcene/training.md describes each."""

import dataclasses
import math
from typing import Any, Literal

from jaxgen.diffusion import Level, Solver, Step, ddim, dpm_solver, schedules
from jaxgen.diffusion.denoiser import Predicts
from jaxgen.diffusion.modes import MAX_STEPS
from jaxgen.errors import require
from jaxgen.training.config import StartConfig, TrainConfig, require_positive, require_within
from jaxgen.training.distil import DistilConfig


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    """The network, and the scale of each channel that it denoises.

    Up to `own_slots` of the slots are kept for each room type's commonest pieces. `contacts` adds
    the head that closes the gaps between neighbours.
    """

    slots: int = 12
    code_width: int = 0
    width: int = 96
    layers: int = 4
    heads: int = 4
    expansion: int = 3
    pair_width: int = 16
    code_hidden: int = 160
    output: Literal["structured", "plain"] = "structured"
    class_scale: float = 4.0
    position_scale: float = 1.5
    own_slots: int = 0
    contacts: bool = False

    def __post_init__(self) -> None:
        require_positive(self, "slots", "width", "layers", "heads", "expansion", "pair_width")
        require_positive(self, "code_hidden", "class_scale", "position_scale")
        require_within(self, 0, math.inf, "code_width")
        require_within(self, 0, self.slots, "own_slots")
        require(
            self.output == "structured" or not self.contacts, "contacts needs structured output"
        )
        require(self.width % self.heads == 0, "width must be a multiple of heads")


@dataclasses.dataclass(frozen=True)
class DiffusionConfig:
    """The noise. "log" spacing trains on log-normal levels and samples in geometric steps.

    The solver of `order` 1 is DDIM, which at `eta` 1 is DDPM; that of 2 is DPM-Solver++(2M).
    After each step, `cooling` takes that share off the noise in positions and headings.
    """

    schedule: Literal["linear", "cosine"] = "cosine"
    predicts: Predicts = "v"
    spacing: Literal["uniform", "log"] = "log"
    log_ratio_mean: float = -0.6
    log_ratio_deviation: float = 1.3
    highest_ratio: float = 10.0
    lowest_ratio: float = 0.02
    steps: int = 24
    eta: float = 1.0
    order: Literal[1, 2] = 1
    cooling: float = 0.0

    def __post_init__(self) -> None:
        require_positive(self, "log_ratio_deviation", "highest_ratio", "lowest_ratio")
        require_within(self, -10, 10, "log_ratio_mean")
        require_within(self, 1, MAX_STEPS, "steps")
        require_within(self, 0, 1, "eta", "cooling")
        require(self.lowest_ratio < self.highest_ratio, "lowest_ratio must be below highest_ratio")

    def levels(self) -> Level:
        linear = self.schedule == "linear"
        return schedules.linear_schedule() if linear else schedules.cosine_schedule()

    def solver(self) -> Solver:
        return ddim(self.eta) if self.order == 1 else dpm_solver(self.eta)

    def sampling_steps(self, count: int | None = None) -> Step:
        count = self.steps if count is None else count
        if self.spacing == "uniform":
            return schedules.uniform_steps(self.levels(), count)
        return schedules.geometric_steps(
            count, highest=self.highest_ratio, lowest=self.lowest_ratio
        )


@dataclasses.dataclass(frozen=True)
class DataConfig:
    """How rooms become training examples.

    `shape_model`, "shipped" or a folder, gives objects the codes of library pieces in place of the
    data's own, so that the sampled codes retrieve pieces. If the data is `ordered`, a category's
    objects stay in their order, and rooms are turned but never mirrored. With `decorate`, rugs and
    what hangs are not learned, but added to each finished room.
    """

    segments: int = 16
    variants: int = 0
    shape_model: str = ""
    ordered: bool = False
    decorate: bool = False

    def __post_init__(self) -> None:
        require_within(self, 4, math.inf, "segments")
        require_within(self, 0, math.inf, "variants")


@dataclasses.dataclass(frozen=True)
class LossConfig:
    """The objective. `guided` is the paper's lambda in training; 0 leaves guidance out.

    `intrusion_weight` is our charge on each metre by which the estimate's boxes lie in each other,
    the walls or the doors' zones. `clearance_weight` is that for the floor which a piece needs, and
    `contact_weight` for an error in the gap between two pieces in contact. A share `jolt` of
    examples have some pieces displaced before they are noised.
    """

    shape_weight: float = 0.3
    class_weight: float = 0.5
    plan_dropout: float = 0.1
    guided: float = 0.0
    intrusion_weight: float = 0.0
    clearance_weight: float = 0.0
    contact_weight: float = 0.0
    jolt: float = 0.0

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, "shape_weight", "class_weight", "guided")
        require_within(self, 0, math.inf, "intrusion_weight", "clearance_weight", "contact_weight")
        require_within(self, 0, 1, "plan_dropout", "jolt")


@dataclasses.dataclass(frozen=True)
class PaperGuidanceConfig:
    """The paper's three terms: each weight is its lambda times its gamma. Lengths are in metres."""

    collision: float = 100.0
    walls: float = 3000.0
    reach: float = 100.0
    below_ratio: float = 0.1
    wall_thickness: float = 1.0
    wall_height: float = 3.0
    agent_width: float = 0.3
    agent_height: float = 1.5
    agent_boxes: int = 24
    grid: int = 64
    object_cost: float = 20.0

    def __post_init__(self) -> None:
        require_within(self, 0, math.inf, "collision", "walls", "reach", "object_cost")
        require_positive(self, "below_ratio")
        require_positive(self, "wall_thickness", "wall_height", "agent_width", "agent_height")
        require_within(self, 2, math.inf, "agent_boxes", "grid")


ENERGIES = (
    "overlap", "walls", "doors", "windows", "fronts", "reach", "counts", "parents", "runs",
    "relations",
)  # fmt: skip
"""The names of the default guidance's energies."""


@dataclasses.dataclass(frozen=True)
class FullGuidanceConfig:
    """Our guidance, projection and redraws. Lengths are in metres, and angles in radians.

    The fields that are named in `ENERGIES` weigh those.
    """

    overlap: float = 1.0
    walls: float = 1.0
    doors: float = 1.0
    windows: float = 1.0
    fronts: float = 1.0
    reach: float = 1.0
    counts: float = 1.0
    push_below_ratio: float = 1.0
    push_iterations: int = 3
    iterations: int = 24
    rounds: int = 2
    relocations: int = 3
    largest_push: float = 0.25
    margin: float = 0.01
    door_clearance: float = 0.5
    seat_back: float = 0.4
    seat_distance: float = 0.1
    seat_angle: float = 0.45
    snap_distance: float = 0.4
    snap_angle: float = 0.6
    square_angle: float = 0.25
    draws: int = 10
    least_walkable: float = 0.97
    robot_width: float = 0.3
    grid: int = 64
    parents: float = 1.0
    runs: float = 1.0
    relations: float = 1.0

    def __post_init__(self) -> None:
        require_positive(self, "largest_push", "draws", "rounds", "seat_back")
        require_within(self, 0, math.inf, "push_below_ratio", "push_iterations", "iterations")
        require_within(self, 0, math.inf, "relocations")
        require_within(self, 0, math.inf, "margin", "door_clearance", "seat_distance")
        snaps = "snap_distance", "seat_angle", "snap_angle", "square_angle"
        require_within(self, 0, math.inf, *snaps)
        require_within(self, 0, 1, "seat_back", "least_walkable")
        require_within(self, 0, math.inf, *ENERGIES)
        require_within(self, 0.1, 1, "robot_width")
        require(self.grid in range(32, 513, 32), "grid must be a multiple of 32, up to 512")

    @property
    def door_zone(self) -> float:
        """The depth to keep clear. A wide robot needs more, to come wholly through the door."""
        return max(self.door_clearance, round(self.robot_width + 0.05, 3))


@dataclasses.dataclass(frozen=True)
class Config:
    """A whole config file."""

    task: Literal["physcene"] = "physcene"
    model: ModelConfig = ModelConfig()
    diffusion: DiffusionConfig = DiffusionConfig()
    data: DataConfig = DataConfig()
    start: StartConfig = StartConfig()  # noqa: RUF009
    loss: LossConfig = LossConfig()
    paper_guidance: PaperGuidanceConfig = PaperGuidanceConfig()
    full_guidance: FullGuidanceConfig = FullGuidanceConfig()
    train: TrainConfig = dataclasses.field(default_factory=TrainConfig)
    distil: DistilConfig = dataclasses.field(default_factory=DistilConfig)

    def __post_init__(self) -> None:
        shrinks = self.start.freeze and self.train.weight_decay > 0
        require(not shrinks, "train.weight_decay would shrink the weights that start.freeze holds")
        self.distil.require_fixed_teacher(self.train)
        both = self.distil.ratios and self.start.model
        require(not both, "a student starts from distil.teacher, so leave out start.model")


SAMPLING = (
    "diffusion.steps", "diffusion.eta", "diffusion.order", "diffusion.highest_ratio",
    "diffusion.lowest_ratio", "diffusion.cooling", "paper_guidance", "full_guidance",
)  # fmt: skip
"""The keys and sections that `sample --set` may change."""


def fixed_settings(config: Config) -> dict[str, Any]:
    """What may not change when a run resumes, as far as the config alone tells it."""
    if config.distil.ratios:
        return config.distil.fixed_settings(data={"variants": config.data.variants})
    settings = dataclasses.asdict(config)
    del settings["data"]["shape_model"]  # A path, which may be spelt another way.
    del settings["full_guidance"]  # Only sampling reads that, and these.
    for name in ("steps", "eta", "order", "cooling"):
        del settings["diffusion"][name]
    if not config.loss.guided:
        del settings["paper_guidance"]
    return settings
