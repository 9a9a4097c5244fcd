"""A motion as one GLB: a skinned mannequin and the object, moved by one animation."""

import dataclasses
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.mesh import builder as gltf
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh, Part, linear_from_srgb, plain_material
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import JOINTS, NAMES, PARENTS
from jaxgen.rog.export.mannequin import COLOURS, OBJECT_COLOUR, build_mannequin
from jaxgen.rog.export.y_up import y_up


def _add_person(builder: gltf.Builder, offsets: np.ndarray) -> int:
    """Nodes 0 to 23 become the joints. Returns the node of their skin."""
    for joint, name in enumerate(NAMES):
        node = {"name": name, "translation": offsets[joint].tolist()}
        children = [child for child, parent in enumerate(PARENTS) if parent == joint]
        builder.add("nodes", node | ({"children": children} if children else {}))
    figure, parts = build_mannequin(offsets), []
    for paint, (name, colour) in enumerate(COLOURS.items()):
        used, faces = np.unique(figure.faces[figure.paints == paint], return_inverse=True)
        attributes = {"NORMAL": figure.normals[used]} | gltf.skin_attributes(figure.weights[used])
        material = plain_material(f"person_{name}", linear_from_srgb(colour))
        parts.append(Part(used, faces.reshape(-1, 3), attributes, material))
    # Editors show the pose in which the skin was bound, so that one stands on the floor.
    lift = np.array([0, -figure.vertices[:, 1].min(), 0])
    bound = np.tile(np.eye(4), (JOINTS, 1, 1))
    bound[:, :3, 3] = figure.rest + lift
    mesh = builder.mesh("person", figure.vertices + lift, parts)
    skin = builder.skin("skeleton", list(range(JOINTS)), bound)
    return builder.add("nodes", {"name": "person", "mesh": mesh, "skin": skin})


def _add_object(builder: gltf.Builder, motion: Motion, appearance: Mesh | None) -> int:
    """`motion` is y up, and `appearance` z up."""
    vertices = motion.object_vertices
    parts = [Part(np.arange(len(vertices)), motion.object_faces)]
    if appearance is not None:
        mesh = appearance.transformed(Z_UP_FROM_Y_UP.T)
        low, high = (end(vertices, axis=0) - end(mesh.vertices, axis=0) for end in (np.min, np.max))
        require(
            np.allclose(low, high, rtol=0, atol=1e-3),
            "the appearance is not the size of the motion's object",
        )
        vertices, parts = mesh.vertices + (low + high) / 2, list(mesh.parts)
    for index, part in enumerate(parts):
        if part.material is None:  # glTF's own default is bare metal.
            colour = (1, 1, 1) if "COLOR_0" in part.attributes else OBJECT_COLOUR
            material = plain_material("object", linear_from_srgb(colour))
            parts[index] = dataclasses.replace(part, material=material)
    return builder.add("nodes", {"name": "object", "mesh": builder.mesh("object", vertices, parts)})


def write_glb(path: str | Path, motion: Motion, *, appearance: Mesh | None = None) -> None:
    """Write `motion` in metres with y up, a key a frame, and its sentence in the scene's extras.

    `appearance` is the mesh that `motion.object_vertices` were taken from, at any offset. The
    object then has that mesh's materials, textures and vertex colours.
    """
    motion, builder = y_up(motion), gltf.Builder()
    person, thing = _add_person(builder, motion.offsets), _add_object(builder, motion, appearance)
    tracks = {joint: {"rotation": motion.rotations[:, joint]} for joint in range(JOINTS)}
    tracks[0]["translation"] = motion.joints[:, 0]
    turns = Rotation.from_matrix(motion.object_rotation).as_quat()
    tracks[thing] = {"rotation": turns, "translation": motion.object_position}
    builder.animation("motion", np.arange(len(motion.joints)) / motion.fps, tracks)
    # A viewer that doesn't play shows the first frame.
    for node, paths in tracks.items():
        builder.json["nodes"][node] |= {key: values[0].tolist() for key, values in paths.items()}
    # Blender makes the joints' common parent the armature.
    skeleton = builder.add("nodes", {"name": "skeleton", "children": [0]})
    extras = {"text": motion.text, "fps": int(motion.fps)}
    builder.json["scene"] = builder.add(
        "scenes", {"nodes": [skeleton, person, thing], "extras": extras}
    )
    atomic.write_bytes(Path(path), builder.glb())
