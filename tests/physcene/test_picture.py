import numpy as np
from PIL import Image

from jaxgen.physcene import write_png
from tests.support import scene_of, thing


def test_things_are_drawn_where_they_are(tmp_path):
    write_png(tmp_path / "a.png", scene_of(thing("bed_0", 1.5, 3, 2, 1.4)), size=500)
    image = np.array(Image.open(tmp_path / "a.png")).astype(int)

    def at(x, y):
        return image[round(250 - (y - 2) * 82), round(250 + (x - 2.5) * 82)]

    floor, door, window = at(3.5, 1), at(0.75, -0.05), at(5.05, 1.7)
    assert floor.min() > 220 and np.abs(at(0.8, 3.5) - floor).max() > 30
    assert at(2.43, 3).max() < 80 < at(0.57, 3).min()  # The front is marked, and the back is not.
    assert door[0] > door[2] + 100 and window[2] > window[0] + 100 and at(3, -0.05).max() < 80
