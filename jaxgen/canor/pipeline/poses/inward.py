"""A rig in its model's frame, without its vertices, so that one program serves every mesh."""

import functools
from typing import NamedTuple

import numpy as np

from jaxgen.canor.model.blobs import Pose
from jaxgen.canor.pipeline.armature.bones import Armature
from jaxgen.canor.pipeline.rig import Rig
from jaxgen.canor.refine.fit import Skinned
from jaxgen.canor.refine.tree import Tree


class Inward(NamedTuple):
    rest: Pose
    armature: Armature
    tree: Tree


@functools.lru_cache(maxsize=8)
def inward(rig: Rig) -> Inward:
    armature = rig.armature.moved(rig.frame.inward)
    return Inward(rig.frame.pose_inward(rig.rest), armature, armature.tree())


@functools.lru_cache(maxsize=16)
def skinned(rig: Rig, count: int) -> Skinned:
    """Points of the rig's surface, with their weights."""
    cloud, weights = rig.samples(count)
    return Skinned(rig.frame.cloud_inward(*cloud), weights.astype(np.float32))
