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


class Studio:
    """Makes the clips of one brief. `animate` documents the options, which go to the `Animator`."""

    def __init__(
        self,
        brief: Brief,
        model: Model,
        walker: Walker,
        *,
        seed: int,
        fps: int = FPS,
        **options: Any,
    ) -> None:
        check_seed(seed)
        whole = isinstance(fps, int | np.integer) and 1 <= fps <= MAX_FPS
        require(whole, f"`fps` must be a whole number from 1 to {MAX_FPS}, not {fps}")
        self.animator, self.walker, self.seed, self.fps = (
            Animator(model, **options),
            walker,
            seed,
            fps,
        )
        self.generates = self._generates(brief, options)
        self.notes = [] if _is_foreign(model) and self.generates else list(brief.notes)
        if self.generates:
            assert brief.prop is not None
            require_size(brief.prop.size, movable=True)
            self.brief, travel = (
                brief,
                _TRAVEL * any(s.action in ("carry", "walk") and not s.phrases for s in brief.steps),
            )
            self.order = Order(
                brief.text,
                brief.prop,
                brief.seconds,
                seed,
                options=self.animator.options,
                travel=travel,
            )
            self.animator.request(self.order)
            if not animation.is_familiar(model, brief.text) and not (self.notes and brief.steps):
                self.notes.insert(0, animation.UNFAMILIAR)
            return
        lasts = (
            animation.USUAL_SECONDS if brief.is_plain and brief.seconds is None else brief.seconds
        )
        self.brief = dataclasses.replace(brief, seconds=lasts)
        shared = ("steps", "energy", "strength", "guide", "solver", "mesh")
        own = {name: options[name] for name in shared if name in options}
        self._performer = Performer(walker, clean=self.animator.guidance == "full", **own)
        self._holds = Holds(model)
        self._first = self._director(0, 0)  # Every mistake is refused now.

    def _generates(self, brief: Brief, options: dict[str, Any]) -> bool:
        model = self.animator.model
        steered = brief.goal, brief.pace, brief.offsets, brief.start_height or None
        if not isinstance(brief.subject, Prop) or any(each is not None for each in steered):
            return False
        if _is_foreign(model) and animation.is_familiar(model, brief.text):
            return True
        lifts = any(step.action in ("lift", "carry", "put") for step in brief.steps)
        one_hand = (
            Thing("", brief.subject).is_small
            and lifts
            and all(s.hands != "both" for s in brief.steps)
        )
        its_own = self.animator.guidance != "full" or any(
            options.get(x) for x in ("guide", "settings")
        )
        brisk = (brief.seconds or animation.USUAL_SECONDS) < animation.USUAL_SECONDS
        long = (brief.seconds or 0) > model.generator.config.data.longest_seconds
        return brief.is_plain and not (
            brief.steps and (long or (one_hand and not brisk)) and not its_own
        )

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
            drawn = self.animator.sound([self.order._replace(number=number) for number in numbers])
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
    walker: Walker,
    *,
    to: Any = None,
    path: Any = None,
    character: Character | None = None,
    **more: Any,
) -> Brief:
    if prop is not None:
        require_type("prop", prop, Prop, Jointed)
    if isinstance(prop, Jointed) and more.get("start_height"):
        prop = Jointed(prop.body, prop.turn, more["start_height"])
    offsets, goal = None if character is None else character.offsets, goal_of(to, path)
    return Brief(
        text, tuple(read_steps(text, walker)), prop, goal, path is not None, offsets=offsets, **more
    )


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
        text, prop, walker, to=to, path=path, character=character, pace=pace,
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
