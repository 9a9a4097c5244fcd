"""From plans to drawn rooms and finished scenes."""

import dataclasses
import hashlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from jaxgen.diffusion import Guide, Solver
from jaxgen.diffusion.modes import Guidance, require_count, require_options
from jaxgen.errors import require
from jaxgen.io.configs import with_settings
from jaxgen.parallel import data_mesh
from jaxgen.parallel.batch import threads_for
from jaxgen.parallel.runner import chunk_size, drawn_ahead
from jaxgen.physcene.config import SAMPLING
from jaxgen.physcene.furniture.library import BUILT_IN, Library
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline import floors
from jaxgen.physcene.pipeline.control import Control, Counts, Wishes, askable, known_counts
from jaxgen.physcene.pipeline.draws import Drawer, usual_lanes
from jaxgen.physcene.pipeline.dressing.clutter import require_clutter, usual_clutter
from jaxgen.physcene.pipeline.finishing import Finisher, Rows, Site
from jaxgen.physcene.pipeline.floors import boxes_in_plans, capacity_for, frame_of, scene_objects
from jaxgen.physcene.pipeline.own_categories import with_own_categories
from jaxgen.physcene.pipeline.relations import (
    Relation,
    known_relations,
    relation_arrays,
    split,
    with_related,
)
from jaxgen.physcene.pipeline.repair import refitted, settled
from jaxgen.physcene.pipeline.retrieval import Retriever, retriever_for
from jaxgen.physcene.pipeline.scenes.check import check_scene
from jaxgen.physcene.pipeline.scenes.scene import ROBOT_WIDTH, ROBOT_WIDTHS, Scene, SceneObject
from jaxgen.physcene.pipeline.shortfalls import note_shortfalls
from jaxgen.physcene.pipeline.stock import stock_of
from jaxgen.physcene.plans.plan import Plan
from jaxgen.physcene.plans.room_types import nearest_type, note_unknown_types, stays_empty
from jaxgen.physcene.plans.untyped import with_types
from jaxgen.physcene.refine.brief import no_brief, with_relations
from jaxgen.physcene.refine.energies import Energies, Energy
from jaxgen.physcene.refine.redraws import Room
from jaxgen.physcene.store import load_model
from jaxgen.training.student import usual_steps


def _room_type(model: Model, plan: Plan | None, room: str | None) -> str | None:
    """As the network is told it. One that stays empty is drawn as any other, and then cleared."""
    own = None if _stays_empty(model, plan, room) or not plan else plan.room
    return room or nearest_type(own, model.catalogue.rooms)


def _stays_empty(model: Model, plan: Plan | None, room: str | None) -> bool:
    return (
        not room and plan is not None and stays_empty(plan.room, model.catalogue.rooms, alone=True)
    )


def _floor(model: Model, plan: Plan | None, room: str | None, capacity: int) -> Floor:
    room = _room_type(model, plan, room)
    sketched = min(capacity, floors.SKETCH_SEGMENTS)
    return floors.floor_arrays(model.catalogue, plan, room, capacity, sketched)


def encode_plan(model: Model, plan: Plan | None, *, room: str | None = None) -> Floor:
    """A plan as the arrays that `sample_layout` takes. None gives the unconditional floor."""
    floor = _floor(model, plan, room, capacity_for([plan]))
    if plan and not room:
        note_unknown_types([plan.room], model.catalogue.rooms, warnings.warn)
    return jax.device_put(floor)


def _empty(model: Model, plan: Plan | None, room: str | None) -> Scene:
    if plan and _stays_empty(model, plan, room):
        return Scene(plan, (), plan.room)
    room = model.catalogue.rooms[model.catalogue.room_index(_room_type(model, plan, room))]
    if plan is not None and plan.room != room:
        plan = dataclasses.replace(plan, room=room)
    return Scene(plan, (), room)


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
    scene = _empty(model, plan, room).holding(
        scene_objects(layout, frame_of(plan), model.catalogue)
    )
    if pieces:
        scene = retriever_for(model.config).among(model.catalogue.names).furnished(scene)
    return dataclasses.replace(scene, valid=check_scene(scene).valid)


