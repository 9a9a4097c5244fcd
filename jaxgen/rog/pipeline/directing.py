"""From a text, and whatever steers it, to finished motions by the generator or by the walker."""

import dataclasses
import functools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jax.sharding import Mesh as DeviceMesh

from jaxgen.checks import check_seed
from jaxgen.diffusion import Guide, Solver
from jaxgen.diffusion.modes import Guidance, require_count
from jaxgen.errors import require, require_type
from jaxgen.parallel.runner import drawn_ahead
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import FPS
from jaxgen.rog.datasets.readers.poses import resampled
from jaxgen.rog.model.trained import Model
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.pipeline import animation
from jaxgen.rog.pipeline.animation import Animator, Order
from jaxgen.rog.pipeline.characters.character import Character
from jaxgen.rog.pipeline.direction.brief import Brief, goal_of
from jaxgen.rog.pipeline.direction.director import Director
from jaxgen.rog.pipeline.direction.jointed import Jointed
from jaxgen.rog.pipeline.direction.performing import Performer
from jaxgen.rog.pipeline.direction.postures import Holds
from jaxgen.rog.pipeline.direction.things import Thing
from jaxgen.rog.pipeline.prop import Prop, require_size
from jaxgen.rog.refine.guides import Energy
from jaxgen.rog.store import load_model, load_walker
from jaxgen.rog.text.grammar import Step
from jaxgen.rog.text.steps import steps_in

MAX_FPS = 240
_DRAWS, _SOUND = 3, 0.02  # The most draws of a directed clip, and its most frames with a fault.
_TRAVEL = 0.8  # Metres that a carried object must go.

_shipped = functools.cache(load_model)


def _is_foreign(model: Model) -> bool:
    """Whether it was trained on other sentences than the shipped one, and may know more."""
    theirs, ours = (each.generator.statistics.lexicon.votes for each in (model, _shipped()))
    return not np.array_equal(theirs, ours)


def walker_for(model: Model, path: str | Path | None = None) -> Walker:
    """A walker that finds the text encoder where the model does, if they share one."""
    encoder = None if _is_foreign(model) else model.generator.config.text.encoder
    return load_walker(path, text_encoder=encoder)


def read_steps(text: str, walker: Walker | None = None) -> list[Step]:
    """A text's clauses in the order of time, each with the action that the encoder reads in it."""
    require_type("text", text, str)
    walker = walker or load_walker()
    read = functools.partial(animation.reading_of, walker.config.text.encoder)
    return steps_in(text, walker.statistics.lexicon, read)


def _is_generated(brief: Brief, model: Model, *, raw: bool) -> bool:
    """Whether the generator alone makes it. `raw` says that its own output was asked for."""
    if not isinstance(brief.subject, Prop) or brief.is_steered:
        return False
    if not brief.steps or (_is_foreign(model) and animation.is_familiar(model, brief.text)):
        return True
    lifts = any(step.action in ("lift", "carry", "put") for step in brief.steps)
    one_hand = lifts and Thing("", brief.subject).is_small
    one_hand &= all(step.hands != "both" for step in brief.steps)
    seconds = brief.seconds or animation.USUAL_SECONDS
    long = seconds > model.generator.config.data.longest_seconds
    return brief.is_plain and (
        raw or not (long or (one_hand and seconds >= animation.USUAL_SECONDS))
    )


