"""`jaxgen canor eval`: rig each unseen individual at rest, and pose it like its other frames."""

import collections
import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
import trimesh

from jaxgen.canor.datasets.individual import Individual, spread
from jaxgen.canor.evaluation.metrics import LABELS, Judge
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.occupancy import SurfaceDecoder
from jaxgen.canor.pipeline.poses.likeness import pose_like
from jaxgen.canor.pipeline.rigging import ALONE, make_rig
from jaxgen.errors import require
from jaxgen.io.documents import suggestion
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.surface import Shape, make_shape

Scores = dict[str, float | None]

METHODS = {
    "unmoved": "the source as it is",
    "unlearned": "blobs fitted without learning, then the fit",
    "decoded": "the decoded surface, in the encoder's pose",
    "decoded_fit": "the decoded surface, after the fit",
    "skinned": "the skinned mesh, in the encoder's pose",
    "skinned_fit": "the skinned mesh, after the fit",
}


def disguised(shape: Shape, rng: np.random.Generator) -> Mesh:
    """The same surface, subdivided and shuffled, so that no vertex gives its counterpart away."""
    vertices, faces = trimesh.remesh.subdivide(np.asarray(shape.vertices, float), shape.faces)[:2]
    order = rng.permutation(len(vertices))
    return Mesh.plain(vertices[order], rng.permutation(np.argsort(order)[faces]))


def chosen_frames(individual: Individual, clips: Sequence[str], most: int) -> Individual:
    """The rest pose, and at most `most` other frames, from the `clips` if any are named."""
    wanted = {clip.lower() for clip in clips}
    rest = individual.frames[0]
    asked = [i for i, clip in enumerate(individual.clips) if not wanted or clip.lower() in wanted]
    options = [i for i in asked if not np.array_equal(individual.frames[i].vertices, rest.vertices)]
    rows = [0, *(options[index] for index in spread(len(options), most))]
    frames = tuple(individual.frames[row] for row in rows)
    names = tuple(individual.clips[row] for row in rows)
    return dataclasses.replace(individual, frames=frames, clips=names, skeleton=None)


def score_individual(
    model: Model, individual: Individual, methods: Sequence[str]
) -> list[dict[str, Scores]]:
    """Each method's scores on each frame after the first."""
    source, rng, quiet = individual.frames[0], np.random.default_rng(0), lambda _: None
    mesh = Mesh.plain(np.asarray(source.vertices, float), source.faces)
    rig = make_rig(mesh, model, notify=quiet)
    alone = make_rig(mesh, ALONE) if "unlearned" in methods else None
    decoder = SurfaceDecoder(rig) if {"decoded", "decoded_fit"} & set(methods) else None
    results = []
    for frame in individual.frames[1:]:
        judge, target = Judge(source, frame, matched=individual.matched), disguised(frame, rng)
        scores = {"unmoved": judge(source, skinned=True)} if "unmoved" in methods else {}
        if alone:
            posed = alone.vertices(pose_like(alone, target, notify=quiet))
            scores["unlearned"] = judge(source.moved(posed), skinned=True)
        for suffix in ("", "_fit"):
            skinned, decoded = f"skinned{suffix}", f"decoded{suffix}"
            if skinned in methods or decoded in methods:
                blobs = pose_like(rig, target, fit=bool(suffix), notify=quiet)
            if skinned in methods:
                scores[skinned] = judge(source.moved(rig.vertices(blobs)), skinned=True)
            if decoder and decoded in methods:
                surface = decoder(blobs)
                shape = make_shape(surface.vertices, surface.faces)[0]
                scores[decoded] = judge(shape, skinned=False)
        results.append(scores)
    return results


def _mean(results: Sequence[dict[str, Scores]], methods: Sequence[str]) -> dict[str, Scores]:
    def mean(method: str, label: str) -> float | None:
        values = [value for scores in results if (value := scores[method][label]) is not None]
        return float(np.mean(values)) if values else None

    return {method: {label: mean(method, label) for label in LABELS} for method in methods}


def evaluate(
    model: Model,
    individuals: Sequence[Individual],
    *,
    clips: Sequence[str] = (),
    frames: int = 8,
    methods: Sequence[str] = tuple(METHODS),
    progress: Callable[[str], None] = lambda _: None,
) -> dict:
    """Mean scores by method, over all `pairs` and for each individual."""
    for method in methods or [""]:
        hint = suggestion(method, METHODS)
        require(method in METHODS, f"`methods` takes {', '.join(METHODS)}, not {method!r}{hint}")
    known = collections.Counter(clip.lower() for one in individuals for clip in one.clips[1:])
    for clip in clips:
        choices = ", ".join(known)
        require(clip.lower() in known, f"no clip is named {clip!r}; there are {choices:.300}")
    results = {}
    for individual in individuals:
        progress(individual.name)
        chosen = chosen_frames(individual, clips, frames)
        if len(chosen.frames) > 1:
            results[individual.name] = score_individual(model, chosen, methods)
    require(bool(results), "no frame differs from its individual's rest pose")
    every = [scores for rows in results.values() for scores in rows]
    each = {name: _mean(rows, methods) for name, rows in results.items()}
    return {"pairs": len(every), "mean": _mean(every, methods), "individuals": each}
