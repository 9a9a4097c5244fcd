"""From plans to finished scenes: the sharded sampler, and the redraws round it."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from jaxgen.diffusion.modes import Guidance, require_count, require_options
from jaxgen.errors import require
from jaxgen.parallel import batch_map, data_mesh
from jaxgen.physcene.check import check_scene
from jaxgen.physcene.floors import (
    SKETCH_SEGMENTS,
    Frame,
    capacity_for,
    floor_arrays,
    frame_of,
    layout_arrays,
    scene_objects,
)
from jaxgen.physcene.guidance import Energy, Known
from jaxgen.physcene.layout import Floor, Layout
from jaxgen.physcene.model import Model
from jaxgen.physcene.plan import Plan
from jaxgen.physcene.review import Review, drop_offenders, review
from jaxgen.physcene.sample import draw_layout
from jaxgen.physcene.scene import Sampling, Scene
from jaxgen.physcene.store import load_model

_CPU_CHUNK, _ACCELERATOR_CHUNK = 16, 256
_BLOCK = 32  # Chunks that are finished together. It bounds memory, and changes no result.


def _floor(model: Model, plan: Plan | None, room: str | None, capacity: int) -> Floor:
    room = room or (plan.room if plan else None)
    return floor_arrays(model.catalogue, plan, room, capacity, min(capacity, SKETCH_SEGMENTS))


def encode_plan(model: Model, plan: Plan | None, *, room: str | None = None) -> Floor:
    """A plan as the arrays that `sample_layout` takes. None gives the unconditional floor."""
    return jax.device_put(_floor(model, plan, room, capacity_for([plan])))


def _scene(
    model: Model, layout: Layout, plan: Plan | None, frame: Frame, room: str | None
) -> Scene:
    room = model.catalogue.rooms[model.catalogue.room_index(room or (plan.room if plan else None))]
    if plan is not None and plan.room != room:
        plan = dataclasses.replace(plan, room=room)
    return Scene(plan, scene_objects(layout, frame, model.catalogue), room)


def decode_layout(
    model: Model, layout: Layout, plan: Plan | None, *, room: str | None = None
) -> Scene:
    """One layout from `sample_layout` as a scene in the plan's own coordinates, judged."""
    scene = _scene(model, layout, plan, frame_of(plan), room)
    return dataclasses.replace(scene, valid=check_scene(scene).valid)


class _Request(NamedTuple):
    """One draw. Its key is the seed folded with `path`: the plan, the sample and the draw."""

    path: np.ndarray
    floor: Floor
    known: Known


@functools.lru_cache(maxsize=16)
def _sampler(
    guidance: Guidance, steps: int, energy: Energy | None, mesh: Mesh, chunk: int
) -> Callable[[Any, Any], Any]:
    def draw(shared: tuple[Model, jax.Array, jax.Array], request: _Request) -> Any:
        model, seed, strength = shared
        key = functools.reduce(jax.random.fold_in, request.path, jax.random.key(seed))
        known = request.known if guidance == "full" else None
        return draw_layout(
            key, model, request.floor, known,
            guidance=guidance, steps=steps, energy=energy, strength=strength,
        )  # fmt: skip

    return batch_map(draw, mesh, chunk)


class _Draft(NamedTuple):
    scene: Scene
    layout: Layout
    review: Review


@dataclasses.dataclass
class _Job:
    """One sample on its way: what its next draw keeps, and its best draw so far."""

    plan: int
    index: int
    known: Known
    best: _Draft | None = None
    result: Scene | None = None


def _to_keep(draft: _Draft, draws: int, limit: int) -> Known:
    """What the next draw keeps of this one.

    The list of objects stays, since drawing whole rooms until one passes would favour emptier ones.
    It goes only if it is odd in itself, or has had half of the draws and still doesn't fit. Every
    other draw also keeps the boxes that were not at fault.
    """
    layout, faults = draft.layout, draft.review.offenders | draft.review.awkward
    keeps_list = not draft.review.odd_list and draws != (limit + 1) // 2
    boxes = layout.present & keeps_list & bool(faults) & (draws % 2 == 1)
    boxes[np.flatnonzero(layout.present)[sorted(faults)]] = False
    categories: Any = np.full(len(boxes), keeps_list)
    return Known(layout, categories, boxes)


