"""A motion as one GLB: a skinned mannequin and the object, moved by one animation."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen.errors import require
from jaxgen.geometry.transforms import affine
from jaxgen.mesh.builder import Builder, Tracks, skin_attributes
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh, Part, linear_from_srgb, plain_material
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import NAMES, PARENTS
from jaxgen.rog.export.mannequin import COLOURS, FIXTURE_COLOUR, OBJECT_COLOUR, build_mannequin
from jaxgen.rog.export.y_up import y_up
from jaxgen.rog.pipeline.characters.character import Character


def _add_mannequin(builder: Builder, motion: Motion) -> Tracks:
    figure, parts = build_mannequin(motion.offsets), []
    for paint, (name, colour) in enumerate(COLOURS.items()):
        used, faces = np.unique(figure.faces[figure.paints == paint], return_inverse=True)
        attributes = {"NORMAL": figure.normals[used]} | skin_attributes(figure.weights[used])
        material = plain_material(f"person_{name}", linear_from_srgb(colour))
        parts.append(Part(used, faces.reshape(-1, 3), attributes, material))
    # Editors show the pose in which the skin was bound, so that one stands on the floor.
    lift = np.array([0, -figure.vertices[:, 1].min(), 0])
    rest = np.vstack([lift, motion.offsets[1:]])
    joints = builder.joints(NAMES, PARENTS, translation=rest)
    mesh = builder.mesh("person", figure.vertices + lift, parts)
    skin = builder.skin("skeleton", joints, affine(np.eye(3), figure.rest + lift))
    person = builder.node("person", mesh=mesh, skin=skin)
    # Blender makes the joints' common parent the armature.
    builder.show(builder.node("skeleton", joints[:1]), person)
    tracks = {node: {"rotation": motion.rotations[:, joint]} for joint, node in enumerate(joints)}
    tracks[joints[0]]["translation"] = motion.joints[:, 0]
    return tracks


def _add_object(builder: Builder, motion: Motion, appearance: Mesh | None) -> Tracks:
    """`motion` is y up, and `appearance` z up."""
    own = Mesh.plain(motion.object_vertices, motion.object_faces)
    mesh = own if appearance is None else appearance.transformed(Z_UP_FROM_Y_UP.T)
    low, high = (end(own.vertices, axis=0) - end(mesh.vertices, axis=0) for end in (np.min, np.max))
    same = np.allclose(low, high, rtol=0, atol=1e-3)
    require(same, "the appearance is not the size of the motion's object")
    parts = [part.shown("object", linear_from_srgb(OBJECT_COLOUR)) for part in mesh.parts]
    shown = builder.mesh("object", mesh.vertices + (low + high) / 2, parts)
    turns = Rotation.from_matrix(motion.object_rotation).as_quat()
    paths = {"rotation": turns, "translation": motion.object_position}
    builder.show(node := builder.node("object", mesh=shown, **{k: x[0] for k, x in paths.items()}))
    return {node: paths}


def _add_fixture(builder: Builder, triangles: np.ndarray) -> None:
    material = plain_material("fixture", linear_from_srgb(FIXTURE_COLOUR))
    faces = np.arange(3 * len(triangles)).reshape(-1, 3)
    mesh = Mesh.plain(triangles.reshape(-1, 3), faces, material=material)
    builder.show(builder.node("fixture", mesh=builder.mesh("fixture", mesh.vertices, mesh.parts)))


def add_to_glb(
    builder: Builder,
    motion: Motion,
    *,
    appearance: Mesh | None = None,
    character: Character | None = None,
) -> None:
    """Add `motion` in metres with y up, a key a frame, and its sentence in the scene's extras.

    `appearance` is the mesh that `motion.object_vertices` were taken from, at any offset. The
    object then has that mesh's materials, textures and vertex colours. A `character` takes the
    mannequin's place, if the motion was made for it. The nodes hold the rest pose.
    """
    motion = y_up(motion)
    tracks = character.add_to(builder, motion) if character else _add_mannequin(builder, motion)
    if motion.has_object:
        tracks |= _add_object(builder, motion, appearance)
    if len(motion.fixture):
        _add_fixture(builder, motion.fixture)
    builder.animation("motion", np.arange(len(motion.joints)) / motion.fps, tracks)
    builder.show(text=motion.text, fps=int(motion.fps))


def write_glb(
    path: str | Path,
    motion: Motion,
    *,
    appearance: Mesh | None = None,
    character: Character | None = None,
) -> None:
    """Write a motion alone. `add_to_glb` describes the file."""
    add_to_glb(builder := Builder(), motion, appearance=appearance, character=character)
    builder.write(path)
