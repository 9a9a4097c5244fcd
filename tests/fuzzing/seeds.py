"""Sound files of each format that we parse ourselves, and the function that reads each."""

import io
import json
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from PIL import Image

from jaxgen import rog
from jaxgen.canor.datasets.readers.gltf import read_gltf
from jaxgen.io.documents import naming
from jaxgen.io.pickles import read_pickle
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.formats.ply import ply_bytes
from jaxgen.mesh.formats.stl import stl_bytes
from jaxgen.mesh.parts import Mesh, Texture, plain_material
from jaxgen.mesh.read import read_geometry
from jaxgen.physcene import read_plans
from jaxgen.physcene.furniture.imported import read_piece
from jaxgen.rog.body.skeleton import OFFSETS
from jaxgen.rog.datasets.readers.people import read_captures
from tests.drawings import FLAT, draw, moved
from tests.rog.direction.people import humanoid
from tests.support import L_SHAPE, ROOM, ROOT

CORNERS = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])

OBJ = b"""# a hexagon with a dent, and a roof
mtllib wood.mtl
o thing
v 0 0 0 1 0 0
v 2 0 0 0 1 0
v 2 1 0 0 0 1
v 1 0.2 0
v 0 1 0
v 1 0.5 1.5e0
vt 0 0
vt 1 0
vt 0.5 1 0
vn 0 0 1
usemtl Material #25
f 1/1/1 2/2/1 3/3/1 4/1/1 5/2/1
s off
usemtl glass
f -6//1 -5//1 \\
  -1//1
f 2/1 3/2 6/3
f 3 4 5 6
"""
MTL = b"""newmtl Material #25
Kd 0.5 0.25 0.125
Ns 250
map_Kd -s 2 3 1 -o 0.5 0.5 -clamp off oak.png
map_Ke oak.png
norm -bm 1.0 oak.png
map_d oak.png
newmtl glass
Kd 0.1 0.2 0.3
Ke 0.1 0 0
d 0.5
Tr 0.5
Pm 1
Pr 0.25
"""
PLY = b"""ply
format ascii 1.0
comment TextureFile oak.png
element vertex 4
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face 2
property list uchar int vertex_indices
property list uchar float texcoord
end_header
0 0 0 255 0 0
1 0 0 0 255 0
1 1 0 0 0 255
0 1 1 9 9 9
3 0 1 2 6 0 0 1 0 1 1
4 0 1 2 3 8 0 0 1 0 1 1 0 1
"""
STL = b"solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
URDF = b"""<?xml version="1.0" encoding="UTF-8"?>
<!-- a cabinet -->
<robot name="cabinet">
<link name="body">
<visual><origin xyz="0 0 0.4" rpy="0 0 0"/><geometry><box size="0.5 1.0 0.8"/></geometry></visual>
<collision><geometry><cylinder radius="0.3" length="0.8"/></geometry></collision>
</link>
<link name="drawer"><visual><geometry><box size="0.4 0.9 0.2"/></geometry></visual></link>
<link name="door">
<visual><geometry><mesh filename="package://p/part.stl" scale="0.1 0.5 0.4"/></geometry></visual>
</link>
<link name="knob"><visual><geometry><sphere radius="0.02"/></geometry></visual></link>
<joint name="slide" type="prismatic">
<parent link="body"/><child link="drawer"/><origin xyz="0.06 0 0.6"/>
<axis xyz="1 0 0"/><limit lower="0" upper="0.3"/>
</joint>
<joint name="hinge" type="revolute">
<parent link="body"/><child link="door"/><origin xyz="0.26 -0.5 0"/>
<axis xyz="0 0 1"/><limit lower="-1.5" upper="0"/>
</joint>
<joint name="turn" type="continuous">
<parent link="door"/><child link="knob"/>
<mimic joint="hinge" multiplier="2" offset="0.1"/>
</joint>
</robot>
"""
YAML = b"image: map.pgm\nresolution: 0.1\norigin: [-1.0, -1.0, 0.0]\nnegate: 0\nmode: trinary\n"


