"""From plans to finished scenes: the sharded sampler, and the redraws round it."""

import collections
import dataclasses
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from jaxgen.diffusion import Guide, Solver
from jaxgen.diffusion.modes import Guidance, require_count, require_options
from jaxgen.errors import require
from jaxgen.io.configs import with_settings
from jaxgen.parallel import data_mesh
from jaxgen.parallel.batch import threads_for
from jaxgen.physcene.config import SAMPLING
from jaxgen.physcene.furniture.library import BUILT_IN, Library
from jaxgen.physcene.model.known import Known, nothing_known
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline import floors
from jaxgen.physcene.pipeline.control import Control, Counts, Wishes, known_counts
from jaxgen.physcene.pipeline.draws import Drawer, Request
from jaxgen.physcene.pipeline.floors import Frame, capacity_for, frame_of, scene_objects
from jaxgen.physcene.pipeline.retrieval import retriever_for, stock_of
from jaxgen.physcene.pipeline.review import Review, drop_offenders, refitted, review
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.footprints import door_clearance
from jaxgen.physcene.pipeline.scenes.scene import (
    ROBOT_WIDTH,
    ROBOT_WIDTHS,
    Sampling,
    Scene,
    SceneObject,
    renumbered,
)
from jaxgen.physcene.pipeline.seats import seated
from jaxgen.physcene.pipeline.small_objects import with_small_objects
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.refine.guides import Energy
from jaxgen.physcene.store import load_model

_BLOCK = 32  # Chunks that are finished together. It bounds memory, and changes no result.


def _floor(model: Model, plan: Plan | None, room: str | None, capacity: int) -> Floor:
    room = room or (plan.room if plan else None)
    sketched = min(capacity, floors.SKETCH_SEGMENTS)
    return floors.floor_arrays(model.catalogue, plan, room, capacity, sketched)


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
    model: Model,
    layout: Layout,
    plan: Plan | None,
    *,
    room: str | None = None,
    pieces: bool = False,
) -> Scene:
    """One layout from `sample_layout` as a scene in the plan's own coordinates, judged.

    Its objects are boxes, or with `pieces` the nearest built-in furniture.
    """
    scene = _scene(model, layout, plan, frame_of(plan), room)
    if pieces:
        scene = retriever_for(model.config).furnished(scene)
    return dataclasses.replace(scene, valid=check_scene(scene).valid)


class _Draft(NamedTuple):
    scene: Scene
    layout: Layout
    review: Review
    stuck: bool  # One of its offenders was asked for, so dropping can't make it valid.

    @property
    def rank(self) -> tuple[bool, float]:
        return self.stuck, self.review.cost


@dataclasses.dataclass
class _Job:
    """One sample on its way: what its next draw keeps, and its best draw so far."""

    plan: int
    index: int
    known: Known
    pinned: dict[int, SceneObject] = dataclasses.field(default_factory=dict)
    rounds: int = 0  # Its draws, and those that only proposed a list.
    draws: int = 0
    best: _Draft | None = None
    result: Scene | None = None


def _to_keep(draft: _Draft, old: Known, draws: int, limit: int) -> Known:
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
    pinned = old.pinned & keeps_list
    return Known(layout, categories, boxes | pinned, pinned, old.margins)


def _for_robot(model: Model, width: float) -> Model:
    low, high = ROBOT_WIDTHS
    require(low <= width <= high, f"the robot's width must be {low} to {high} m, not {width}")
    if width == ROBOT_WIDTH:
        return model
    paper, full = model.config.paper_guidance, model.config.full_guidance
    clearance = max(full.door_clearance, door_clearance(width))
    paper = dataclasses.replace(paper, agent_width=width)
    full = dataclasses.replace(full, door_clearance=clearance)
    config = dataclasses.replace(model.config, paper_guidance=paper, full_guidance=full)
    return dataclasses.replace(model, config=config)


