"""Generated clips, written in the layouts of the public data sets."""

import json
import zipfile

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from tests.rog.datasets.support import posed

DEPTH_FIRST = [0, 1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12, 15, 13, 16, 18, 20]
"""SMPL's joints in InterMimic's order, as far as the left wrist."""

SCALE, ORIGIN = 0.025, np.array([30.0, -20.0, 50.0])
"""OMOMO's scans are in arbitrary units, and off-centre."""


def _file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_mesh(path, motion, *, scale=1.0, origin=0.0):
    vertices = motion.object_vertices / scale + origin
    trimesh.Trimesh(vertices, motion.object_faces, process=False).export(_file(path))


def write_sentences(folder, captures, *, zipped=False):
    members = {
        f"omomo_text_anno_json_data/{c.name}.json": json.dumps({c.name: c.motion.text})
        for c in captures
    }
    if zipped:
        with zipfile.ZipFile(_file(folder / "omomo_text_anno.zip"), "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
    else:
        for name, content in members.items():
            _file(folder / name).write_text(content)


def intermimic_table(motion, *, old=False):
    joints, world = posed(motion.joints[:, 0], motion.rotations, motion.offsets)
    order = np.array([*DEPTH_FIRST, *[20] * 15, 14, 17, 19, 21, *[21] * 15])
    simulator = Rotation.from_quat([0.5] * 4).inv()
    turns = np.stack([(world[joint] * simulator).as_quat() for joint in order], axis=1)
    order[[24, 43] if old else [21, 40]] = 22, 23
    order[18:21] = 15 if old else 20
    table = np.zeros((len(joints), 591), np.float32)
    table[:, 162:318] = joints[:, order].reshape(-1, 156)
    table[:, 318:321] = motion.object_position
    table[:, 321:325] = Rotation.from_matrix(motion.object_rotation).as_quat()
    table[:, 383:] = turns.reshape(-1, 208)
    return table


def write_tensor(path, table):
    with zipfile.ZipFile(_file(path), "w") as archive:
        archive.writestr("archive/data/0", table.tobytes())
        archive.writestr("archive/.data/serialization_id", "0")


def write_intermimic(folder, captures, *, old=False):
    """InterMimic's repository, with OMOMO's annotation zip put in it."""
    objects = folder / "isaacgym/src/intermimic/data/assets/objects/objects"
    for capture in captures:
        table = intermimic_table(capture.motion, old=old)
        write_tensor(folder / "InterAct" / "OMOMO" / f"{capture.name}.pt", table)
        write_mesh(objects / capture.object_name / f"{capture.object_name}.obj", capture.motion)
    write_sentences(folder, captures, zipped=True)
    return folder


def _scan_pose(rotation, position):
    scale = SCALE * (1 + 0.001 * np.sin(np.arange(len(rotation))))
    return {"obj_scale": scale, "obj_trans": position - scale[:, None] * (rotation @ ORIGIN)}


def sequence_record(capture):
    motion, to_joint = capture.motion, np.array([0.0, 0.36, -0.01])
    turns = Rotation.from_quat(motion.rotations[:, :22].reshape(-1, 4)).as_rotvec().reshape(-1, 66)
    scan = _scan_pose(motion.object_rotation, motion.object_position)
    return {
        "seq_name": capture.name,
        "gender": np.array("female"),
        "betas": np.zeros((1, 16)),
        "trans": motion.joints[:, 0] + to_joint,
        "trans2joint": to_joint,
        "root_orient": turns[:, :3],
        "pose_body": turns[:, 3:],
        "rest_offsets": motion.offsets,
        "obj_rot": motion.object_rotation,
        "obj_scale": scan["obj_scale"],
        "obj_trans": scan["obj_trans"][:, :, None],
    }


def window_records(capture, *, chois, length=120, stride=30):
    """Every window but the first is turned and shifted, each in its own way."""
    motion, records = capture.motion, []
    joints, world = posed(motion.joints[:, 0], motion.rotations, motion.offsets)
    world = np.stack([turn.as_matrix() for turn in world[:22]], axis=1)
    for start in range(0, len(joints), stride):
        part, shift = slice(start, start + length), np.array([start / 50, -start / 70, 0])
        turn = Rotation.from_euler("z", start / 20).as_matrix()
        points = (joints[part] @ turn.T + shift).reshape(-1, 72)
        rows = (turn @ world[part])[:, :, :2].reshape(-1, 132)
        rotation = turn @ motion.object_rotation[part]
        position = motion.object_position[part] @ turn.T + shift
        record = {
            "seq_name": capture.name,
            "start_t_idx": start,
            "end_t_idx": start + length - 1,
            "motion": np.hstack([points, np.diff(points, axis=0, append=points[-1:]), rows]),
            "obj_rot_mat": rotation,
            "window_obj_com_pos": position,
        }
        records.append(record if chois else record | _scan_pose(rotation, position))
    return records


def write_records(path, records):
    import joblib

    joblib.dump(dict(enumerate(records)), _file(path))


def write_omomo(folder, captures, *, windows=False):
    for capture in captures:
        path = folder / "captured_objects" / f"{capture.object_name}_cleaned_simplified.obj"
        write_mesh(path, capture.motion, scale=SCALE, origin=ORIGIN)
    if windows:
        records = [r for c in captures for r in window_records(c, chois=False, stride=60)]
        write_records(folder / "train_diffusion_manip_window_120_cano_joints24.p", records)
    else:
        records = map(sequence_record, captures)
        write_records(folder / "train_diffusion_manip_seq_joints24.p", records)
    write_sentences(folder, captures)
    return folder


def write_chois(folder, captures):
    for capture in captures:
        write_mesh(folder / "rest_object_geo" / f"{capture.object_name}.ply", capture.motion)
    records = [record for capture in captures for record in window_records(capture, chois=True)]
    write_records(folder / "cano_train_diffusion_manip_window_120_joints24.p", records)
    write_sentences(folder, captures)
    return folder
