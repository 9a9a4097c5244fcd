"""Many furnished homes from a seed, to train on."""

import collections
import contextlib
import functools
import itertools
from collections.abc import Callable

from jaxgen.errors import Notify
from jaxgen.parallel.runner import finished
from jaxgen.physcene.datasets.teacher.outlines import plans_of_home
from jaxgen.physcene.datasets.teacher.teach import Taught, teach
from jaxgen.physcene.pipeline.scenes.check import check_scene

SOURCE = "jaxgen's teacher"
SECONDS_A_ROOM = 0.017
_ROOMS_A_HOME = 100  # More than any has, so that no two rooms share an index.


def _fault(room: Taught) -> str | None:
    if room.missing:
        return "lacked a main piece"
    return None if room.scene.objects and check_scene(room.scene).valid else "weren't valid"


def _home(seed: int, home: int) -> list[tuple[Taught, str | None]]:
    plans = enumerate(plans_of_home(seed, home), home * _ROOMS_A_HOME)
    rooms = (teach(plan, seed, index, notify=lambda message: None) for index, plan in plans)
    return [(room, _fault(room)) for room in rooms]


def taught_homes(
    count: int, seed: int, notify: Notify, advance: Callable[[], object], workers: int = 0
) -> dict[str, list[Taught]]:
    """`count` whole and valid rooms, by home. A larger count only adds to those of a smaller."""
    homes: dict[str, list[Taught]] = collections.defaultdict(list)
    faults, made = collections.Counter[str](), 0
    every = finished(functools.partial(_home, seed), itertools.count(), workers)
    with contextlib.closing(every):
        rooms = ((home, *room) for home, each in enumerate(every) for room in each)
        while made < count:
            home, room, fault = next(rooms)
            if fault:
                faults[fault] += 1
            else:
                homes[f"{seed}/{home}"].append(room)
                made += 1
                advance()
    if faults:
        reasons = " and ".join(f"{number} that {fault}" for fault, number in sorted(faults.items()))
        notify(f"other rooms took the place of {reasons}")
    return homes
