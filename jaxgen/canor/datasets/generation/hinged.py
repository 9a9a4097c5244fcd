"""Random fridges and eyeglasses, as URDFs of boxes and cylinders. Metres, z up, facing -y."""

from collections.abc import Sequence

import numpy as np


def _spaced(values: Sequence[float]) -> str:
    return " ".join(f"{value:.5f}" for value in values)


def _visual(shape: str, centre: Sequence[float], rpy: Sequence[float]) -> str:
    origin = f'<origin xyz="{_spaced(centre)}" rpy="{_spaced(rpy)}"/>'
    return f"    <visual>{origin}<geometry>{shape}</geometry></visual>\n"


def _box(size: Sequence[float], centre: Sequence[float], roll: float = 0) -> str:
    return _visual(f'<box size="{_spaced(size)}"/>', centre, (roll, 0, 0))


def _link(name: str, visuals: Sequence[str]) -> str:
    return f'  <link name="{name}">\n{"".join(visuals)}  </link>\n'


def _leaf(name: str, visuals: Sequence[str], at: Sequence[float], sign: int, most: float) -> str:
    """A link on an upright hinge of the body, which turns anticlockwise if `sign` is 1."""
    return _link(name, visuals) + (
        f'  <joint name="{name}_hinge" type="revolute">\n'
        f'    <parent link="body"/><child link="{name}"/>\n'
        f'    <origin xyz="{_spaced(at)}"/><axis xyz="0 0 {sign}"/>\n'
        f'    <limit lower="0" upper="{most:.3f}" effort="10" velocity="1"/>\n'
        "  </joint>\n"
    )


def _robot(name: str, parts: Sequence[str]) -> str:
    return f'<?xml version="1.0"?>\n<robot name="{name}">\n{"".join(parts)}</robot>\n'


def fridge(rng: np.random.Generator) -> str:
    """A hollow body with one door, or two above each other. All hinge on the +x side."""
    u = rng.uniform
    width, depth, height = u(0.55, 0.9), u(0.5, 0.72), u(0.85, 1.9)
    wall, thick, gap = u(0.05, 0.08), u(0.06, 0.1), 0.006
    levels = [0, height * u(0.35, 0.7), height] if rng.random() < 0.5 else [0, height]
    # Panels reach a little into each other, so that no crack is left between them.
    inner = width - 1.8 * wall
    body = [_box((wall, depth, height), (s * (width - wall) / 2, 0, height / 2)) for s in (-1, 1)]
    body.append(_box((inner, wall, height - 1.8 * wall), (0, (depth - wall) / 2, height / 2)))
    for level in np.clip(levels, wall / 2, height - wall / 2):
        body.append(_box((inner, depth, wall), (0, 0, level)))
    parts, grip, reach = [_link("body", body)], u(0.025, 0.04), u(0.03, 0.06)
    for index, (low, span) in enumerate(zip(levels, np.diff(levels), strict=False)):
        door = _box((width, thick, span - gap), (-width / 2, -thick / 2, span / 2))
        place = (0.07 - width, -thick - 0.45 * reach, span * u(0.4, 0.6))
        handle = _box((grip, reach, span * u(0.25, 0.6)), place)
        hinge = (width / 2, -depth / 2 - gap, low)
        parts.append(_leaf(f"door_{index}", [door, handle], hinge, 1, u(1.6, 2.0)))
    return _robot("fridge", parts)


def eyeglasses(rng: np.random.Generator) -> str:
    """Round or square lenses, and two temples that fold inward from open."""
    u = rng.uniform
    lens, bridge, thick = u(0.044, 0.06), u(0.014, 0.022), u(0.005, 0.008)
    is_round, tall = rng.random() < 0.5, lens * u(0.6, 0.9)
    bar, band, length = u(0.005, 0.007), u(0.007, 0.013), u(0.095, 0.125)
    hook, droop = u(0.025, 0.04), u(0.4, 1.0)
    level, edge = tall * u(0.1, 0.28), bridge / 2 + lens + u(0.004, 0.009)
    body, temples = [_box((bridge + 0.3 * lens, 0.8 * thick, u(0.005, 0.01)), (0, 0, level))], []
    disc = f'<cylinder radius="{lens / 2:.5f}" length="{thick:.5f}"/>'
    for name, side in (("left", 1), ("right", -1)):
        centre = (side * (bridge + lens) / 2, 0, 0)
        circle = _visual(disc, centre, (np.pi / 2, 0, 0))
        body.append(circle if is_round else _box((lens, thick, tall), centre))
        body.append(_box((0.018, 0.8 * thick, band), (side * (edge - 0.009), 0, level)))
        tip = (0, length + 0.45 * hook * np.cos(droop), -0.45 * hook * np.sin(droop))
        straight = _box((bar, length, band), (0, length / 2, 0))
        arm = [straight, _box((0.9 * bar, hook, 0.8 * band), tip, -droop)]
        hinge = (side * (edge - bar / 2), thick / 2 + 0.001, level)
        temples.append(_leaf(f"{name}_temple", arm, hinge, side, 1.45))
    return _robot("eyeglasses", [_link("body", body), *temples])
