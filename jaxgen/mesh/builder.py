"""Write binary glTF 2.0. Callers give coordinates as glTF has them: metres, y up."""

import json
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxgen.geometry.kinematics import Parents
from jaxgen.geometry.transforms import without_flips
from jaxgen.io import atomic
from jaxgen.mesh.parts import Material, Part, Texture, unit

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

Tracks = dict[int, dict[str, np.ndarray]]
"""For each node, its "translation", "rotation" or "scale", with a row for each time."""

VERTICES, INDICES = 34962, 34963


def skin_attributes(weights: Float[np.ndarray, "points joints"]) -> dict[str, np.ndarray]:
    """Each point's four strongest joints: more are not portable."""
    joints = np.argsort(-weights, axis=1)[:, :4]
    shares = np.take_along_axis(weights, joints, axis=1)
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
    return {"JOINTS_0": np.where(shares > 0, joints, 0).astype(np.uint16), "WEIGHTS_0": shares}


def _valid(attributes: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Without what glTF forbids. Viewers work out normals and tangents that are left out."""
    valid = dict(attributes)
    for name, values in attributes.items():
        if name in ("NORMAL", "TANGENT"):
            if not np.allclose(np.linalg.norm(values[:, :3], axis=1), 1, atol=1e-4):
                del valid[name]
        elif not name.startswith("JOINTS_"):
            low, high = (0, 1) if name.startswith("COLOR_") else (-1e30, 1e30)
            valid[name] = np.nan_to_num(values.astype(float)).clip(low, high)
    if "NORMAL" not in valid:
        valid.pop("TANGENT", None)
    return valid


class Builder:
    """A GLB file in the making, which any number of exporters may add to.

    A method that adds an entry returns its index.
    """

    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0", "generator": "jaxgen"}}
        self._binary = bytearray()
        self._images: dict[bytes, int] = {}
        self._extensions: set[str] = set()

    def add(self, kind: str, entry: dict[str, Any]) -> int:
        """Append to the top-level list `kind`, such as `"nodes"`."""
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def _shared(self, kind: str, entry: dict[str, Any]) -> int:
        entries = self.json.get(kind, [])
        return entries.index(entry) if entry in entries else self.add(kind, entry)

    def _view(self, content: bytes, **fields: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(content)}
        self._binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view | fields)

    def accessor(self, values: np.ndarray, *, bounds: bool = False, **view: int) -> int:
        """One element for each row. Floats are stored in single precision."""
        rows = values.reshape(len(values), -1)
        rows = rows.astype("<f4") if rows.dtype.kind == "f" else rows
        entry = {
            "bufferView": self._view(rows.tobytes(), **view),
            "componentType": next(code for code, kind in COMPONENTS.items() if rows.dtype == kind),
            "type": next(name for name, width in WIDTHS.items() if width == rows.shape[1]),
            "count": len(rows),
        }
        if bounds:
            entry |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", entry)

    def _texture(self, texture: Texture) -> int:
        if texture.content not in self._images:
            image = {"bufferView": self._view(texture.content), "mimeType": texture.mime_type}
            self._images[texture.content] = self.add("images", image)
        entry = {"source": self._images[texture.content]}
        if texture.sampler:
            entry["sampler"] = self._shared("samplers", dict(texture.sampler))
        return self._shared("textures", entry)

    def _with_indices(self, value: Any) -> Any:
        if isinstance(value, Texture):
            return self._texture(value)
        if not isinstance(value, dict):
            return value
        self._extensions.update(value.get("extensions", ()))
        return {key: self._with_indices(field) for key, field in value.items()}

    def material(self, material: Material) -> int:
        return self._shared("materials", self._with_indices(material))

    def mesh(
        self,
        name: str,
        vertices: np.ndarray,
        parts: Iterable[Part],
        keys: Sequence[tuple[str, float, np.ndarray]] = (),
    ) -> int:
        """`keys` are shape keys: each a name, a weight, and an offset for every vertex."""
        primitives = []
        for part in parts:
            columns = {"POSITION": vertices[part.sources].astype(float)} | _valid(part.attributes)
            # The largest value of an index type is reserved.
            indices = part.faces.ravel().astype("<u2" if len(part.sources) < 2**16 else "<u4")
            primitive: dict[str, Any] = {
                "attributes": {
                    key: self.accessor(values, bounds=key == "POSITION", target=VERTICES)
                    for key, values in columns.items()
                },
                "indices": self.accessor(indices, target=INDICES),
            }
            if part.material is not None:
                primitive["material"] = self.material(part.material)
            for *_, offsets in keys:
                target = self.accessor(offsets[part.sources], bounds=True, target=VERTICES)
                primitive.setdefault("targets", []).append({"POSITION": target})
            primitives.append(primitive)
        morphs = {"weights": [x[1] for x in keys], "extras": {"targetNames": [x[0] for x in keys]}}
        return self.add(
            "meshes", {"name": name, "primitives": primitives} | (morphs if keys else {})
        )

    def node(self, name: str, children: Sequence[int] = (), **fields: Any) -> int:
        """`fields` are glTF's, such as `mesh` or `translation`, and may be arrays."""
        plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in fields.items()}
        below = {"children": list(children)} if children else {}
        return self.add("nodes", {"name": name} | plain | below)

    def joints(self, names: Sequence[str], parents: Parents, **columns: np.ndarray) -> list[int]:
        """A node for each joint of a tree. Each of `columns` is a field, with a row for each."""
        first = len(self.json.get("nodes", ()))
        below = [first + np.flatnonzero(np.equal(parents, joint)) for joint in range(len(names))]
        return [
            self.node(name, below[joint].tolist(), **{k: v[joint] for k, v in columns.items()})
            for joint, name in enumerate(names)
        ]

    def light(self, name: str, place: np.ndarray, candela: float) -> int:
        """A node with a point light."""
        self._extensions.add(kind := "KHR_lights_punctual")
        lights = self.json.setdefault("extensions", {}).setdefault(kind, {"lights": []})["lights"]
        lights.append({"type": "point", "intensity": candela})
        return self.node(name, translation=place, extensions={kind: {"light": len(lights) - 1}})

    def show(self, *nodes: int, **extras: Any) -> None:
        """Put nodes at the top of the scene, and `extras` among its own."""
        self.json["scene"], (scene,) = 0, self.json.setdefault("scenes", [{"nodes": []}])
        scene["nodes"] += nodes
        if extras:
            scene.setdefault("extras", {}).update(extras)

    def skin(self, name: str, joints: list[int], bound: Float[np.ndarray, "joints 4 4"]) -> int:
        """`bound` is the world matrix of each of the nodes `joints`, in the mesh's own pose."""
        inverses = self.accessor(np.linalg.inv(bound).swapaxes(1, 2))  # Column by column.
        return self.add("skins", {"name": name, "joints": joints, "inverseBindMatrices": inverses})

    def animation(self, name: str, times: np.ndarray, tracks: Tracks) -> None:
        """Add to the animation of this name, so that all of its tracks play together."""
        found = {entry["name"]: entry for entry in self.json.get("animations", ())}
        if name not in found:
            self.add("animations", found.setdefault(name, {"name": name}))
        samplers, channels = (found[name].setdefault(key, []) for key in ("samplers", "channels"))
        clock = self.accessor(times, bounds=True)
        for node, paths in tracks.items():
            for path, values in paths.items():
                keys = without_flips(unit(values.astype(float))) if path == "rotation" else values
                channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
                samplers.append({"input": clock, "output": self.accessor(keys)})

    def write(self, path: str | Path) -> None:
        """Write the file, replacing what is there."""
        atomic.write_bytes(Path(path), self.glb())

    def glb(self) -> bytes:
        """The file's content."""
        document = self.json | {"buffers": [{"byteLength": len(self._binary)}]}
        if self._extensions:
            document["extensionsUsed"] = sorted(self._extensions)
        text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        head = text.encode(errors="replace")  # Names may hold bytes that were not UTF-8.
        head += b" " * (-len(head) % 4)
        total = 28 + len(head) + len(self._binary)
        start = struct.pack("<4s3I4s", b"glTF", 2, total, len(head), b"JSON")
        return b"".join([start, head, struct.pack("<I4s", len(self._binary), b"BIN"), self._binary])
