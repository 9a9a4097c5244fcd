"""A glTF 2.0 or GLB file as it stands: its JSON, accessors and materials."""

import base64
import dataclasses
import json
import struct
from typing import Any
from urllib.parse import unquote

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming
from jaxgen.mesh.builder import COMPONENTS, WIDTHS
from jaxgen.mesh.formats.files import MAX_BYTES, Files, texture_of
from jaxgen.mesh.formats.polygons import DAMAGED
from jaxgen.mesh.parts import Material, Texture

_COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_meshopt_compression": "meshopt",
}
_SAMPLER = ("magFilter", "minFilter", "wrapS", "wrapT")


def _chunks(content: bytes) -> tuple[bytes, memoryview]:
    """A GLB's JSON and binary chunks."""
    require(len(content) >= 20, DAMAGED)
    version, total, length = struct.unpack_from("<3I", content, 4)
    require(version == 2, f"it is glTF {version}; export it as glTF 2.0")
    require(20 + length <= total <= len(content), DAMAGED)
    return content[20 : 20 + length], memoryview(content)[28 + length : total]


def _number(text: str) -> float:
    """glTF lets an index or a count be written as 3.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


class Document:
    """A malformed `json` makes the methods raise whatever they run into; callers catch that."""

    def __init__(self, content: bytes, files: Files) -> None:
        is_binary = content[:4] == b"glTF"
        text, self._binary = _chunks(content) if is_binary else (content, memoryview(b""))
        try:
            self.json: dict[str, Any] = json.loads(text, parse_float=_number)
        except ValueError as error:
            raise InputError(f"it is not glTF's JSON ({error}): {DAMAGED}") from None
        version = str(self.json["asset"]["version"])
        require(version.startswith("2"), f"it is glTF {version:.10}; export it as glTF 2.0")
        for extension in self.json.get("extensionsRequired", ()):
            advice = "export it without compression, or run `gltf-transform copy IN.glb OUT.glb`"
            name = _COMPRESSIONS.get(extension)
            require(name is None, f"it is compressed with {name}; {advice}")
        self._files = files
        self._buffers: dict[int, memoryview] = {}
        self._images: dict[int, Texture | None] = {}
        self._materials: dict[int, Material] = {}

    def entry(self, kind: str, index: int) -> dict[str, Any]:
        """One of the top-level list `kind`, such as `"nodes"`."""
        entries = self.json.get(kind, ())
        require(0 <= index < len(entries), f"it refers to a missing {kind}[{index}]: {DAMAGED}")
        return entries[index]

    def _buffer(self, index: int) -> memoryview:
        uri = self.entry("buffers", index).get("uri")
        if uri is None:
            return self._binary
        if uri.startswith("data:"):
            return memoryview(base64.b64decode(uri.partition(",")[2]))
        with naming(f"its buffer {uri!r:.80}, which belongs beside it"):
            path = self._files.locate(unquote(uri))
            # Any bytes pass for vertices, so a file from elsewhere could leak into the output.
            above = ".." in path.relative_to(self._files.folder).parts
            require(not above, "it is outside the mesh's folder; export the mesh as GLB")
            return memoryview(self._files.read(path))

    def _view(self, index: int) -> memoryview:
        view = self.entry("bufferViews", index)
        if view["buffer"] not in self._buffers:
            self._buffers[view["buffer"]] = self._buffer(view["buffer"])
        buffer, start = self._buffers[view["buffer"]], view.get("byteOffset", 0)
        require(0 <= start <= start + view["byteLength"] <= len(buffer), DAMAGED)
        return buffer[start : start + view["byteLength"]]

    def _rows(self, place: dict[str, Any], kind: int, shape: tuple[int, int]) -> np.ndarray:
        dtype = np.dtype(COMPONENTS[kind])
        if "bufferView" not in place:
            return np.zeros(shape, dtype)
        stride = self.entry("bufferViews", place["bufferView"]).get("byteStride")
        strides = (stride or shape[1] * dtype.itemsize, dtype.itemsize)
        view = self._view(place["bufferView"])
        require(len(view) > 0, DAMAGED)  # NumPy checks the bounds of any other buffer.
        return np.ndarray(shape, dtype, view, place.get("byteOffset", 0), strides)

    def accessor(self, index: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Those `rows` of an accessor, as a table. Normalised integers become fractions."""
        accessor = self.entry("accessors", index)
        kind, count, width = accessor["componentType"], accessor["count"], WIDTHS[accessor["type"]]
        require(count * width <= MAX_BYTES // 4, DAMAGED)
        values = self._rows(accessor, kind, (count, width))
        if sparse := accessor.get("sparse"):
            require(sparse["count"] <= count, DAMAGED)
            where = sparse["indices"]
            changed = self._rows(where, where["componentType"], (sparse["count"], 1))[:, 0]
            values = values.copy()
            values[changed] = self._rows(sparse["values"], kind, (sparse["count"], width))
        if accessor.get("normalized"):
            return np.maximum(values[rows] / np.iinfo(values.dtype).max, -1)
        return values[rows]

    def _image(self, index: int) -> Texture:
        image = self.entry("images", index)
        if "uri" not in image:
            return texture_of(bytes(self._view(image["bufferView"])))
        if image["uri"].startswith("data:"):
            return texture_of(base64.b64decode(image["uri"].partition(",")[2]))
        return self._files.texture(unquote(image["uri"]))

    def _texture(self, index: int) -> Texture | None:
        texture = self.entry("textures", index)
        # WebP and KTX2 images are named in an extension.
        sources = [texture, *texture.get("extensions", {}).values()]
        source = next((entry["source"] for entry in sources if "source" in entry), None)
        if source is None:
            return None
        if source not in self._images:
            uri = self.entry("images", source).get("uri", "data:")
            what = f"image {source}" if uri.startswith("data:") else f"the texture {uri!r:.80}"
            self._images[source] = self._files.optional(what, lambda: self._image(source))
        sampler = self.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
        fields = tuple((key, int(sampler[key])) for key in _SAMPLER if key in sampler)
        image = self._images[source]
        return image and dataclasses.replace(image, sampler=fields)

    def _with_textures(self, fields: dict[str, Any]) -> dict[str, Any]:
        copy = {}
        for key, value in fields.items():
            if key == "extras":
                continue
            if isinstance(value, dict):
                value = self._with_textures(value)
                if key.endswith("Texture"):
                    value["index"] = self._texture(value["index"])
                    if value["index"] is None:
                        continue
            copy[key] = value
        return copy

    def material(self, index: int) -> Material:
        """The same object for the same `index`, its extensions kept."""
        if index not in self._materials:
            material = self.entry("materials", index)
            json.dumps(material, allow_nan=False)  # Python reads NaN, which no viewer would.
            self._materials[index] = self._with_textures(material)
        return self._materials[index]
