"""What MJCF and URDF share: XML with numbers in it, and their joints' resistance."""

from collections.abc import Iterable
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

JOINT_DAMPING, JOINT_FRICTION = 2.0, 0.5


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    numbers = value if isinstance(value, Iterable) else [value]
    # A plan may lie kilometres out, and a pencil's inertia is tiny.
    exact = (0.0 if abs(x) < 1e-14 else x for x in map(float, numbers))
    return " ".join(f"{x:.13g}" if abs(x) >= 10 else f"{x:.7g}" for x in exact)


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """A child element. Names are escaped as they are written, so any text stays text."""
    given = {key.removesuffix("_"): _text(v) for key, v in attributes.items() if v is not None}
    return ElementTree.SubElement(parent, tag, given)


def xml_of(root: Element) -> str:
    ElementTree.indent(root, " ")
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"
