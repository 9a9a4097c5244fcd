"""A distilled student, which a trained model carries beside its own parameters."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np


class Student(NamedTuple):
    """`origin` is a checksum of the teacher's parameters and diffusion settings."""

    params: Any
    origin: Any


def _checksum(params: Any, config: Any) -> np.uint32:
    total = zlib.crc32(repr(config.diffusion).encode())
    for leaf in jax.tree.leaves(params):
        total = zlib.crc32(np.asarray(leaf).tobytes(), total)
    return np.uint32(total)


def as_stored(init: Callable[..., Any]) -> Callable[..., Any]:
    """`init(key, config, statistics)`, with the `params` that a folder with this config holds."""

    def stored(key: Any, config: Any, statistics: Any) -> Any:
        model = init(key, config, statistics)
        both = {"teacher": model.params, "student": model.params}
        return model.replace(params=both) if config.distil.ratios else model

    return stored


def parted(stored: Any, config: Any) -> tuple[Any, Student | None]:
    """A model folder's parameters, and its student if it has one."""
    if not config.distil.ratios:
        return stored, None
    return stored["teacher"], Student(stored["student"], _checksum(stored["teacher"], config))


def changed_alike(model: Any, change: Callable[[Any], Any]) -> Any:
    """With one `change` to the parameters and the student's, which then still stands for them."""
    params, student = change(model.params), model.student
    if student is not None:
        faithful = student.origin == _checksum(model.params, model.config)
        origin = _checksum(params, model.config) if faithful else student.origin
        student = Student(change(student.params), origin)
    return model.replace(params=params, student=student)


def usual_steps(model: Any, guidance: str, *, steered: bool = False) -> int:
    """The student's steps if it can stand for the model, and otherwise the teacher's.

    It can't once the model's parameters or diffusion settings have been changed. The paper's
    guidance, and none, are left to the teacher, as they are in the paper. So is a sampler that a
    user has `steered` by an energy, a guide or a solver, since a few steps give those little hold.
    """
    student, config = model.student, model.config
    if student is None or guidance != "full" or steered:
        return int(config.diffusion.steps)
    faithful = student.origin == _checksum(model.params, config)
    return len(config.distil.ratios) if faithful else int(config.diffusion.steps)


def _suits_student(model: Any, steps: int | None, solver: Any) -> bool:
    return model.student is not None and solver is None and steps == len(model.config.distil.ratios)


def only_sampler(model: Any, steps: int, solver: Any, prepare: Callable[[Any], Any]) -> Any:
    """The model with only the parameters that `sampler_of` takes, after `prepare` if built in."""
    prepare = (lambda same: same) if model.own_network else prepare
    if _suits_student(model, steps, solver):
        return model.replace(params=None, student=Student(prepare(model.student.params), None))
    return model.replace(params=prepare(model.params), student=None)


def sampler_of(model: Any, steps: int | None, solver: Any) -> tuple[Any, Any, Any]:
    """The model, solver and noise levels for a count of steps: the student's, at its own count."""
    noise, distil = model.config.diffusion, model.config.distil
    if _suits_student(model, steps, solver):
        student = model.replace(params=model.student.params)
        return student, distil.solver(), distil.sampling_steps()
    return model, solver or noise.solver(), noise.sampling_steps(steps)
