import json

import numpy as np
import pytest

from jaxgen.canor.pipeline.pose_file import parse_pose, read_pose, write_pose
from jaxgen.errors import InputError
from tests.canor.export.rigs import bent, moved_rig, rig_of, same

RIG = rig_of()


def one(**fields):
    return {"blobs": [{"name": "blob_01"} | fields]}


@pytest.mark.parametrize("document", [{}, {"blobs": []}, one(), {"format": "jaxgen.rig/1"}])
def test_an_empty_edit_is_the_rest_pose(document):
    edit = parse_pose(document, RIG)
    assert same(edit.blobs, RIG.rest) and not edit.placed.any() and not edit.turned.any()


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e7)])
def test_the_written_rest_pose_reads_back_exactly_in_any_units(tmp_path, scale, offset):
    rig = moved_rig(RIG, np.eye(3), scale, offset)
    write_pose(tmp_path / "pose.json", rig, rig.rest)
    assert same(read_pose(tmp_path / "pose.json", rig).blobs, rig.rest)
    nudged = rig.rest._replace(position=rig.rest.position + 1e-4 * scale)
    write_pose(tmp_path / "pose.json", rig, nudged)
    found = read_pose(tmp_path / "pose.json", rig).blobs.position
    np.testing.assert_allclose((found - rig.rest.position) / scale, 1e-4, atol=1e-6)


@pytest.mark.parametrize("length", [1, -7, 1e-200, 1e200])
def test_quaternions_are_xyzw_and_of_any_length(length):
    edit = parse_pose(one(rotation=[0, 0, length, length]), RIG)
    quarter = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
    np.testing.assert_allclose(edit.blobs.rotation[1], quarter, atol=1e-12)
    assert edit.turned.tolist() == [False, True, False, False] and not edit.placed.any()


def test_a_short_file_holds_a_blob_that_it_leaves_where_it_rests():
    pinned = {"name": "blob_00", "position": RIG.rest.position[0].tolist()}
    moved = {"name": "blob_03", "position": [1, 2, 3], "scale": [1, 1, 2], "opacity": 0}
    edit = parse_pose({"blobs": [moved, pinned]}, RIG)
    assert edit.placed.tolist() == [True, False, False, True]
    position, _, scale, opacity = (field[3].tolist() for field in edit.blobs)
    assert (position, scale, opacity) == ([1, 2, 3], [1, 1, 2], 0)
    assert same(RIG.rest, rig_of().rest)


def test_a_full_file_holds_only_what_differs(tmp_path):
    blobs = bent(RIG, grown=2)
    blobs.position[2] = RIG.rest.position[2]
    write_pose(tmp_path / "pose.json", RIG, blobs)
    edit = read_pose(tmp_path / "pose.json", RIG)
    assert edit.placed.tolist() == [False, False, False, True]
    assert edit.turned.tolist() == [False, False, True, True]
    for found, expected in zip(edit.blobs, blobs, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (one(name="Blob 3"), "unknown blob 'Blob 3' .did you mean 'blob_03'"),
        (one(name="paw"), "unknown blob 'paw'; this rig has blob_00 to blob_03"),
        ({"blobs": 2 * one()["blobs"]}, "blob_01 is given twice"),
        (one(rotation=[0, 0, 0, 0]), "blob_01: its rotation is a zero quaternion"),
        (one(rotation=[0, 90, 0]), r"has 3 numbers; give 4 numbers, \[x, y, z, w\]"),
        (one(position=[0, np.nan, 0]), "position holds NaN"),
        (one(position=[0, 1e9, 0]), "the mesh's own units"),
        (one(position=[0, 10**400, 0]), r"position\[1\]"),
        (one(position=[0, True, 0]), r"position\[1\]"),
        (one(scale=[1, 0, 1]), "scale is not positive"),
        (one(scale=[1, 1e-9, 1]), "a factor of over 1000"),
        (one(opacity=np.nan), "from 0 to 1"),
        (one(positon=[0, 0, 0]), "did you mean 'position'"),
        ({"blob": []}, "did you mean 'blobs'"),
        ({"blobs": [{}]}, "name is missing"),
        ({"format": "jaxgen.rig/2"}, "upgrade"),
        ({"format": "jaxgen.scene/1"}, "expected"),
        (one()["blobs"], "a pose has the form"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, document, cause):
    (tmp_path / "pose.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"pose.json: .*{cause}"):
        read_pose(tmp_path / "pose.json", RIG)
