"""An object as the arrays that the networks and the clean-up take."""

from typing import NamedTuple

from jaxtyping import Array, Float

from jaxgen.geometry.fields import Field

KEYPOINTS, CORNERS = 24, 8

GRIP_GAP = 0.03
"""Metres from the surface to the joint of a hand that holds it."""


class Shape(NamedTuple):
    """In the object's frame: it stands on z = 0, centred, and the person comes from -x.

    `keypoints` are the paper's: the surface points nearest the 8 corners of the bounding box, then
    16 Poisson-disk samples. `support` are the outermost points, which meet the floor.
    """

    keypoints: Float[Array, "3 24"]
    support: Float[Array, "3 support"]
    field: Field
