"""A motion as one GLB: a skinned mannequin and the object, moved by one animation."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.geometry.transforms import affine
from jaxgen.mesh.builder import Builder, skin_attributes
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh, Part, linear_from_srgb, plain_material
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import NAMES, PARENTS
from jaxgen.rog.export.mannequin import COLOURS, OBJECT_COLOUR, build_mannequin
from jaxgen.rog.export.y_up import y_up


def _add_person(builder: Builder, joints: list[int], offsets: np.ndarray) -> int:
    figure, parts = build_mannequin(offsets), []
    for paint, (name, colour) in enumerate(COLOURS.items()):
        used, faces = np.unique(figure.faces[figure.paints == paint], return_inverse=True)
        attributes = {"NORMAL": figure.normals[used]} | skin_attributes(figure.weights[used])
        material = plain_material(f"person_{name}", linear_from_srgb(colour))
        parts.append(Part(used, faces.reshape(-1, 3), attributes, material))
    # Editors show the pose in which the skin was bound, so that one stands on the floor.
    lift = np.array([0, -figure.vertices[:, 1].min(), 0])
    mesh = builder.mesh("person", figure.vertices + lift, parts)
    skin = builder.skin("skeleton", joints, affine(np.eye(3), figure.rest + lift))
    return builder.node("person", mesh=mesh, skin=skin)


def _add_object(builder: Builder, motion: Motion, appearance: Mesh | None) -> int:
    """`motion` is y up, and `appearance` z up."""
    own = Mesh.plain(motion.object_vertices, motion.object_faces)
    mesh = own if appearance is None else appearance.transformed(Z_UP_FROM_Y_UP.T)
    low, high = (end(own.vertices, axis=0) - end(mesh.vertices, axis=0) for end in (np.min, np.max))
    same = np.allclose(low, high, rtol=0, atol=1e-3)
    require(same, "the appearance is not the size of the motion's object")
    parts = [part.shown("object", linear_from_srgb(OBJECT_COLOUR)) for part in mesh.parts]
    shown = builder.mesh("object", mesh.vertices + (low + high) / 2, parts)
    return builder.node("object", mesh=shown)


def add_to_glb(builder: Builder, motion: Motion, *, appearance: Mesh | None = None) -> None:
    """Add `motion` in metres with y up, a key a frame, and its sentence in the scene's extras.

    `appearance` is the mesh that `motion.object_vertices` were taken from, at any offset. The
    object then has that mesh's materials, textures and vertex colours.
    """
    motion = y_up(motion)
    joints = builder.joints(NAMES, PARENTS, translation=motion.offsets)
    person = _add_person(builder, joints, motion.offsets)
    thing = _add_object(builder, motion, appearance)
    tracks = {node: {"rotation": motion.rotations[:, joint]} for joint, node in enumerate(joints)}
    tracks[joints[0]]["translation"] = motion.joints[:, 0]
    turns = Rotation.from_matrix(motion.object_rotation).as_quat()
    tracks[thing] = {"rotation": turns, "translation": motion.object_position}
    builder.animation("motion", np.arange(len(motion.joints)) / motion.fps, tracks)
    # A viewer that doesn't play shows the first frame.
    for node, paths in tracks.items():
        builder.json["nodes"][node] |= {key: values[0].tolist() for key, values in paths.items()}
    # Blender makes the joints' common parent the armature.
    skeleton = builder.node("skeleton", joints[:1])
    builder.show(skeleton, person, thing, text=motion.text, fps=int(motion.fps))


def write_glb(path: str | Path, motion: Motion, *, appearance: Mesh | None = None) -> None:
    """Write a motion alone. `add_to_glb` describes the file."""
    add_to_glb(builder := Builder(), motion, appearance=appearance)
    builder.write(path)
