"""Cabinets, shelves, counters, appliances and bathroom fixtures."""

from collections.abc import Sequence

from jaxgen.physcene.furniture.designs import kit as k
from jaxgen.physcene.furniture.designs.carcass import GAP, HANDLE, PANEL, Look, carcass, lid
from jaxgen.physcene.furniture.designs.kit import Kit, about, divided, ends, extent, inset, middle
from jaxgen.physcene.furniture.piece import Finish, Joint, Span

_RUN, _FILLER = 0.62, 0.08  # A counter's depth, and the blank strip that lets a corner door open.
_MOST_COLUMNS = 8


def _count(length: float, each: float) -> int:
    return min(max(round(length / each), 1), _MOST_COLUMNS)


def cabinet(
    kit: Kit, pattern: Sequence[str], look: Look, column: float = 0.6, legs: float = 0.0
) -> None:
    """Columns about `column` wide that repeat `pattern`, on legs or a plinth, under a top."""
    ys, base = inset(kit.ys, 0.01), min(legs, kit.h / 3) or min(0.05, kit.h / 8)
    under = (kit.xs[0] + 0.01, kit.xs[1] - HANDLE - 0.02), inset(ys, 0.01), (0, base)
    if legs:
        kit.legs(*under, 0.04, look.body, turned=True)
    else:
        kit.box(*under, look.body._replace(density=100))
    columns = [pattern[i % len(pattern)] for i in range(_count(kit.w, column))]
    carcass(kit, kit.xs, ys, (base, kit.h - 0.012), columns, look)
    top = (kit.xs[0], kit.xs[1] - HANDLE / 2)
    kit.box(top, kit.ys, (kit.h - 0.012, kit.h), look.body)
    if kit.h < 1.6:
        kit.surface(top, kit.ys, kit.h)


def bookcase(kit: Kit, look: Look, column: float, cupboard: bool = False) -> None:
    rows = _count(kit.h, 0.38)
    cells = "O" * max(rows - 2, 1) + "P" if cupboard else "O" * rows
    carcass(kit, kit.xs, kit.ys, (0, kit.h), [cells] * _count(kit.w, column), look)


def rack(kit: Kit, board: Finish, frame: Finish, rows: int = 0, wheels: bool = False) -> None:
    """Open shelves between four posts."""
    base = min(0.08, kit.h / 5)
    kit.legs(kit.xs, kit.ys, (base * wheels, kit.h), 0.025, frame)
    if wheels:
        for x in ends(kit.xs, base):
            for y in ends(kit.ys, 0.025):
                kit.rod((middle(x), base / 2), base, y, k.BLACK, "y")
    levels = divided((base + PANEL, kit.h), (rows or _count(kit.h, 0.42) + 1) - 1)
    for z, headroom in [*((s[0], extent(s) - PANEL) for s in levels), (kit.h, 1.0)]:
        kit.box(inset(kit.xs, 0.002), inset(kit.ys, 0.002), (z - PANEL, z), board)
        if z < 1.6:
            kit.surface(inset(kit.xs, 0.025), inset(kit.ys, 0.025), z, headroom)


def fridge(kit: Kit, columns: Sequence[str], finish: Finish) -> None:
    panel = finish._replace(density=450)
    plinth = k.IRON._replace(density=600)
    kit.box((kit.xs[0], kit.xs[1] - 0.06), inset(kit.ys, 0.01), (0, 0.06), plinth)
    look = Look(panel, panel._replace(density=200), k.IRON, thickness=0.04)
    carcass(kit, kit.xs, inset(kit.ys, 0.008), (0.06, kit.h), columns, look)


def _worktop(kit: Kit, xs: Span, ys: Span, top: Finish) -> float:
    kit.box(xs, ys, (kit.h - 0.035, kit.h - 0.005), top)
    return kit.h - 0.005


def counter(kit: Kit, pattern: Sequence[str], look: Look, top: Finish) -> None:
    """A straight run of units. An oven has a hob over it, and a pair of doors a sink."""
    columns = [pattern[i % len(pattern)] for i in range(_count(kit.w, 0.58))]
    kit.box((kit.xs[0], kit.xs[1] - 0.08), kit.ys, (0, 0.1), k.IRON._replace(density=100))
    carcass(kit, kit.xs, inset(kit.ys, 0.008), (0.1, kit.h - 0.035), columns, look)
    z = _worktop(kit, kit.xs, kit.ys, top)
    xs = (max(kit.xs[0], kit.xs[1] - _RUN) + 0.08, kit.xs[1] - 0.07)
    for cells, ys in zip(columns, divided(kit.ys, len(columns)), strict=True):
        plate = inset(ys, 0.04)
        if "V" in cells:
            kit.box(xs, plate, (z, z + 0.002), k.BLACK)
            for x in divided(xs, 2):
                for y in divided(plate, 2):
                    ring = 0.7 * min(extent(x), extent(y))
                    kit.rod((middle(x), middle(y)), ring, (z + 0.002, kit.h), k.STEEL)
        elif "P" in cells:
            kit.box(xs, plate, (z, z + 0.002), k.STEEL)
            kit.box(inset(xs, 0.03), inset(plate, 0.03), (z + 0.002, z + 0.004), k.GLASS)
        else:
            kit.surface(kit.xs, ys, z)


