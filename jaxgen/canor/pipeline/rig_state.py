"""A rig but for its model, exactly, as one safetensors file. JSON in it holds what is no array."""

import json
import zlib
from typing import Any

import numpy as np
import safetensors.numpy

from jaxgen.canor.pipeline.armature.bones import Armature
from jaxgen.canor.pipeline.asset import MeshObject, ShapeKey
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import InputError, require
from jaxgen.io.documents import require_format
from jaxgen.mesh.parts import Mesh, Part, Texture

FORMAT = "jaxgen.rig-state/1"

_DAMAGED = "the file is cut short or damaged; copy it again, or run `jaxgen canor rig` again"
_TEXTURE = "jaxgen.texture"
_OF_BONES = ("parents", "twins", "joints", "tips", "bone_of_blob")


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    total = 0
    for name, values in sorted(arrays.items()):
        label = f"{name} {values.dtype.name} {values.shape}".encode()
        total = zlib.crc32(values.tobytes(), zlib.crc32(label, total))
    return np.array([total], np.uint32)


def pack(rig: Rig) -> bytes:
    mesh, images = rig.mesh, dict[bytes, int]()

    def stored(texture: Texture) -> dict[str, Any]:
        image = images.setdefault(texture.content, len(images))
        return {_TEXTURE: [image, texture.mime_type, texture.sampler]}

    document: dict[str, Any] = {
        "format": FORMAT,
        "has_model": rig.model is not None,
        "model_name": rig.model_name,
        "score": float(rig.score),
        "scale": float(rig.frame.scale),
        "parts": [{"attributes": list(p.attributes), "material": p.material} for p in mesh.parts],
    }
    bones = rig.armature
    document["armature"] = {"names": bones.names, "limbs": bones.limbs}
    document["objects"] = [[*one[:3], [key[:2] for key in one.keys]] for one in rig.objects]
    files = {"document": json.dumps(document, default=stored).encode()}
    files |= {f"images/{index}": content for content, index in images.items()}
    files |= {} if rig.obj is None else {"obj": rig.obj}
    arrays = {name: np.frombuffer(content, np.uint8) for name, content in files.items()}
    arrays |= {"vertices": mesh.vertices, "faces": mesh.faces}
    arrays |= {"joints": rig.joints, "weights": rig.weights}
    arrays |= {"frame/turn": rig.frame.turn, "frame/centre": rig.frame.centre}
    arrays |= {f"rest/{field}": values for field, values in rig.rest._asdict().items()}
    arrays |= {f"armature/{field}": getattr(bones, field) for field in _OF_BONES}
    for index, one in enumerate(rig.objects):
        arrays |= {f"keys/{index}/{i}": key.offsets for i, key in enumerate(one.keys)}
    for index, part in enumerate(mesh.parts):
        columns = {"sources": part.sources, "faces": part.faces} | part.attributes
        arrays |= {f"parts/{index}/{name}": values for name, values in columns.items()}
    arrays = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    return safetensors.numpy.save(arrays | {"checksum": _checksum(arrays)})


def _unpack(arrays: dict[str, np.ndarray]) -> tuple[Rig, bool]:
    def restored(fields: dict[str, Any]) -> Any:
        if _TEXTURE not in fields:
            return fields
        image, mime_type, sampler = fields[_TEXTURE]
        return Texture(arrays[f"images/{image}"].tobytes(), mime_type, tuple(map(tuple, sampler)))

    document = json.loads(arrays["document"].tobytes(), object_hook=restored)
    require_format(document, FORMAT)
    checksum = arrays.pop("checksum")
    require(np.array_equal(checksum, _checksum(arrays)), _DAMAGED)

    def read_part(name: str, attributes: list[str], material: Any) -> Part:
        looks = {key: arrays[f"{name}/{key}"] for key in attributes}
        return Part(arrays[f"{name}/sources"], arrays[f"{name}/faces"], looks, material)

    parts = tuple(read_part(f"parts/{i}", **part) for i, part in enumerate(document["parts"]))
    mesh = Mesh(arrays["vertices"], arrays["faces"], parts)
    skin = arrays["joints"], arrays["weights"]
    rest = Blobs(*(arrays[f"rest/{field}"] for field in Blobs._fields))
    frame = Frame(arrays["frame/turn"], arrays["frame/centre"], document["scale"])
    obj = arrays["obj"].tobytes() if "obj" in arrays else None
    armature, objects = None, []
    if bones := document.get("armature"):
        tables = (arrays[f"armature/{field}"] for field in _OF_BONES)
        armature = Armature(tuple(bones["names"]), tuple(bones["limbs"]), *tables)
    for index, (name, start, stop, keys) in enumerate(document.get("objects", ())):
        own = (ShapeKey(*key, arrays[f"keys/{index}/{i}"]) for i, key in enumerate(keys))  # type: ignore[call-arg]
        objects.append(MeshObject(name, start, stop, tuple(own)))
    said = document["model_name"], document["score"]
    rig = Rig(mesh, rest, *skin, frame, None, *said, obj, armature, tuple(objects))
    # SciPy's sparse products check no index.
    require(rig.joints.min() >= 0 and rig.joints.max() < len(rig.names), _DAMAGED)
    return rig, document["has_model"]


def unpack(content: bytes) -> tuple[Rig, bool]:
    """The rig without its model, and whether it had one."""
    try:
        return _unpack(safetensors.numpy.load(content))
    except InputError:
        raise
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
        raise InputError(_DAMAGED) from None