class Studio:
    """Makes the clips of one brief. `animate` documents the options, which go to the `Animator`."""

    def __init__(
        self, brief: Brief, model: Model, walker: Walker, *, seed: int, fps: int, **options: Any
    ) -> None:
        check_seed(seed)
        whole = isinstance(fps, int | np.integer) and 1 <= fps <= MAX_FPS
        require(whole, f"`fps` must be a whole number from 1 to {MAX_FPS}, not {fps}")
        self.animator, self.brief = Animator(model, **options), brief
        self.walker, self.seed, self.fps = walker, seed, fps
        cleans = self.animator.guidance == "full"
        raw = not cleans or any(options.get(name) for name in ("guide", "settings"))
        self.generates = _is_generated(brief, self.animator.model, raw=raw)
        self.notes = [] if _is_foreign(model) and self.generates else list(brief.notes)
        if self.generates:
            self._order = self._ordered()
            if not animation.is_familiar(model, brief.text) and not (self.notes and brief.steps):
                self.notes.insert(0, animation.UNFAMILIAR)
            return
        if brief.is_plain and brief.seconds is None:
            self.brief = dataclasses.replace(brief, seconds=animation.USUAL_SECONDS)
        shared = ("steps", "energy", "strength", "guide", "solver", "mesh")
        own = {name: options[name] for name in shared if name in options}
        self._performer, self._holds = Performer(walker, clean=cleans, **own), Holds(model)
        self._first = self._director(0, 0)  # Every mistake is refused now.
        self.notes += self._first.notes

    def _ordered(self) -> Order:
        text, prop, steps = self.brief.text, self.brief.prop, self.brief.steps
        assert prop is not None
        require_size(prop.size, movable=True)
        travel = _TRAVEL * any(x.action in ("carry", "walk") and not x.phrases for x in steps)
        order = Order(text, prop, self.brief.seconds, self.seed, 0, self.animator.options, travel)
        self.animator.request(order)  # Every mistake is refused now.
        return order

    def _director(self, number: int, draw: int) -> Director:
        return Director(self.brief, self.walker, self._holds, [self.seed, number, draw])

    def _directed(self, numbers: Sequence[int]) -> Iterator[tuple[Motion, list[str]]]:
        best: dict[int, tuple[float, Motion]] = {}
        for draw in range(_DRAWS):
            todo = [n for n in numbers if n not in best or best[n][0] > _SOUND]
            directors = [self._director(n, draw) if n or draw else self._first for n in todo]
            performances = self._performer(
                [x.shot for x in directors], [x.thing for x in directors]
            )
            for number, director, shown in zip(todo, directors, performances, strict=True):
                if number not in best or shown.faults < best[number][0]:
                    best[number] = shown.faults, director.finished(shown.motion)
        for number in numbers:
            faults, motion = best[number]
            notes = [
                f"in {faults:.0%} of its frames a leg is in the object, or a hand is off it"
            ] * (faults > _SOUND)
            lasts, asked = len(motion.joints) / FPS, self.brief.seconds or np.inf
            yield (
                motion,
                notes
                + [f"its steps need {lasts:.1f} s, not {asked:g}"]
                * (lasts > asked + 0.05 and not self.brief.is_plain),
            )

    def clips(self, numbers: Sequence[int]) -> list[tuple[Any, list[str]]]:
        """For each number, a function that gives its motion, and warnings of what is poor in it."""
        if self.generates:
            drawn = self.animator.sound([self._order._replace(number=number) for number in numbers])
        else:
            drawn = [
                (functools.partial(_itself, motion), notes)
                for motion, notes in self._directed(numbers)
            ]
        return [
            (functools.partial(_at_rate, make, self.fps), [f"clip {number}: {x}" for x in notes])
            for number, (make, notes) in zip(numbers, drawn, strict=True)
        ]


def _itself(motion: Motion) -> Motion:
    return motion


def _at_rate(make: Any, fps: int) -> Motion:
    return resampled(make(), fps)


def brief_of(
    text: str,
    prop: Prop | Jointed | None,
    model: Model,
    walker: Walker,
    *,
    to: Any = None,
    path: Any = None,
    character: Character | None = None,
    **more: Any,
) -> Brief:
    """A model with an encoder of its own reads the text alone, unless something steers the clip."""
    if prop is not None:
        require_type("prop", prop, Prop, Jointed)
    if isinstance(prop, Jointed) and more.get("start_height"):
        prop = Jointed(prop.body, prop.turn, more["start_height"])
    offsets, goal = None if character is None else character.offsets, goal_of(to, path)
    brief = Brief(text, (), prop, goal, path is not None, offsets=offsets, **more)
    shared = model.generator.config.text.encoder == walker.config.text.encoder
    if shared or brief.is_steered or not isinstance(prop, Prop):
        brief = dataclasses.replace(brief, read=tuple(read_steps(text, walker)))
    return brief


def animate(
    text: str,
    prop: Prop | Jointed | None = None,
    n: int = 1,
    *,
    seconds: float | None = None,
    model: Model | None = None,
    seed: int = 0,
    guidance: Guidance = "full",
    steps: int | None = None,
    mesh: DeviceMesh | None = None,
    chunk: int | None = None,
    energy: Energy | None = None,
    strength: float = 1.0,
    guide: Guide | None = None,
    solver: Solver | None = None,
    to: Any = None,
    path: Any = None,
    pace: float | None = None,
    start_height: float = 0.0,
    character: Character | None = None,
    fps: int = FPS,
    walker: Walker | None = None,
) -> list[Motion]:
    """Make `n` clips of a person doing `text`, to `prop` if there is one.

    `to` is x, y and perhaps a height, and `path` is rows of x and y. They are the object's, or with
    no object to move, the pelvis's. `pace` is in metres a second, and the object starts on a table
    of `start_height`. The clips have the proportions of `character`.

    Each device of `mesh` draws `chunk` clips at a time. Clip i depends on `seed` and i, not on `n`
    nor, but for rounding, on the devices. It warns of whatever in the text is not followed.
    `sample_poses` describes `energy`, `strength`, `guide` and `solver`.
    """
    require_count(n)
    check_seed(seed)
    model = model or load_model()
    walker = walker or walker_for(model)
    brief = brief_of(
        text, prop, model, walker, to=to, path=path, character=character, pace=pace,
        start_height=start_height, seconds=seconds,
    )  # fmt: skip
    studio = Studio(
        brief, model, walker, seed=seed, fps=fps, guidance=guidance, steps=steps, mesh=mesh,
        chunk=chunk, energy=energy, strength=strength, guide=guide, solver=solver, n=n,
    )  # fmt: skip
    size, motions, notes = studio.animator.size, [], list(studio.notes)
    chunks = (range(start, min(start + size, n)) for start in range(0, n, size))
    for clips in drawn_ahead(studio.clips, chunks, studio.animator.threads):
        motions += [make() for make, _ in clips]
        notes += [note for _, own in clips for note in own]
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return motions
