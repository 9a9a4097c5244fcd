"""Tables and desks."""

from jaxgen.physcene.furniture.designs.carcass import PANEL, Look, carcass
from jaxgen.physcene.furniture.designs.kit import Kit, about, ends, inset, middle
from jaxgen.physcene.furniture.piece import Finish

_TOP, _DESK_HEIGHT = 0.03, 0.76


def _top(kit: Kit, finish: Finish) -> float:
    kit.box(kit.xs, kit.ys, (kit.h - _TOP, kit.h), finish)
    kit.surface(kit.xs, kit.ys, kit.h)
    return kit.h - _TOP


def legged_table(kit: Kit, top: Finish, frame: Finish, leg: float, shelf: bool = False) -> None:
    z, leg = _top(kit, top), min(leg, kit.across / 6)
    xs, ys = inset(kit.xs, 0.02), inset(kit.ys, 0.02)
    kit.legs(xs, ys, (0, z), leg, frame, turned=not shelf and leg < 0.055)
    for end in ends(inset(xs, 0.01), PANEL):
        kit.box(end, inset(ys, leg), (z - min(0.05, z / 5), z), frame)
    if shelf:
        kit.box(inset(xs, 0.005), inset(ys, 0.005), about(0.3 * z, PANEL), top)


def trestle_table(kit: Kit, finish: Finish) -> None:
    z, ys = _top(kit, finish), inset(kit.ys, 0.07 * kit.w)
    for end in ends(ys, 0.05):
        kit.box(inset(kit.xs, 0.12 * kit.d), end, (0, 0.07 * z), finish)
        kit.box(about(0, 0.25 * kit.d), end, (0.07 * z, z), finish)
    kit.box(about(0, 0.04), inset(ys, 0.05), about(0.4 * z, 0.1 * z), finish)


def pedestal_table(kit: Kit, top: Finish, frame: Finish) -> None:
    """Round if it is as deep as it is wide, and otherwise with round ends."""
    size, zs = kit.across, (kit.h - _TOP, kit.h)
    x, y = (kit.d - size) / 2, (kit.w - size) / 2
    if x + y > 0.001:
        kit.box(about(0, 2 * x or size), about(0, 2 * y or size), zs, top)
    for side in (-1, 1) if x + y > 0.001 else (0,):
        lower = 1e-4 * side * (1 + 2 * side)  # A path tracer draws faces in one plane black.
        kit.rod((side * x, side * y), size, (zs[0], zs[1] - lower), top._replace(density=300))
    for side in (-1, 1) if x + y > 0.3 else (0,):
        kit.rod((side * x, side * y), 0.1 * size, (0.02, zs[0]), frame._replace(density=500))
        kit.rod((side * x, side * y), 0.45 * size, (0, 0.02), frame)
    kit.surface(inset(kit.xs, 0.15 * size), inset(kit.ys, 0.15 * size), kit.h)


def desk(kit: Kit, look: Look, drawers: bool) -> None:
    """A tall one has shelves at its back, over a top at the usual height."""
    z = kit.h if kit.h < _DESK_HEIGHT + 0.06 else _DESK_HEIGHT
    kit.box(kit.xs, kit.ys, (z - _TOP, z), look.front)
    if drawers:
        pedestal = ends(inset(kit.ys, 0.01), min(0.4, 0.3 * kit.w))[1]
        carcass(kit, kit.xs, pedestal, (0, z - _TOP), ["DDD"], look)
        kit.box(inset(kit.xs, 0.02), ends(inset(kit.ys, 0.01), 0.025)[0], (0, z - _TOP), look.body)
    else:
        kit.legs(inset(kit.xs, 0.02), inset(kit.ys, 0.02), (0, z - _TOP), 0.04, look.body)
    rear = ends(kit.xs, min(0.24, 0.4 * kit.d))[0]
    if kit.h - z > 0.25:
        cells = "O" * max(round((kit.h - z) / 0.38), 1)
        carcass(kit, rear, kit.ys, (z, kit.h), [cells] * 2, look)
    elif kit.h > z:
        kit.box(ends(kit.xs, PANEL)[0], kit.ys, (z, kit.h), look.body)
    kit.surface((rear[1] if kit.h - z > 0.25 else middle(rear), kit.xs[1]), kit.ys, z)
