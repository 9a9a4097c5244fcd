"""What a plan's doors say of its units."""

import math
from collections.abc import Sequence

from jaxgen.physcene.plans.plan import Plan

USUAL_DOOR = (0.6, 1.25)
"""Metres across a usual door of a home."""


def usual_doors(plans: Sequence[Plan]) -> int:
    """How many doors have a usual width, if most do."""
    widths = [math.dist(door.start, door.end) for plan in plans for door in plan.doors]
    count = sum(USUAL_DOOR[0] <= width <= USUAL_DOOR[1] for width in widths)
    return count if 2 * count >= len(widths) else 0
