"""Tell a file that jaxgen wrote by its content, where no record says so."""

import re
from pathlib import Path

from jaxgen.io.faults import retried

_REACH = 2**14  # Bytes, at the start of a file; or at the end of a zip, which lists its members.
_MARKS = {
    # People write plans too, and may state their format, so ours are told by how they begin.
    ".json": rb'"format": ?"jaxgen\.(?!plan/)|\A\{\n "format": "jaxgen\.plan/1", "units": "m",\n',
    ".xml": rb'<mujoco model="jaxgen"',
    ".urdf": rb'<robot name="jaxgen"|\A<\?xml version="1.0"\?>\n<robot name="(fridge|eyeglasses)">',
    ".ply": rb"\Aply\nformat binary_little_endian 1.0\ncomment https://github.com/mikedh/trimesh",
    ".gif": rb"(?s)\AGIF89a.{,900}\x21\xfe\x06jaxgen",
    ".glb": rb'"generator": ?"jaxgen"',
    ".npz": rb"(?s)(object_rotation|categories)\.npy.*format\.npy",
    ".bvh": rb"(?s)\AHIERARCHY\nROOT "
    rb"(pelvis\n.*\n\tJOINT object|root\n\{\n\tOFFSET 0 0 0\n.*JOINT pelvis)\n",
    ".mtl": rb"\A(newmtl .*\nKd .*\nKe .*\nNs .*\nd .*\n((Pm|map_\w+|norm) .*\n)*)(\nnewmtl|\Z)",
    # 8-bit RGB with no chunk of metadata, compressed at a level that few programs choose.
    ".png": rb"(?s)\A\x89PNG.{8}IHDR.{8}\x08\x02.{11}IDAT\x78\x5e",
}


def is_ours(path: Path) -> bool:
    """False for a kind of file that has no mark, and for a link, which jaxgen never makes."""

    def read() -> bytes:
        if not path.is_file() or Path(path).is_symlink():
            return b""
        with path.open("rb") as file:
            if path.suffix == ".npz":
                file.seek(max(file.seek(0, 2) - _REACH, 0))
            return file.read(_REACH)

    return path.suffix in _MARKS and re.search(_MARKS[path.suffix], retried(read)) is not None
