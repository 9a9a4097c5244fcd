import io

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from jaxgen.canor.export import picture
from jaxgen.mesh.looks import face_colours
from jaxgen.mesh.parts import Mesh, Part
from tests.canor.export.rigs import BLUE, RED, bent, moved_rig, rig_of

RIG = rig_of()


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content))).astype(int)


def test_faces_take_the_colour_of_their_texel_or_material():
    colours = np.round(255 * face_colours(RIG.mesh))[[0, 127, -1]]
    assert colours.tolist() == [list(RED), list(BLUE), [0, 188, 0]]


def test_each_pose_has_a_row_and_up_is_up():
    rows = np.split(pixels(picture.poses_png(RIG, [bent(RIG, -80), bent(RIG, 80)])), 2)

    def level(row, channel):
        return np.nonzero(2 * row[..., channel] > row.sum(axis=-1) + 30)[0].mean()

    # The green half is raised above the red end, and then lowered.
    assert level(rows[0], 1) < level(rows[0], 0) - 30
    assert level(rows[1], 1) > level(rows[1], 0) + 30


def test_the_rigs_picture_ignores_axes_units_and_a_far_stray():
    stray = Part(len(RIG.mesh.vertices) + np.arange(3), np.array([[0, 1, 2]]))
    mesh = Mesh.of(np.r_[RIG.mesh.vertices, 500 + np.eye(3)], [*RIG.mesh.parts, stray])
    other = moved_rig(
        rig_of(mesh, skeleton=RIG.armature), Rotation.from_rotvec([1, 2, 3]).as_matrix(), 1e3, 7e4
    )
    plain = pixels(picture.rig_png(RIG))
    assert (np.ptp(plain, axis=-1) > 60).mean() > 0.1
    assert np.abs(pixels(picture.rig_png(other)) - plain).mean() < 0.1


def test_numbers_at_one_spot_part_and_others_stay():
    spots = picture._spread(np.array([[5.0, 5]] * 4 + [[200, 5]]), 20)
    gaps = np.linalg.norm(spots[:, None] - spots, axis=-1)[np.triu_indices(5, 1)]
    assert gaps.min() > 19
    np.testing.assert_allclose(spots[-1], [200, 5], atol=0.1)
