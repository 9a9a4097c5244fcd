"""CANOR on another artist's animal: Khronos' Fox, made to sit, crouch and lie by its own skeleton.

    python -m benchmarks.canor_fox Fox.glb [--picture fox.png]

The Fox is in KhronosGroup/glTF-Sample-Assets. No model has been trained or tuned on it.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from benchmarks.machine import describe_machine
from jaxgen import canor
from jaxgen.canor.datasets.individual import Individual, animated
from jaxgen.canor.evaluation.evaluate import METHODS, evaluate
from jaxgen.canor.evaluation.metrics import LABELS
from jaxgen.cli.tables import print_table
from jaxgen.mesh.formats.files import Files
from jaxgen.mesh.formats.gltf_animation import STILL, Animated, animated_scene
from jaxgen.mesh.formats.gltf_document import Document
from jaxgen.mesh.parts import Mesh

# Degrees about x, y and z at each joint whose name holds the key. About x lowers the nose, and
# swings a leg back.
POSES = {
    "sit": {
        "Hip": (-38, 0, 0), "Neck": (15, 0, 0), "Head": (20, 0, 0), "UpperArm": (36, 0, 0),
        "Leg01": (-35, 0, 0), "Leg02": (85, 0, 0), "Foot01": (-105, 0, 0), "Foot02": (80, 0, 0),
        "Tail01": (55, 0, 0), "Tail02": (15, 15, 0),
    },
    "sit_with_a_paw_up": {
        "Hip": (-55, 0, 0), "Spine01": (8, 0, 0), "Spine02": (10, 0, 0), "Head": (25, 30, 0),
        "RightUpperArm": (35, 0, 0), "LeftUpperArm": (-25, 0, 0), "LeftForeArm": (40, 0, 0),
        "LeftHand": (35, 0, 0), "Leg01": (-25, 0, 0), "Leg02": (80, 0, 0), "Foot01": (-95, 0, 0),
        "Foot02": (80, 0, 0), "Tail01": (70, 20, 0), "Tail02": (0, 30, 0), "Tail03": (0, 30, 0),
    },
    "crouch": {
        "Neck": (25, 0, 0), "Head": (-25, 0, 0), "UpperArm": (45, 0, 0), "ForeArm": (-100, 0, 0),
        "Hand": (35, 0, 0), "Leg01": (-45, 0, 0), "Leg02": (65, 0, 0), "Foot01": (-65, 0, 0),
        "Foot02": (45, 0, 0), "Tail01": (15, 0, 0),
    },
    "crouch_to_pounce": {
        "Hip": (18, 0, 0), "Head": (-25, -15, 0), "UpperArm": (15, 0, 0), "ForeArm": (-105, 0, 0),
        "Hand": (25, 0, 0), "LeftLeg01": (-55, 0, 0), "RightLeg01": (-35, 0, 0),
        "Leg02": (40, 0, 0), "Foot01": (-35, 0, 0), "Tail01": (25, -20, 0),
    },
    "lie": {
        "UpperArm": (50, 0, 0), "ForeArm": (-135, 0, 0), "Hand": (20, 0, 0), "Leg01": (-65, 0, 0),
        "Leg02": (100, 0, 0), "Foot01": (-110, 0, 0), "Foot02": (70, 0, 0), "Tail01": (10, 0, 0),
        "Tail02": (15, 0, 0),
    },
    "lie_on_a_hip": {
        "Hip": (0, 0, 55), "Spine01": (0, 10, -25), "Spine02": (0, 15, -30), "Head": (10, 25, 0),
        "UpperArm": (35, 0, 0), "ForeArm": (-120, 0, 0), "LeftLeg01": (-55, 0, 0),
        "RightLeg01": (-30, 0, 0), "Leg02": (55, 0, 0), "Foot01": (-55, 0, 0),
        "Tail01": (0, -15, 0), "Tail02": (-20, 0, 0),
    },
}  # fmt: skip


def _posed(scene: Animated, pose: dict[str, tuple[int, int, int]]) -> np.ndarray:
    rest = scene.placed(STILL, np.zeros(1))[0]
    moves: dict[int, np.ndarray] = {}
    for node, fields in scene.nodes.items():
        move = np.eye(4)
        if node in scene.bone_nodes:
            angles = [value for key, value in pose.items() if re.search(key, fields["name"])]
            pivot = rest[scene.bone_nodes.index(node), :3, 3]
            move[:3, :3] = Rotation.from_euler(
                "xyz", angles[0] if angles else (0, 0, 0), degrees=True
            ).as_matrix()
            move[:3, 3] = pivot - move[:3, :3] @ pivot
        moves[node] = moves.get(scene.parents.get(node, -1), np.eye(4)) @ move
    bones = np.array([moves[node] for node in scene.bone_nodes]) @ rest @ scene.unbind
    maps = (scene.weights @ bones[:, :3].reshape(-1, 12)).reshape(-1, 3, 4)
    return np.einsum("vij,vj->vi", maps[..., :3], scene.points) + maps[..., 3]


def posed_fox(path: Path) -> Individual:
    """At rest and in each pose, subdivided twice: 9,216 triangles."""
    scene = animated_scene(Document(path.read_bytes(), Files(path.parent)))
    table, faces = np.hstack([_posed(scene, pose) for pose in ({}, *POSES.values())]), scene.faces
    for _ in range(2):
        table, faces = trimesh.remesh.subdivide(table, faces)[:2]
    return animated(
        "Fox", table.reshape(len(table), -1, 3).swapaxes(0, 1), faces, ["rest", *POSES]
    )[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fox", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    parser.add_argument("--picture", type=Path, help="Draw the fitted poses here.")
    options = parser.parse_args()

    model, fox = canor.load_model(options.model), posed_fox(options.fox)
    print(describe_machine())
    results = evaluate(model, [fox], methods=options.methods)
    print_table(f"The Fox in {results['pairs']} poses", LABELS, results["mean"])
    if options.picture:
        rest, *targets = (Mesh.plain(frame.vertices, frame.faces) for frame in fox.frames)
        rig = canor.make_rig(rest, model)
        canor.write_posed(options.picture, rig, [canor.pose_like(rig, one) for one in targets])


if __name__ == "__main__":
    main()
