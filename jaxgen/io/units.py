"""Units of length, as users spell them."""

from jaxgen.errors import require

METRES_IN = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_SPELLED_OUT = {"inch": "in", "inches": "in", "foot": "ft", "feet": "ft"} | {
    prefix + word: short
    for prefix, short in (("", "m"), ("deci", "dm"), ("centi", "cm"), ("milli", "mm"))
    for word in ("metre", "metres", "meter", "meters")
}


def metres_in(units: str) -> float:
    """The length of one of `units`, such as `"mm"` or `"Feet"`."""
    name = units.strip().lower()
    name = _SPELLED_OUT.get(name, name)
    require(name in METRES_IN, f"unknown units {units!r}; use one of {', '.join(METRES_IN)}")
    return METRES_IN[name]
