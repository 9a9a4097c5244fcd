"""Which slot each object of a room takes.

A room type's commonest pieces have slots of their own, which stay empty when those are absent. A
slot then always means the same thing, and the network learns that a kitchen has exactly one stove.
The functions take NumPy's arrays or JAX's, so that the host and the device agree.
"""

from typing import Any, NamedTuple

import numpy as np


class Slots(NamedTuple):
    """For each slot: a category, which one of that category it holds, and whether it is in use."""

    category: Any
    rank: Any
    present: Any


def _counted(counts: Any, places: Any) -> Slots:
    """What stands at each of `places` in a list that has `counts` of each category, in order."""
    ends = counts.cumsum()
    category = (ends <= places[:, None]).sum(axis=1).clip(0, len(counts) - 1)
    return Slots(category, places - (ends - counts)[category], places < ends[-1])


def own_slots(own: Any, slots: int) -> Slots:
    """The owners of the first slots, if each category has `own` of them."""
    return _counted(own, np.arange(slots))


def dealt(counts: Any, own: Any, slots: int) -> Slots:
    """The slots of a room with `counts` of each category.

    What has no slot of its own takes a common one, in the order of the categories, and then an
    empty one of another's, from the last. The last categories are left out if slots run short.
    """
    owner, rank, owned = own_slots(own, slots)
    taken = owned & (rank < counts[owner])
    vacant, common = owned & ~taken, (~owned).cumsum()
    turn = ~owned * (common - 1) + owned * (common[-1] + vacant.sum() - vacant.cumsum())
    other, later, used = _counted((counts - own).clip(0), turn)
    category = taken * owner + ~taken * other
    return Slots(category, taken * rank + ~taken * (own[other] + later), taken | used)
