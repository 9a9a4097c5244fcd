"""The paper's scores on meshes, closed and with every joint at its limit."""

import collections
import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.optimize import linprog

from jaxgen.mesh.parts import unit
from jaxgen.mesh.triangles import Triangles, face_normals
from jaxgen.physcene.evaluation.metrics import Scores
from jaxgen.physcene.furniture.meshing import triangles_of
from jaxgen.physcene.pipeline.retrieval import Retriever
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.envelopes import box_in_plan
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

_TOUCH = 0.001  # Metres, as for boxes.

ARTICULATED_LABELS = {
    "col_obj_mesh": "Col_obj, closed",
    "col_scene_mesh": "Col_scene, closed",
    "col_obj": "Col_obj, open",
    "col_scene": "Col_scene, open",
    "r_out": "R_out, open",
    "r_reach": "R_reach, open",
    "workable": "pieces that open fully, from a place to stand",
    "joints": "joints a room",
    "small_objects": "small objects a room",
}


def _solids(item: SceneObject, opened: bool) -> list[Triangles]:
    """Each convex part's triangles, in the plan's coordinates."""
    solids = []
    for link in item.built.links:
        for shape in (shape for shape in link.shapes if shape.solid):
            points = triangles_of(shape, looks=False).reshape(-1, 3)
            if opened and link.joint:
                points = link.joint.moved(points, np.array(link.joint.limits[1:]))[0]
            placed = np.column_stack([item.in_plan(points), points[:, 2] + item.bottom])
            solids.append(placed.reshape(-1, 3, 3))
    return solids


def _enter(a: Triangles, b: Triangles) -> bool:
    """Whether some point lies well inside both convex solids."""
    faces = np.concatenate([a, b]) - a[0, 0]
    normals = unit(face_normals(faces))
    limits = (normals * faces[:, 0]).sum(axis=1) - _TOUCH / 2
    return linprog(np.zeros(3), normals, limits, bounds=(None, None)).status == 0


def _colliding(solids: Sequence[list[Triangles]]) -> list[bool]:
    bounds = [np.array([(t.min(axis=(0, 1)), t.max(axis=(0, 1))) for t in own]) for own in solids]
    hit = [False] * len(solids)
    for i, j in itertools.combinations(range(len(solids)), 2):
        a, b = bounds[i][:, None], bounds[j][None]
        shared = np.minimum(a[..., 1, :], b[..., 1, :]) - np.maximum(a[..., 0, :], b[..., 0, :])
        near = np.argwhere((shared > _TOUCH).all(-1))
        if any(_enter(solids[i][p], solids[j][q]) for p, q in near):
            hit[i] = hit[j] = True
    return hit


def _enveloped(item: SceneObject) -> SceneObject:
    whole = np.concatenate([item.built.bounds, item.built.sweeps])
    box = box_in_plan(item, np.stack([whole[:, 0].min(axis=0), whole[:, 1].max(axis=0)]), item.id)
    return dataclasses.replace(box, category=item.category)


def _observations(scene: Scene) -> dict[str, Sequence[float]]:
    furniture = [item for item in scene.objects if item.on is None]
    closed = [_solids(item, False) for item in furniture]
    opened = [_solids(o, True) if o.built.moving else closed[i] for i, o in enumerate(furniture)]
    jams = (p for p in check_scene(scene).problems if p.kind in ("jammed", "handle"))
    stuck = {index for problem in jams for index in problem.objects[:1]}
    found: dict[str, Sequence[float]] = {
        "col_obj_mesh": (shut := _colliding(closed)),
        "col_scene_mesh": [any(shut)],
        "col_obj": (wide := _colliding(opened)),
        "col_scene": [any(wide)],
        "workable": [i not in stuck for i, item in enumerate(scene.objects) if item.built.moving],
        "joints": [sum(len(item.built.moving) for item in furniture)],
        "small_objects": [len(scene.objects) - len(furniture)],
    }
    if scene.plan is not None:
        room = scene.plan.polygon.buffer(_TOUCH)
        corners = (np.concatenate(own).reshape(-1, 3)[:, :2] for own in opened)
        found["r_out"] = [not shapely.contains_xy(room, points).all() for points in corners]
        grown = scene.holding(map(_enveloped, furniture))
        found["r_reach"] = [check_scene(grown).reach or 0.0]
    return found


def articulated_score(scenes: Sequence[Scene]) -> Scores:
    """Every score in `ARTICULATED_LABELS`. An object with no piece gets the nearest in size."""
    pooled: dict[str, list[float]] = collections.defaultdict(list)
    for scene in scenes:
        for name, values in _observations(Retriever().furnished(scene)).items():
            pooled[name].extend(values)
    return {k: float(np.mean(pooled[k])) if pooled[k] else None for k in ARTICULATED_LABELS}
