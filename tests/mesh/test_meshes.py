import base64
import io
import json
import re
import struct

import numpy as np
import pytest
import shapely
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from jaxgen.errors import InputError
from jaxgen.mesh.formats import files, polygons
from jaxgen.mesh.read import read_mesh

pytestmark = pytest.mark.filterwarnings("error")

BOX = trimesh.creation.box((1, 2, 3)).apply_translation((10, 20, 30))
CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4")
TEXTURED = "mtllib a.mtl\n" + CORNERS + "vt 0 0\nvt 1 0\nvt 0 1\nusemtl wood\nf 1/1 2/2 3/3\n"
EXPORTS = {
    "box.obj": lambda: BOX.export(file_type="obj").encode(),
    "box.glb": lambda: BOX.export(file_type="glb"),
    "box.gltf": lambda: BOX.scene().export(file_type="gltf", embed_buffers=True)["model.gltf"],
    "box.ply": lambda: BOX.export(file_type="ply"),
    "text.ply": lambda: BOX.export(file_type="ply", encoding="ascii"),
    "box.stl": lambda: BOX.export(file_type="stl"),
    "text.stl": lambda: BOX.export(file_type="stl_ascii").encode(),
}


@pytest.fixture
def read(tmp_path):
    """Save some content, and read it in the file's own axes unless told otherwise."""

    def read(name, content, up="z", **options):
        content = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_mesh(tmp_path / name, up=up, **options)

    return read


def triangles(mesh):
    return mesh.vertices[mesh.faces]


def solid(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def image(kind="PNG"):
    content = io.BytesIO()
    Image.new("RGB", (4, 2), (200, 30, 10)).save(content, kind)
    return content.getvalue()


def base_texture(part):
    return part.material["pbrMetallicRoughness"].get("baseColorTexture", {}).get("index")


def document(*arrays, primitive=(), **changes):
    """A glTF with an accessor for each array. The first is the positions of its one mesh."""
    arrays = arrays or (TRIANGLE,)
    kinds = {"float32": 5126, "uint16": 5123, "int16": 5122}
    types = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
    return {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "data:;base64," + base64.b64encode(a.data).decode()} for a in arrays],
        "bufferViews": [{"buffer": i, "byteLength": a.nbytes} for i, a in enumerate(arrays)],
        "accessors": [
            {
                "bufferView": i,
                "componentType": kinds[a.dtype.name],
                "count": len(a),
                "type": types[a[0].size],
            }
            for i, a in enumerate(arrays)
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}} | dict(primitive)]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    } | changes


def ply(vertices, faces, encoding="ascii"):
    """With a colour after each face's list."""
    header = (
        f"ply\nformat {encoding} 1.0\ncomment end_header\nelement vertex {len(vertices)}\n"
        f"property double x\nproperty double y\nproperty double z\nelement face {len(faces)}\n"
        "property list uchar int vertex_indices\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    )
    rows = [("3d", v) for v in vertices] + [
        (f"B{len(f)}i3B", [len(f), *f, 255, 0, 128]) for f in faces
    ]
    if encoding == "ascii":
        return header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)
    order = ">" if "big" in encoding else "<"
    return header.encode() + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format_has_its_own_up_axis_and_stays_where_it_is(read, name):
    content = EXPORTS[name]()
    upright = BOX.triangles[..., [0, 2, 1]] * (1, -1, 1)
    mesh = read(name.upper(), content, up=None)
    assert mesh.vertices.dtype == np.float64 and solid(mesh).is_watertight
    np.testing.assert_allclose(
        triangles(mesh), BOX.triangles if name[-3:] in ("ply", "stl") else upright
    )
    np.testing.assert_allclose(triangles(read(name, content, up="Y")), upright)
    np.testing.assert_allclose(triangles(read(name, content, units="mm")), BOX.triangles / 1000)


@pytest.mark.parametrize(("units", "metres"), [("cm", 0.01), ("Inches", 0.0254), ("ft", 0.3048)])
def test_units(read, units, metres):
    assert read("a.obj", CORNERS + "f 1 2 3", units=units).vertices.max() == metres


@pytest.mark.parametrize("name", ["box.obj", "box.gltf", "text.ply", "text.stl"])
def test_text_from_windows(read, name):
    content = b"\xef\xbb\xbf" + EXPORTS[name]().replace(b"\n", b"\r\n")
    np.testing.assert_allclose(triangles(read(name, content)), BOX.triangles)


