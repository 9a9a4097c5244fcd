"""A take as one GLB: the home, the person, and one animation."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from jaxgen import physcene, rog
from jaxgen.act.take import Take
from jaxgen.errors import require
from jaxgen.mesh.builder import Builder, Tracks
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP

_Y_UP = Z_UP_FROM_Y_UP  # On the right of a row vector, it undoes itself.


def stage_for(
    scene: "physcene.Scene | physcene.HouseScene", take: Take
) -> tuple["physcene.Stage", list[str]]:
    """The scene with the take's doors, and the ids of the doors that it leaves out."""
    stage, own = (
        physcene.stage_of(scene, door_leaves=bool(take.doors)),
        {x.id for x in scene.objects},
    )
    objects = tuple(item for item in stage.objects if item.id in own or item.id in take.doors)
    names = {f"{item.id}_{link.name}" for item in objects for link in item.built.moving}
    unknown = {*take.object_ids, *take.joint_names} - names - own
    require(
        not unknown, f"the take is of another scene, which has {', '.join(sorted(unknown)):.200}"
    )
    return stage._replace(objects=objects), [x.id for x in stage.objects if x not in objects]


def write_glb(
    path: str | Path,
    scene: "physcene.Scene | physcene.HouseScene",
    take: Take,
    *,
    character: "rog.Character | None" = None,
) -> None:
    """With `character` in place of the mannequin, if the take was made for it."""
    builder, tracks, without = Builder(), Tracks(), stage_for(scene, take)[1]
    physcene.add_to_glb(
        builder, scene, without=without, door_leaves=bool(take.doors), opening=False
    )
    nodes = builder.json["nodes"]
    numbers = {node["name"]: number for number, node in reversed(list(enumerate(nodes)))}
    for column, name in enumerate(take.object_ids):
        turns = Rotation.from_matrix(_Y_UP.T @ take.object_rotation[:, column] @ _Y_UP)
        places = take.object_position[:, column] @ _Y_UP
        tracks[numbers[name]] = {"translation": places, "rotation": turns.as_quat()}
    for name, values in zip(take.joint_names, take.joint_values.T, strict=True):
        node = nodes[numbers[name]]
        moves = np.outer(values, node["extras"]["axis"])
        if node["extras"]["joint"] == "hinge":
            tracks[numbers[name]] = {"rotation": Rotation.from_rotvec(moves).as_quat()}
        else:
            tracks[numbers[name]] = {"translation": node["translation"] + moves}
    rog.add_to_glb(builder, take.motion, character=character)
    if tracks:
        builder.animation("motion", np.arange(len(take.joint_values)) / take.motion.fps, tracks)
    builder.write(path)
