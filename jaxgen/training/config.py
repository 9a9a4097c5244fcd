"""The `[train]` section that every config has."""

import dataclasses
import math
from typing import Any, Literal

from jaxgen.checks import check_seed
from jaxgen.errors import require


def require_positive(config: object, *names: str) -> None:
    """Refuse a config in which one of these fields is not finite and above zero."""
    for name in names:
        value = getattr(config, name)
        require(0 < value < math.inf, f"{name} must be above 0, not {value}")


def require_within(config: object, low: float, high: float, *names: str) -> None:
    """Refuse a config in which one of these fields is not finite, or not from `low` to `high`."""
    allowed = f"{low} or more" if high == math.inf else f"between {low} and {high}"
    for name in names:
        value = getattr(config, name)
        require(low <= value <= high and value < math.inf, f"{name} must be {allowed}, not {value}")


@dataclasses.dataclass(frozen=True)
class TrainConfig:
    """How to optimise. docs/training.md describes every field."""

    steps: int = 1000
    batch_size: int = 64
    accumulate: int = 1
    seed: int = 0
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = 1e-3
    muon_learning_rate: float = 1e-2
    weight_decay: float = 0.0
    warmup_steps: int = 0
    decay_share: float = 0.0
    clip_norm: float = 1.0
    ema_decay: float = 0.999
    log_every: int = 50
    validate_every: int = 500
    validation_batches: int = 8
    checkpoint_every: int = 500
    keep_checkpoints: int = 2
    weights_dtype: Literal["float32", "float16"] = "float32"
    batch_per: Literal["step", "device"] = "step"
    fsdp: int = 1
    matmuls: Literal["default", "bfloat16", "float32"] = "default"
    remat: bool = False
    profile_from: int = 10
    profile_steps: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "steps", "batch_size", "learning_rate", "muon_learning_rate")
        require_positive(self, "clip_norm", "log_every", "validate_every", "validation_batches")
        require_positive(self, "checkpoint_every", "keep_checkpoints", "accumulate")
        whole = self.batch_size % self.accumulate == 0
        require(whole, f"batch_size must be a multiple of accumulate ({self.accumulate})")
        require_within(self, 0, math.inf, "weight_decay", "warmup_steps")
        require_within(self, 0, math.inf, "fsdp", "profile_from", "profile_steps")
        require_within(self, 0, 1, "decay_share", "ema_decay")
        check_seed(self.seed)

    def module_fields(self) -> dict[str, Any]:
        """`matmuls` and `remat`, as the fields `dtype` and `remat` of a network to be trained."""
        dtype = "bfloat16" if self.matmuls == "bfloat16" else "float32"
        return {"dtype": dtype, "remat": self.remat}

    def batch_on(self, devices: int) -> int:
        """The examples in one step of a new run."""
        return self.batch_size * (devices if self.batch_per == "device" else 1)


ADJUSTABLE = (
    "steps", "log_every", "validate_every", "validation_batches", "checkpoint_every",
    "keep_checkpoints", "weights_dtype", "accumulate", "fsdp", "matmuls", "remat", "profile_from",
    "profile_steps",
)  # fmt: skip
"""The fields that may change when a run resumes."""


@dataclasses.dataclass(frozen=True)
class StartConfig:
    """A `model` folder or workdir to start from. With `freeze`, only what it lacks is trained."""

    model: str = ""
    freeze: bool = False
