"""What a reader guessed or left out."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

_MOST_NAMES = 12


@dataclasses.dataclass
class Findings:
    """`notes` are for warnings, and the `ignored` polylines, in metres, for a picture."""

    notes: list[str] = dataclasses.field(default_factory=list)
    ignored: list[np.ndarray] = dataclasses.field(default_factory=list)

    def note(self, message: str, ignored: Iterable[np.ndarray] = ()) -> None:
        self.notes.append(message)
        self.ignored += ignored


def place(point: np.ndarray | Sequence[float]) -> str:
    return f"({point[0]:.2f}, {point[1]:.2f}) m"


def listed(names: Iterable[str]) -> str:
    """The first few different names."""
    distinct = [f"{name:.60}" for name in dict.fromkeys(names)]
    more = len(distinct) - _MOST_NAMES
    return ", ".join(distinct[:_MOST_NAMES]) + f" and {more} more" * (more > 0)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