def corner_counter(kit: Kit, look: Look, top: Finish, sides: Sequence[int] = (1,)) -> None:
    """A run along the back, and another down the left side (1), the right (-1) or both."""
    back = (kit.xs[0], kit.xs[0] + _RUN)
    turn = _RUN + _FILLER
    ys = (kit.ys[0] + turn * (-1 in sides), kit.ys[1] - turn * (1 in sides))
    main = Kit((_RUN, extent(ys), kit.h))
    counter(main, ("DL", "DV", "DDD"), look, top)
    kit.join(main, (middle(back), middle(ys)), 0)
    for side in sides:
        wing, strip = Kit((_RUN, kit.d - turn, kit.h)), ends(kit.ys, _RUN)[side > 0]
        counter(wing, ("DDD", "P", "DR") if side > 0 else ("DL", "DDD"), look, top)
        kit.join(wing, (kit.xs[1] - wing.w / 2, middle(strip)), -side)
        corner, filler = ends(kit.ys, turn)[side > 0], (back[1], back[1] + _FILLER)
        for xs, span in ((back, corner), (filler, strip)):
            blind = look.body._replace(density=60)
            kit.box((xs[0], xs[1] - HANDLE * (xs == back)), span, (0, kit.h - 0.035), blind)
            kit.surface(xs, span, _worktop(kit, xs, span, top))
            kit.blocks.append((xs, span))


def _tap(kit: Kit, z: float) -> None:
    x = kit.xs[0] + 0.05
    kit.rod((x, 0), 0.03, (z, kit.h), k.STEEL)
    kit.box((x, x + 0.14), about(0, 0.022), (kit.h - 0.022, kit.h), k.STEEL)


def vanity(kit: Kit, cells: str, look: Look) -> None:
    z, body = 0.76 * kit.h, look.body._replace(density=100)
    kit.box((kit.xs[0], kit.xs[1] - 0.08), inset(kit.ys, 0.02), (0, 0.08), body)
    carcass(kit, kit.xs, inset(kit.ys, 0.01), (0.08, z - 0.02), [cells], look)
    kit.box(kit.xs, kit.ys, (z - 0.02, z), k.STONE)
    basin = inset(kit.ys, 0.2 * kit.w)
    xs = kit.xs[0] + 0.1, kit.xs[1] - 0.05
    kit.tray(xs, basin, (z, 0.87 * kit.h), 0.02, k.CHINA, soft=True)
    _tap(kit, z)
    for side in ends(kit.ys, 0.2 * kit.w):
        kit.surface(kit.xs, side, z)


def pedestal_sink(kit: Kit) -> None:
    low, high = 0.68 * kit.h, 0.85 * kit.h
    kit.rod((-0.1 * kit.d, 0), 0.35 * kit.across, (0, low), k.CHINA, taper=0.75)
    kit.tray((kit.xs[0] + 0.1, kit.xs[1]), kit.ys, (low, high), 0.03, k.CHINA, soft=True)
    kit.box(ends(kit.xs, 0.1)[0], kit.ys, (low, high), k.CHINA)
    _tap(kit, high)


def toilet(kit: Kit, boxed: bool, seat: Finish) -> None:
    """With a cistern on the bowl, or hung from a boxed-in one."""
    tank, z = (kit.xs[0], kit.xs[0] + 0.27 * kit.d), min(0.42, kit.h / 2)
    size = min(0.8 * kit.w, 0.55 * kit.d)
    x, light = kit.xs[1] - size / 2, k.CHINA._replace(density=250)
    ys = kit.ys if boxed else inset(kit.ys, 0.03 * kit.w)
    kit.box(tank, ys, (0 if boxed else z - 0.05, kit.h), light, soft=not boxed)
    kit.surface(inset(tank, 0.02), inset(ys, 0.02), kit.h)
    kit.box((tank[boxed], x), about(0, 0.6 * size), (0.4 * z * boxed, z - 0.05), light, soft=True)
    kit.box((tank[1], x - size / 2 + 0.03), about(0, 0.7 * size), (z - 0.05, z), light)
    kit.rod((x, 0), 0.94 * size, (0.4 * z * boxed, z - 0.1), light, taper=1.6)
    kit.ring((x, 0), size, 0.05, (z - 0.1, z), k.CHINA, 12)
    zs, hinge = (z + GAP, z + 0.02), max(x - size / 2 - 0.02, tank[1] + 0.01)
    joint = Joint("hinge", (hinge, 0, zs[1]), (0, -1, 0), k.QUARTER, (kit.xs[1], 0, middle(zs)))
    with kit.moving("lid", joint):
        kit.rod((x, 0), size, zs, seat)
        kit.box((hinge, x), about(0, 0.7 * size), (zs[0], zs[1] - 0.001), seat)


