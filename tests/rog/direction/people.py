"""A skinned humanoid of boxes, in any of the usual naming schemes, and furniture of boxes."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from jaxgen import rog
from jaxgen.geometry.transforms import affine
from jaxgen.mesh.builder import Builder, skin_attributes
from jaxgen.mesh.parts import Part, plain_material

TRUNK = [(0, 0.95, 0), (0, 1.08, 0), (0, 1.2, 0), (0, 1.32, 0), (0, 1.48, 0), (0, 1.56, 0)]
LEG = [(0.09, 0.88, 0), (0.1, 0.49, 0.01), (0.1, 0.08, -0.02), (0.1, 0.02, 0.12)]
ARM = [
    (0.04, 1.42, 0),
    (0.18, 1.42, 0),
    (0.45, 1.42, -0.01),
    (0.7, 1.42, 0),
    (0.8, 1.42, 0),
    (0.85, 1.42, 0),
]
SCHEMES = {
    "mixamo": (
        "mixamorig:{}",
        "mixamorig:{Side}{}",
        "Hips Spine Spine1 Spine2 Neck Head",
        "UpLeg Leg Foot ToeBase Shoulder Arm ForeArm Hand HandMiddle1 HandMiddle2",
    ),
    "unreal": (
        "{}",
        "{}_{s}",
        "pelvis spine_01 spine_02 spine_03 neck_01 head",
        "thigh calf foot ball clavicle upperarm lowerarm hand middle_01 middle_02",
    ),
    "rigify": (
        "DEF-{}",
        "DEF-{}.{S}",
        "spine spine.001 spine.002 spine.003 spine.004 spine.006",
        "thigh shin foot toe shoulder upper_arm forearm hand f_middle.01 f_middle.02",
    ),
    "biped": (
        "Bip01 {}",
        "Bip01 {S} {}",
        "Pelvis Spine Spine1 Spine2 Neck Head",
        "Thigh Calf Foot Toe0 Clavicle UpperArm Forearm Hand Finger2 Finger21",
    ),
    "nameless": ("bone{}", "bone{}{n}", "a b c d e f", "g h i j k l m n o p"),
}


def skeleton(scheme="mixamo", droop=0.0):
    """Names, parents and places. The arms hang by `droop` radians from a T-pose."""
    middle, sided, trunk, limbs = SCHEMES[scheme]
    names, parents, places = (
        [middle.format(x) for x in trunk.split()],
        [-1, 0, 1, 2, 3, 4],
        list(TRUNK),
    )
    arm = np.array(ARM)
    arm[1:] = arm[1] + Rotation.from_euler("z", -droop).apply(arm[1:] - arm[1])
    for side, way in (("Left", 1), ("Right", -1)):
        first = len(names)
        words = {"Side": side, "S": side[0], "s": side[0].lower(), "n": way + 1}
        names += [sided.format(x, **words) for x in limbs.split()]
        parents += [0, first, first + 1, first + 2, 3, *range(first + 4, first + 9)]
        places += list(np.vstack([LEG, arm]) * (way, 1, 1))
    return names, parents, np.array(places)


def humanoid(scheme="mixamo", droop=0.0, size=1.0):
    """A GLB's content. Each bone has its own axes, and carries a cube at its start."""
    names, parents, places = skeleton(scheme, droop)
    turns = Rotation.random(len(names), random_state=1).as_matrix()
    world = affine(turns, size * places)
    local = np.array(
        [m if p < 0 else np.linalg.inv(world[p]) @ m for m, p in zip(world, parents, strict=True)]
    )
    builder, cube = Builder(), trimesh.creation.box([0.04 * size] * 3)
    rotation = Rotation.from_matrix(local[:, :3, :3]).as_quat()
    bones = builder.joints(names, parents, translation=local[:, :3, 3], rotation=rotation)
    vertices = (size * places[:, None] + cube.vertices).reshape(-1, 3)
    faces = (8 * np.arange(len(names))[:, None, None] + cube.faces).reshape(-1, 3)
    weights = skin_attributes(np.eye(len(names)).repeat(8, axis=0))
    part = Part(np.arange(len(vertices)), faces, weights, plain_material("jumper", (1, 0, 0)))
    body = builder.node(
        "body", mesh=builder.mesh("body", vertices, [part]), skin=builder.skin("rig", bones, world)
    )
    builder.show(bones[0], body)
    builder.animation("old", np.array([0.0, 1]), {bones[5]: {"rotation": rotation[[5, 4]]}})
    return builder.glb()


def boxes(*bounds, **options):
    mesh = trimesh.util.concatenate(
        [trimesh.creation.box(bounds=np.reshape(b, (2, 3))) for b in bounds]
    )
    return rog.Prop(mesh.vertices, mesh.faces, **options)


def chair(height=0.45, yaw=0.0):
    """With a thin seat, a back at -x, and arms."""
    legs = [(x, y, 0, x + 0.04, y + 0.04, height) for x in (-0.25, 0.21) for y in (-0.3, 0.26)]
    arms = [(-0.25, y, height + 0.18, 0.2, y + 0.04, height + 0.22) for y in (-0.3, 0.26)]
    own = boxes(
        (-0.25, -0.3, height - 0.02, 0.25, 0.3, height),
        (-0.25, -0.3, height, -0.21, 0.3, height + 0.45),
        *legs,
        *arms,
    )
    return rog.Prop(Rotation.from_euler("z", yaw).apply(own.vertices), own.faces)


CABINET = """<robot name="cabinet">
<link name="body">
  <visual><origin xyz="0 0 0.7"/>
    <geometry><box size="0.5 0.6 1.4"/></geometry></visual></link>
<link name="door">
  <visual><origin xyz="0.01 0.3 0"/>
    <geometry><box size="0.02 0.6 0.6"/></geometry></visual>
  <visual><origin xyz="0.04 0.54 0"/>
    <geometry><box size="0.04 0.02 0.1"/></geometry></visual></link>
<link name="tray">
  <visual><geometry><box size="0.48 0.5 0.15"/></geometry></visual></link>
<link name="knob">
  <visual><geometry><sphere radius="0.015"/></geometry></visual></link>
<joint name="hinge" type="revolute"><parent link="body"/><child link="door"/>
  <origin xyz="0.25 -0.3 1.1"/><axis xyz="0 0 1"/><limit lower="-2" upper="0"/></joint>
<joint name="slide" type="prismatic"><parent link="body"/><child link="tray"/>
  <origin xyz="0.02 0 0.65"/><axis xyz="1 0 0"/><limit lower="0" upper="0.35"/></joint>
<joint name="screw" type="fixed"><parent link="tray"/><child link="knob"/>
  <origin xyz="0.26 0 0"/></joint>
</robot>"""
HANDLES = {"door": (0.31, 0.24, 1.1), "drawer": (0.295, 0, 0.65)}