class Furnisher:
    """Samples any (plan, index) pairs for fixed plans and options. `furnish` documents those."""

    def __init__(
        self,
        model: Model,
        plans: Sequence[Plan | None],
        *,
        seed: int = 0,
        room: str | None = None,
        guidance: Guidance = "full",
        steps: int | None = None,
        energy: Energy | None = None,
        strength: float = 1.0,
        mesh: Mesh | None = None,
        chunk: int | None = None,
    ) -> None:
        steps = model.config.diffusion.steps if steps is None else steps
        require_options(guidance, seed, steps)
        mesh = data_mesh() if mesh is None else mesh
        if chunk is None:
            chunk = _CPU_CHUNK if mesh.devices.flat[0].platform == "cpu" else _ACCELERATOR_CHUNK
        self.model, self.seed, self.guidance, self.steps = model, seed, guidance, steps

        capacity = capacity_for(plans)
        self._floors = [_floor(model, plan, room, capacity) for plan in plans]
        self._frames = [frame_of(plan) for plan in plans]
        blank = layout_arrays([], Frame(), model.catalogue, model.config.model)
        self._nothing_known = Known(blank, blank.present, blank.present)
        self.empty_rooms = [_scene(model, blank, plan, Frame(), room) for plan in plans]
        self._block = _BLOCK * chunk * mesh.size
        shared = (model, np.uint32(seed), np.float32(strength))
        self._run = functools.partial(_sampler(guidance, steps, energy, mesh, chunk), shared)

    def scenes(self, pairs: Iterable[tuple[int, int]]) -> Iterator[Scene]:
        """The scene of each (plan, index) pair in turn, in bounded memory."""
        remaining = iter(pairs)
        while block := list(itertools.islice(remaining, self._block)):
            jobs = [_Job(plan, index, self._nothing_known) for plan, index in block]
            draws = 0
            while pending := [job for job in jobs if job.result is None]:
                draws += 1
                for job, (scene, layout) in zip(pending, self._draw(pending, draws), strict=True):
                    self._judge(job, scene, layout, draws)
            yield from filter(None, (job.result for job in jobs))

    def _draw(self, jobs: Sequence[_Job], draws: int) -> Iterator[tuple[Scene, Layout]]:
        requests = [
            _Request(
                np.array([job.plan, job.index, draws], np.uint32), self._floors[job.plan], job.known
            )
            for job in jobs
        ]
        layouts, moved = self._run(jax.tree.map(lambda *leaves: np.array(leaves), *requests))
        for row, job in enumerate(jobs):
            layout = jax.tree.map(lambda leaf, row=row: leaf[row], layouts)
            finite = all(np.isfinite(field).all() for field in layout.boxes)
            require(finite, "sampling gave NaN: check the energy and its strength, or the model")
            distances = tuple(moved[row, layout.present].astype(float).round(3).tolist())
            scene = dataclasses.replace(
                self.empty_rooms[job.plan],
                objects=scene_objects(layout, self._frames[job.plan], self.model.catalogue),
                seed=self.seed,
                sampling=Sampling(job.index, self.guidance, self.steps, moved=distances),
            )
            yield scene, layout

    def _judge(self, job: _Job, scene: Scene, layout: Layout, draws: int) -> None:
        if self.guidance != "full":
            job.result = dataclasses.replace(scene, valid=check_scene(scene).valid)
            return
        catalogue, config = self.model.catalogue, self.model.config.full_guidance
        draft = _Draft(scene, layout, review(scene, catalogue, config))
        if job.best is None or draft.review.cost < job.best.review.cost:
            job.best = draft
        if draft.review.cost and draws < config.draws:
            job.known = _to_keep(draft, draws, config.draws)
            return
        best = job.best.scene
        assert best.sampling is not None
        sampling = dataclasses.replace(best.sampling, draws=draws)
        job.result = dataclasses.replace(best, valid=True, sampling=sampling)
        if job.best.review.offenders:
            job.result = drop_offenders(job.result, catalogue, config)


def furnish(
    plans: Plan | Sequence[Plan | None] | None,
    n: int = 1,
    *,
    model: Model | None = None,
    seed: int = 0,
    room: str | None = None,
    guidance: Guidance = "full",
    steps: int | None = None,
    energy: Energy | None = None,
    strength: float = 1.0,
    mesh: Mesh | None = None,
    chunk: int | None = None,
) -> list[Scene]:
    """Furnish each plan `n` times, and return the scenes plan by plan.

    A plan of None is sampled unconditionally. `room` overrides the plans' room types, and `model`
    defaults to the one that ships. `energy(layout, floor)`, times `strength`, adds your own
    guidance. Each device of `mesh` draws `chunk` rooms at a time. Sample i of plan p depends on
    `seed`, p and i, not on `n` or the number of devices.
    """
    require_count(n)
    plans = plans if isinstance(plans, Sequence) else [plans]
    furnisher = Furnisher(
        load_model() if model is None else model, plans, seed=seed, room=room, guidance=guidance,
        steps=steps, energy=energy, strength=strength, mesh=mesh, chunk=chunk,
    )  # fmt: skip
    return list(furnisher.scenes(itertools.product(range(len(plans)), range(n))))
