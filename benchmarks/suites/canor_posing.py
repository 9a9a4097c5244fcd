"""Rigs, `--like` poses and edits once compiled, by the size of the mesh; and whole commands."""

import statistics
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import REPOSITORY, scratch_shell
from benchmarks.race import Figure
from jaxgen import canor
from jaxgen.canor.datasets import postures
from jaxgen.canor.datasets.generation import creatures, sculpt
from jaxgen.mesh.formats.ply import ply_bytes
from jaxgen.mesh.parts import Mesh

_TRIANGLES = 20_000


def _animal(triangles: int) -> tuple[Mesh, Mesh]:
    """A generated animal of about that many triangles, standing and sitting."""
    rng = np.random.default_rng(1)
    limbs = creatures.quadruped(rng)
    coarse = len(sculpt.surface(limbs, creatures.CELL).faces)
    animal = sculpt.sculpt("animal", limbs, creatures.CELL * (coarse / triangles) ** 0.5)
    rest, skeleton = animal.frames[0], animal.skeleton
    angles = postures.draw_posture(
        rng, skeleton, postures.find_anatomy(skeleton, rest.vertices), "sit"
    )
    sitting = skeleton.posed(rest.vertices, skeleton.pivots, 0, angles)
    return Mesh.plain(rest.vertices, rest.faces), Mesh.plain(sitting, rest.faces)


def _seconds(call: Callable[[], Any], repeats: int = 5) -> float:
    """The median, after a first call."""
    return statistics.median(timeit.repeat(call, number=1, repeat=repeats + 1)[1:])


def _drag(rig: canor.Rig, *, follows: bool) -> np.ndarray:
    """What the editor computes for one move of the mouse."""
    foot = np.arange(len(rig.names)) == rig.rest.position[:, 1].argmin()
    blobs = rig.rest._replace(position=rig.rest.position + 0.2 * foot[:, None])
    return rig.vertices(canor.follow(rig, blobs, foot, ~foot & foot) if follows else blobs)


def _rig_and_pose(model: canor.Model, standing: Mesh, sitting: Mesh) -> tuple[float, float]:
    rig = canor.make_rig(standing, model)
    rigging = _seconds(lambda: canor.make_rig(standing, model), 3)
    return rigging, _seconds(lambda: canor.pose_like(rig, sitting))


def _commands(other: tuple[Mesh, Mesh]) -> Iterator[Figure]:
    shapes = REPOSITORY / "examples" / "shapes"

    def commands(mesh: object, target: object) -> dict[str, tuple]:
        return {
            "canor rig": ("canor", "rig", mesh, "--out", "rig", "--force"),
            "canor pose": ("canor", "pose", "rig", "--like", target, "--out", "a.glb", "--force"),
        }

    with scratch_shell() as shell:
        for name, words in commands(shapes / "dog.glb", shapes / "dog_sitting.glb").items():
            yield Figure(f"{name}, first run", shell.run(*words).seconds, "s")
            yield Figure(f"{name}, later runs", shell.median(*words).seconds, "s", at_most=8)
        before, names = shell.programs(), ("standing.ply", "sitting.ply")
        for name, mesh in zip(names, other, strict=True):
            (shell.folder / name).write_bytes(ply_bytes(mesh))
        for words in commands(*names).values():
            shell.run(*words)
        yield Figure("CANOR, compiled for a new mesh", shell.programs() - before, "programs", 0)


def measure() -> Iterator[Figure]:
    model, small, large = canor.load_model(), _animal(_TRIANGLES), _animal(10 * _TRIANGLES)
    (rigging, posing), slower = (_rig_and_pose(model, *meshes) for meshes in (small, large))
    size, growth = f"{len(small[0].vertices):,} vertices", len(large[0].faces) / len(small[0].faces)
    yield Figure(f"CANOR rig, {size}", rigging, "s")
    yield Figure(f"CANOR --like pose, {size}", posing, "s", at_most=0.2)
    for name, ratio in (("rig", slower[0] / rigging), ("--like pose", slower[1] / posing)):
        yield Figure(f"CANOR {name}, {growth:.1f} times the triangles", ratio, "times", growth)

    choosing = _seconds(lambda: canor.make_rig(small[0]), 3)
    yield Figure(f"CANOR rig with the choice of a model, {size}", choosing, "s", at_most=1)
    rig = canor.make_rig(small[0], model)
    pose = canor.pose_like(rig, small[1])
    yield Figure(f"CANOR edit, {size}", 1e3 * _seconds(lambda: _drag(rig, follows=False)), "ms")
    following = _seconds(lambda: _drag(rig, follows=True))
    yield Figure(f"CANOR edit with follow, {size}", 1e3 * following, "ms")
    with tempfile.TemporaryDirectory() as folder:
        canor.write_posed(source := Path(folder, "sit.glb"), rig, [rig.rest, pose], seconds=2)
        clip = _seconds(lambda: canor.animate(rig, source), 2) / 61
    yield Figure(f"CANOR animate, a frame of {size}", clip, "s", at_most=0.1)
    yield Figure("CANOR --decode", _seconds(lambda: canor.decode_mesh(rig, pose), 1), "s")
    yield from _commands(small)
