"""3D-FUTURE (Fu et al. 2021): the category and the bounding box of each piece of furniture."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import InputError
from jaxgen.io.documents import naming, read_json
from jaxgen.mesh.formats.files import Files
from jaxgen.physcene.furniture.names import snake_case

MESH = "raw_model.obj"

# By the first of a category's alternatives, such as "Bookcase / jewelry Armoire". The rest of the
# paper's names are these in snake case. Releases of 3D-FUTURE word some categories differently.
_RENAMED = {
    "barstool": "stool",
    "bookcase": "bookshelf",
    "classic_chinese_chair": "chinese_chair",
    "corner": "corner_side_table",
    "drawer_chest": "cabinet",
    "footstool": "stool",
    "king_size_bed": "double_bed",
    "sideboard": "console_table",
    "tea_table": "coffee_table",
    "three_seat": "multi_seat_sofa",
    "two_seat_sofa": "loveseat_sofa",
    "wine_cooler": "wine_cabinet",
}
_VERTEX = re.compile(rb"^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)


def _category(name: str) -> str:
    first = snake_case(name.lower().split("/")[0])
    return _RENAMED.get(first, first)


class Models:
    """The models that some `model_info.json` files list, and the meshes found among `files`."""

    def __init__(self, infos: Sequence[Path], files: Sequence[Path]) -> None:
        self.categories: dict[str, str] = {}
        for path in infos:
            with naming(path):
                try:
                    for model in read_json(path):
                        self.categories[model["model_id"]] = _category(model["category"] or "")
                except (AttributeError, KeyError, TypeError) as error:
                    raise InputError(f"not 3D-FUTURE's list of models ({error!r})") from None
        self.meshes = {path.parent.name: path for path in files if path.name == MESH}
        self._bounds: dict[str, np.ndarray] = {}

    def bounds(self, model: str) -> np.ndarray:
        """The least and the greatest corner. For speed, nothing but the vertices is read."""
        if model not in self._bounds:
            path = self.meshes[model]
            with naming(path):
                rows = _VERTEX.findall(Files(path.parent).read(path))
                try:
                    points = np.array(rows, float)
                    self._bounds[model] = np.stack([points.min(axis=0), points.max(axis=0)])
                except ValueError:
                    raise InputError("it holds no vertices, or damaged ones") from None
        return self._bounds[model]