class Furnisher:
    """Samples any (plan, index) pairs for fixed plans and options. `furnish` documents those.

    `wishes` has one entry a plan. `labels` take the place of the plans' indices in the seeds.
    `settings` change the model's config, as `--set` does.
    """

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
        library: Library = BUILT_IN,
        robot_width: float = ROBOT_WIDTH,
        small_objects: bool = True,
        wishes: Sequence[Wishes] = (),
        labels: Sequence[int] = (),
        guide: Guide | None = None,
        solver: Solver | None = None,
        settings: Sequence[str] = (),
    ) -> None:
        given = model.config
        model = dataclasses.replace(model, config=with_settings(given, settings, SAMPLING))
        changes = (model.config,) * (model.config != given)
        steps = model.config.diffusion.steps if steps is None else steps
        require_options(guidance, seed, steps)
        mesh = data_mesh() if mesh is None else mesh
        self.library, self._retriever = library, retriever_for(model.config, library)
        stock = stock_of(self._retriever, model.catalogue)
        model = dataclasses.replace(_for_robot(model, robot_width), stock=stock)
        self._labels, self._small_objects = labels or range(len(plans)), small_objects
        self.model, self.seed, self.guidance, self.steps = model, seed, guidance, steps

        capacity = capacity_for(plans)
        self._floors = [_floor(model, plan, room, capacity) for plan in plans]
        self._frames = [frame_of(plan) for plan in plans]
        self._nothing_known = nothing_known(model.config.model)
        blank = self._nothing_known.layout
        empty = (_scene(model, blank, plan, Frame(), room) for plan in plans)
        self.empty_rooms = [dataclasses.replace(scene, robot_width=robot_width) for scene in empty]
        self._controls = {p: self._control(p, wish) for p, wish in enumerate(wishes) if any(wish)}
        options = ([design.name for design in library.own], library.only_own, not small_objects)
        wished = {plan: control.wishes for plan, control in self._controls.items()}
        asked = (*options, wished, *changes)
        self.options = hashlib.sha256(repr(asked).encode()).hexdigest()[:12] if any(asked) else ""
        self._drawer = Drawer(
            model, mesh, seed=seed, strength=strength, chunk=chunk,
            guidance=guidance, steps=steps, energy=energy, guide=guide, solver=solver,
        )  # fmt: skip
        self._size, self._threads = self._drawer.size, threads_for(mesh)

    def _control(self, plan: int, wishes: Wishes) -> Control:
        catalogue, empty = self.model.catalogue, self.empty_rooms[plan]
        given = self._retriever.furnished(empty.holding(wishes.keep))
        keep = refitted(given, self._retriever, [o for o in wishes.keep if o.piece]).objects
        return Control(
            Wishes(known_counts(wishes.counts, catalogue), keep), catalogue.room_index(empty.room),
            self._frames[plan], catalogue, self.model.config.model,
        )  # fmt: skip

    def scenes(self, pairs: Iterable[tuple[int, int]]) -> Iterator[Scene]:
        """The scene of each (plan, index) pair in turn, in bounded memory."""
        remaining = iter(pairs)
        while block := list(itertools.islice(remaining, _BLOCK * self._size)):
            jobs = [_Job(plan, index, self._nothing_known) for plan, index in block]
            for job, layout, moved in self._draws(jobs):
                if job.plan in self._controls and not job.known.categories.any():
                    # That draw only proposed a list of objects, for the wishes to amend.
                    job.known, job.pinned = self._controls[job.plan].plan(layout)
                else:
                    self._judge(job, self._drawn_scene(job, layout, moved), layout)
            yield from filter(None, (job.result for job in jobs))

    def _draws(self, jobs: Sequence[_Job]) -> Iterator[tuple[_Job, Layout, np.ndarray]]:
        """Draws for each job until it has a result. Chunks run while the caller judges another."""
        waiting, running = collections.deque(jobs), collections.deque[Any]()
        with ThreadPoolExecutor(self._threads) as pool:
            while waiting or running:
                while len(waiting) >= self._size and len(running) <= self._threads:
                    chunk = [waiting.popleft() for _ in range(self._size)]
                    running.append(pool.submit(self._draw, chunk))
                if running:
                    drawn = running.popleft().result()
                else:  # Too few are left to fill a chunk.
                    drawn = self._draw(list(waiting))
                    waiting.clear()
                yield from drawn
                waiting.extend(job for job, _, _ in drawn if job.result is None)

    def _draw(self, jobs: Sequence[_Job]) -> list[tuple[_Job, Layout, np.ndarray]]:
        requests, drawn = [], []
        for job in jobs:
            job.rounds += 1
            path = np.array([self._labels[job.plan], job.index, job.rounds], np.uint32)
            requests.append(Request(path, self._floors[job.plan], job.known))
        layouts, moved = self._drawer(requests)
        for row, job in enumerate(jobs):
            layout = jax.tree.map(lambda leaf, row=row: leaf[row], layouts)
            finite = all(np.isfinite(field).all() for field in layout.boxes)
            require(finite, "sampling gave NaN: check the energy and its strength, or the model")
            drawn.append((job, layout, moved[row, layout.present]))
        return drawn

    def _drawn_scene(self, job: _Job, layout: Layout, moved: np.ndarray) -> Scene:
        objects = scene_objects(layout, self._frames[job.plan], self.model.catalogue)
        kept = self._wishes(job).keep
        if kept:
            objects = renumbered([job.pinned.get(i, item) for i, item in enumerate(objects)], kept)
        distances = tuple(moved.astype(float).round(3).tolist())
        made = job.index, self.guidance, self.steps
        sampling = Sampling(*made, moved=distances, options=self.options)
        scene = self.empty_rooms[job.plan].holding(objects, seed=self.seed, sampling=sampling)
        scene = self._retriever.furnished(scene)
        return seated(scene, kept) if self.guidance == "full" else scene

    def _wishes(self, job: _Job) -> Wishes:
        return self._controls[job.plan].wishes if job.plan in self._controls else Wishes()

    def _judge(self, job: _Job, scene: Scene, layout: Layout) -> None:
        job.draws += 1
        if self.guidance != "full":
            job.result = self._finished(job, scene)
            return
        catalogue, config = self.model.catalogue, self.model.config.full_guidance
        wishes = self._wishes(job)
        faults, control = review(scene, catalogue, config, wishes), self._controls.get(job.plan)
        blamed = (scene.objects[index] for index in faults.offenders)
        stuck = any(control and not control.allows_dropping(o, scene.objects) for o in blamed)
        draft = _Draft(scene, layout, faults, stuck)
        if job.best is None or draft.rank < job.best.rank:
            job.best = draft
        if draft.review.cost and job.draws < config.draws * (1 + job.best.stuck):
            job.known = _to_keep(draft, job.known, job.draws, config.draws)
            return
        best = job.best.scene
        assert best.sampling is not None
        sampling = dataclasses.replace(best.sampling, draws=job.draws)
        best = dataclasses.replace(best, valid=True, sampling=sampling)
        if job.best.review.offenders:
            best = refitted(best, self._retriever, wishes.keep)
            best = drop_offenders(best, catalogue, config, control)
        job.result = self._finished(job, best)

    def _finished(self, job: _Job, scene: Scene) -> Scene:
        """With what lies on the furniture, and judged if the review has not vouched for it."""
        counts, kept = self._wishes(job)
        lying = (item for item in kept if item.on is not None)
        scene = scene.holding((*scene.objects, *lying))
        if kept or scene.valid is None:
            scene = dataclasses.replace(scene, valid=check_scene(scene).valid)
        if self.guidance != "full" or not self._small_objects:
            return scene
        rng = np.random.default_rng([self.seed, self._labels[job.plan], job.index])
        return with_small_objects(rng, scene, self.library, counts)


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
    library: Library = BUILT_IN,
    robot_width: float = ROBOT_WIDTH,
    small_objects: bool = True,
    counts: Counts | None = None,
    keep: Sequence[SceneObject] = (),
    guide: Guide | None = None,
    solver: Solver | None = None,
) -> list[Scene]:
    """Furnish each plan `n` times, and return the scenes plan by plan.

    A plan of None is sampled unconditionally. `room` overrides the plans' room types, and `model`
    defaults to the one that ships. `energy(layout, floor)`, times `strength`, adds your own
    guidance. `guide` and `solver` are as in `sample_layout`. Each device of `mesh` draws `chunk`
    rooms at a time. Sample i of plan p depends on `seed`, p and i, not on `n` or the device count.

    Pieces come from `library`. `counts`, such as `{"chair": 2, "sofa": 0}`, asks for and forbids
    categories, with None for one or more. The objects in `keep` stay where they are.
    """
    require_count(n)
    plans = plans if isinstance(plans, Sequence) else [plans]
    furnisher = Furnisher(
        load_model() if model is None else model, plans, seed=seed, room=room, guidance=guidance,
        steps=steps, energy=energy, strength=strength, mesh=mesh, chunk=chunk, library=library,
        robot_width=robot_width, small_objects=small_objects, guide=guide, solver=solver,
        wishes=[Wishes(counts or {}, tuple(keep))] * len(plans),
    )  # fmt: skip
    return list(furnisher.scenes(itertools.product(range(len(plans)), range(n))))