class Format(NamedTuple):
    """`seeds` are to be damaged, one at a time. The files `beside` them stay whole."""

    read: Callable[[Path], object]
    seeds: dict[str, bytes]
    beside: dict[str, bytes]


def _unheard(note):
    pass


def _picture(values, kind="PNG"):
    content = io.BytesIO()
    Image.fromarray(values).save(content, kind)
    return content.getvalue()


def _mesh(path):
    return read_geometry(path, clouds=True, notify=_unheard)


def _mesh_beside(path):
    return _mesh(path.with_name("a.obj"))


def _still_and_animated(path):
    _mesh(path)
    with naming(path):
        return read_gltf(path, "thing", frames=4)


def _gltfs(oak):
    """With a texture, a skin, a morph target, a sparse accessor, instances and three tracks."""
    builder, add = Builder(), {"index": Texture(oak, "image/png")}
    looks = {"NORMAL": CORNERS[[1, 2, 3, 1]], "TEXCOORD_0": CORNERS[:, :2]}
    material = plain_material("oak", baseColorTexture=add)
    parts = Mesh.plain(CORNERS, FACES, attributes=looks, material=material).parts
    mesh, table = builder.mesh("thing", CORNERS, parts), builder.accessor
    primitive = builder.json["meshes"][mesh]["primitives"][0]
    primitive["targets"] = [{"POSITION": table(CORNERS / 4)}]
    primitive["attributes"]["JOINTS_0"] = table(np.tile([0, 1, 0, 0], (4, 1)).astype("u2"))
    primitive["attributes"]["WEIGHTS_0"] = table(np.tile([0.5, 0.5, 0, 0], (4, 1)))
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": table(CORNERS)}}}
    builder.json["nodes"] = [
        {"mesh": mesh, "skin": 0, "weights": [0.5]},
        {"children": [2], "rotation": [0, 0, 0.6, 0.8], "scale": [1, 2, 1]},
        {"matrix": np.eye(4).ravel().tolist()},
        {"mesh": mesh, "translation": [2, 0, 0], "extensions": copies},
    ]
    builder.json["scenes"] = [{"nodes": [0, 1, 3]}]
    unbind = table(np.tile(np.eye(4).ravel(), (2, 1)))
    builder.add("skins", {"joints": [1, 2], "inverseBindMatrices": unbind})
    tracks = [
        (1, "rotation", np.eye(4)[2:], "LINEAR"),
        (3, "translation", np.tile(CORNERS[:3], (2, 1)), "CUBICSPLINE"),
        (0, "weights", np.array([0.0, 1]), "STEP"),
    ]
    keys = table(np.array([0.0, 1]))
    samplers = [{"input": keys, "output": table(v), "interpolation": i} for *_, v, i in tracks]
    targets = [{"node": node, "path": path} for node, path, *_ in tracks]
    channels = [{"sampler": place, "target": target} for place, target in enumerate(targets)]
    builder.add("animations", {"name": "wave", "samplers": samplers, "channels": channels})
    shifts, rows = (builder.json["accessors"][i] for i in (table(CORNERS), primitive["indices"]))
    shifts["sparse"] = {"count": 2, "indices": rows, "values": {"bufferView": shifts["bufferView"]}}
    primitive["attributes"]["POSITION"] = len(builder.json["accessors"]) - 1
    glb = builder.glb()
    end = 20 + int.from_bytes(glb[12:16], "little")
    document = json.loads(glb[20:end])
    document["buffers"][0]["uri"] = "a.bin"
    return {"a.glb": glb, "a.gltf": json.dumps(document).encode()}, {"a.bin": glb[end + 8 :]}


