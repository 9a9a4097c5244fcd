"""An array of the wrong shape is refused by name."""

import numpy as np
import pytest

from jaxgen import InputError, geometry

BOX = geometry.Boxes(np.zeros(3), np.ones(3), np.array([1.0, 0.0]))
EDGES = geometry.Segments(np.zeros((4, 2)), np.ones((4, 2)), np.ones(4, bool))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (geometry.iou, (BOX._replace(position=np.zeros(2)), BOX), r"a\.position .* \(\.\.\., 3\)"),
        (geometry.separation, (BOX, BOX._replace(front=np.ones(3))), r"b\.front .* \(\.\.\., 2\)"),
        (geometry.signed_distance, (EDGES, np.zeros((5, 3))), r"points .* \(\.\.\., 2\)"),
        (geometry.signed_distance, (EDGES._replace(mask=np.ones(3)), np.zeros(2)), r"edges\.mask"),
    ],
)
def test_the_error_names_the_argument_and_its_shape(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)
