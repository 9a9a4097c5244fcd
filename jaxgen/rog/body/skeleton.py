"""The 24 joints: SMPL's 22 body joints, then the base of each middle finger.

The rest pose is SMPL's T-pose, in which x is the person's left, y is up and z is forward. The
pelvis's rotation takes that frame to the world, where z is up. No SMPL model is used.
"""

NAMES = (
    "pelvis", "left_hip", "right_hip", "spine1", "left_knee", "right_knee", "spine2",
    "left_ankle", "right_ankle", "spine3", "left_foot", "right_foot", "neck", "left_collar",
    "right_collar", "head", "left_shoulder", "right_shoulder", "left_elbow", "right_elbow",
    "left_wrist", "right_wrist", "left_hand", "right_hand",
)  # fmt: skip
PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21)
JOINTS = len(NAMES)

ANKLES, TOES, WRISTS, HANDS = slice(7, 9), slice(10, 12), slice(20, 22), slice(22, 24)
"""Each is left, then right."""

HEAD = NAMES.index("head")

MIRRORED = (0, 2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12, 14, 13, 15, 17, 16, 19, 18, 21, 20, 23, 22)

RADII = (
    0.0, 0.08, 0.08, 0.11, 0.07, 0.07, 0.11, 0.05, 0.05, 0.115, 0.03, 0.03, 0.08, 0.06, 0.06,
    0.05, 0.055, 0.055, 0.042, 0.042, 0.033, 0.033, 0.02, 0.02,
)  # fmt: skip
"""The capsule body: the radius, in metres, of the bone from each joint's parent to that joint."""

SKULL_CENTRE, SKULL_RADIUS = (0.0, 0.06, 0.02), 0.1
"""The sphere that completes the capsule body, in the head joint's frame."""

FPS = 30

OFFSETS = (
    (0.0, 0.0, 0.0), (0.061, -0.106, -0.019), (-0.061, -0.106, -0.019),
    (0.0, 0.123, -0.041), (0.055, -0.379, -0.002), (-0.055, -0.379, -0.002),
    (0.0, 0.164, 0.001), (-0.034, -0.425, -0.041), (0.034, -0.425, -0.041),
    (0.0, 0.062, 0.026), (0.04, -0.06, 0.143), (-0.04, -0.06, 0.143),
    (0.0, 0.176, -0.03), (0.044, 0.084, -0.009), (-0.044, 0.084, -0.009),
    (0.0, 0.149, 0.021), (0.127, 0.063, -0.02), (-0.127, 0.063, -0.02),
    (0.262, -0.063, -0.039), (-0.262, -0.063, -0.039), (0.27, 0.013, -0.004),
    (-0.27, 0.013, -0.004), (0.12, -0.008, -0.004), (-0.12, -0.008, -0.004),
)  # fmt: skip
"""Metres from its parent to each joint at rest, in the mean of OMOMO's subjects."""