def _plans():
    def feature(kind, points, /, **properties):
        geometry = {"type": kind, "coordinates": points}
        return {"type": "Feature", "geometry": geometry, "properties": properties}

    features = [
        feature("Polygon", [[*L_SHAPE, L_SHAPE[0]]], room="Bedroom"),
        feature("MultiPolygon", [[[[6, 0], [9, 0], [9, 3], [6, 3]]]], name="Kitchen"),
        feature("LineString", [[0.3, 0], [1.2, 0]], type="door"),
        feature("LineString", [[0, 1], [0, 2.4]], kind="window", sill=0.9),
    ]
    floor = np.zeros((50, 60, 3), "u1")
    floor[5:45, 5:55], floor[45:47, 10:19], floor[3:5, 20:35] = 255, (255, 0, 0), (0, 0, 255)
    text = io.StringIO()
    draw(moved(FLAT[:2], 0, (0, 0))).write(text)
    holed = ROOM | {"units": "m", "holes": [[[2, 2], [2.4, 2], [2.4, 2.4], [2, 2.4]]]}
    seeds = {
        "a.json": json.dumps(holed).encode(),
        "flat.json": (ROOT / "examples/plans/flat.json").read_bytes(),
        "a.geojson": json.dumps({"type": "FeatureCollection", "features": features}).encode(),
        "a.dxf": text.getvalue().encode(),
        "a.yaml": YAML,
        "a.png": _picture(floor),
        "a.pgm": _picture(floor[..., 1], "PPM"),
    }
    return seeds, {"map.pgm": seeds["a.pgm"]}


def _pickles():
    table = np.arange(6.0).reshape(2, 3)
    value = {0: {"a": table, "b": table, "c": np.array("male")}, 1: [np.int64(3), table.T, b"x"]}
    seeds = {f"{protocol}.p": pickle.dumps(value, protocol) for protocol in (3, 4, 5)}
    for level in (0, 3):
        joblib.dump(value, content := io.BytesIO(), compress=level)
        seeds[f"joblib{level}.p"] = content.getvalue()
    return seeds


def _bvh():
    offsets, upright = np.array(OFFSETS), np.tile([0.0, 0, 0, 1], (9, 24, 1))
    upright[:, 0] = 0.5
    motion = rog.Motion.alone(np.ones((9, 24, 3)), upright, offsets, "")
    with tempfile.TemporaryDirectory() as folder:
        rog.write_bvh(path := Path(folder, "a.bvh"), motion)
        return path.read_bytes()


def _character(path):
    return rog.Character(path.read_bytes(), path.parent, notify=_unheard)


def formats():
    oak = _picture(np.full((2, 2, 3), 200, "u1"))
    looks, solid = {"oak.png": oak}, {"part.stl": stl_bytes(CORNERS, FACES)}
    clouds = {
        "a.xyz": b"//X Y Z Nx Ny Nz\n3\n0.5 1 2 0 0 1\n1e0 -2 3 0 1 0\n4 5 .6 1 0 0 # last\n",
        "b.xyz": b'"id";"x";"y";"z"\n1;0,5;1,25;2\n2;3,5;4;5,75\n3;1;0;0\n',
        "c.xyz": b",0,1,2\n0,0.5,1,2\n1,3,4.5,5\n2,1,0,0\n",
    }
    plys = {"a.ply": PLY, "b.ply": ply_bytes(Mesh.plain(CORNERS, FACES), CORNERS)}
    stls = {"a.stl": STL + b"endloop\nendfacet\nendsolid a\n", "b.stl": solid["part.stl"]}
    return {
        "obj": Format(_mesh, {"a.obj": OBJ}, looks | {"wood.mtl": MTL}),
        "mtl": Format(_mesh_beside, {"wood.mtl": MTL}, looks | {"a.obj": OBJ}),
        "gltf": Format(_still_and_animated, *_gltfs(oak)),
        "urdf": Format(lambda path: read_piece(path, notify=_unheard), {"a.urdf": URDF}, solid),
        "xyz": Format(_mesh, clouds, {}),
        "plans": Format(lambda path: read_plans(path, scale=0.1, notify=_unheard), *_plans()),
        "bvh": Format(lambda path: read_captures(path, notify=_unheard), {"a.bvh": _bvh()}, {}),
        "character": Format(_character, {"a.glb": humanoid()}, {}),
        "pickles": Format(read_pickle, _pickles(), {}),
        "ply-stl": Format(_mesh, plys | stls, looks),
    }  # fmt: skip
