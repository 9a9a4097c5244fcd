"""Point clouds as text: a point to a line, x, y and z first, parted by spaces or commas."""

import re

import numpy as np

from jaxgen.errors import InputError
from jaxgen.mesh.formats.files import Files, text_of
from jaxgen.mesh.parts import Mesh


def read_xyz(content: bytes, files: Files) -> Mesh:
    """Columns 4 to 6 are normals if they have unit length, and else colours, which go unread."""
    lines = text_of(content).replace(",", " ").splitlines()
    header = re.fullmatch(r"\s*(\d+|[^\d\s.+-].*)\s*", lines[0])  # A count, or the columns' names.
    try:
        table = np.loadtxt(lines[1:] if header else lines, comments=("#", "//"), ndmin=2)
        points = table[:, [0, 1, 2]]
    except (ValueError, IndexError) as error:
        raise InputError(f"each line must be as many numbers, x y z first ({error})") from None
    rest = table[:, 3:6]
    normals = rest.shape[1] == 3 and np.allclose(np.linalg.norm(rest, axis=1), 1, atol=0.02)
    return Mesh.cloud(points, rest if normals else None)
