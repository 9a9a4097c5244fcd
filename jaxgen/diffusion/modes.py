"""The three kinds of guidance that every method offers."""

from typing import Literal, get_args

from jaxgen.errors import require

Guidance = Literal["full", "paper", "none"]

MAX_STEPS, MAX_SAMPLES, MAX_SEED = 1000, 1_000_000, 2**32 - 1


def require_guidance(guidance: str) -> None:
    modes = get_args(Guidance)
    require(guidance in modes, f"unknown guidance {guidance!r}; use one of {', '.join(modes)}")


def require_options(guidance: str, seed: int, steps: int) -> None:
    require_guidance(guidance)
    require(0 <= seed <= MAX_SEED, f"the seed must lie between 0 and {MAX_SEED}, not {seed}")
    require(1 <= steps <= MAX_STEPS, f"steps must lie between 1 and {MAX_STEPS}, not {steps}")


def require_count(n: int) -> None:
    require(1 <= n <= MAX_SAMPLES, f"-n must lie between 1 and {MAX_SAMPLES}, not {n}")