@pytest.mark.parametrize("seed", range(10))
def test_concave_faces_are_covered_exactly_and_face_the_same_way(read, seed):
    rng, vertices, faces, area = np.random.default_rng(seed), [], [], 0
    turn = Rotation.random(random_state=seed).as_matrix()
    for size in (3, 4, 4, 4, 5, 9, 30):
        angles = (np.arange(size) + rng.uniform(0, 0.45, size)) * 2 * np.pi / size
        ring = rng.uniform(0.02, 1, (size, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        faces.append(list(range(len(vertices), len(vertices) + size)))
        vertices += (ring @ turn[:2]).tolist()
        area += shapely.Polygon(ring).area
    lines = [["v", *v] for v in vertices] + [["f", *np.add(face, 1)] for face in faces]
    encodings = "ascii", "binary_little_endian", "binary_big_endian"
    meshes = [read("a.ply", ply(vertices, faces, encoding)) for encoding in encodings]
    for mesh in (read("a.obj", "\n".join(" ".join(map(str, line)) for line in lines)), *meshes):
        np.testing.assert_array_equal(mesh.vertices, vertices)
        assert solid(mesh).area == pytest.approx(area)
        assert (solid(mesh).face_normals @ turn[2] > 0.99).all()


def test_a_long_band_with_only_two_ears_is_covered_exactly(read):
    turns = np.exp(1j * np.linspace(0, 6, 1000))
    ring = np.r_[1.001 * turns, turns[::-1]]
    content = "".join(f"v {z.real} {z.imag} 0\n" for z in ring)
    mesh = solid(read("a.obj", content + f"f {' '.join(map(str, range(1, 2001)))}\n"))
    assert mesh.area == pytest.approx(shapely.Polygon(np.c_[ring.real, ring.imag]).area)


def test_a_face_with_a_hole_keeps_it(read):
    rings = [(0, 0), (3, 0), (3, 3), (0, 3), (1, 1), (1, 2), (2, 2), (2, 1)]
    content = "".join(f"v {x} {y} 0\n" for x, y in rings) + "f 1 2 3 4 1 5 6 7 8 5\n"
    assert solid(read("a.obj", content)).area == pytest.approx(8)


def test_obj_as_exporters_and_people_write_it(read):
    content = (
        b"# caf\xe9\no first\nv 99 99 99\nv 0 0 0\n  v\t1e0 0 0 1.0\nv 0 +1. 0 # a note\nvt 0.5\n"
        b"vn 0 0 2\nf -3/1/1 -2/-1/-1 \\\n -1/1/1\ng second\ns off\nl 1 2\nf 1 2\n"
        b"v 0 0 5\nv 1 0 5\nv 0 1 5\nf -3//1 6/1 7/1/"
    )
    mesh = read("a.obj", content, up="y")
    expected = np.r_[TRIANGLE, TRIANGLE + np.array([0, 0, 5])][:, [0, 2, 1]] * (1, -1, 1)
    np.testing.assert_array_equal(mesh.vertices, expected)
    assert sorted(mesh.faces.tolist()) == [[0, 1, 2], [3, 4, 5]]
    np.testing.assert_allclose(mesh.parts[-1].attributes["NORMAL"], [(0, -1, 0)] * 3)


def test_obj_materials_textures_and_seams(read, tmp_path):
    (tmp_path / "my maps").mkdir()
    (tmp_path / "my maps" / "oak 1.jpg").write_bytes(image("JPEG"))
    (tmp_path / "a.mtl").write_bytes(
        b"# \xe9\r\nnewmtl wood\r\nKd 0.5 0.5 0.5\r\n"
        b"map_Kd -s 2 3 1 -clamp off my maps\\oak 1.jpg\r\n"
        b"newmtl glass#2\r\nKd 0.1 0.2 0.3\r\nd 0.5\r\n"
    )
    mesh = read("a.obj", TEXTURED + "f 1/2 3/3 2/2\nusemtl glass#2\nf 3 2 1\n")
    glass, wood = mesh.parts
    assert len(mesh.vertices) == 3 and len(wood.sources) == 4
    uv = wood.attributes["TEXCOORD_0"][wood.faces]
    assert uv.tolist() == [[[0, 1], [1, 1], [0, 0]], [[1, 1], [0, 0], [1, 1]]]
    assert (base_texture(wood).content, base_texture(wood).mime_type) == (
        image("JPEG"),
        "image/jpeg",
    )
    transform = wood.material["pbrMetallicRoughness"]["baseColorTexture"]["extensions"]
    assert transform == {"KHR_texture_transform": {"scale": [2, 3], "offset": [0, -2]}}
    assert glass.material["pbrMetallicRoughness"]["baseColorFactor"] == [0.1, 0.2, 0.3, 0.5]
    assert glass.material["alphaMode"] == "BLEND"


@pytest.mark.parametrize(
    "name", ["C:\\Users\\a\\oak.tga", "/home/a/oak.tga", "\\\\nas\\a\\oak.tga"]
)
def test_an_absolute_path_means_the_file_beside_the_mesh(read, tmp_path, name):
    (tmp_path / "oak.tga").write_bytes(image("TGA"))
    (tmp_path / "a.mtl").write_text(f"newmtl wood\nmap_Kd {name}\n")
    found = Image.open(io.BytesIO(base_texture(read("a.obj", TEXTURED).parts[0]).content))
    assert (found.format, found.getpixel((0, 0))) == ("PNG", (200, 30, 10, 255))


@pytest.mark.parametrize(
    ("library", "note"),
    [
        (None, "the materials in 'a.mtl': No such file"),
        ("newmtl stone", "the material 'wood'"),
        ("# Material Count: 0", "the materials in 'a.mtl': it defines none"),
        ("\0".join("newmtl wood"), "UTF-16"),
        ("newmtl wood\nmap_Kd oak.png", "the texture 'oak.png': No such file"),
        ("newmtl wood\nmap_Kd a.obj", "not a whole image"),
        ("newmtl wood\nmap_Kd .", "not a regular file"),
        ("newmtl wood\nmap_Kd https://textures.invalid/oak.png", "fetches nothing"),
    ],
)
def test_missing_looks_are_one_warning(read, tmp_path, library, note):
    if library:
        (tmp_path / "a.mtl").write_text(library)
    with pytest.warns(UserWarning, match=f"a.obj: left out .*{note}") as warned:
        (part,) = read("a.obj", TEXTURED).parts
    assert len(warned) == 1 and (part.material is None or base_texture(part) is None)


@pytest.mark.parametrize(
    ("used", "defined"),
    [
        ("Material #2{}", "Material #2{}"),
        ("m{} # the legs", "m{}"),
        ("m{} #legs", "m{}"),
        ("m{}", "m{} #legs"),
    ],
)
def test_a_hash_in_a_name_is_told_from_a_comment(read, tmp_path, used, defined):
    (tmp_path / "Map #1.png").write_bytes(image())
    (tmp_path / "Scene #1.mtl").write_text(
        f"newmtl {defined.format(5)}\nKd 1 0 0 #red\n"
        f"NEWMTL {defined.format(6)}\nKd 0 0 1\nmap_Ke Map #1.png #glows\n"
    )
    faces = "".join(f"usemtl {used.format(n)}\nf 1/1 2/1 3/1\n" for n in (5, 6))
    red, blue = read("a.obj", f"mtllib Scene #1.mtl\n{CORNERS}vt 0 0\n{faces}").parts
    colours = [part.material["pbrMetallicRoughness"]["baseColorFactor"] for part in (red, blue)]
    assert colours == [[1, 0, 0, 1], [0, 0, 1, 1]]
    assert blue.material["emissiveTexture"]["index"].content == image()


@pytest.mark.parametrize("nan", ["-nan(ind)", "nan(snan)", "-1.#IND00", "1.#QNAN0e+000"])
def test_normals_may_be_nan_as_windows_prints_it(read, nan):
    facet = "outer loop\n" + CORNERS.replace("v", "vertex") + "endloop\nendfacet\n"
    files = {
        "a.obj": f"{CORNERS}vn 0 0 1\nvn {nan} {nan} {nan}\nf 1//1 2//1 3//1\n",
        "a.stl": f"solid a\nfacet normal {nan} {nan} {nan}\n{facet}endsolid a\n",
        "a.ply": ply([*TRIANGLE, [nan] * 3], [[0, 1, 2]]),
    }
    for name, content in files.items():
        np.testing.assert_array_equal(triangles(read(name, content)), [TRIANGLE])


@pytest.mark.parametrize("filler", [b"\0", b" ", b"\x1a"])
def test_a_binary_stl_may_be_padded_to_a_block(read, filler):
    content = EXPORTS["box.stl"]().ljust(1024, filler)
    assert solid(read("a.stl", content)).volume == pytest.approx(6)


def test_vertex_and_face_colours_become_linear(read):
    painted = trimesh.Trimesh(TRIANGLE, [[0, 1, 2]], vertex_colors=[(255, 0, 128)] * 3)
    for name, content in (
        ("a.obj", painted.export(file_type="obj")),
        ("a.ply", painted.export(file_type="ply")),
        ("b.ply", ply(TRIANGLE, [[0, 1, 2]])),
    ):
        colours = read(name, content).parts[0].attributes["COLOR_0"]
        np.testing.assert_allclose(colours, [(1, 0, 0.2159)] * 3, atol=1e-3)


def test_a_ply_with_a_texture_for_each_corner(read, tmp_path):
    (tmp_path / "scan.png").write_bytes(image())
    header = ply(TRIANGLE, [[0, 1, 2]]).split("property uchar red")[0]
    rest = "property list uchar float texcoord\ncomment TextureFile scan.png\nend_header\n"
    (part,) = read("a.ply", header + rest + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 1\n").parts
    assert part.attributes["TEXCOORD_0"].tolist() == [[0, 1], [1, 1], [0, 0]]
    assert base_texture(part).content == image()


def test_a_binary_stl_may_begin_with_solid(read):
    content = b"solid box".ljust(80) + EXPORTS["box.stl"]()[80:]
    np.testing.assert_allclose(triangles(read("a.stl", content)), BOX.triangles)


@pytest.mark.parametrize("seed", range(5))
def test_nested_instanced_and_mirrored_nodes(read, seed):
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(2)
    outer = np.r_[rng.normal(size=(3, 4)) / 4 + np.eye(3, 4), [[0, 0, 0, 1]]]
    turn, shift, scale = Rotation.random(random_state=seed), rng.normal(size=3), (-1, 1.5, 1)
    inner = {"translation": shift.tolist(), "rotation": turn.as_quat().tolist(), "scale": scale}
    nodes = [
        {"mesh": 0, "matrix": outer.T.ravel().tolist(), "children": [1]},
        inner | {"mesh": 0},
        {"mesh": 0},
    ]
    arrays = ball.vertices.astype("<f4"), ball.faces.astype("<u2").ravel()
    primitive = {"attributes": {"POSITION": 0, "NORMAL": 0}, "indices": 1}
    mesh = read("a.gltf", document(*arrays, primitive=primitive, nodes=nodes))
    local = np.r_[ball.vertices, turn.apply(ball.vertices * scale) + shift]
    np.testing.assert_allclose(mesh.vertices, trimesh.transform_points(local, outer), atol=1e-6)
    assert solid(mesh).volume == pytest.approx(2.5 * ball.volume * abs(np.linalg.det(outer)))
    (part,) = mesh.parts
    assert ((part.attributes["NORMAL"] * solid(mesh).vertex_normals).sum(axis=1) > 0.99).all()


def test_gltf_integers_may_have_a_decimal_point(read):
    content = json.loads(json.dumps(document()), parse_int=float)
    np.testing.assert_array_equal(read("a.gltf", content).vertices, TRIANGLE)


def test_gpu_instances(read):
    node = {
        "mesh": 0,
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}},
    }
    shifts = np.array([[0, 0, 1], [0, 0, 2]], "<f4")
    mesh = read("a.gltf", document(TRIANGLE, shifts, nodes=[node]))
    np.testing.assert_array_equal(triangles(mesh), TRIANGLE + shifts[:, None])


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans(read, mode, order):
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], "<f4")[order]
    found = solid(read("a.gltf", document(square, primitive={"mode": mode})))
    assert found.face_normals.tolist() == [[0, 0, 1]] * 2 and found.centroid.tolist() == [
        0.5,
        0.5,
        0,
    ]