def _for_robot(model: Model, width: float) -> Model:
    low, high = ROBOT_WIDTHS
    require(low <= width <= high, f"the robot's width must be {low} to {high} m, not {width}")
    if width == ROBOT_WIDTH:
        return model
    paper, full = model.config.paper_guidance, model.config.full_guidance
    paper = dataclasses.replace(paper, agent_width=width)
    full = dataclasses.replace(full, robot_width=width)
    config = dataclasses.replace(model.config, paper_guidance=paper, full_guidance=full)
    return dataclasses.replace(model, config=config)


def understood(
    model: Model, library: Library, counts: Counts, relations: str | Sequence[str]
) -> tuple[Model, Counts, tuple[Relation, ...]]:
    """Counts and relations under the model's names. It gains those that only `library` has."""
    words = [*counts, *(word for phrase in split(relations) for word in phrase[::2])]
    model = with_own_categories(model, library, words)
    related = known_relations(relations, model.catalogue.names)
    return model, known_counts(counts, askable(model)), related


def _control(
    model: Model, retriever: Retriever, empty: Scene, wishes: Wishes, relations: Sequence[Relation]
) -> Control:
    given, catalogue = retriever.furnished(empty.holding(wishes.keep)), model.catalogue
    keep = settled(refitted(given, retriever, [item for item in wishes.keep if item.piece])).objects
    wishes, room = (
        Wishes(known_counts(wishes.counts, askable(model)), keep),
        catalogue.room_index(_room_type(model, empty.plan, None) if empty.plan else empty.room),
    )
    related = {name for relation in relations for name in relation[::2]}
    return Control(wishes, room, frame_of(empty.plan), catalogue, model.config.model, related)


def _in_order(rooms: Room) -> Room:
    """With the used slots first, by category, and the kept pieces of each in their own order."""
    layout, slots = rooms.layout, rooms.pinned.shape[1]
    order = np.lexsort(
        (np.where(rooms.pinned, rooms.design, slots), layout.category, ~layout.present)
    )
    rows = np.arange(len(order))[:, None]
    return jax.tree.map(lambda field: field[rows, order] if field.ndim > 1 else field, rooms)


