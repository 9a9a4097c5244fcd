"""A triangle mesh with its looks. Materials and vertex attributes are in glTF's terms."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

Z_UP_FROM_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors of length one along the last axis. Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def linear_from_srgb(colours: Any) -> np.ndarray:
    """Colours as a screen takes them, to the proportions of light that glTF holds."""
    value = np.clip(colours, 0, 1)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def srgb_from_linear(colours: np.ndarray) -> np.ndarray:
    value = np.nan_to_num(colours).clip(0, 1)
    return np.where(value <= 0.0031308, 12.92 * value, 1.055 * value ** (1 / 2.4) - 0.055)


@dataclasses.dataclass(frozen=True)
class Texture:
    """A PNG or JPEG file, and the fields of its glTF sampler."""

    content: bytes = dataclasses.field(repr=False)
    mime_type: str
    sampler: tuple[tuple[str, int], ...] = ()


Material = dict[str, Any]
"""A glTF material, in which a `Texture` stands in the place of each texture's `index`."""


def plain_material(name: str, linear_colour: Any = (1, 1, 1), **fields: Any) -> Material:
    """A matt material that shows from both sides. `fields` join its `pbrMetallicRoughness`."""
    factor = [*map(float, linear_colour), 1.0][:4]
    surface = {"baseColorFactor": factor, "metallicFactor": 0.0, "roughnessFactor": 0.6} | fields
    return {"name": name, "doubleSided": True, "pbrMetallicRoughness": surface}


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """The triangles of one material. A vertex on a seam is several of its points."""

    sources: Int[np.ndarray, "points"]
    """Which of the mesh's vertices each point is."""
    faces: Int[np.ndarray, "faces 3"]
    """Indices of points."""
    attributes: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """A row for each point, under a name such as NORMAL, TEXCOORD_0 or COLOR_0."""
    material: Material | None = None

    def shown(self, name: str, linear_colour: Any) -> "Part":
        """With a plain material if it has none, since glTF's own default is bare metal."""
        plain = plain_material(name, (1, 1, 1) if "COLOR_0" in self.attributes else linear_colour)
        return dataclasses.replace(self, material=plain) if self.material is None else self


def _merged(parts: list[Part]) -> Part:
    starts = np.cumsum([0, *(len(part.sources) for part in parts[:-1])])
    faces = np.concatenate([part.faces + at for part, at in zip(parts, starts, strict=True)])
    looks = {n: np.concatenate([part.attributes[n] for part in parts]) for n in parts[0].attributes}
    return Part(np.concatenate([part.sources for part in parts]), faces, looks, parts[0].material)


def carried(attributes: dict[str, np.ndarray], matrix: np.ndarray) -> dict[str, np.ndarray]:
    """`attributes` after a linear map of space: one 3 x 3 `matrix`, or one for each point."""
    moved, sign = dict(attributes), np.where(np.linalg.det(matrix) < 0, -1, 1)[..., None]
    if "NORMAL" in moved:
        # The inverse transpose up to a positive factor, which a flattening map has too.
        cofactors = np.cross(np.roll(matrix, -1, axis=-2), np.roll(matrix, -2, axis=-2))
        moved["NORMAL"] = sign * unit(np.einsum("...ab,...b->...a", cofactors, moved["NORMAL"]))
    if "TANGENT" in moved:
        along = unit(np.einsum("...ab,...b->...a", matrix, moved["TANGENT"][:, :3]))
        moved["TANGENT"] = np.c_[along, sign * np.where(moved["TANGENT"][:, 3:] < 0, -1, 1)]
    return moved


@dataclasses.dataclass(frozen=True, eq=False)
class Mesh:
    """`faces` are the faces of all `parts` in turn, as indices of `vertices`."""

    vertices: Float[np.ndarray, "vertices 3"]
    faces: Int[np.ndarray, "faces 3"]
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, vertices: np.ndarray, parts: Sequence[Part]) -> "Mesh":
        faces = [np.zeros((0, 3), int), *(part.sources[part.faces] for part in parts)]
        return cls(vertices, np.concatenate(faces), tuple(parts))

    @classmethod
    def plain(cls, vertices: np.ndarray, faces: np.ndarray, **looks: Any) -> "Mesh":
        """Triangles in one part, whose `attributes` and `material` may be given."""
        return cls.of(vertices, [Part(np.arange(len(vertices)), faces, **looks)])

    @classmethod
    def joined(cls, meshes: Iterable["Mesh"]) -> "Mesh":
        """Parts with the very same material and the same kinds of attributes become one."""
        vertices, alike, start = [np.zeros((0, 3))], dict[Any, list[Part]](), 0
        for mesh in meshes:
            for part in mesh.parts:
                widths = frozenset((name, rows.shape[1]) for name, rows in part.attributes.items())
                moved = dataclasses.replace(part, sources=part.sources + start)
                alike.setdefault((id(part.material), widths), []).append(moved)
            vertices.append(mesh.vertices)
            start += len(mesh.vertices)
        return cls.of(np.concatenate(vertices), list(map(_merged, alike.values())))

    @classmethod
    def cloud(cls, points: np.ndarray, normals: np.ndarray | None) -> "Mesh":
        """Points without faces. `normals` count if there is one to each."""
        given = {"NORMAL": normals} if normals is not None and len(normals) == len(points) else {}
        return cls.plain(points, np.zeros((0, 3), int), attributes=given)

    @functools.cached_property
    def used(self) -> Bool[np.ndarray, " vertices"]:
        """Whether any face has each vertex."""
        return np.bincount(self.faces.ravel(), minlength=len(self.vertices)) > 0

    def without_loose_vertices(self) -> "Mesh":
        """With only the vertices that faces use, in their order."""
        if self.used.all():
            return self
        place = np.cumsum(self.used) - 1
        parts = [dataclasses.replace(part, sources=place[part.sources]) for part in self.parts]
        return Mesh(self.vertices[self.used], place[self.faces], tuple(parts))

    def only(self, rows: Int[np.ndarray, " some"]) -> "Mesh":
        """With only these vertices, and the faces among them."""
        place, parts = np.full(len(self.vertices), -1), []
        place[rows] = np.arange(len(rows))
        for part in self.parts:
            kept = place[part.sources] >= 0
            if len(faces := (np.cumsum(kept) - 1)[part.faces[kept[part.faces].all(axis=1)]]):
                looks = {name: values[kept] for name, values in part.attributes.items()}
                parts.append(Part(place[part.sources[kept]], faces, looks, part.material))
        return Mesh.of(self.vertices[rows], parts)

    def transformed(self, matrix: Float[np.ndarray, "3 3"], shift: Any = 0.0) -> "Mesh":
        """After a linear map and then a shift, normals and all. A mirror turns the faces over."""
        order = slice(None, None, -1 if np.linalg.det(matrix) < 0 else 1)
        parts = tuple(
            Part(p.sources, p.faces[:, order], carried(p.attributes, matrix), p.material)
            for p in self.parts
        )
        return Mesh(self.vertices @ matrix.T + shift, self.faces[:, order], parts)