def test_interleaved_quantised_and_sparse_accessors(read):
    padded = np.c_[[7] * 3, TRIANGLE * 32767].astype("<i2")
    content = document(padded, np.array([2], "<u2"), np.array([[0, -32768, 0]], "<i2"))
    content["bufferViews"][0]["byteStride"] = 8
    sparse = {
        "count": 1,
        "indices": {"bufferView": 1, "componentType": 5123},
        "values": {"bufferView": 2},
    }
    content["accessors"][0] |= {
        "type": "VEC3",
        "byteOffset": 2,
        "normalized": True,
        "sparse": sparse,
    }
    np.testing.assert_array_equal(read("a.gltf", content).vertices, TRIANGLE * (1, -1, 1))


def test_a_skin_and_morph_weights_give_the_default_pose(read):
    weights = np.tile(np.array([0.75, 0.25, 0, 0], "<f4"), (3, 1))
    joints = np.tile(np.array([0, 1, 0, 0], "<u2"), (3, 1))
    attributes = {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}
    body = {"mesh": 0, "skin": 0, "weights": [1], "translation": [9, 9, 9], "children": [1, 2]}
    options = {
        "primitive": {"attributes": attributes, "targets": [{"POSITION": 0}]},
        "nodes": [body, {"translation": [-9, -9, -9]}, {"translation": [-9, -9, -5]}],
        "skins": [{"joints": [1, 2]}],
    }
    mesh = read("a.gltf", document(TRIANGLE, joints, weights, **options))
    np.testing.assert_allclose(mesh.vertices, 2 * TRIANGLE + (0, 0, 1))
    with pytest.raises(InputError, match="weights that are NaN or all zero"):
        read("a.gltf", document(TRIANGLE, joints, 0 * weights, **options))


