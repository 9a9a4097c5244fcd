"""Read a plan in any format. See docs/physcene/plans.md."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.documents import naming, read_json
from jaxgen.physcene.plans.findings import Findings
from jaxgen.physcene.plans.outline import require_apart
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.plan_file import parse_house, parse_plan

_IMAGES = (
    ".png", ".pgm", ".pbm", ".ppm", ".pnm", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".dib",
    ".tif", ".tiff", ".gif", ".webp",
)  # fmt: skip
_UNREAD = (".dwg", ".pdf", ".svg", ".ifc", ".rvt", ".skp", ".sh3d")


def _json_plans(path: Path, units: str | None, findings: Findings) -> list[Plan]:
    suffix = path.suffix.lower()
    try:
        document = read_json(path)
    except InputError as error:
        if "json" in suffix or not suffix:
            raise
        known = "a plan is .json, .dxf, .geojson, a ROS map's .yaml, or an image such as .png"
        raise InputError(f"{known}, and {suffix} is none of those. As JSON: {error}") from None
    keys = document.keys() if isinstance(document, dict) else ()
    if "rooms" in keys:
        return parse_house(document, units)
    if "outline" not in keys and ("type" in keys or suffix == ".geojson"):
        from jaxgen.physcene.plans.formats.geojson import parse_geojson

        return parse_geojson(document, units, findings)
    return [parse_plan(document, units=units)]


def _read(
    path: Path, units: str | None, scale: float | None, layers: Sequence[str], findings: Findings
) -> list[Plan]:
    # Each reader is imported when it is needed, since some load slowly.
    suffix = path.suffix.lower()
    require(suffix not in _UNREAD, f"jaxgen doesn't read {suffix[1:].upper()}; export it as DXF")
    if suffix == ".dxf":
        from jaxgen.physcene.plans.formats.dxf import read_dxf

        return read_dxf(path, units, layers, findings)
    if suffix in (".yaml", ".yml"):
        from jaxgen.physcene.plans.formats.ros import read_ros_map

        return read_ros_map(path, findings)
    if suffix in _IMAGES:
        from jaxgen.physcene.plans.formats.mask import read_mask

        if (beside := path.with_suffix(".yaml")).exists():
            findings.notes.append(f"it is read as a plain mask; for a ROS map, give {beside.name}")
        return read_mask(path, scale, findings)
    return _json_plans(path, units, findings)


def read_with_findings(
    path: str | Path, units: str | None, scale: float | None, layers: Sequence[str], notify: Notify
) -> tuple[list[Plan], Findings]:
    """As `read_plans`, with what was left out too."""
    with naming(path):
        plans = _read(Path(path), units, scale, layers, findings := Findings())
        require_apart([plan.polygon for plan in plans])
    for note in findings.notes:
        notify(f"{path}: {note}")
    return plans, findings


def options_for(path: Path) -> tuple[str, ...]:
    """Which of `read_plans`'s options mean something for this kind of file."""
    suffix = path.suffix.lower()
    if suffix in _IMAGES:
        return ("scale",)
    return {".dxf": ("units", "layers"), ".yaml": (), ".yml": ()}.get(suffix, ("units",))


def read_plans(
    path: str | Path,
    *,
    units: str | None = None,
    scale: float | None = None,
    layers: Sequence[str] = (),
    notify: Notify = warnings.warn,
) -> list[Plan]:
    """Read every room of a plan: JSON, DXF, GeoJSON, a ROS map's YAML, or a mask image.

    `units` overrides a drawing's own. `scale` is a mask's metres a pixel, and `layers` names a
    DXF's layers of walls. `notify` is told of what was assumed or left out.
    """
    return read_with_findings(path, units, scale, layers, notify)[0]


def read_plan(
    path: str | Path,
    *,
    units: str | None = None,
    scale: float | None = None,
    layers: Sequence[str] = (),
    notify: Notify = warnings.warn,
) -> Plan:
    """Read the plan of one room, as `read_plans` does."""
    plans = read_plans(path, units=units, scale=scale, layers=layers, notify=notify)
    require(len(plans) == 1, f"{path}: this is a house of {len(plans)} rooms; use read_plans")
    return plans[0]


def example_plan() -> Plan:
    """An L-shaped room of 26 m² with a door and a window, and no room type."""
    return read_plan(Path(__file__).parent / "example_plan.json")
