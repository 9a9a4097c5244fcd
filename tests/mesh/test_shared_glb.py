"""All three methods' exporters add to one builder."""

import numpy as np
import pytest

from jaxgen import InputError, canor, mesh, physcene, rog
from jaxgen.physcene.pipeline.retrieval import Retriever
from tests.canor.export.rigs import rig_of
from tests.mesh.gltf_reader import Glb
from tests.rog.datasets.support import posed, world_vertices
from tests.rog.export.motions import motion_of, to_z_up
from tests.support import scene_of, thing

SCENE = Retriever().furnished(
    scene_of(thing("bed_0", 1, 2), thing("chair_0", 3, 2, 0.5, 0.4, yaw=0.7))
)


def glb_of(*additions):
    builder = mesh.Builder()
    for add, *arguments in additions:
        add(builder, *arguments)
    return Glb(builder.glb())


def test_each_part_of_a_shared_file_is_as_it_is_alone():
    room, rig = (physcene.add_to_glb, SCENE), (canor.add_to_glb, rig_of())
    clip = rog.add_to_glb, motion_of(frames=5)
    shared = glb_of(rig, room, clip)
    for part, names in ((rig, ["mesh"]), (room, ["chair_0", "walls"])):
        for name in names:
            np.testing.assert_array_equal(shared.triangles(name), glb_of(part).triangles(name))
    for name in ("person", "object"):
        np.testing.assert_array_equal(*(x.triangles(name, 0.1) for x in (shared, glb_of(clip))))


def test_an_object_can_leave_the_room_as_a_mesh_that_lies_where_it_was():
    shown = to_z_up(glb_of((physcene.add_to_glb, SCENE)).triangles("chair_0"))
    own = SCENE.objects[1].mesh
    np.testing.assert_allclose(own.vertices[own.faces], shown, atol=1e-6)
    builder = mesh.Builder()
    physcene.add_to_glb(builder, SCENE, without=["chair_0"])
    assert {"bed_0", "chair_0"} & set(Glb(builder.glb()).named) == {"bed_0"}
    with pytest.raises(InputError, match=r"without must list ids .*chair_9"):
        physcene.add_to_glb(builder, SCENE, without=["chair_9"])


def test_a_moved_motion_is_the_same_motion_elsewhere():
    motion, shift = motion_of(1, frames=4), np.array([3.0, -2.0, 0.0])
    moved = motion.moved(np.pi / 2, shift)

    def carried(points):
        return points[..., [1, 0, 2]] * (-1, 1, 1) + shift

    joints = posed(moved.joints[:, 0], moved.rotations, moved.offsets)[0]
    np.testing.assert_allclose([joints, moved.joints], [carried(motion.joints)] * 2, atol=1e-5)
    np.testing.assert_allclose(world_vertices(moved), carried(world_vertices(motion)), atol=1e-5)


def test_one_pose_or_id_needs_no_list_and_a_list_is_no_scene(tmp_path):
    rig, builder = rig_of(), mesh.Builder()
    physcene.add_to_glb(builder, SCENE, without="chair_0")
    canor.add_to_glb(builder, rig, rig.rest)
    assert {"bed_0", "chair_0", "mesh"} & set(Glb(builder.glb()).named) == {"bed_0", "mesh"}
    canor.write_posed(tmp_path / "alone.glb", rig, rig.rest)
    canor.write_posed(tmp_path / "listed.glb", rig, [rig.rest])
    assert (tmp_path / "alone.glb").read_bytes() == (tmp_path / "listed.glb").read_bytes()
    with pytest.raises(InputError, match="scene must be a Scene or HouseScene, not list"):
        physcene.add_to_glb(builder, [SCENE])
    with pytest.raises(InputError, match=r"blobs\.position must have shape"):
        rig.vertices(rig.rest._replace(position=rig.rest.position[:1]))
