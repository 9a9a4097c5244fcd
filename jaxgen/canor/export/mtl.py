"""glTF materials as an OBJ's material library, and the textures beside it."""

import os
import re
from pathlib import Path
from typing import Any

from jaxgen.mesh.looks import GREY, surface_of, transform_of
from jaxgen.mesh.parts import Material, plain_material
from jaxgen.outputs.marks import is_ours

PLAIN = plain_material("plain", GREY)


def stem_of(path: Path) -> str:
    """What the files beside an OBJ are named after: its stem, less what its lines can't hold."""
    return re.sub(r'[\x00-\x1f\x85\u2028\u2029#"\\:]|^[-\s]', "_", path.stem)


def files_beside(path: Path) -> list[Path]:
    """The existing files that writing an OBJ at `path` may replace."""
    names = re.compile(re.escape(stem_of(path)) + r"(\.mtl|_texture_\d+\.(png|jpg))")
    found = path.parent.iterdir() if path.parent.is_dir() else ()
    return sorted(file for file in found if names.fullmatch(file.name))


def foreign_beside(path: Path) -> list[Path]:
    """Those of `files_beside` that are neither a library of ours, nor a texture that it names."""
    library = path.with_name(f"{stem_of(path)}.mtl")
    ours = os.fsdecode(library.read_bytes()) + library.name if is_ours(library) else ""
    return [file for file in files_beside(path) if file.name not in ours and file.stat().st_size]


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.6g}" for value in values)


def library(materials: dict[str, Material], stem: str) -> dict[str, bytes]:
    """Files by name: `stem`.mtl and its textures, or none. No material's name enters a file's."""
    images: dict[bytes, str] = {}

    def mapped(texture: dict[str, Any]) -> str:
        image, transform = texture["index"], transform_of(texture)
        suffix = "png" if image.mime_type == "image/png" else "jpg"
        name = images.setdefault(image.content, f"{stem}_texture_{len(images)}.{suffix}")
        (u, v), (across, down) = transform["offset"], transform["scale"]
        if (u, v, across, down) == (0, 0, 1, 1):
            return name
        # glTF's v runs down the image.
        return f"-s {_numbers(across, down, 1)} -o {_numbers(u, 1 - down - v, 0)} {name}"

    lines = []
    for name, material in materials.items():
        surface, mode = surface_of(material), material.get("alphaMode", "OPAQUE")
        *colour, alpha = surface.get("baseColorFactor", (1, 1, 1, 1))
        base = surface.get("baseColorTexture")
        lines += [
            f"newmtl {name}",
            f"Kd {_numbers(*colour)}",
            f"Ke {_numbers(*material.get('emissiveFactor', (0, 0, 0)))}",
            f"Ns {_numbers(1000 * (1 - surface.get('roughnessFactor', 1)) ** 2)}",
            f"d {_numbers(1 if mode == 'OPAQUE' else alpha)}",
        ]
        # Where a map scales the metalness, the factor alone would make all of it metal.
        metal = surface.get("metallicFactor", 1)
        if metal and "metallicRoughnessTexture" not in surface:
            lines.append(f"Pm {_numbers(metal)}")
        maps = {
            "map_Kd": base,
            "map_d": base if mode != "OPAQUE" and alpha == 1 else None,
            "map_Ke": material.get("emissiveTexture"),
            "norm": material.get("normalTexture"),
        }
        lines += [*(f"{key} {mapped(texture)}" for key, texture in maps.items() if texture), ""]
    files = {name: content for content, name in images.items()}
    text = "\n".join(lines).encode(errors="surrogateescape")
    return files | {f"{stem}.mtl": text} if materials else {}