def test_a_gltf_with_its_files_beside_it(read, tmp_path):
    (tmp_path / "my data.bin").write_bytes(TRIANGLE.tobytes())
    (tmp_path / "oak.png").write_bytes(image())
    sheen = {"KHR_materials_sheen": {"sheenRoughnessFactor": 0.5}}
    surface = {"baseColorTexture": {"index": 0}}
    content = document(
        primitive={"material": 0},
        buffers=[{"uri": "my%20data.bin"}],
        materials=[
            {"pbrMetallicRoughness": surface, "normalTexture": {"index": 1}, "extensions": sheen}
        ],
        textures=[{"source": 0, "sampler": 0}, {"source": 1}],
        samplers=[{"magFilter": 9728}],
        images=[{"uri": "oak.png"}, {"uri": "lost.png"}],
    )
    notes = []
    (part,) = read("a.gltf", content, notify=notes.append).parts
    assert (base_texture(part).content, base_texture(part).sampler) == (
        image(),
        (("magFilter", 9728),),
    )
    assert part.material["extensions"] == sheen and "normalTexture" not in part.material
    assert len(notes) == 1 and "'lost.png'" in notes[0]


BAD = [
    ("a.obj", " \n", "is empty"),
    ("a.glb", "", "is empty"),
    ("a.fbx", "Kaydara", "doesn't read FBX files; export the mesh as GLB"),
    ("a.glb", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("a.obj", CORNERS, "no faces"),
    ("a.obj", CORNERS + "f 1 2\n", "no faces"),
    ("a.ply", ply(TRIANGLE, []), "no faces"),
    ("a.stl", "solid a\nendsolid a\n", "no faces"),
    ("a.stl", bytes(84), "no faces"),
    ("a.gltf", document(primitive={"mode": 0}), "no faces"),
    ("a.obj", CORNERS + "f 1 1 2\n", "has any area"),
    ("a.obj", CORNERS + "v nan 0 0\nf 1 2 3 4\n", "1 of its vertices are NaN"),
    ("a.ply", ply(TRIANGLE + np.inf, [[0, 1, 2]]), "3 of its vertices are NaN or infinite"),
    ("a.gltf", document(TRIANGLE * np.nan), "are NaN"),
    ("a.obj", CORNERS + "f 1 2 4\n", "line 4: '1 2 4' uses a vertex that is not among the 3"),
    ("a.obj", CORNERS + "f 0 1 2\n", "line 4.*not among"),
    ("a.obj", CORNERS + "f -1 -2 -4\n", "line 4.*not among"),
    ("a.obj", CORNERS + "vt 0 0\nf 1/1 2/1 3/2\n", "line 5.*texture coordinate"),
    ("a.obj", CORNERS + "f 1 2 3\nf 1 2", "line 5.*cut short"),
    ("a.obj", CORNERS + "f 1 2 x\n", "line 4.*not a list"),
    ("a.obj", CORNERS + "v 0,5 0 0\nf 1 2 3\n", "line 4: '0,5 0 0' is not 3 numbers"),
    ("a.obj", CORNERS.encode("utf-16"), "UTF-8"),
    ("a.stl", EXPORTS["text.stl"]().decode().encode("utf-16"), "text in UTF-16"),
    ("a.stl", EXPORTS["text.stl"]().decode().encode("utf-16-be"), "text in UTF-16"),
    ("a.ply", ply(TRIANGLE, [[0, 1, 2]]).encode("utf-16"), "text in UTF-16"),
    ("a.stl", bytes(84) + EXPORTS["box.stl"]()[84:], "counts 0 facets, and more follow"),
    ("a.ply", ply(TRIANGLE, [[0, 1, 3]]), "not among the 3"),
    (
        "a.gltf",
        document(TRIANGLE, np.array([0, 1, 3], "<u2"), primitive={"indices": 1}),
        "not among",
    ),
    ("a.gltf", document(extensionsRequired=["KHR_draco_mesh_compression"]), "Draco; export it"),
    ("a.gltf", document(extensionsRequired=["EXT_meshopt_compression"]), "meshopt; export it"),
    ("a.gltf", document(asset={"version": "1.0"}), "export it as glTF 2.0"),
    ("a.gltf", document(buffers=[{"uri": "lost.bin"}]), "'lost.bin'.*No such file"),
    ("a.gltf", document(buffers=[{"uri": "../a.bin"}]), "outside the mesh's folder"),
    ("a.gltf", document(buffers=[{"uri": "https://meshes.invalid/a.bin"}]), "fetches nothing"),
    ("a.gltf", document(nodes=[{"mesh": 0, "children": [0]}]), "node 0 has two parents"),
    ("a.gltf", document(nodes=[{"mesh": 0, "rotation": [0, 0, 0, 0]}]), "rotation is zero"),
    ("a.gltf", document(nodes=[{"mesh": -1}]), "missing meshes"),
    ("a.gltf", "[]", "not valid glTF"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_file_gets_one_line_that_names_it(read, tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"^{re.escape(str(tmp_path / name))}: .*{cause}.*$"):
        read(name, content)


def test_bad_paths_and_options(tmp_path):
    for path, options, cause in (
        (tmp_path / "lost.obj", {}, "lost.obj: No such file"),
        (tmp_path, {}, "is a folder"),
        ("a.obj", {"up": "x"}, "y or z, not 'x'"),
        ("a.obj", {"units": "yd"}, "use one of m, dm, cm, mm, in, ft"),
    ):
        with pytest.raises(InputError, match=cause):
            read_mesh(path, **options)


@pytest.mark.parametrize("name", EXPORTS)
def test_limits(read, name, monkeypatch):
    monkeypatch.setattr(polygons, "MAX_TRIANGLES", 11)
    with pytest.raises(InputError, match=r"more than 11 triangles.*decimate"):
        read(name, EXPORTS[name]())
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(InputError, match=r"MiB.*decimate"):
        read(name, EXPORTS[name]())


@pytest.mark.parametrize("name", [name for name in EXPORTS if name != "box.obj"])
def test_a_file_cut_anywhere_is_refused(read, name):
    content = EXPORTS[name]()
    for end in np.random.default_rng(0).integers(1, len(content) - 12, 25):
        with pytest.raises(InputError, match="cut short"):
            read(name, content[:end])


@pytest.mark.parametrize("name", EXPORTS)
def test_damage_gives_a_sound_mesh_or_an_input_error(read, name):
    rng, whole, refused = np.random.default_rng(0), EXPORTS[name](), 0
    for _ in range(100):
        content = np.frombuffer(whole, np.uint8).copy()
        content[rng.integers(len(content), size=2)] = rng.choice(list(b"019-./ \ne\xff"), 2)
        try:
            mesh = read(name, content.tobytes())
        except InputError:
            refused += 1
        else:
            assert np.isfinite(triangles(mesh)).all() and mesh.faces.min() == 0
    assert refused < 100
