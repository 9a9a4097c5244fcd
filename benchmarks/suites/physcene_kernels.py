"""The paper's collision and reach energies, with their gradients in the boxes' poses."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import torch

from benchmarks.baselines import physcene_energies as theirs
from benchmarks.baselines.transformer import tensors
from benchmarks.physcene_rooms import scattered
from benchmarks.race import Race, Side, race
from benchmarks.room_map import RoomMap
from jaxgen import physcene
from jaxgen.geometry import Boxes
from jaxgen.geometry.vectors import cross
from jaxgen.parallel import data_mesh
from jaxgen.physcene.config import PaperGuidanceConfig
from jaxgen.physcene.paper.energies import collision_energy, reach_energy
from jaxgen.physcene.task import Example

CONFIG = PaperGuidanceConfig()
AIMS = (5.0, 1.2)

# Operations, counted from the formulas. Comparisons and selections are among them, and none is a
# fused multiply-add, so half of the matmul rate is the most that they could reach.
_IOU_FLOPS = 330  # A pair of boxes, with the gradient.
_WALL_FLOPS, _BOX_FLOPS = 30, 28  # A cell and a wall; a cell and a box, for clearance and cost.
_SWEEP_FLOPS = 15  # A cell, in one sweep for labels and one for paths, of about `grid` each.


def _result(value: Any, position: Any, front: Any, boxes: Boxes) -> list[Any]:
    """A front is a unit vector, so only the part of its gradient that turns it has a meaning."""
    return [value, position, cross(boxes.front, front)]


def with_gradient(energy: Callable[..., Any]) -> Callable[[Example], list[Any]]:
    """For one room."""

    def both(room: Example) -> list[Any]:
        floor, layout = room

        def at(position: jax.Array, front: jax.Array) -> jax.Array:
            return energy(layout._replace(boxes=Boxes(position, layout.boxes.size, front)), floor)

        value, slopes = jax.value_and_grad(at, (0, 1))(layout.boxes.position, layout.boxes.front)
        return _result(value, *slopes, layout.boxes)

    return both


def with_autograd(energy: Callable[..., Any], rooms: Example) -> Side:
    floor, layout = tensors(rooms)
    poses = layout.boxes.position.requires_grad_(), layout.boxes.front.requires_grad_()

    def both() -> list[Any]:
        values = energy(layout, floor)
        slopes = torch.autograd.grad(values.sum(), poses)
        with torch.no_grad():
            return _result(values, *slopes, layout.boxes)

    return both


def collisions(layout: Any, floor: Any) -> Any:
    return collision_energy(layout)


def reach(layout: Any, floor: Any) -> Any:
    return reach_energy(layout, floor, CONFIG)


def _compiled(stage: Any) -> Any:
    return torch.compile(stage, dynamic=False, fullgraph=True)


def _bytes(read: Any, rooms: Example) -> int:
    """Of what a kernel reads, and of its float32 results: a value, and four slopes a box."""
    count, slots = rooms.layout.present.shape
    return sum(leaf.nbytes for leaf in jax.tree.leaves(read)) + 4 * count * (1 + 4 * slots)


def _iou_race(rooms: Example) -> Race:
    placed, run = jax.device_put(rooms), jax.jit(jax.vmap(with_gradient(collisions)))
    count, slots = rooms.layout.present.shape
    compiled = _compiled(theirs.collision_energy)
    return race(
        f"physcene: rotated IoU, {count} rooms of {slots} boxes",
        lambda: run(placed),
        eager=with_autograd(lambda layout, floor: theirs.collision_energy(layout), rooms),
        compiled=with_autograd(lambda layout, floor: compiled(layout), rooms),
        aims=AIMS,
        work={"flops": _IOU_FLOPS * count * slots**2, "bytes": _bytes(rooms.layout, rooms)},
    )


def _reach_race(rooms: Example) -> Race:
    one, count = with_gradient(reach), len(rooms.floor.room)
    run = RoomMap(lambda _, room: one(room), data_mesh(jax.devices()[:1]))
    items = _WALL_FLOPS * rooms.floor.walls.mask.sum() + _BOX_FLOPS * rooms.layout.present.sum()
    flops = CONFIG.grid**2 * (items + count * _SWEEP_FLOPS * CONFIG.grid)
    return race(
        f"physcene: reachability, {count} rooms",
        lambda: run((), rooms),
        eager=with_autograd(theirs.Reach(CONFIG, lambda stage: stage), rooms),
        compiled=with_autograd(theirs.Reach(CONFIG, _compiled), rooms),
        aims=AIMS,
        work={"flops": float(flops), "bytes": _bytes(rooms, rooms)},
    )


def measure() -> Iterator[Race]:
    catalogue = physcene.load_model("procthor").catalogue
    yield _iou_race(scattered(catalogue, 32, 21, (21, 21)))
    yield _reach_race(scattered(catalogue, 32, 12, (6, 12)))
