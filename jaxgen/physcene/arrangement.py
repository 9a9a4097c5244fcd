"""Is a scene believable? Exact tests of how its objects stand, beyond being valid."""

import numpy as np
import shapely

from jaxgen.physcene.footprints import Footprints
from jaxgen.physcene.names import is_table
from jaxgen.physcene.plan import inward_normals
from jaxgen.physcene.scene import Scene

WALL_DISTANCE, WALL_ANGLE = 0.15, np.radians(10)
TABLE_DISTANCE, MOST_BENEATH = 0.3, 0.8
FACING_ANGLE = np.radians(45)


def wall_gaps(scene: Scene) -> np.ndarray:
    """Metres from the middle of each object's back to the nearest wall that it faces away from.

    Only walls within `WALL_ANGLE` count; with none, the gap is infinite.
    """
    if scene.plan is None:
        return np.full(len(scene.objects), np.inf)
    prints, walls = Footprints(scene.objects), scene.plan.walls
    backs = np.asarray(shapely.points(prints.centre - prints.front * prints.size[:, :1] / 2))
    aligned = prints.front @ inward_normals(walls).T >= np.cos(WALL_ANGLE)
    distance = shapely.distance(backs[:, None], shapely.linestrings(walls))
    return np.where(aligned, distance, np.inf).min(axis=1)


def backs_to_wall(scene: Scene) -> np.ndarray:
    """Whether each object has its back to a wall."""
    return wall_gaps(scene) <= WALL_DISTANCE


def at_table(scene: Scene) -> np.ndarray:
    """Whether each object is near a table, desk or counter, facing it, and not mostly beneath it.

    It faces the table when its front points within `FACING_ANGLE` of straight in through the
    table's nearest side, and the table's centre is ahead of it.
    """
    tables = np.flatnonzero([is_table(item.category) for item in scene.objects])
    if not len(tables):
        return np.zeros(len(scene.objects), bool)
    prints = Footprints(scene.objects)
    shapes = prints.polygons()
    near = shapely.dwithin(shapes[:, None], shapes[tables], TABLE_DISTANCE)
    beneath = shapely.area(shapely.intersection(shapes[:, None], shapes[tables]))

    front = prints.front[tables]
    axes = np.stack([front, front[:, ::-1] * (-1, 1)], axis=1)
    offsets = prints.centre[:, None] - prints.centre[tables]
    local = np.einsum("otx,tax->ota", offsets, axes)
    inward = -np.sign(local) * np.einsum("ox,tax->ota", prints.front, axes)
    side = (np.abs(local) - prints.size[tables] / 2).argmax(axis=-1)
    facing = np.take_along_axis(inward, side[..., None], axis=-1)[..., 0] >= np.cos(FACING_ANGLE)
    ahead = np.einsum("otx,ox->ot", offsets, prints.front) < 0
    shallow = beneath < MOST_BENEATH * prints.size.prod(axis=1)[:, None]
    return (near & facing & ahead & shallow).any(axis=1)