def front_loader(kit: Kit, finish: Finish, plinth: bool = False) -> None:
    """A washer or dryer with a porthole, over a drawer if it has a `plinth`."""
    face, base = kit.xs[1] - 0.05, 0.25 * kit.h if plinth else 0.08
    if plinth:
        carcass(kit, (kit.xs[0], face + HANDLE), kit.ys, (0, base), ["D"], Look(finish, finish))
    else:
        kit.box((kit.xs[0], face), kit.ys, (0, base), finish._replace(density=900))
    xs, inner, zs = (kit.xs[0], face), inset(kit.ys, PANEL), (base, 0.86 * kit.h)
    kit.box(xs, kit.ys, (zs[1], kit.h), finish._replace(density=150))
    kit.rod((0.25 * kit.w, 0.93 * kit.h), 0.06 * kit.h, (face, face + 0.02), k.IRON, "x")
    kit.box(ends(xs, PANEL)[0], inner, zs, finish)
    size, z, front = 0.68 * min(kit.w, extent(zs)), middle(zs), ends(xs, PANEL)[1]
    mouth = 0.68 * size
    for side in ends(kit.ys, PANEL):
        kit.box(xs, side, zs, finish)
    for side in ends(inner, (extent(inner) - mouth) / 2):
        kit.box(front, side, zs, finish)
    for band in ends(zs, (extent(zs) - mouth) / 2):
        kit.box(front, about(0, mouth), band, finish)
    grip = (kit.xs[1] - 0.008, -0.42 * size, z)
    hinge = Joint("hinge", (face + 0.03, size / 2, z), (0, 0, 1), k.QUARTER, grip)
    with kit.moving("door", hinge):
        kit.rod((0, z), size, (face + GAP, face + 0.03), k.STEEL._replace(density=400), "x")
        kit.rod((0, z), 0.7 * size, (face + 0.03, face + 0.035), k.GLASS, "x")
        kit.box((face + 0.03, kit.xs[1]), about(grip[1], 0.015), about(z, 0.25 * size), k.IRON)
    kit.surface(xs, kit.ys, kit.h)


def top_loader(kit: Kit, finish: Finish) -> None:
    xs, z = (kit.xs[0], kit.xs[1] - 0.02), 0.86 * kit.h
    kit.tray(xs, kit.ys, (0, z), PANEL, finish)
    kit.box(ends(xs, 0.12)[0], kit.ys, (z, kit.h), finish._replace(density=200), soft=True)
    kit.rod((0.25 * kit.w, 0.94 * kit.h), 0.06 * kit.h, (xs[0] + 0.12, xs[0] + 0.135), k.IRON, "x")
    lid(kit, (xs[0] + 0.14, kit.xs[1]), kit.ys, (z + GAP, z + 0.02), k.STEEL._replace(density=400))


def chest(kit: Kit, finish: Finish, top: Finish) -> None:
    """A bin, hamper or trunk with a lid."""
    kit.tray((kit.xs[0], kit.xs[1] - 0.02), kit.ys, (0, kit.h - 0.018), 0.008, finish)
    lid(kit, kit.xs, kit.ys, (kit.h - 0.018 + GAP, kit.h), top)


def safe(kit: Kit, cells: str, finish: Finish) -> None:
    heavy = finish._replace(density=2500)
    look = Look(heavy, heavy, k.STEEL, True)
    carcass(kit, kit.xs, inset(kit.ys, 0.008), (0, kit.h), [cells], look)


def laundry_centre(kit: Kit) -> None:
    """A dryer with a square door."""
    carcass(kit, kit.xs, inset(kit.ys, 0.008), (0, 0.86 * kit.h), ["LD"], Look(k.ENAMEL, k.ENAMEL))
    kit.box(ends(kit.xs, 0.12)[0], kit.ys, (0.86 * kit.h, kit.h), k.STEEL._replace(density=200))