class Furnisher:
    """Samples any (plan, index) pairs for fixed plans and options. `furnish` documents those.

    `wishes` has one entry a plan. `labels` take the place of the plans' indices in the seeds.
    `settings` change the model's config, as `--set` does. `n` is how many samples of each plan are
    to come, so that an accelerator is not given lanes that would stay idle.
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
        clutter: int | None = None,
        wishes: Sequence[Wishes] = (),
        labels: Sequence[int] = (),
        guide: Guide | None = None,
        solver: Solver | None = None,
        energies: Energies | None = None,
        settings: Sequence[str] = (),
        n: int = 1,
        relations: Sequence[Relation] = (),
    ) -> None:
        given = model.config
        model = dataclasses.replace(model, config=with_settings(given, settings, SAMPLING))
        changes = (model.config,) * (model.config != given)
        if steps is None:
            steered = any(part is not None for part in (energy, guide, solver))
            steps = usual_steps(model, guidance, steered=steered)
        require_options(guidance, seed, steps)
        require(guidance == "full" or not relations, "relations need the guidance 'full'")
        if clutter is not None:
            require_clutter(clutter, guidance, small_objects)
        mesh = data_mesh() if mesh is None else mesh
        retriever = retriever_for(model.config, library).among(model.catalogue.names)
        stock = stock_of(retriever, model.catalogue)
        self.model = model = dataclasses.replace(_for_robot(model, robot_width), stock=stock)

        empty = [
            dataclasses.replace(_empty(model, p, room), robot_width=robot_width) for p in plans
        ]
        controls = {
            p: _control(model, retriever, empty[p], w, relations)
            for p, w in enumerate(wishes)
            if any(w)
        }
        for plan, control in controls.items():
            wanted = (name for name, count in control.wishes.counts.items() if count != 0)
            for name in (name for name in wanted if name not in model.catalogue.names):
                hung = guidance == "full" and plans[plan] is not None
                require(hung, f"{name} is added only to a room with a plan, under full guidance")
        self.sites = list(map(Site, empty, labels or range(len(plans))))
        for plan, control in controls.items():
            pinned = tuple(item.id for item in control.pinned)
            self.sites[plan] = self.sites[plan]._replace(wishes=control.wishes, pinned=pinned)
        options = ([design.name for design in library.own], library.only_own, not small_objects)
        asked = (*options, {plan: control.wishes for plan, control in controls.items()}, *changes)
        asked += () if clutter is None else (f"clutter {clutter}",)
        asked += tuple(map(str, relations))
        digest = hashlib.sha256(repr(asked).encode()).hexdigest()[:12] if any(asked) else ""
        names = self._number_names(retriever, controls)
        things = usual_clutter(model.catalogue.names) if clutter is None else int(clutter)
        self.finisher = Finisher(
            library, *names, seed, guidance, steps, digest, small_objects, things,
            model.config.data.decorate,
        )  # fmt: skip

        capacity, briefed = capacity_for(plans), {plan: row for row, plan in enumerate(controls, 1)}
        self._cleared = np.array([_stays_empty(model, plan, room) for plan in plans])
        self._origins, self._angles = map(np.array, zip(*map(frame_of, plans), strict=True))
        briefs = [no_brief(model.config.model, model.catalogue)]
        briefs += [control.brief() for control in controls.values()]
        related = relation_arrays(relations, model.catalogue.names)
        briefs = [with_relations(brief, related) for brief in briefs]
        self.drawer = Drawer(
            model, mesh, [_floor(model, plan, room, capacity) for plan in plans], briefs,
            labels=[site.label for site in self.sites],
            brief_of=[briefed.get(plan, 0) for plan in range(len(plans))],
            seed=seed, lanes=usual_lanes(mesh, n * len(plans)) if chunk is None else chunk,
            strength=strength, energies=energies, guidance=guidance, steps=steps, energy=energy,
            guide=guide, solver=solver,
        )  # fmt: skip
        self.threads = threads_for(mesh)

    def _number_names(
        self, retriever: Retriever, controls: dict[int, Control]
    ) -> tuple[list[str], list[str]]:
        """The names of categories and of designs. It also makes the tables of their numbers."""
        names, slots = self.model.catalogue.names, self.model.config.model.slots
        kept = {plan: [item.category for item in c.pinned] for plan, c in controls.items()}
        categories = list(dict.fromkeys([*names, *(name for row in kept.values() for name in row)]))
        self._kept = np.zeros((len(self.sites), slots), np.int16)
        for plan, row in kept.items():
            self._kept[plan, : len(row)] = list(map(categories.index, row))
        found = [[design.name for design in retriever.designs(name)] for name in names]
        self._first_design = np.cumsum([0, *map(len, found)])
        return categories, [name for row in found for name in row]

    def in_plans(self, rooms: Room, plans: np.ndarray, indices: np.ndarray) -> Rows:
        """Drawn rooms in their plans' coordinates. An empty slot holds zeros."""
        rooms = _in_order(rooms) if self.model.config.model.own_slots else rooms
        layout, cleared = rooms.layout, self._cleared[plans]
        used = layout.present & (rooms.pinned | ~cleared[:, None])
        frames = self._origins[plans, None], self._angles[plans, None]
        position, size, yaw = boxes_in_plans(layout.boxes, *frames)
        kept = self._kept[plans[:, None], np.cumsum(rooms.pinned, axis=1) - 1]
        design = np.where(
            used & ~rooms.pinned, self._first_design[layout.category] + rooms.design, -1
        )

        def slots(values: Any, dtype: type = np.float32) -> np.ndarray:
            return np.where(used.reshape(used.shape + (1,) * (values.ndim - 2)), values, 0).astype(
                dtype
            )

        return Rows(
            np.where(used, np.where(rooms.pinned, kept, layout.category), -1).astype(np.int16),
            slots(position, np.float64), slots(size), slots(yaw), slots(layout.code),
            design.astype(np.int32), slots(rooms.pinned, bool), slots(rooms.moved),
            np.asarray(rooms.valid) | cleared, np.asarray(rooms.draws),
            plans.astype(np.int32), indices.astype(np.int32),
        )  # fmt: skip

    def rows(self, plans: np.ndarray, indices: np.ndarray) -> Rows:
        """Draw sample `indices` of `plans`."""
        return self.in_plans(self.drawer(plans, indices), plans, indices)

    def scenes(self, pairs: Iterable[Sequence[int]]) -> Iterator[Scene]:
        """The scene of each (plan, index) pair in turn."""
        plans, indices = np.array(list(pairs), int).reshape(-1, 2).T
        size = chunk_size(len(plans), self.drawer.size, self.threads)
        parts = (slice(start, start + size) for start in range(0, len(plans), size))
        for rows in drawn_ahead(lambda p: self.rows(plans[p], indices[p]), parts, self.threads):
            for row, plan in enumerate(rows.plan):
                yield self.finisher.scene(self.sites[plan], rows.take(row))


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
    clutter: int | None = None,
    counts: Counts | None = None,
    keep: Sequence[SceneObject] = (),
    guide: Guide | None = None,
    solver: Solver | None = None,
    energies: Energies | None = None,
    relations: str | Sequence[str] = (),
) -> list[Scene]:
    """Furnish each plan `n` times, and return the scenes plan by plan.

    A plan of None is sampled unconditionally. `room` overrides the plans' room types, and `model`
    defaults to the one that ships. `energy(layout, floor)`, times `strength`, adds your own
    guidance. `guide`, `solver` and `energies` are as in `sample_layout`. Each device of `mesh`
    draws `chunk` rooms side by side. Sample i of plan p depends on `seed`, p and i, and but for
    rounding not on `n` or the devices.

    Pieces come from `library`. `counts`, such as `{"chair": 2, "sofa": 0}`, asks for and forbids
    categories, with None for one or more. The objects in `keep` stay where they are. Each of
    `relations`, such as `"desk near window"`, asks for its pieces and says how they stand.
    `clutter` is the number of small things in each room, up to 50, and by default the model's own.
    """
    require_count(n)
    plans = plans if isinstance(plans, Sequence) else [plans]
    plans = [with_types([p], warnings.warn)[0] if p and not room else p for p in plans]
    model, counts, related = understood(
        load_model() if model is None else model, library, counts or {}, relations
    )
    counts = with_related(counts, related)
    furnisher = Furnisher(
        model, plans, seed=seed, room=room, guidance=guidance,
        steps=steps, energy=energy, strength=strength, mesh=mesh, chunk=chunk, library=library,
        robot_width=robot_width, small_objects=small_objects, guide=guide, solver=solver,
        wishes=[Wishes(counts, tuple(keep))] * len(plans), energies=energies, n=n,
        clutter=clutter, relations=related,
    )  # fmt: skip
    types = (plan.room for plan in plans if plan and not room)
    note_unknown_types(types, furnisher.model.catalogue.rooms, warnings.warn)
    scenes = list(furnisher.scenes(np.ndindex(len(plans), n)))
    lacking = (furnisher.finisher.lacks(scene, counts, related) for scene in scenes)
    note_shortfalls(
        ((one, f"scene {i}") for i, each in enumerate(lacking) for one in each), warnings.warn
    )
    return scenes
