"""The three kinds of guidance that every method offers."""

from typing import Literal, get_args

from jaxgen.checks import check_seed
from jaxgen.errors import require

Guidance = Literal["full", "paper", "none"]

MAX_STEPS, MAX_SAMPLES = 1000, 1_000_000


def require_guidance(guidance: str) -> None:
    modes = get_args(Guidance)
    require(guidance in modes, f"unknown guidance {guidance!r}; use one of {', '.join(modes)}")


def require_options(guidance: str, seed: int, steps: int) -> None:
    require_guidance(guidance)
    check_seed(seed)
    require(1 <= steps <= MAX_STEPS, f"steps must lie between 1 and {MAX_STEPS}, not {steps}")


def require_count(n: int, name: str = "n") -> None:
    require(1 <= n <= MAX_SAMPLES, f"{name} must lie between 1 and {MAX_SAMPLES}, not {n}")
